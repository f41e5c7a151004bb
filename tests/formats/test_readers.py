import json
from collections import Counter

import numpy as np
import pytest

from mmaerial import InputError
from mmaerial.formats import read_labels
from mmaerial.formats.reading import recognise_format
from mmaerial.utils import limits
from tests.helpers import REAL_DATA, assert_same_objects, needs_real_data, rectangle, save

CAR = rectangle(100, 50, 50, 20, np.arctan2(3, 4))
CORNERS = "86 27 126 57 114 73 74 43"
ACROSS_THEN_DOWN = "86 126 114 74 27 57 73 43"
VOC = "<annotation><object><name>car</name><bndbox><xmin>75</xmin><ymin>28</ymin>\n<xmax>126</xmax><ymax>73</ymax></bndbox></object></annotation>"


def coco(**annotation):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "a.png"}],
            "categories": [{"id": 3, "name": "car"}],
            "annotations": [{"image_id": 7, "category_id": 3, "bbox": [74, 27, 52, 46], **annotation}],
        },
        indent=1,
    )


# The format, image, label file and its text, and whether the label is oriented.
SETS = {
    "yolo": ("yolo", "images/a.png", "labels/a.txt", "0 0.5 0.5 0.26 0.46", False),
    "yolo-obb": ("yolo", "images/a.png", "labels/a.txt", "0 0.43 0.27 0.63 0.57 0.57 0.73 0.37 0.43", True),
    "dota": ("dota", "images/a.png", "labelTxt/a.txt", f"imagesource:GoogleEarth\ngsd:null\n{CORNERS} car 0", True),
    "vedai": ("vedai", "00000004_co.png", "annotation1024.txt", f"00000004 100 50 0.6 {ACROSS_THEN_DOWN} 001 1 0", True),
    "vedai-each": ("vedai", "Vehicules512/00000004_co.png", "Annotations512/00000004.txt", f"100 50 0.6 1 1 0 {ACROSS_THEN_DOWN}", True),
    "munich": ("munich", "Train/a_1.png", "Train/a_1_pkw.samp", "@IMAGE:a\n0 10 100 50 25 10 -36.8699\n# x\n1 110 5 5 5 5 0", True),
    "ucas-aod": ("ucas-aod", "CAR/P1.png", "CAR/P1.txt", "8.6e+01 27 126 57 114 73 74 43 36 74 27 52 46", True),
    "voc": ("voc", "JPEGImages/a.png", "Annotations/a.xml", VOC, False),
    "coco": ("coco", "images/a.png", "annotations/all.json", coco(), False),
    "coco-polygon": ("coco", "a.png", "all.json", coco(segmentation=[[86, 27, 106, 42, 126, 57, 114, 73, 74, 43]]), True),
}  # fmt: skip
COLUMNAR = [name for name in SETS if not name.startswith(("voc", "coco"))]


def make(root, name, change=lambda text: text, upper=False):
    _, image, label, text, _ = SETS[name]
    image, label = (path.with_suffix(path.suffix.upper()) if upper else path for path in (root / image, root / label))
    save(image, np.zeros((100, 200, 3), np.uint8))
    label.parent.mkdir(exist_ok=True)
    label.write_bytes(change(text).encode())
    if name.startswith("yolo"):
        (root / "data.yaml").write_text("names: [car]")
    return image, label


def check(root, name, image):
    (scene,) = read_labels(root).scenes
    assert (scene.image, scene.objects.names, scene.oriented) == (image, ["car"], SETS[name][4])
    assert_same_objects(scene.objects, [CAR if scene.oriented else CAR.envelope])


@pytest.mark.parametrize("name", SETS)
def test_each_format_is_recognised_and_read(tmp_path, name):
    image, _ = make(tmp_path, name)
    assert recognise_format(tmp_path) == SETS[name][0]
    check(tmp_path, name, image)


@pytest.mark.parametrize("name", SETS)
def test_files_saved_on_windows_read_alike(tmp_path, name):
    image, _ = make(
        tmp_path, name, lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n\r\n") + "\r\n \r\n", upper=True
    )
    check(tmp_path, name, image)


@pytest.mark.parametrize("name", COLUMNAR)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", ","),
        lambda text: text.replace(" ", ", "),
        lambda text: text.replace(".", ","),
        lambda text: text.replace(".", ",").replace(" ", ";"),
        lambda text: "class x1 y1 x2 y2\n" + text,
    ],
)
def test_separators_and_headers_do_not_matter(tmp_path, name, change):
    check(tmp_path, name, make(tmp_path, name, change)[0])


