"""Which counts are added up, and what is said of it."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image

from tests.helpers import read_csv, save
from tests.workflows.detect.sites import lot, sheet
from tools.benchmarks.simulation import Ground, Shot, save_tagged

pytestmark = pytest.mark.usefixtures("blobs")


def frame(name, place=0, gone=0, time=None):
    """32 cars, less those that are ``gone``, on the ground of a place."""
    ground = cv2.resize(np.random.default_rng(place).integers(0, 150, (24, 24), np.uint8), (512, 256))
    cars = lot() == 255
    cars[:64, : 64 * gone] = False
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: time} if time else {})
    Path("in").mkdir(exist_ok=True)
    Image.fromarray(np.where(cars, 255, ground[..., None]).astype(np.uint8)).save(f"in/{name}", exif=exif.tobytes())


def printed(cli):
    status, out, error = cli("detect", "in", "--out", "a.csv")
    assert status == 0, error
    return out.splitlines()[:-2]


def test_a_collection_has_a_total_without_its_few_repeats_and_keeps_every_row(cli):
    for place in range(3):
        frame(f"{place}.png", place)
    frame("again.png", gone=2), frame("copy.jpg", 1)
    total, *notes = printed(cli)
    assert total == "car: 96" and len(read_csv("a.csv")) == 5 * 32 - 2
    assert "1 of 5" in notes[0] and "may overlap" in notes[1] and notes[2].startswith("2 images are copies")
    cli("detect", "in", "--report", "a.html")
    assert notes[1] in Path("a.html").read_text()


def test_each_frame_of_a_fixed_camera_has_its_own_count_however_little_changes(cli):
    frame("a.png"), frame("b.png", gone=1)
    assert printed(cli) == ["undated (a.png): 32 car", "undated (b.png): 31 car"]
    frame("a.png", time="2025:05:04 09:00:00"), frame("b.png", time="2025:05:04 10:00:00")
    assert printed(cli) == ["2025-05-04 09:00: 32 car", "2025-05-04 10:00: 32 car"]


def test_lone_cars_on_bare_ground_are_not_taken_for_one(cli):
    for number in range(3):
        picture = np.full((256, 256, 3), 60 + number, np.uint8)
        picture[120:136, 110:146] = 255
        save(Path(f"in/{number}.png"), picture)
    assert printed(cli)[0] == "car: 3"


def test_sheets_of_one_ground_at_two_times_of_a_day_are_apart_though_no_car_moved(cli):
    for hour in (10, 14):
        with rasterio.open(sheet(Path(f"in/{hour}.tif")), "r+") as file:
            file.update_tags(ACQUISITIONDATETIME=f"2025-05-04 {hour}:00:00")
    assert printed(cli) == ["2025-05-04 10:00: 32 car", "2025-05-04 14:00: 32 car"]


@pytest.mark.parametrize(("latitude", "total"), [(47.0, []), (48.0, ["car: 44"])])
def test_photos_with_only_gps_are_named_and_not_added_over_the_dates_of_one_place(cli, latitude, total):
    save_tagged(Path("in/a.jpg"), lot(), (9.0, 47.0), {0x9003: "2025:05:04 09:00:00"}, {})
    save_tagged(Path("in/b.jpg"), lot(3), (9.0, latitude), {0x9003: "2025:06:04 09:00:00"}, {})
    assert printed(cli)[:3] == ["2025-05-04: 32 car", "2025-06-04: 12 car", *total]
    assert "in/b.jpg: has no place, as its tags give no gimbal angles" in cli("detect", "in")[2]


def test_two_flights_with_no_times_are_told_apart_by_their_folders(cli):
    for name in ("in/spring/1.jpg", "in/summer/1.jpg"):
        Shot(0, 0, 50, 0, size=(512, 256)).save(Path(name), lot(), Ground(lot(), 0.125))
    assert printed(cli) == ["undated (in/spring/1.jpg): 32 car", "undated (in/summer/1.jpg): 32 car"]


@pytest.mark.parametrize(("first_column", "total"), [(8, ["car: 64"]), (6, [])])
def test_dates_are_added_only_where_they_show_different_ground(cli, first_column, total):
    sheet(Path("in/2025-05-04.tif")), sheet(Path("in/2025-05-06.tif"), first_column=first_column)
    assert printed(cli) == ["2025-05-04: 32 car", "2025-05-06: 32 car", *total]
