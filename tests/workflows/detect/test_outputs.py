import errno
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import geopandas
import numpy as np
import pyogrio
import pytest
import shapely

from mmaerial import __version__
from mmaerial.formats import geopackage, table
from mmaerial.workflows.detect import searching
from mmaerial.workflows.detect.journal import Journal
from tests.helpers import read_csv
from tests.workflows.detect.sites import CRS, NORTH, WEST, cells, photo, sheet, zones

pytestmark = pytest.mark.usefixtures("blobs")


def layers(path):
    return {name: pyogrio.read_info(path, layer=name)["features"] for name, _ in pyogrio.list_layers(path)}


def no_space(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(("out", "epsg"), [("a.gpkg", 32632), ("a.geojson", 4326), ("a.kml", 4326), ("a.shp", 32632)])
def test_overlapping_sheets_give_each_vehicle_once_in_its_place(cli, out, epsg):
    sheet(Path("in/a.tif")), sheet(Path("in/b & <c>.tif"), first_column=5)
    status, printed, _ = cli("detect", "in", "--out", out)
    layer = geopandas.read_file(out, layer=0)
    assert status == 0 and "car: 52\n" in printed and layer.crs.to_epsg() == epsg
    centres = shapely.get_coordinates(layer.to_crs(CRS).centroid).round(2)
    assert sorted(map(tuple, centres)) == sorted((WEST + 4 + 8 * x, NORTH - 4 - 8 * y) for x, y in np.ndindex(13, 4))
    assert sorted(layer["views"]) == [1] * 40 + [2] * 12
    assert set(layer["image"]) == {"in/a.tif", "in/b & <c>.tif"}


def test_the_csv_stays_by_image_and_names_each_vehicle(cli):
    sheet(Path("in/a_2024-05-01.tif")), sheet(Path("in/b_2024-05-01.tif"), first_column=5)
    cli("detect", "in", "--out", "a.csv")
    rows = read_csv("a.csv")
    assert list(rows[0]) == [*table.COLUMNS, "vehicle", "longitude", "latitude", "time"]
    assert (len(rows), len({(row["vehicle"], row["longitude"], row["latitude"]) for row in rows})) == (64, 52)
    first = min(rows, key=lambda row: (row["image"], float(row["x1"]) + float(row["y1"])))
    (place,) = geopandas.points_from_xy([WEST + 4], [NORTH - 4], crs=CRS).to_crs(4326)
    assert (float(first["longitude"]), float(first["latitude"])) == pytest.approx((place.x, place.y), abs=1e-7)
    assert first["time"] == "2024-05-01" and len(table.read(Path("a.csv"))) == 2


def test_an_image_with_no_place_keeps_its_boxes_beside_the_map(cli):
    sheet(Path("in/a.tif")), photo(Path("in/b.jpg"), 3)
    status, out, error = cli("detect", "in", "--out", "a.gpkg")
    assert status == 0 and "car: 32\n" in out and "in/b.jpg: is not in the count" in error
    assert [row["image"] for row in read_csv("a_unplaced.csv")] == ["in/b.jpg"] * 12
    footprints = geopandas.read_file("a.gpkg", layer="image_footprints")
    assert footprints.to_crs(CRS).area[0] == pytest.approx(64 * 32, rel=1e-3)
    assert "no georeferencing" in footprints["uncounted"][1]

    os.remove("in/b.jpg")
    cli("detect", "in", "--out", "a.gpkg")
    assert sorted(os.listdir()) == ["a.gpkg", "in"]


def test_only_our_layers_of_a_geopackage_are_replaced(cli):
    zones([cells(0, 0, 2, 2)], name=["mine"]).to_file("project.gpkg", layer="zones")
    sheet(Path("in/a.tif")), sheet(Path("in/b.tif"), crs="EPSG:32633")
    assert cli("detect", "in", "--out", "project.gpkg")[0] == 0
    ours = {"image_footprints": 2, "provenance": 1}
    assert layers("project.gpkg") == {"zones": 1, "detections": 32, "detections_2": 32, **ours}
    for _ in range(2):  # the second time, our own polygons are in the file of zones
        assert cli("detect", "in/a.tif", "--out", "project.gpkg", "--zones", "project.gpkg", "--score", "0.5")[0] == 0
        assert layers("project.gpkg") == {"zones": 1, "detections": 4, "zone_counts": 1, **ours, "image_footprints": 1}
    (made,) = geopandas.read_file("project.gpkg", layer="provenance").to_dict("records")
    assert __version__ in made["version"] and made["terms"] == "free for blobs" and made["model"] == "kestrel.onnx"
    assert json.loads(made["settings"])["score"] == 0.5
    assert len(geopandas.read_file("project.gpkg", layer="detections", bbox=cells(0, 0, 1, 2).bounds)) == 2


def test_corrected_detections_are_never_replaced(cli):
    cli("detect", sheet(Path("a.tif")), "--out", "cars.gpkg")
    with closing(sqlite3.connect("cars.gpkg", isolation_level=None)) as gis:
        gis.execute("DELETE FROM detections WHERE fid = 3")
    status, _, error = cli("detect", "a.tif", "--out", "cars.gpkg")
    assert status == 1 and "has been corrected" in error and layers("cars.gpkg")["detections"] == 31


def test_edits_in_the_log_of_an_open_geopackage_are_kept(cli):
    zones([cells(0, 0, 2, 2)]).to_file("project.gpkg", layer="mine")
    with closing(sqlite3.connect("project.gpkg", isolation_level=None)) as gis:
        gis.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')")
        assert cli("detect", sheet(Path("a.tif")), "--out", "project.gpkg")[0] == 0
        assert gis.execute("SELECT count(*), text FROM detections, notes").fetchall() == [(32, "kept")]
        assert gis.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_geopackage_that_is_being_edited_is_left_alone_and_the_work_is_kept(cli, monkeypatch):
    monkeypatch.setattr(geopackage, "_LOCK_SECONDS", 0)
    zones([cells(0, 0, 2, 2)]).to_file("project.gpkg", layer="mine")
    with closing(sqlite3.connect("project.gpkg", isolation_level=None)) as gis:
        gis.execute("BEGIN IMMEDIATE")
        status, _, error = cli("detect", sheet(Path("a.tif")), "--out", "project.gpkg")
    assert status == 1 and "another program" in error and layers("project.gpkg") == {"mine": 1}
    assert "Resuming" in cli("detect", "a.tif", "--out", "project.gpkg")[2]


def test_the_log_of_a_deleted_geopackage_and_the_index_of_an_old_shapefile_go(cli):
    for stale, out in (("a.gpkg-wal", "a.gpkg"), ("a.qix", "a.shp")):
        Path(stale).write_text("of another file")
        assert cli("detect", sheet(Path("sheet.tif")), "--out", out)[0] == 0
        assert not Path(stale).exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--preview", "text/a.jpg"], "cannot be written"),
        (["--report", "text/deep/a.html"], "cannot be written"),
        (["--out", "n" * 260 + ".csv"], "cannot be written"),
        (["--preview", "folder.png"], "a folder has that name"),
        (["--out", "text.yolo"], "a file has that name"),
        (["--out", "text.gpkg"], "not a GeoPackage"),
        (["--out", "theirs.gpkg"], "not ours"),
        (["--out", "zones.shp", "--zones", "zones.shp"], "also an input"),
        (["--report", "a.pdf"], ".html"),
        (["--zone-field", "name"], "need --zones"),
    ],
)
def test_outputs_are_refused_before_any_work(cli, blobs, arguments, named):
    for name in ("text", "text.yolo", "text.gpkg"):
        Path(name).write_text("the user's own")
    os.mkdir("folder.png"), sheet(Path("a.tif"))
    for name in {"theirs.gpkg", "zones.shp"}.intersection(arguments):
        zones([cells(0, 0, 2, 2)]).to_file(name, layer="detections")
    before = sorted(os.listdir())
    status, out, error = cli("detect", "a.tif", *arguments)
    assert (status, out, error.count("\n")) == (1, "", 1) and named in error
    assert not blobs.tiles_seen and sorted(os.listdir()) == before


