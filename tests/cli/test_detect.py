import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from mmaerial import Detector
from mmaerial.formats import read_labels
from tests.helpers import read_csv, run, save


@pytest.fixture
def photo(tmp_path, car_parks):
    return save(tmp_path / "photo.jpg", car_parks[0][:540, :640])


def test_the_command_writes_what_python_returns(cli, photo):
    status, out, error = cli("detect", photo, "--out", "cars.csv", "--preview", "cars.png")
    found, rows = Detector().detect(photo), read_csv("cars.csv")
    assert status == 0 and len(found) > 20
    assert list(rows[0]) == ["image", "label", "score", "x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"]
    assert np.array([list(row.values())[3:] for row in rows], float) == pytest.approx(
        found.quads.reshape(-1, 8), abs=0.01
    )
    assert f"small-vehicle: {found.counts()['small-vehicle']}\n" in out
    assert "at scale" in error
    assert (cv2.imread("cars.png") != cv2.imread(str(photo))).any()
    assert sorted(os.listdir()) == ["cars.csv", "cars.png", "photo.jpg"]


def test_awkward_names_keep_separate_results(cli, tmp_path, car_parks):
    names = ["a__1024__0___0.v2.tiff", "x.jpg", "x.png"]
    for number, name in enumerate(names):
        save(tmp_path / "in" / name, car_parks[0][:540, : 400 + 300 * number])
    for out in ("out.csv", "out.yolo", "out.dota", "out.json"):
        assert cli("detect", "in", "--out", out)[0] == 0
    counts = [sum(row["image"] == f"in/{name}" for row in read_csv("out.csv")) for name in names]
    assert 0 < counts[0] < counts[1] < counts[2]
    for out in ("out.yolo", "out.dota", "out.json"):
        assert [len(scene.objects) for scene in read_labels(out).scenes] == counts


def test_dota_submission_files_hold_both_tasks(cli, photo):
    cli("detect", photo, "--out", "a.submission")
    outlines, boxes = (Path(f"a.submission/Task{task}_small-vehicle.txt").read_text().splitlines() for task in (1, 2))
    assert len(outlines) == len(boxes) > 20
    assert (outlines[0].split()[0], len(outlines[0].split()), len(boxes[0].split())) == ("photo", 10, 6)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["absent.jpg"], "absent.jpg"),
        (["junk.jpg"], "junk.jpg"),
        (["photo.jpg", "--model", "junk.onnx"], "junk.onnx"),
        (["photo.jpg", "--model", "nonesuch"], "nonesuch"),
        (["photo.jpg", "--model", "hfm-rcnn"], "needs weights"),
        (["photo.jpg", "--weights", "absent.pth"], "absent.pth"),
        (["photo.jpg", "--out", "a.xlsx"], "a.xlsx"),
        (["photo.jpg", "--out", "a.geojson"], "no georeferencing"),
        (["photo.jpg", "--out", "a.gpkg"], "no georeferencing"),
        (["photo.jpg", "--out", "photo.jpg/a.csv"], "cannot be written"),
        (["photo.jpg", "--preview", "photo.jpg"], "also an input"),
        (["photo.jpg", "--overlap", "1024"], "overlap"),
        (["photo.jpg", "--tile", "100000"], "limit"),
        (["photo.jpg", "--score", "50"], "score"),
        (["photo.jpg", "--gsd", "nan"], "gsd"),
        (["photo.jpg", "--bands", "4"], "bands"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(cli, photo, arguments, named):
    for name in ("junk.jpg", "junk.onnx"):
        Path(name).write_text("not what its name says")
    before = photo.read_bytes()
    status, out, error = cli("detect", *arguments)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert named in error
    assert sorted(os.listdir()) == ["junk.jpg", "junk.onnx", "photo.jpg"]
    assert photo.read_bytes() == before


def test_one_bad_file_is_reported_and_the_rest_are_finished(cli, photo):
    Path("a.jpg").write_bytes(photo.read_bytes()[:5000])
    status, _, error = cli("detect", ".", "--out", "out.csv")
    assert status == 1 and "a.jpg" in error
    assert {row["image"] for row in read_csv("out.csv")} == {"photo.jpg"}


@pytest.mark.parametrize("backend", ["openvino", "onnxruntime"])
def test_detection_needs_no_torch_and_leaves_nothing_in_the_home_folder(tmp_path, photo, backend):
    pytest.importorskip("onnx")  # installed together with both runtimes
    home = tmp_path / "home"
    home.mkdir()
    code = f"""
import sys
sys.modules["openvino" if {backend!r} != "openvino" else "onnxruntime"] = None
import mmaerial
assert len(mmaerial.Detector().detect({str(photo)!r})) > 20
print([name for name in ("torch", "mmengine", "openvino_telemetry", {backend!r}) if sys.modules.get(name)])
"""
    assert run(Path(sys.executable).name, "-c", code, env={"HOME": str(home)}).strip() == f"['{backend}']"
    assert not list(home.iterdir())
