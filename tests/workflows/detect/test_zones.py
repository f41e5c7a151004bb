from pathlib import Path

import cv2
import geopandas
import numpy as np
import pyproj
import pytest
import rasterio
import shapely

from mmaerial.geo.georeference import Georeference
from tests.helpers import read_csv, write_raster
from tests.workflows.detect.sites import NORTH, PIXEL, WEST, cells, lot, photo, sheet, zones
from tools.benchmarks.simulation import Ground, lawnmower

pytestmark = pytest.mark.usefixtures("blobs")


@pytest.fixture
def counted(cli):
    """Runs a job, and gives these columns of its zone table."""

    def call(source, zone_file, *options, columns=("zone", "total"), status=0):
        ended, _, error = cli("detect", source, "--zones", zone_file, "--out", "a.csv", *options)
        assert ended == status, error
        return [tuple(row[name] for name in columns) for row in read_csv("a_zones.csv")]

    return call


@pytest.mark.parametrize("name", ["zones.geojson", "zones.gpkg", "zones.shp", "zones.kml"])
def test_each_zone_counts_its_own_cars(counted, name):
    outlines = [cells(0, 0, 8, 1), cells(0, 0, 2, 4), cells(6, 2, 4, 2), cells(50, 0, 2, 2)]
    zones(outlines, Name=["=north", "west", "edge", "elsewhere"]).to_crs(4326).to_file(name)
    assert counted(sheet(Path("a.tif")), name, columns=("zone", "car", "total", "seen")) == [
        ("'=north", "8", "8", "1.0"),
        ("west", "8", "8", "1.0"),
        ("edge", "4", "4", "0.5"),
        ("elsewhere", "", "", "0.0"),
    ]
    assert list(read_csv("a_zones.csv")[0]) == ["zone", "car", "total", "date", "seen"]
    assert sorted(row["zone"] for row in read_csv("a.csv")) == ["'=north"] * 8 + ["edge"] * 4 + ["west"] * 6


def test_dates_are_never_added_up_and_overlaps_count_once(cli):
    sheet(Path("in/2024-06-01/a.tif"), 5), sheet(Path("in/2024-06-01/b.tif"), 5, first_column=3)
    sheet(Path("in/2024-05-01/a.tif"), 4)
    zones([cells(0, 0, 8, 2), cells(0, 2, 3, 2)], name=["long", "short"], Capacity=["20", "yes"]).to_file("z.gpkg")
    status, out, _ = cli("detect", "in", "--zones", "z.gpkg", "--out", "a.gpkg")
    assert status == 0 and "\n2024-05-01: 14 car\n2024-06-01: 22 car\n" in out and "car: " not in out
    assert "long, 2024-05-01: 8 car (in the 50% that was seen)\n" in out
    assert [list(row.values()) for row in read_csv("a_zones.csv")] == [
        ["long", "8", "8", "2024-05-01", "0.5", "20", ""],
        ["long", "16", "16", "2024-06-01", "1.0", "20", "0.8"],
        ["short", "6", "6", "2024-05-01", "1.0", "", ""],
        ["short", "6", "6", "2024-06-01", "1.0", "", ""],
    ]
    layer = geopandas.read_file("a.gpkg", layer="zone_counts")
    assert list(layer["total"]) == [8, 16, 6, 6] and list(layer["occupancy"].isna()) == [True, False, True, True]
    assert list(layer.to_crs(32632).area.round()) == [1024, 1024, 384, 384]
    assert len(geopandas.read_file("a.gpkg", layer="detections")) == 36


def test_a_zone_under_an_image_that_failed_has_no_count_and_an_empty_one_has_nought(counted):
    sheet(Path("in/a.tif"))
    broken = sheet(Path("in/b.tif"), first_column=8)
    broken.write_bytes(broken.read_bytes()[:100_000])
    between_cars = shapely.box(WEST, NORTH - 2, WEST + 60, NORTH)
    zones([cells(0, 0, 2, 2), cells(9, 0, 4, 4), between_cars]).to_file("z.gpkg")
    rows = counted("in", "z.gpkg", columns=("total", "seen"), status=1)
    assert rows == [("4", "1.0"), ("", "0.0"), ("0", "1.0")]


def test_zones_that_were_not_flown_print_no_total(cli, blobs):
    zones([cells(50, 0, 2, 2)]).to_file("z.gpkg")
    status, out, _ = cli("detect", sheet(Path("a.tif")), "--zones", "z.gpkg", "--report", "a.html")
    assert status == 0 and "1: no count" in out and "car: 0" not in out and not blobs.tiles_seen


