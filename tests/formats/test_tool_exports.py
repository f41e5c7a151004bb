"""Labels as labelling tools and other data sets lay them out."""

import json
import math

import cv2
import numpy as np
import pytest
import shapely

from mmaerial import InputError
from mmaerial.formats import read_labels
from tests.helpers import REAL_DATA, assert_same_objects, needs_real_data, rectangle, save

BOX = "0 0.5 0.5 0.25 0.2"
UPRIGHT, TURNED = rectangle(100, 50, 50, 20), rectangle(100, 50, 50, 20, math.radians(40))
SIDES = 'xtl="75" ytl="40" xbr="125" ybr="60"'
BNDBOX = "<bndbox><xmin>76</xmin><ymin>41</ymin><xmax>125</xmax><ymax>60</ymax></bndbox>"


def lay_out(root, files):
    """A file with no text is an image."""
    for name, text in files.items():
        if text is None:
            save(root / name, np.zeros((100, 200, 3), np.uint8))
        else:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
    return root


def coco(*annotations, images=("a.png", "b.png")):
    common = {"category_id": 1, "bbox": [75, 40, 50, 20], "segmentation": []}
    return json.dumps(
        {
            "images": [{"id": number, "file_name": name} for number, name in enumerate(images)],
            "categories": [{"id": 1, "name": "car"}],
            "annotations": [{"image_id": number, **common, **entry} for number, entry in enumerate(annotations)],
        }
    )


def voc(inner):
    return f"<annotation><object><name>car</name>{inner}</object></annotation>"


def cvat(inner):
    labels = "<labels><label><name>car</name><attributes><attribute><name>parked</name></attribute></attributes></label></labels>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<annotations><version>1.1</version><meta><task>{labels}</task></meta>{inner}</annotations>'


def counts(root, split=None):
    return {s.image.relative_to(root).as_posix(): len(s.objects) for s in read_labels(root, split=split).scenes}


TURNED_THEN_UPRIGHT = {
    "coco": {"annotations/instances_default.json": coco({"attributes": {"rotation": 40.0}}, {"attributes": {"rotation": 0.0}})},
    "cvat": {"annotations.xml": cvat(f'<image name="a.png"><box label="car" {SIDES} rotation="40.00"/><points label="car" points="1,2"/></image><image name="b.png"><box label="car" {SIDES}/></image>')},
    "voc": {"Annotations/a.xml": voc(BNDBOX + "<attributes><attribute><name>rotation</name><value>40.0</value></attribute></attributes>"), "Annotations/b.xml": voc(BNDBOX)},
    "rolabelimg": {"Annotations/a.xml": voc(f"<robndbox><cx>100</cx><cy>50</cy><w>20</w><h>50</h><angle>{math.radians(130)}</angle></robndbox>"), "Annotations/b.xml": voc(BNDBOX)},
}  # fmt: skip


@pytest.mark.parametrize("tool", TURNED_THEN_UPRIGHT)
def test_a_turned_box_keeps_its_turn_and_makes_the_set_oriented(tmp_path, tool):
    labels = read_labels(lay_out(tmp_path, {"images/a.png": None, "images/b.png": None, **TURNED_THEN_UPRIGHT[tool]}))
    assert labels.is_oriented and labels.classes == ("car",) and not labels.missing
    for scene, expected in zip(labels.scenes, (TURNED, UPRIGHT), strict=True):
        assert_same_objects(scene.objects, [expected])
        assert scene.boxes[0] == pytest.approx(expected.bounds)


@needs_real_data
def test_real_rolabelimg_boxes_lie_along_their_cars():
    """A warm car's edges run along its box, so gradients inside lie mostly across or along it."""
    labels = read_labels(REAL_DATA / "formats/rolabelimg")
    agreement = {1: 0.0, -1: 0.0}
    for scene in labels.scenes:
        grey = cv2.GaussianBlur(cv2.imread(str(scene.image), 0).astype(float), (0, 0), 1.5)
        down, across = np.gradient(grey)
        for quad, angle in zip(scene.objects.quads, scene.objects.rects[:, 4], strict=True):
            inside = cv2.fillConvexPoly(np.zeros(grey.shape, np.uint8), quad.astype(np.int32), 1) > 0
            for sign in agreement:
                turn = np.arctan2(down, across)[inside] - sign * angle
                agreement[sign] += (np.hypot(down, across)[inside] * np.cos(4 * turn)).sum()
    assert labels.is_oriented and agreement[1] > 2 * abs(agreement[-1])


