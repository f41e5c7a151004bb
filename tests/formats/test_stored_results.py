"""Results that release 0.1.0 wrote still open, and hold what its CSV holds."""

import shutil
from pathlib import Path

import geopandas
import numpy as np
import pytest
import shapely

from mmaerial.formats import read_labels, table
from mmaerial.formats.labels import LabelledScene
from mmaerial.formats.writing import writer_for
from tests.helpers import ROOT, assert_same_objects, read_csv

STORED = ROOT / "tests/fixtures/071f42c/results"
CORNERS = np.array([list(row.values())[3:] for row in read_csv(STORED / "cars.csv")], float).reshape(-1, 4, 2)


def test_the_table_opens():
    found = table.read(STORED / "cars.csv")["scene.jpg"]
    assert found.names == ["small-vehicle"] * 11 and found.scores.max() == 0.8528
    assert_same_objects(found, shapely.polygons(CORNERS))


@pytest.mark.parametrize("name", ["cars.json", "cars.yolo", "cars.dota", "cars.voc"])
def test_labels_open(name):
    (scene,) = read_labels(STORED / name).scenes
    assert scene.image.is_file() and set(scene.objects.names) == {"small-vehicle"}
    assert np.abs(scene.objects.boxes - shapely.bounds(shapely.polygons(CORNERS))).max() <= 1


def test_a_submission_holds_the_rows_of_the_table_as_one_written_today_does(cli):
    scores = [float(row["score"]) for row in read_csv(STORED / "cars.csv")]
    found = table.read(STORED / "cars.csv")["scene.jpg"]
    writer_for(Path("new.submission"))(Path("new.submission"), [LabelledScene(Path("scene.jpg"), found)], found.classes)
    for task, shapes in (("Task1", CORNERS.reshape(-1, 8)), ("Task2", shapely.bounds(shapely.polygons(CORNERS)))):
        for folder in (STORED / "cars.submission", Path("new.submission")):
            rows = np.loadtxt(folder / f"{task}_small-vehicle.txt", str)
            assert set(rows[:, 0]) == {"scene"}
            assert rows[:, 1:].astype(float) == pytest.approx(np.column_stack([scores, shapes]), abs=0.011)


@pytest.mark.parametrize("name", ["cars.geojson", "cars.gpkg"])
def test_maps_open_as_zones_in_the_right_place(cli, blobs, name):
    assert cli("detect", STORED / "scene.jpg", "--crs", "EPSG:32632", "--zones", STORED / name, "--zone-layer",
               "detections" if name == "cars.gpkg" else "cars", "--out", "a.csv")[0] == 0  # fmt: skip
    assert [float(row["seen"]) for row in read_csv("a_zones.csv")] == [1] * 11


def test_a_new_run_replaces_the_layer_of_an_old_geopackage(cli, blobs):
    shutil.copy(STORED / "cars.gpkg", "cars.gpkg")
    assert cli("detect", STORED / "scene.jpg", "--crs", "EPSG:32632", "--out", "cars.gpkg")[0] == 0
    assert set(geopandas.read_file("cars.gpkg", layer="detections")["class"]) == {"car"}
