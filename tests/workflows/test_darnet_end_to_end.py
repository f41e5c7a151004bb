"""One small DAR-Net, trained through mim, and then put to every use."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

from mmaerial import Detector
from mmaerial.engine import read_checkpoint
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison
from mmaerial.formats import read_labels
from tests.helpers import run, write_yolo_set
from tests.training import logged, small_config

pytestmark = pytest.mark.upstream
STEPS = 300


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    config = small_config(folder, "darnet/darnet_dota-vehicles.py", write_yolo_set(folder / "set"), STEPS)
    output = run("mim", "train", "mmaerial", config, "--gpus", 0, "--amp", cwd=folder)
    return config, folder / f"work_dirs/mine/iter_{STEPS}.pth", logged(output, "scene/mAP50_area")


def mean_ap(detector, config):
    scenes = read_labels(config.parent / "set", split="val").with_classes(detector.classes).scenes
    comparisons = [Comparison.of(detector.detect(scene.image), scene.objects, False) for scene in scenes]
    return np.mean([Curve.of(comparisons, label=label).average_precision() for label in (0, 1)])


def test_it_overfits(trained):
    assert trained[2] > 0.9


def test_mim_test_gives_the_same_ap_and_draws_tiles(trained, tmp_path):
    config, checkpoint, ap = trained
    output = run(
        "mim",
        "test",
        "mmaerial",
        config,
        "--checkpoint",
        checkpoint,
        "--gpus",
        0,
        "--show-dir",
        tmp_path / "shown",
        cwd=tmp_path,
    )
    assert logged(output, "scene/mAP50_area") == ap
    assert len(list((tmp_path / "shown").iterdir())) == 4 * 4


def test_the_checkpoint_is_plain(trained):
    assert torch.serialization.get_unsafe_globals_in_checkpoint(trained[1]) == []


def test_the_detector_gets_the_ap_of_the_training_log(trained):
    config, checkpoint, ap = trained
    detector = Detector(checkpoint.parent, score=0.05)
    assert detector.classes == ("blue", "red")
    assert mean_ap(detector, config) == pytest.approx(ap, abs=0.01)


@pytest.mark.parametrize(("out", "precision"), [("a.onnx", "int8"), ("a.xml", "int8"), ("a.onnx", "float")])
def test_exports_agree_with_torch(cli, trained, out, precision):
    config, checkpoint, ap = trained
    assert cli("export", config, checkpoint, "--out", out, "--precision", precision)[0] == 0
    spec = Detector(out).model.spec
    assert (spec.classes, spec.tile, spec.overlap) == (("blue", "red"), 112, 56)
    assert mean_ap(Detector(out, score=0.05), config) == pytest.approx(ap, abs=0.01)
    assert mean_ap(Detector(out), config) > 0.85


def test_det_inferencer_loads_our_config(trained):
    from mmdet.apis import DetInferencer

    config, checkpoint, _ = trained
    image = config.parent / "set/images/val/0.png"
    (result,) = DetInferencer(str(config), str(checkpoint), "cpu")(str(image))["predictions"]
    ours = Detector(config, checkpoint, tile=128).detect(image)
    assert result["bboxes"][0] == pytest.approx(
        ours.boxes[np.abs(ours.boxes - result["bboxes"][0]).sum(1).argmin()], abs=1
    )


def test_sahi_loads_our_config(trained):
    sahi = pytest.importorskip("sahi")
    from sahi.predict import get_prediction

    config, checkpoint, _ = trained
    image = config.parent / "set/images/val/0.png"
    model = sahi.AutoDetectionModel.from_pretrained("mmdet", str(checkpoint), config_path=str(config), device="cpu")
    names = [found.category.name for found in get_prediction(str(image), model).object_prediction_list]
    assert sorted(names) == sorted(Detector(config, checkpoint, tile=128).detect(image).names)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, (str(Path("ran").absolute()),)


class Evaluates:
    def __reduce__(self):
        return eval, ("__import__('os').mkdir('ran')",)


@pytest.mark.parametrize("payload", [MakesAFolder, Evaluates])
def test_loading_a_checkpoint_runs_no_code(cli, trained, payload):
    config, checkpoint, _ = trained
    torch.save({**torch.load(checkpoint), "extra": payload()}, "evil.pth")
    Path("bare.pth").write_bytes(pickle.dumps(payload()))
    for weights in ("evil.pth", "bare.pth"):
        cli("detect", config.parent / "set/images/val/0.png", "--model", config, "--weights", weights)
    assert not Path("ran").exists()


def test_a_stock_checkpoint_with_pickled_history_opens(tmp_path):
    from mmengine.logging import HistoryBuffer

    history = HistoryBuffer([1.0, 2.0], [1, 1])
    torch.save(
        {"state_dict": {"a": torch.ones(2)}, "message_hub": {"loss": history, "ap": np.float64(1)}}, tmp_path / "a.pth"
    )
    assert read_checkpoint(tmp_path / "a.pth")["state_dict"]["a"].tolist() == [1, 1]


@pytest.mark.parametrize("bad", ["junk.py", "empty.py", "junk.pth", "other.pth"])
def test_a_bad_config_or_checkpoint_gets_one_line(cli, trained, bad):
    config, checkpoint, _ = trained
    Path("junk.py").write_text("model = (")
    Path("empty.py").write_text("")
    Path("junk.pth").write_bytes(checkpoint.read_bytes()[:999])
    torch.save({"state_dict": {"other": torch.ones(1)}}, "other.pth")
    model, weights = (bad, checkpoint) if bad.endswith(".py") else (config, bad)
    status, out, error = cli(
        "detect", config.parent / "set/images/val", "--model", model, "--weights", weights, "--out", "a.csv"
    )
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert error.startswith(f"mmaerial: {bad}") and not Path("a.csv").exists()
