import json
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
import yaml

from mmaerial import InputError
from mmaerial.formats import coco, dota, read_labels, table, yolo
from mmaerial.formats.labels import LabelledScene
from mmaerial.rasters import image_size
from tests.helpers import as_detections, assert_same_objects, read_csv, rectangle, save, write_raster, write_yolo_set


@pytest.mark.parametrize("oriented", [False, True])
@pytest.mark.parametrize("suffix", ["yolo", "dota", "voc", "json"])
def test_converted_labels_read_back_alike(cli, tmp_path, suffix, oriented):
    source = write_yolo_set(tmp_path / "set", [(200, 120), (90, 160)], oriented=oriented)
    assert cli("convert", source, f"out.{suffix}", "--split", "val")[0] == 0
    for before, after in zip(read_labels(source, split="val").scenes, read_labels(f"out.{suffix}").scenes, strict=True):
        expected = before.objects.upright() if suffix == "voc" else before.objects
        assert after.image.samefile(before.image)
        assert after.objects.names == expected.names
        assert after.oriented == ((oriented and suffix != "voc") or suffix == "dota")
        assert_same_objects(after.objects, shapely.polygons(expected.quads), 0.85 if suffix == "voc" else 0.99)


def test_tiles_keep_their_labels_on_their_objects(cli, tmp_path):
    source = write_yolo_set(tmp_path / "set", [(300, 200)], count=40, oriented=True)
    assert cli("convert", source, "out.dota", "--split", "val", "--tile", 128, "--overlap", 32)[0] == 0
    scenes = read_labels("out.dota").scenes
    assert len(scenes) == 6
    assert any(scene.objects.ignored.any() for scene in scenes)
    for scene in scenes:
        whole = scene.objects[~scene.objects.ignored]
        x, y = whole.quads.mean(1).clip(0, np.subtract(image_size(scene.image), 1)).astype(int).T
        assert ["red" if pixel[2] > 200 else "blue" for pixel in cv2.imread(str(scene.image))[y, x]] == whole.names


def test_a_folder_of_labels_is_never_replaced(cli, tmp_path):
    source = write_yolo_set(tmp_path / "set")
    assert cli("convert", source, "out.yolo")[0] == 0
    status, _, error = cli("convert", source, "out.yolo")
    assert status == 1 and "is a folder with files in it" in error


def test_pycocotools_reads_our_coco(cli, tmp_path):
    theirs = pytest.importorskip("pycocotools.coco")
    source = write_yolo_set(tmp_path / "set")
    cli("convert", source, "out.json", "--split", "val")
    truth = theirs.COCO("out.json")
    assert len(truth.loadRes(truth.dataset["annotations"]).anns) == len(read_labels(source, split="val").objects)


def test_coco_keeps_what_is_ignored_and_which_scenes_are_oriented(tmp_path):
    image = save(tmp_path / "a.png", np.zeros((99, 99, 3), np.uint8))
    turned = as_detections([rectangle(x, 50, 30, 10, 0.5) for x in (20, 70)], ignored=[False, True])
    scenes = [
        LabelledScene(image, turned),
        LabelledScene(save(tmp_path / "b.png", cv2.imread(str(image))), turned.upright()),
    ]
    coco.write(tmp_path / "train.json", scenes, ["car"])
    scenes = read_labels(tmp_path, split="train").scenes
    assert [(s.oriented, s.objects.ignored.tolist()) for s in scenes] == [(True, [False, True]), (False, [False, True])]