@pytest.mark.parametrize(
    ("fields", "options", "names"),
    [
        ({"amenity": ["parking"] * 2}, [], ["parking (1)", "parking (2)"]),
        ({"amenity": ["parking"] * 2, "ref": ["A", "B"]}, [], ["A", "B"]),
        ({"ref": ["A", "B"], "name": ["Mall", None]}, [], ["Mall", "2"]),
        ({"name": ["x", "y"], "Lot": [7, None]}, ["--zone-field", "lot"], ["7", "2"]),
    ],
)
def test_each_feature_has_a_row_and_a_name_of_its_own(counted, fields, options, names):
    zones([cells(0, 0, 1, 1), cells(2, 0, 2, 2)], **fields).to_file("z.gpkg")
    assert counted(sheet(Path("a.tif")), "z.gpkg", *options) == list(zip(names, ["1", "4"], strict=True))


def test_all_polygon_layers_are_read_or_the_one_named(cli, counted):
    zones([shapely.Point(WEST, NORTH)]).to_file("z.gpkg", layer="gates")
    zones([cells(0, 0, 1, 1), shapely.Point(WEST, NORTH)], name=["staff", "sign"]).to_file("z.gpkg", layer="north")
    zones([cells(2, 0, 2, 2)], name=["public"]).to_crs(3857).to_file("z.gpkg", layer="south")
    assert sorted(counted(sheet(Path("a.tif")), "z.gpkg")) == [("public", "4"), ("staff", "1")]
    assert counted("a.tif", "z.gpkg", "--zone-layer", "south") == [("public", "4")]
    assert "its layers are" in cli("detect", "a.tif", "--zones", "z.gpkg", "--zone-layer", "east")[2]
    assert "its fields are name" in cli("detect", "a.tif", "--zones", "z.gpkg", "--zone-field", "ref")[2]


@pytest.mark.parametrize("epsg", [32632, 4326])
@pytest.mark.parametrize("name", ["z.shp", "z.gpkg", "z.geojson", "WKT.csv", "geometry.csv", "outline.csv"])
def test_zones_that_name_no_coordinate_system_are_counted_right(counted, name, epsg):
    layer = zones([cells(1, 1, 3, 2)], name=["lot"]).to_crs(epsg).set_crs(None, allow_override=True)
    if name.endswith(".csv"):
        Path(name).write_text(f'{Path(name).stem},label\n"{layer.geometry[0].wkt}",lot\n')
    else:
        layer.to_file(name)
    assert counted(sheet(Path("a.tif")), name) == [("lot", "6")]


def test_a_table_of_zones_may_name_its_system_and_hold_a_polygon_with_no_area(counted):
    lot, flat = (f'"SRID=32632;{shape.wkt}"' for shape in (cells(1, 1, 3, 2), cells(1, 1, 0, 2)))
    Path("z.csv").write_text(f'capacity,area,kind\n"1,200",{lot},lot\n5,{flat},kerb\n6,,gate\n')
    assert counted(sheet(Path("a.tif")), "z.csv", columns=("zone", "total", "capacity")) == [("lot", "6", "1200")]


def test_zones_in_the_units_of_a_bare_world_file_are_counted(counted):
    photo(Path("a.png"))
    Path("a.pgw").write_text(f"{PIXEL}\n0\n0\n-{PIXEL}\n{WEST + PIXEL / 2}\n{NORTH - PIXEL / 2}\n")
    zones([cells(6, 1, 4, 2)], crs=None).to_file("z.shp")
    assert counted("a.png", "z.shp", "--report", "a.html", columns=("total", "seen")) == [("4", "0.5")]


def test_zones_that_miss_for_a_reason_are_refused_with_it(cli):
    lots, _ = zones([cells(1, 1, 3, 2)]), sheet(Path("a.tif"))
    lots.to_crs(4326).transform(np.fliplr).to_file("swapped.geojson")
    lots.to_crs(3857).set_crs(None, allow_override=True).to_file("bare.shp")
    for name, cause in (("swapped.geojson", "latitude and longitude swapped"), ("bare.shp", ".prj")):
        status, out, error = cli("detect", "a.tif", "--zones", name, "--out", "a.csv")
        assert (status, out) == (1, "") and cause in error.splitlines()[-1]
    assert not list(Path().glob("*a.csv*"))


