import os
import shutil
from collections import Counter
from pathlib import Path

import cv2
import pytest
import rasterio.shutil
from PIL import Image

from mmaerial.inference import scene_detector
from mmaerial.rasters import jpeg
from mmaerial.scenes.scene import Scene
from mmaerial.workflows.detect import searching
from tests.helpers import read_csv
from tests.workflows.detect.sites import photo, sheet

pytestmark = pytest.mark.usefixtures("blobs")


def by_image(path):
    return Counter(row["image"] for row in read_csv(path))


@pytest.mark.parametrize("preview", ["seen.jpg", "deep/er/seen.png"])
def test_a_preview_is_never_a_source_whatever_it_comes_to_be_called(cli, preview):
    photo(Path("a.jpg"))
    first, again = (cli("detect", ".", "--preview", preview, "--out", "a.csv") for _ in range(2))
    assert first == again and "car: 32\n" in first[1]
    with Image.open(preview) as picture:
        picture.load()  # the mark leaves a valid file
    renamed = Path(preview).rename(f"holiday{Path(preview).suffix}")
    for sources in (["."], ["a.jpg", renamed]):
        assert cli("detect", *sources, "--out", "b.csv")[0] == 0
        assert by_image("b.csv") == {"a.jpg": 32}
    status, _, error = cli("detect", renamed)
    assert status == 1 and "that mmaerial drew" in error


def test_previews_that_lost_their_mark_are_still_not_searched_by_the_same_command(cli):
    photo(Path("a.jpg")), photo(Path("b.jpg"), 3)
    command = ("detect", ".", "--preview", "seen.jpg", "--out", "a.csv")
    cli(*command)
    cv2.imwrite("seen_1_a.jpg", cv2.imread("seen_1_a.jpg"))
    assert "car: 44\n" in cli(*command)[1]


@pytest.mark.parametrize("out", ["cars.yolo", "cars.dota", "cars.voc"])
def test_a_folder_of_results_is_searched_only_when_named(cli, out):
    photo(Path("a.jpg"))
    cli("detect", ".", "--out", out)
    shutil.copytree(out, "corrected")
    assert cli("detect", ".", "--out", "a.csv")[0] == 0
    assert by_image("a.csv") == {"a.jpg": 32}
    assert "car: 32\n" in cli("detect", "corrected")[1]


def test_a_mosaic_beside_its_tile_counts_once_and_what_is_skipped_is_said(cli):
    rasterio.shutil.copy(sheet(Path("in/tile.tif")), "in/all.vrt", driver="VRT")
    Path("in/notes.txt").write_text("windy")
    status, out, _ = cli("detect", "in", "--out", "a.csv")
    assert status == 0 and "car: 32\n" in out and len(read_csv("a.csv")) == 32
    assert out.count("Skipped 1 file") == 2 and "free for blobs" in out


@pytest.mark.parametrize("out", ["a.csv", "a.gpkg", "a.geojson", "a.shp", "a.kml", "a.json", "a.yolo"])
def test_awkward_files_are_read_or_named_and_the_rest_are_finished(cli, out):
    for number, name in enumerate([os.fsdecode(b"caf\xe9.tif"), "n" * 241 + ".tif", "good.tif"]):
        sheet(Path("in/made.tif"), 2, first_column=10 * number).rename(Path("in", name))
    sheet(Path("in/prefixed.tif"), 2, corner=(32_500_400, 5_300_000))
    Path("in/loop.tif").symlink_to("loop.tif")
    status, printed, error = cli("detect", "in", "--out", out, "--preview", "seen.jpg", "--report", "a.html")
    assert status == 1 and "car: 32\n" in printed
    assert [line.split(": ")[1] for line in error.splitlines() if line.startswith("mmaerial")] == ["in/loop.tif"]
    assert [row["image"] for row in read_csv("a_uncounted.csv")] == ["in/loop.tif"]
    assert len(list(Path().glob("seen_*.jpg"))) == 4