@pytest.mark.parametrize("name", COLUMNAR)
@pytest.mark.parametrize("spoil", [lambda fields: fields[:3], lambda fields: [*fields[:4], "nan", *fields[5:]]])
def test_a_bad_line_is_named(tmp_path, name, spoil):
    good = next(line for line in SETS[name][3].split("\n") if line[0].isdigit())
    _, label = make(tmp_path, name, lambda _: f"{good}\n\n{' '.join(spoil(good.split()))}\n")
    with pytest.raises(InputError, match=f"{label}:3: "):
        read_labels(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("yolo", "0 100 50 52 46", "look like pixels"),
        ("yolo", "3 0.5 0.5 0.1 0.1", "class 3 has no name"),
        ("yolo", "car 0.5 0.5 0.1 0.1", "'car' is not a number"),
        ("yolo", "car 0.5 0.5\n0 0.5 0.5 0.1 0.1", "1: expected"),
        ("yolo", "404 Not Found", "1: expected"),
        ("dota", "Access denied", "only text"),
        ("yolo", "0\0 \0", "UTF-16"),
        ("voc", VOC[:-9], "line 2"),
        ("voc", VOC.replace("126", "wide"), "object 1"),
        ("coco", coco()[:-9], "line"),
        ("coco", coco(category_id=9), "annotation 1"),
    ],
)
def test_the_cause_is_named(tmp_path, name, text, cause):
    _, label = make(tmp_path, name, lambda _: text)
    with pytest.raises(InputError, match=f"{label}.*{cause}"):
        read_labels(tmp_path)


def test_a_label_file_past_the_limit_is_refused(tmp_path):
    with make(tmp_path, "yolo")[1].open("ab") as file:
        file.truncate(limits.MAX_LABEL_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        read_labels(tmp_path)


def test_yaml_runs_no_code_and_its_names_stay_text(tmp_path):
    make(tmp_path, "yolo")
    marker = tmp_path / "ran"
    (tmp_path / "data.yaml").write_text(f"names: {{0: no, 1: 007}}\nx: !!python/object/apply:os.mkdir ['{marker}']")
    assert read_labels(tmp_path).classes == ("no", "007")
    assert not marker.exists()


def test_a_description_from_another_machine_still_finds_its_images(tmp_path):
    save(tmp_path / "valid/images/a.jpg", np.zeros((8, 8, 3), np.uint8))
    (tmp_path / "data.yaml").write_text("path: /home/someone/set\nval: ../valid/images\nnames: [car]")
    assert [scene.image.name for scene in read_labels(tmp_path, split="val").scenes] == ["a.jpg"]


def test_an_ambiguous_folder_names_the_candidates(tmp_path):
    make(tmp_path, "dota"), make(tmp_path, "voc")
    with pytest.raises(InputError, match="could be dota or voc"):
        read_labels(tmp_path)


def test_classes_are_picked_renamed_and_merged(tmp_path):
    make(tmp_path, "dota", lambda _: "".join(f"{CORNERS} {name}\n" for name in ("Van 1", "ship", "car", "bus")))
    objects = read_labels(tmp_path).with_classes(["bus", "Car"], {"van": "car"}).objects
    assert (objects.names, objects.ignored.tolist()) == (["Car", "Car", "bus"], [True, False, False])


def test_vedai_folds_choose_images(tmp_path):
    make(tmp_path, "vedai-each")
    (tmp_path / "Annotations512/fold03test.txt").write_text("00000004\r\n00000009\r\n")
    scenes = read_labels(tmp_path, split="fold03test", band="ir").scenes
    assert [(s.image.name, len(s.objects)) for s in scenes] == [("00000004_ir.png", 1), ("00000009_ir.png", 0)]


@needs_real_data
@pytest.mark.parametrize(
    ("folder", "split", "counts"),
    [
        ("dota-vehicles", "train", {"small-vehicle": 25200, "large-vehicle": 4054}),
        ("dota-vehicles", "val", {"small-vehicle": 1835, "large-vehicle": 146}),
        ("dota-vehicles", "coarse", {"small-vehicle": 1471, "large-vehicle": 53}),
        ("drone-cars", "train", {"all": 465}),
        ("drone-cars", "val", {"all": 236}),
        ("large-scenes", None, {"small-vehicle": 2629, "large-vehicle": 117}),
        ("ucas-cars", None, {"car": 69}),
        ("formats/vedai", None, {"all": 3757}),
        ("formats/munich", "Train", {"car": 3207, "van": 238}),
    ],
)
def test_real_sets_have_their_published_counts(folder, split, counts):
    names = read_labels(REAL_DATA / folder, split=split).objects.names
    found = Counter(names, all=len(names))
    assert {name: found[name] for name in counts} == counts
