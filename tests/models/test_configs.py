"""Every config builds, takes a training step, makes a prediction, and scores a perfect detector as perfect."""

import copy
from functools import cache
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
import torch
import yaml
from mmdet.registry import DATASETS, METRICS, MODELS
from mmengine import Config, init_default_scope
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper

from mmaerial import CONFIG_ROOT, InputError
from mmaerial.predictors.catalogue import named_configs
from mmaerial.structures import as_detections
from tests.helpers import ROOT, write_yolo_set

pytestmark = pytest.mark.upstream
NAMES = [name for name in named_configs() if "rotated" not in name or find_spec("mmrotate")]
PAPERS = [name for name in NAMES if not name.startswith("kestrel") and not name.endswith(("dota-vehicles", "bundled"))]
stepped: set[str] = set()


@cache
def config_of(name):
    return Config.fromfile(named_configs()[name])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_yolo_set(tmp_path_factory.mktemp("set"), [(96, 96)], count=30, lengths=(30, 40), oriented=True)


def on_generated_data(settings, data, **more):
    init_default_scope("mmdet")
    settings = settings.get("datasets", [settings])[0]
    name = settings.metainfo.classes[0]
    changes = {"data_root": str(data), "format": "yolo", "split": "val", "options": None}
    changes |= {"rename": {"red": name, "blue": name}, "metainfo": {"classes": [name]}}
    return DATASETS.build(
        {**settings, **changes, "crop": {**settings.get("crop", {}), "size": 64, "far_zoom": 0}, **more}
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_step_and_a_prediction(name, data):
    config = config_of(name)
    settings = copy.deepcopy(config.model)
    head = settings.get("roi_head", settings).bbox_head
    assert head.num_classes == len(config.test_dataloader.dataset.metainfo.classes)
    crops = on_generated_data(config.train_dataloader.dataset, data, scale=1.0)
    tiles = on_generated_data(config.test_dataloader.dataset, data, scale=0.5, object_length=None)
    kind = repr((config.model, config.optim_wrapper, [type(step) for step in crops.pipeline.transforms]))
    if kind in stepped:  # it differs from an earlier one only in its data
        return
    stepped.add(kind)

    if "roi_head" in settings:
        head.fc_out_channels = 32  # in place of 120 million weights
        settings.train_cfg.rcnn.sampler.num = 8
        settings.test_cfg.rpn.update(score_thr=0, max_per_img=8)
    if "depths" in settings.backbone:
        settings.backbone.depths = [1] * len(settings.backbone.depths)
    settings.test_cfg = settings.get("test_cfg") or {}
    settings.test_cfg.get("rcnn", settings.test_cfg)["score_thr"] = 0.001
    torch.manual_seed(0)
    model = MODELS.build(settings)

    before = [weight.clone() for weight in model.parameters() if weight.requires_grad]
    losses = model.train_step(pseudo_collate([crops[0], crops[0]]), build_optim_wrapper(model, config.optim_wrapper))
    assert torch.isfinite(losses["loss"])
    after = [weight for weight in model.parameters() if weight.requires_grad]
    assert sum(not torch.equal(old, new) for old, new in zip(before, after, strict=True)) > len(before) / 2

    with torch.no_grad():
        found = as_detections(model.eval().test_step(pseudo_collate([tiles[0]]))[0].pred_instances)
    assert len(found) and np.isfinite(found.quads).all()
    assert (found.rects[:, 4] % (np.pi / 2) > 1e-4).any() == is_oriented(name)


def is_oriented(name):
    return "rotated" in name or config_of(name).model.get("bbox_head", {}).get("oriented", False)


def outlined_bars(image, oriented):
    """What a perfect detector of that kind returns, from the pixels alone."""
    mask = (image.amax(0) - image.amin(0) > 90).numpy().astype(np.uint8)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    rects = [
        (x + 0.5, y + 0.5, a + 1, b + 1, np.radians(turn)) for (x, y), (a, b), turn in map(cv2.minAreaRect, outlines)
    ]
    boxes = [(x, y, x + width, y + height) for x, y, width, height in map(cv2.boundingRect, outlines)]
    bboxes = torch.tensor(rects if oriented else boxes)
    return {"bboxes": bboxes, "scores": torch.ones(len(bboxes)), "labels": torch.zeros(len(bboxes), dtype=torch.long)}


@pytest.mark.parametrize("name", NAMES)
def test_a_perfect_detector_scores_one(name, data):
    config = config_of(name)
    tiles = on_generated_data(config.test_dataloader.dataset, data, whole_scenes=False)
    metric = METRICS.build(config.test_evaluator)
    metric.dataset_meta = tiles.metainfo
    for tile in map(tiles.__getitem__, range(len(tiles))):
        found = outlined_bars(tile["inputs"], is_oriented(name))
        metric.process(None, [{**tile["data_samples"].to_dict(), "pred_instances": found}])
    assert metric.evaluate(len(tiles))["scene/mAP50_area"] == 1


@pytest.mark.parametrize("name", NAMES)
def test_auto_scale_lr_starts_from_the_configs_own_batch(name):
    assert config_of(name).auto_scale_lr.base_batch_size == config_of(name).train_dataloader.batch_size


@pytest.mark.parametrize("name", PAPERS)
def test_a_papers_config_chooses_no_checkpoint_on_its_test_split(name):
    assert config_of(name).default_hooks.checkpoint.save_best is None


@pytest.mark.skipif(bool(find_spec("mmrotate")), reason="needs a stack without MMRotate")
def test_a_rotated_config_says_what_is_missing():
    with pytest.raises(InputError, match="needs MMRotate"):
        config_of("darnet-rotated_dota")


def test_the_model_index_lists_every_method_and_only_real_configs():
    metafiles = yaml.safe_load((ROOT / "model-index.yml").read_text())["Import"]
    assert sorted(metafiles) == sorted(
        f"configs/{path.parent.name}/metafile.yml" for path in CONFIG_ROOT.glob("*/README.md")
    )
    for model in (model for name in metafiles for model in yaml.safe_load((ROOT / name).read_text())["Models"]):
        assert (ROOT / model["Config"]).samefile(named_configs()[model["Name"]])