def test_results_take_the_ids_that_pycocotools_needs(cli, tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    source = write_yolo_set(tmp_path / "set")
    cli("convert", source, "truth.json", "--split", "val"), cli("convert", source, "found.csv", "--split", "val")
    content = json.loads(Path("truth.json").read_text())
    for entry in content["images"] + content["categories"]:
        entry["id"] = 100 - 7 * entry["id"]
    for entry in content["annotations"]:
        entry.update({key: 100 - 7 * entry[key] for key in ("image_id", "category_id")})
    Path("truth.json").write_text(json.dumps(content))

    assert cli("convert", "found.csv", "found.json", "--ids-from", "truth.json")[0] == 0
    truth = COCO("truth.json")
    oracle = COCOeval(truth, truth.loadRes("found.json"), "bbox")
    oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    assert oracle.stats[0] == pytest.approx(1)
    for results in ("found.json", "truth.json"):
        assert "COCO: AP 1.000" in cli("evaluate", results, "truth.json", "--out", "report")[1]


@pytest.mark.parametrize("angle", [0, 0.6])
def test_a_yolo_folder_is_whole_wherever_it_goes(tmp_path, angle):
    pixels = np.random.default_rng(0).integers(0, 255, (100, 200, 3), np.uint8)
    images = save(tmp_path / "a.png", pixels), write_raster(tmp_path / "b.img", pixels, driver="HFA")
    cars = as_detections([rectangle(x, 50, 40, 16, angle) for x in (5, 100, 198, 300)])
    yolo.write(tmp_path / "out", [LabelledScene(image, cars) for image in images], ["car"])
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    for image in images:
        image.unlink()

    assert yaml.safe_load((moved / "data.yaml").read_text()) == {"train": "images", "val": "images", "names": ["car"]}
    for stem in "ab":
        assert (cv2.imread(str(moved / f"images/{stem}.png"))[..., ::-1] == pixels).all()
        rows = np.loadtxt(moved / f"labels/{stem}.txt")
        assert rows.shape == (3, 9 if angle else 5) and rows.min() >= 0 and rows.max() <= 1
    assert read_labels(moved).scenes[0].objects.boxes[0, 0] == pytest.approx(0, abs=1e-4)


def test_a_submission_has_a_flat_archive_with_a_row_for_every_class_of_dota(tmp_path):
    classes = pytest.importorskip("mmrotate.datasets").DOTAv2Dataset.METAINFO["classes"]
    found = as_detections([rectangle(50, 50, 40, 10)], 0.5, classes=["small-vehicle"])
    dota.write_submission(tmp_path / "out", [LabelledScene(Path("P1.png"), found)], found.classes)
    for task, columns in ((1, 10), (2, 6)):
        with zipfile.ZipFile(tmp_path / f"out/Task{task}.zip") as archive:
            rows = {name: archive.read(name).decode().split() for name in archive.namelist()}
        assert {name: (row[0], float(row[1]), len(row)) for name, row in rows.items()} == {
            f"Task{task}_{name}.txt": ("P1", 0.5 * (name == "small-vehicle"), columns) for name in classes
        }


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1", "-x", "@a", "'=b", " =c"])
def test_names_like_formulas_stay_text_and_read_back(tmp_path, name):
    found = as_detections([rectangle(50, 50, 40, 10)], classes=[name])
    table.write(
        tmp_path / "a.csv", [LabelledScene(tmp_path.with_name(name).relative_to(tmp_path.parent), found)], [name]
    )
    (row,) = read_csv(tmp_path / "a.csv")
    assert row["image"] == row["label"] == f"'{name}"
    assert {image: part.names for image, part in table.read(tmp_path / "a.csv").items()} == {name: [name]}


def test_results_saved_again_by_a_spreadsheet_read_alike(tmp_path):
    text = "\ufeffMy results\r\n\r\nLabel;Image;Score;X1;Y1;X2;Y2;X3;Y3;X4;Y4;\r\ncar;a.jpg;0,5;0;0;4,5;0;4,5;2;0;2;\r\n;;;\r\n"
    (tmp_path / "a.csv").write_text(text, encoding="utf-8", newline="")
    found = table.read(tmp_path / "a.csv")["a.jpg"]
    assert (found.names, found.scores.tolist(), found.boxes.tolist()) == (["car"], [0.5], [[0, 0, 4.5, 2]])
    (tmp_path / "a.csv").write_text(text.replace("0,5", "high"), encoding="utf-8", newline="")
    with pytest.raises(InputError, match=r"a\.csv:4: 'high' is not a number"):
        table.read(tmp_path / "a.csv")