@pytest.mark.parametrize(
    "failing", [f"{searching.__name__}.draw_scene", "mmaerial.workflows.detect.report.survey_page"]
)
def test_a_picture_that_fails_late_costs_no_results(cli, monkeypatch, failing):
    command = ("detect", sheet(Path("a.tif")), "--out", "a.csv", "--preview", "a.jpg", "--report", "a.html")
    with monkeypatch.context() as patch:
        patch.setattr(failing, no_space)
        status, out, error = cli(*command)
    assert status == 1 and "No space left" in error and "car: 32\n" in out and len(read_csv("a.csv")) == 32
    assert cli(*command)[0] == 0
    assert sorted(os.listdir()) == ["a.csv", "a.html", "a.jpg", "a.tif"]


@pytest.mark.parametrize("when", ["searching", "writing"])
def test_a_full_disk_gets_one_line_and_the_job_resumes(cli, monkeypatch, when):
    command, add_row = ("detect", sheet(Path("a.tif"), 16, 16), "--out", "a.csv"), Journal.add_row

    def add_row_and_fill_up(journal, *row):
        add_row(journal, *row)
        journal._database.execute("PRAGMA max_page_count = 1")  # which SQLite raises to the present size

    with monkeypatch.context() as patch:
        patch.setattr(
            *((Journal, "add_row", add_row_and_fill_up) if when == "searching" else (table, "write", no_space))
        )
        status, out, error = cli(*command)
    assert (status, out, error.count("mmaerial: ")) == (1, "", 1) and "is kept" in error
    assert not Path("a.csv").exists()
    status, out, error = cli(*command)
    assert status == 0 and "Resuming" in error and "car: 256\n" in out
