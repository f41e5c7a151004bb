"""Sheets, dates and copies, with the blob detector."""

import subprocess
import sys
from dataclasses import replace
from pathlib import PurePath

import cv2
import numpy as np
import pytest
import rasterio
import shapely

from mmaerial import Detector
from mmaerial.surveys.dates import TaggedTimes, capture_times
from mmaerial.surveys.survey import survey
from tests.helpers import UTM, BlobDetector, save, write_raster
from tests.surveys import drawn
from tests.surveys.drawn import assert_each_once, count
from tools.benchmarks.simulation import quarters, write_sheet

WHOLE = (0, 0, 1000, 750)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def cars(random):
    return drawn.packed_cars(random, west=60, north=-68)


@pytest.fixture
def ground(random, cars):
    return drawn.ground_with(random, cars)


def surveyed(paths):
    detector = Detector(BlobDetector())
    return survey((path, detector.detect(path), drawn.stored_view(path)) for path in paths)


@pytest.mark.parametrize("overlap", [0, 6, 200, 700])
def test_sheets_that_overlap_or_only_meet_give_each_car_once(tmp_path, ground, cars, overlap):
    windows = quarters(ground, overlap)
    sheets = surveyed(write_sheet(tmp_path / f"{n}.tif", ground, window) for n, window in enumerate(windows))
    assert_each_once(sheets, ground, cars, within=0.3 if overlap > 30 else 1.3)
    assert {sheet.visit for sheet in sheets} == {""}


@pytest.mark.parametrize("declared", [True, False], ids=["alpha", "black collar"])
def test_sheets_in_any_crs_and_resolution(tmp_path, ground, cars, declared):
    grids = [("EPSG:32632", 0.1), ("EPSG:4326", 1.5e-6), ("EPSG:3857", 0.25), ("EPSG:32635", 0.07)]
    places = zip(quarters(ground, 100), grids, strict=True)
    paths = [write_sheet(tmp_path / f"{n}.tif", ground, window, *grid) for n, (window, grid) in enumerate(places)]
    for path in [] if declared else paths:
        with rasterio.open(path) as file:
            pixels, profile = file.read([1, 2, 3]), file.profile
        with rasterio.open(path, "w", **{**profile, "count": 3}) as file:
            file.write(pixels)
    sheets = surveyed(paths)
    assert_each_once(sheets, ground, cars)
    turned = shapely.transform(sheets[3].footprint, ground.projection, interleaved=False)
    assert turned.area == pytest.approx(110 * 85, rel=0.02)


@pytest.mark.parametrize("crs", [UTM["crs"], None])
def test_sheets_among_which_one_is_void(tmp_path, ground, cars, crs):
    paths = []
    for left, picture in ((0, ground.picture[:, :600]), (400, ground.picture[:, 400:]), (300, ground.picture[:99] * 0)):
        transform = UTM["transform"] * rasterio.Affine.translation(left, 0)
        paths.append(write_raster(tmp_path / f"{left}.tif", picture, crs=crs, transform=transform, nodata=0))
    assert count(surveyed(paths)) == len(cars)


def test_sheets_whose_georeferencing_differs_by_most_of_a_bay(tmp_path, ground, cars):
    shifted = replace(ground, picture=np.roll(ground.picture, 8, 1))
    paths = (
        write_sheet(tmp_path / "a.tif", ground, (0, 0, 620, 750)),
        write_sheet(tmp_path / "b.tif", shifted, (380, 0, 1000, 750)),
    )
    assert count(surveyed(paths)) == len(cars)


@pytest.mark.parametrize(
    ("names", "visits"),
    [
        (("lot_2025-05-04.tif", "lot_20250611.tif"), ["2025-05-04", "2025-06-11"]),
        (("spring.tif", "summer.tif"), ["undated (spring.tif)", "undated (summer.tif)"]),
        (("2025-05-04/am.tif", "2025-05-04/pm.tif"), ["2025-05-04 (am.tif)", "2025-05-04 (pm.tif)"]),
    ],
)
def test_one_place_at_two_times_is_neither_merged_nor_summed(tmp_path, ground, cars, random, names, visits):
    later = drawn.ground_with(random, cars[10:])
    sheets = surveyed(write_sheet(tmp_path / name, at, WHOLE) for name, at in zip(names, (ground, later), strict=True))
    assert [sheet.visit for sheet in sheets] == visits
    assert [count([sheet]) for sheet in sheets] == [len(cars), len(cars) - 10]