def test_latitudes_past_the_pole_can_only_be_longitudes(counted):
    zones([cells(1, 1, 3, 2)], crs=32613).to_crs(4326).transform(np.fliplr).to_file("z.geojson")
    assert counted(sheet(Path("a.tif"), crs="EPSG:32613"), "z.geojson") == [("1", "6")]


@pytest.mark.parametrize("sheet_in", ["UTM", 180, -180])
@pytest.mark.parametrize("drawn", ["wrapped", "split", "past 180", "projected"])
def test_a_zone_across_the_antimeridian(counted, sheet_in, drawn):
    step, top = 1e-6, -16.8  # degrees to a pixel; the sheet's middle is on the line
    if sheet_in == "UTM":
        crs = "EPSG:32760"
        to_utm = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
        corner, right, down = (np.array(to_utm(180 + (x - 256) * step, top - y * step)) for x, y in np.eye(3, 2, -1))
        transform = rasterio.Affine(*np.column_stack([right - corner, down - corner, corner]).ravel())
    else:
        crs, transform = "EPSG:4326", rasterio.Affine(step, 0, sheet_in - 256 * step, 0, -step, top)
    write_raster(Path("a.tif"), lot(), crs=crs, transform=transform)
    reach, rows = 128 * step, (top - 128 * step, top)

    def box(west, east):
        return shapely.box(west, rows[0], east, rows[1])

    layer = {
        "wrapped": zones([box(180 - reach, reach - 180)], 4326),
        "split": zones([shapely.MultiPolygon([box(180 - reach, 180), box(-180, reach - 180)])], 4326),
        "past 180": zones([box(180 - reach, 180 + reach)], 4326),
        "projected": zones([box(180 - reach, 180 + reach)], 4326).to_crs(32760),
    }[drawn]
    layer.to_file("z.gpkg")
    assert counted("a.tif", "z.gpkg", columns=("total", "seen")) == [("8", "1.0")]


def test_only_tiles_near_zones_are_searched(counted, blobs):
    zones([cells(0, 0, 2, 2)]).to_file("z.gpkg")
    assert counted(sheet(Path("a.tif"), 16, 16), "z.gpkg") == [("1", "4")]
    assert len(blobs.tiles_seen) == 1


def test_zones_that_lie_elsewhere_cost_an_image_nothing(counted, monkeypatch):
    zones([cells(2 * x, 2 * y, 1, 1) for x, y in np.ndindex(100, 50)]).to_file("z.gpkg")
    projected, to_pixels = [], Georeference.to_pixels
    monkeypatch.setattr(Georeference, "to_pixels", lambda *given: projected.append(len(given[1])) or to_pixels(*given))
    totals = counted(sheet(Path("a.tif")), "z.gpkg", columns=["total"])
    assert (totals.count(("1",)), totals.count(("",))) == (8, 4992)
    assert 0 < sum(projected) < 500


def test_a_flight_is_counted_by_zone_without_its_photo_that_has_no_place(cli):
    random = np.random.default_rng(0)
    grain = cv2.resize(random.uniform(0, 130, (64, 96)), (768, 512), interpolation=cv2.INTER_CUBIC).clip(0, 130)
    ground = Ground(np.maximum(lot(12, 8), grain[..., None].astype(np.uint8)), PIXEL)
    for number, shot in enumerate(lawnmower((96, 64), PIXEL, (480, 360))):
        shot.as_tagged(random).save(Path(f"in/{number}.jpg"), shot.photo(ground), ground)
    photo(Path("in/untagged.jpg"), 2, 2)
    outlines = [cells(1, 1, 4, 3, (0, 0)), cells(6, 2, 5, 5, (0, 0))]
    zones(outlines, ground.projection.crs, name=["west", "east"]).to_crs(4326).to_file("z.gpkg")

    status, out, error = cli("detect", "in", "--zones", "z.gpkg", "--out", "a.gpkg")
    assert status == 0 and "car: 37\n" in out and "in/untagged.jpg: is not in the count" in error
    rows = [(row["zone"], row["date"], row["total"], row["seen"]) for row in read_csv("a_zones.csv")]
    assert rows == [("west", "2025-05-04", "12", "1.0"), ("east", "2025-05-04", "25", "1.0")]
    cars = geopandas.read_file("a.gpkg", layer="detections")
    assert sorted(cars["vehicle"]) == list(range(1, 38)) and cars["views"].min() > 1
    assert len(read_csv("a_unplaced.csv")) == 4