def test_cvat_projects_have_subsets_and_every_kind_of_outline(tmp_path):
    corners = ";".join(f"{x},{y}" for x, y in TURNED.segmentize(20).exterior.coords[:-1])
    shapes = f'<polygon label="car" points="{corners}"/><ellipse label="car" cx="100" cy="50" rx="25" ry="10" rotation="40"/><mask label="car" left="75" top="40" width="50" height="20" rle="0"/>'
    text = cvat(f'<image name="a.png" subset="Train"/><image name="a.png" subset="Validation">{shapes}</image>')
    root = lay_out(tmp_path, {"images/Train/a.png": None, "images/Validation/a.png": None, "annotations.xml": text})
    assert (counts(root, "train"), counts(root, "val")) == ({"images/Train/a.png": 0}, {"images/Validation/a.png": 3})
    (scene,) = read_labels(root / "annotations.xml", split="val").scenes
    assert_same_objects(scene.objects, [TURNED, TURNED, UPRIGHT])
    ellipse = shapely.affinity.rotate(shapely.affinity.scale(shapely.Point(100, 50).buffer(1), 25, 10), 40)
    assert scene.boxes[1] == pytest.approx(ellipse.bounds, abs=0.2)


def test_cvat_tracks_end_where_they_go_outside(tmp_path):
    track = f'<track label="car"><box frame="1" outside="0" {SIDES}/><box frame="2" outside="1" {SIDES}/></track>'
    root = lay_out(tmp_path, {"annotations.xml": cvat(track), **{f"images/frame_00000{n}.PNG": None for n in range(3)}})
    assert list(counts(root).values()) == [0, 1, 0]


def test_yolo_rows_may_be_polygons_and_end_in_a_confidence(tmp_path):
    def row(shape):
        return "0 " + " ".join(map(str, (np.array(shape.exterior.coords) / (200, 100)).ravel()))

    triangle = shapely.Polygon([(20, 20), (60, 40), (30, 80)])
    rows = [f"{BOX} 0.7", row(TURNED.segmentize(9)), f"{row(TURNED)} 0.25", row(triangle).rsplit(" ", 2)[0]]
    (scene,) = read_labels(lay_out(tmp_path, {"images/a.png": None, "labels/a.txt": "\n".join(rows)})).scenes
    assert_same_objects(scene.objects[:3], [UPRIGHT, TURNED, TURNED])
    assert scene.objects.scores.tolist() == [0.7, 1, 0.25, 1]
    assert scene.boxes[3] == pytest.approx(triangle.bounds)