def test_the_default_output_of_a_long_name_fits(cli):
    assert cli("detect", photo(Path("é" * 124 + ".jpg")))[0] == 0
    (out,) = Path().glob("*_detections.csv")
    assert len(read_csv(out)) == 32


@pytest.mark.parametrize("error", [MemoryError(), ZeroDivisionError("odd"), cv2.error("two\nlines")])
def test_any_exception_stays_with_its_image_and_the_next_run_does_only_that(cli, blobs, monkeypatch, error):
    photo(Path("in/a.png"), 2, 2), photo(Path("in/b.png"), 3, 2), photo(Path("in/c.png"), 1, 2)
    find = blobs.blobs

    def failing(tile):
        if tile.shape[1] == 3 * 64:
            raise error
        return find(tile)

    with monkeypatch.context() as patch:
        patch.setattr(blobs, "blobs", failing)
        status, out, said = cli("detect", "in", "--out", "a.csv")
    assert status == 1 and "No count for 1 of 3" in out
    assert said.count("\n") == 3 and "mmaerial: in/b.png: could not be searched" in said
    assert by_image("a.csv") == {"in/a.png": 4, "in/c.png": 2}

    blobs.tiles_seen.clear()
    assert cli("detect", "in", "--out", "a.csv")[0] == 0
    assert by_image("a.csv") == {"in/a.png": 4, "in/b.png": 6, "in/c.png": 2} and len(blobs.tiles_seen) == 1
    assert sorted(os.listdir()) == ["a.csv", "in"]


def test_imagery_with_no_count_is_never_a_count_of_nought(cli, monkeypatch):
    def choose_scale(raster, *_, **__):
        return Scene(raster.width, raster.height, uncountable="too coarse" * (raster.width < 200))

    monkeypatch.setattr(scene_detector, "choose_scale", choose_scale)
    photo(Path("in/fine.png")), photo(Path("in/coarse.png"), 2)
    assert cli("detect", "in/coarse.png") == (1, "", "mmaerial: in/coarse.png: has no count: too coarse\n")
    assert os.listdir() == ["in"]
    status, out, _ = cli("detect", "in", "--out", "a.yolo")
    assert status == 1 and "No count for 1 of 2" in out
    assert read_csv("a_uncounted.csv") == [{"image": "in/coarse.png", "reason": "has no count: too coarse"}]
    assert not list(Path("a.yolo").rglob("coarse*"))  # or it would be taught as empty ground


def test_each_photo_is_opened_and_decoded_once_with_its_pictures(cli, monkeypatch):
    photo(Path("in/a.jpg")), photo(Path("in/b.jpg"), 3)
    opened, decoded, open_raster, decode = [], [], scene_detector.open_raster, jpeg._decode
    monkeypatch.setattr(scene_detector, "open_raster", lambda *given: opened.append(1) or open_raster(*given))
    monkeypatch.setattr(jpeg, "_decode", lambda *given: decoded.append(1) or decode(*given))
    assert cli("detect", "in", "--preview", "seen.jpg", "--report", "a.html")[0] == 0
    assert (len(opened), len(decoded)) == (2, 2)


def test_only_an_image_that_fits_beside_the_last_is_decoded_ahead(cli, monkeypatch):
    for name, columns in zip("abcde", (1, 2, 40, 3, 4), strict=True):
        photo(Path(f"in/{name}.png"), columns)
    ahead, open_scene = [], searching.open_scene

    def watched(image, settings):
        raster = open_scene(image, settings)
        monkeypatch.setattr(raster, "preload", lambda: ahead.append(image.stem))
        return raster

    monkeypatch.setattr(searching, "open_scene", watched)
    monkeypatch.setattr(searching, "_MOST_BYTES_OF_TWO", 10**6)
    assert cli("detect", "in")[0] == 0
    assert ahead == ["a", "b", "e"]
