"""Every config builds, takes a training step and makes a prediction."""

from importlib.util import find_spec

import pytest
import torch
import yaml
from mmdet.registry import DATASETS, MODELS
from mmengine import Config, init_default_scope
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper

from mmaerial import CONFIG_ROOT, InputError
from mmaerial.evaluation.predictions import as_detections
from mmaerial.predictors.catalogue import named_configs
from tests.helpers import ROOT, write_yolo_set

pytestmark = pytest.mark.upstream


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_yolo_set(tmp_path_factory.mktemp("set"), [(64, 64)], count=30, lengths=(20, 30), oriented=True)


def on_generated_data(settings, data):
    settings = settings.get("datasets", [settings])[0]
    name = settings.metainfo.classes[0]
    changes = {"data_root": str(data), "format": "yolo", "split": "val", "options": None, "scale": 1.0}
    changes |= {"rename": {"red": name, "blue": name}, "metainfo": {"classes": [name]}}
    dataset = DATASETS.build({**settings, **changes, "crop": {**settings.get("crop", {}), "size": 64, "far_zoom": 0}})
    return pseudo_collate([dataset[0], dataset[0]])


@pytest.mark.parametrize("name", named_configs())
def test_a_step_and_a_prediction(name, data):
    if "rotated" in name and not find_spec("mmrotate"):
        with pytest.raises(InputError, match="needs MMRotate"):
            Config.fromfile(named_configs()[name])
        return
    config = Config.fromfile(named_configs()[name])
    init_default_scope(config.default_scope)
    torch.manual_seed(0)
    head = config.model.get("roi_head", config.model).bbox_head
    assert head.num_classes == len(config.test_dataloader.dataset.metainfo.classes)
    if "roi_head" in config.model:
        head.fc_out_channels = 32  # in place of 120 million weights
    model = MODELS.build(config.model)

    before = [weight.clone() for weight in model.parameters() if weight.requires_grad]
    losses = model.train_step(
        on_generated_data(config.train_dataloader.dataset, data), build_optim_wrapper(model, config.optim_wrapper)
    )
    assert torch.isfinite(losses["loss"])
    after = [weight for weight in model.parameters() if weight.requires_grad]
    assert sum(not torch.equal(old, new) for old, new in zip(before, after, strict=True)) > len(before) / 2

    with torch.no_grad():
        sample = model.eval().test_step(on_generated_data(config.test_dataloader.dataset, data))[0]
    assert as_detections(sample.pred_instances).quads.shape[1:] == (4, 2)


def test_the_model_index_lists_every_method_and_only_real_configs():
    metafiles = yaml.safe_load((ROOT / "model-index.yml").read_text())["Import"]
    assert sorted(metafiles) == sorted(
        f"configs/{path.parent.name}/metafile.yml" for path in CONFIG_ROOT.glob("*/README.md")
    )
    for model in (model for name in metafiles for model in yaml.safe_load((ROOT / name).read_text())["Models"]):
        assert (ROOT / model["Config"]).samefile(named_configs()[model["Name"]])