LAYOUTS = {
    "cvat's darknet lists": ({"obj.names": "car", "train.txt": "data/obj_train_data/a.png", "valid.txt": "data/obj_valid_data/a.png", "obj_train_data/a.png": None, "obj_train_data/a.txt": "", "obj_valid_data/a.png": None, "obj_valid_data/a.txt": BOX}, "obj_valid_data/a.png"),
    "cvat's newer lists": ({"data.yaml": "path: .\nValidation: Validation.txt\nnames: {0: car}", "Validation.txt": "data\\images\\Validation\\a.png", "images/Validation/a.png": None, "labels/Validation/a.txt": BOX}, "images/Validation/a.png"),
    "a description of any name": ({"VisDrone.yaml": "path: ../datasets/VisDrone\ntrain: A/images\nval: B/images\nnames:\n  0: car", "hyp.yaml": "lr0: 1", "A/images/b.png": None, "B/images/a.png": None, "B/labels/a.txt": BOX}, "B/images/a.png"),
    "a description from an old Mac": ({"set.yml": "val: x\rnames:\r- car\r", "x/a.png": None, "x/a.txt": BOX}, "x/a.png"),
    "coco ids as text": ({"val.json": coco({"image_id": "0", "category_id": "1"}, images=["a.png"]), "a.png": None}, "a.png"),
    "flat labels": ({"classes.txt": "car", "images/val/x/a.png": None, "images/train/b.png": None, "labels/a.txt": BOX, "labels/b.txt": BOX}, "images/val/x/a.png"),
    "labels in other folders": ({"classes.txt": "car", "images/val/a.png": None, "labels/batch2/a.txt": BOX}, "images/val/a.png"),
    "labels named with the image's extension": ({"classes.txt": "car", "images/val/a.png": None, "labels/val/a.png.txt": BOX}, "images/val/a.png"),
    "voc in subfolders": ({"ImageSets/Main/val.txt": "x/a", "JPEGImages/x/a.png": None, "JPEGImages/b.png": None, "Annotations/x/a.xml": voc(BNDBOX)}, "JPEGImages/x/a.png"),
    "dota in subfolders": ({"train/labelTxt/b.txt": "", "val/images/a.png": None, "val/labelTxt/x/a.txt": "0 0 9 0 9 9 0 9 car"}, "val/images/a.png"),
    "coco from roboflow": ({"train/_annotations.coco.json": coco(), "valid/_annotations.coco.json": coco({}, images=["a.png"]), "valid/a.png": None, "train/a.png": None}, "valid/a.png"),
    "coco beside trainval": ({"trainval.json": coco(), "instances_val2017.json": coco({}, images=["C:\\me\\a.png"]), "pictures/day1/a.png": None}, "pictures/day1/a.png"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_validation_split_is_found_with_its_labels(tmp_path, layout):
    files, image = LAYOUTS[layout]
    assert counts(lay_out(tmp_path, files), "val") == {image: 1}
    labels = read_labels(tmp_path, split="val")
    assert (labels.classes, labels.missing) == (("car",), [])


REFUSED = {
    r"no split 'val'; its splits are test, trainval": {"trainval.json": coco(), "test.json": coco()},
    r"no split 'val'; its splits are interval, train_val": {"train_val.json": coco(), "interval.json": coco()},
    r"no split 'val'; its splits are train$": {"images/train/a.png": None, "labels/train/a.txt": BOX},
    r"no split 'val'; it has no splits": {"images/a.png": None, "labels/a.txt": BOX},
    r"gives ../valid/images, which is not there\); its splits are train": {"data.yaml": "train: images\nval: ../valid/images\nnames: [car]", "images/a.png": None},
    r"its splits are test, train": {"ImageSets/Main/train.txt": "a", "ImageSets/Main/test.txt": "", "Annotations/a.xml": voc(BNDBOX)},
    r"its splits are Test, Train": {"Train/a_pkw.samp": "", "Test/b_pkw.samp": ""},
    r"could be val_a or val_b": {"val_a.json": coco(), "val_b.json": coco()},
    r"classes.txt:2: a blank line": {"classes.txt": "car\n\nbus\n", "images/val/a.png": None},
    r"a.txt could be another's": {"images/train/a.png": None, "images/val/a.png": None, "labels/a.txt": BOX},
    r"no labels match an image.*labels/val, looked in .*images/val": {"images/val/a.png": None, "labels/val/a_gt.txt": BOX},
    r"no labels match an image.*Annotations, looked in .*JPEGImages": {"train/Annotations/a.xml": voc(BNDBOX), "val/JPEGImages/a.png": None, "val/Annotations/b.xml": voc(BNDBOX)},
    r"val.txt: none of its images is there": {"obj.names": "car", "val.txt": "data/x/a.png"},
    r"a.yaml and b.yaml; point at one": {"a.yaml": "names: [car]", "b.yaml": "names: [bus]"},
    r"a confidence from 0 to 1": {"images/val/a.png": None, "labels/val/a.txt": f"{BOX} 45"},
}  # fmt: skip


@pytest.mark.parametrize("cause", REFUSED)
def test_what_is_in_doubt_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(lay_out(tmp_path, REFUSED[cause]), split="val")


def test_a_test_split_has_images_alone_only_where_that_is_asked_for(tmp_path):
    root = lay_out(tmp_path, {"train/labelTxt/a.txt": "", "test/images/b.png": None})
    (scene,) = read_labels(root, split="test", unlabelled=True).with_classes(["car"], all_needed=False).scenes
    assert (scene.image.name, len(scene.objects)) == ("b.png", 0)
    with pytest.raises(InputError, match="holds no DOTA label files"):
        read_labels(root, split="test")