@pytest.mark.parametrize("name", ["{visit}/{sheet}.tif", "{visit}_{sheet}.tif", "{sheet}_{visit}.tif"])
@pytest.mark.parametrize("gone", [slice(None, 12), slice(-12, None)])
def test_two_undated_mosaics_keep_their_sheets_even_where_nothing_changed(tmp_path, ground, cars, name, gone):
    holes = shapely.buffer(cars[gone], 0.3, join_style="mitre")
    later = replace(ground, picture=drawn.with_cars(ground.picture, holes, [120] * 12))
    paths = [
        write_sheet(tmp_path / name.format(visit=visit, sheet=sheet), at, window)
        for visit, at in zip("ab", (ground, later), strict=True)
        for sheet, window in enumerate(quarters(ground, 40))
    ]
    sheets = surveyed(sorted(paths))
    visits = sorted({sheet.visit for sheet in sheets})
    assert [count(sheet for sheet in sheets if sheet.visit == one) for one in visits] == [len(cars), len(cars) - 12]


def test_many_sheets_with_one_outline_are_not_all_compared(tmp_path, monkeypatch):
    path, compared = write_raster(tmp_path / "a.tif", np.full((64, 64, 3), 90, np.uint8), **UTM), []
    monkeypatch.setattr("mmaerial.surveys.visits.same_moment_links", lambda *pair: compared.append(pair))
    sheets = survey([(path, Detector(BlobDetector()).detect(path), drawn.stored_view(path))] * 100)
    assert len({sheet.visit for sheet in sheets}) == 100 and len(compared) < 400


def test_copies_of_a_photo_count_once_and_its_repeats_apart(tmp_path, ground, cars, random):
    other = drawn.ground_with(random, cars[:40]).picture
    emptier = drawn.with_cars(ground.picture, shapely.buffer(cars[::12], 0.3, join_style="mitre"), [120] * len(cars))
    pictures = {"a.png": ground.picture, "b.png": other, "c.jpg": cv2.resize(ground.picture, None, fx=1.5, fy=1.5)}
    photos = surveyed(save(tmp_path / name, picture) for name, picture in pictures.items())
    assert count(photos) == len(cars) + 40 and {photo.visit for photo in photos} == {""}
    assert sorted(photos[0].vehicles) == sorted(photos[2].vehicles) and set(photos[0].views) == {2}

    photos = surveyed([tmp_path / "a.png", tmp_path / "b.png", save(tmp_path / "d.png", emptier)])
    assert [photo.visit for photo in photos] == ["undated (a.png)", "", "undated (d.png)"]


@pytest.mark.parametrize(
    ("path", "photo_time", "metadata", "time"),
    [
        ("a_2020-01-02.jpg", "2025:05:04 09:10:11", {}, "2025-05-04T09:10:11"),
        ("DJI_20250504091011_0001.jpg", "0000:00:00 00:00:00", {}, "2025-05-04"),
        ("a.tif", "", {"ACQUISITIONDATETIME": "2025-05-04 09:10:11"}, "2025-05-04T09:10:11"),
        ("a.ntf", "", {"NITF_IDATIM": "20250504091011"}, "2025-05-04T09:10:11"),
        ("2020_01_02/a.tif", "", {"TIFFTAG_DATETIME": "2025:05:04 09:10:11"}, "2025-05-04T09:10:11"),
        ("a_2025-05-04.tif", "", {"TIFFTAG_DATETIME": "2026:01:01 00:00:00"}, "2025-05-04"),
        ("dop_320200101_20251341_2025-0504.tif", "", {}, ""),
    ],
)
def test_the_time_of_capture(path, photo_time, metadata, time):
    assert capture_times([PurePath(path)], [TaggedTimes.of(photo_time, metadata)]) == [time]


@pytest.mark.parametrize(
    "dates",
    [
        {"20010312.jpg": "", "20010345.jpg": "", "lot_20010312.jpg": "2001-03-12"},
        {"tile_2012_10_11.png": "", "tile_2012_13_11.png": ""},
        {"19991231/a.tif": "", "18991231/a.tif": ""},
        {"2025-05-04/DCIM/100/a.jpg": "2025-05-04", "2025-06-04/DCIM/100/a.jpg": "2025-06-04"},
        {"backup-20240101/site/a.jpg": "", "backup-20240101/site/b.jpg": ""},
    ],
)
def test_dates_in_names_are_judged_beside_the_other_names(dates):
    assert capture_times(list(map(PurePath, dates)), [TaggedTimes()] * len(dates)) == list(dates.values())


def test_unrelated_photos_import_nothing_heavy(tmp_path, random):
    paths = [save(tmp_path / f"{n}.jpg", random.integers(0, 256, (99, 99, 3), np.uint8)) for n in range(2)]
    program = """
import sys, pathlib, numpy
from mmaerial.rasters import open_raster
from mmaerial.scenes.detections import Detections, Scene
from mmaerial.surveys import survey, views
found = Detections(numpy.ones((1, 4, 2)), scene=Scene(99, 99))
survey.survey((path, found, views.view_of(path, open_raster(path))) for path in map(pathlib.Path, sys.argv[1:]))
print(*{"scipy", "pyproj", "rasterio"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program, *paths], text=True).split() == []
