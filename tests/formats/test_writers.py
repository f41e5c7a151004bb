import numpy as np
import pytest
import shapely

from mmaerial import InputError
from mmaerial.formats import read_labels, table
from mmaerial.formats.labels import LabelledScene
from mmaerial.rasters import image_size
from tests.helpers import as_detections, assert_same_objects, read_csv, rectangle, write_yolo_set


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
    import cv2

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
    coco = pytest.importorskip("pycocotools.coco")
    source = write_yolo_set(tmp_path / "set")
    cli("convert", source, "out.json", "--split", "val")
    truth = coco.COCO("out.json")
    assert len(truth.loadRes(truth.dataset["annotations"]).anns) == len(read_labels(source, split="val").objects)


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
