import numpy as np
import pytest
import yaml

from mmaerial import WEIGHTS_ROOT, Detector, InputError
from mmaerial.engine.checkpoint_files import load_bundled
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison
from mmaerial.formats import LabelledScene, coco
from mmaerial.predictors.catalogue import BUNDLED, EXPORTED, find_config
from mmaerial.predictors.checkpoints import load_model
from mmaerial.visualization.drawing import encoded
from tests.helpers import ROOT, run
from tests.training import logged

pytestmark = pytest.mark.upstream


@pytest.mark.parametrize(("name", "oriented"), [("darnet", False), ("darnet-oriented", True)])
def test_darnet_finds_cars_of_another_size_with_no_training(plot, name, oriented):
    picture, cars = plot
    detector = Detector(name, score=0.05)
    found = detector.detect(picture.repeat(3, 0).repeat(3, 1)).moved(1 / 3)
    assert Curve.of([Comparison.of(found, cars, oriented)]).average_precision() > 0.8
    assert (found.rects[:, 4] % (np.pi / 2) > 1e-4).any() == oriented
    assert "academic" in detector.model.spec.terms


def test_mim_test_takes_bundled_weights_by_name(plot, tmp_path):
    picture, cars = plot
    (tmp_path / "a.png").write_bytes(encoded(picture, ".png"))
    coco.write(tmp_path / "val.json", [LabelledScene(tmp_path / "a.png", cars)], ("small-vehicle", "large-vehicle"))
    options = ("--gpus", 0, "--cfg-options", f"test_dataloader.dataset.data_root={tmp_path}")
    test = ("mim", "test", "mmaerial", "darnet_dota-vehicles.py", "--checkpoint", "mmaerial://darnet")
    assert logged(run(*test, *options, cwd=tmp_path), "scene/small-vehicle/AP50_area") > 0.8


def test_unknown_weights_are_refused_with_the_list():
    with pytest.raises(InputError, match=r"only .*mmaerial://darnet"):
        load_bundled("mmaerial://../darnet", "cpu")


@pytest.mark.parametrize("name", EXPORTED)
def test_a_checkpoint_has_the_settings_of_its_export(name):
    spec, exported = load_model(find_config(f"{name}_bundled"), WEIGHTS_ROOT / f"{name}.pth")[2], Detector(name).model
    assert (spec.score, spec.classes, spec.terms) == (exported.spec.score, exported.spec.classes, exported.spec.terms)


def test_every_bundled_model_is_in_a_metafile_with_results_and_fits_its_config():
    models = [
        model for path in ROOT.glob("configs/*/metafile.yml") for model in yaml.safe_load(path.read_text())["Models"]
    ]
    listed = {model["Weights"].removeprefix("mmaerial://"): model for model in models if "Weights" in model}
    assert sorted(listed) == sorted(BUNDLED) == sorted(path.stem for path in WEIGHTS_ROOT.glob("*.pth"))
    for name, model in listed.items():
        assert model["Results"]
        load_model(ROOT / model["Config"], WEIGHTS_ROOT / f"{name}.pth")
