"""Each of our parts beside stock counterparts, upright and oriented, takes a step and predicts."""

import copy
import itertools

import numpy as np
import pytest
import torch
from mmdet.registry import DATASETS, MODELS
from mmengine import Config, ConfigDict, init_default_scope
from mmengine.dataset import pseudo_collate
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from mmaerial import config_path
from mmaerial.structures import as_detections
from tests.helpers import write_yolo_set
from tests.training import needs_mmrotate, runner_for, small_config

pytestmark = pytest.mark.upstream
BACKBONES = {  # with the channels and strides of their maps
    "KestrelNet": ({"type": "mmaerial.KestrelNet", "channels": (8, 8, 16)}, (8, 16), (8, 16)),
    "DARNet": ({"type": "mmaerial.DARNet", "channels": (8, 8, 16), "out_indices": (1, 2)}, (8, 16), (4, 8)),
    "VGG16": ({"type": "mmaerial.VGG16", "width": 1 / 16, "out_indices": (2, 3)}, (16, 32), (8, 16)),
    "ZFNet": ({"type": "mmaerial.ZFNet", "out_indices": (0, 2)}, (96, 256), (4, 16)),
    "ResNet": ({"type": "ResNet", "depth": 18, "base_channels": 8, "out_indices": (1, 2)}, (16, 32), (8, 16)),
}
NMS = {"score_thr": 0.001, "nms_pre": 50, "max_per_img": 20, "nms": {"type": "nms", "iou_threshold": 0.5}}
SAMPLING = {"allowed_border": -1, "pos_weight": -1, "sampler": {"type": "PseudoSampler"}}
MAX_IOU = {"type": "MaxIoUAssigner", "pos_iou_thr": 0.5, "neg_iou_thr": 0.4, "min_pos_iou": 0.01}


def head_settings(name, strides):
    """The head, with its `train_cfg` and `test_cfg`."""
    stock = {"type": name, "feat_channels": 32, "stacked_convs": 1}
    anchors = {"type": "AnchorGenerator", "strides": strides, "scales": [3], "ratios": [1.0]}
    if name == "RetinaHead":
        return {**stock, "anchor_generator": anchors}, {**SAMPLING, "assigner": MAX_IOU}, NMS
    if name == "FCOSHead":
        return {**stock, "strides": strides, "regress_ranges": [(-1, 1e8)] * len(strides)}, None, NMS
    if name == "RTMDetHead":
        parts = {
            "anchor_generator": {"type": "MlvlPointGenerator", "offset": 0, "strides": strides},
            "bbox_coder": {"type": "DistancePointBBoxCoder"},
            "loss_cls": {"type": "QualityFocalLoss"},
            "loss_bbox": {"type": "GIoULoss"},
            "with_objectness": False,
        }
        return stock | parts, {**SAMPLING, "assigner": {"type": "DynamicSoftLabelAssigner", "topk": 5}}, NMS
    if name == "mmrotate.RotatedRetinaHead":
        rotated = Config.fromfile(config_path("darnet/darnet-rotated_dota.py")).model
        rotated.bbox_head.anchor_generator.strides = strides
        return rotated.bbox_head | stock, rotated.train_cfg, NMS | {"nms": rotated.test_cfg.nms}
    return {"type": "mmaerial.CentreCellHead", "oriented": name == "oriented"}, None, {"score_thr": 0.001}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_yolo_set(tmp_path_factory.mktemp("set"), [(64, 64)], count=30, lengths=(24, 32), oriented=True)


def batch_of(data, box_type="hbox", packer="PackDetInputs", **settings):
    pipeline = [
        {"type": "LoadAnnotations", "box_type": box_type},
        {"type": "Resize", "scale_factor": 1.0},
        {"type": packer},
    ]
    scenes = {"type": "mmaerial.SceneDataset", "data_root": str(data), "split": "val", "pipeline": pipeline}
    dataset = DATASETS.build({**scenes, "crop": {"size": 64, "near_object": 1}, **settings})
    return pseudo_collate([dataset[0], dataset[0]])


def built(backbone, neck, head, preprocessor="mmaerial.CropPreprocessor"):
    init_default_scope("mmdet")
    torch.manual_seed(0), np.random.seed(0)
    settings, channels, strides = BACKBONES[backbone]
    strides = [*strides, 2 * strides[1]] if neck == "FPN" else strides[:1]
    necks = {"FPN": {"num_outs": 3}, "mmaerial.HyperFeatureMap": {"out_level": 0}}
    bbox_head, train_cfg, test_cfg = head_settings(head, strides)
    model = ConfigDict(
        type="SingleStageDetector",
        data_preprocessor={"type": preprocessor, "mean": [114] * 3, "std": [64] * 3, "boxtype2tensor": "." not in head},
        backbone=settings,
        neck={"type": neck, "in_channels": list(channels), "out_channels": 32, **necks[neck]},
        bbox_head={**bbox_head, "num_classes": 2, "in_channels": 32},
        train_cfg=train_cfg,
        test_cfg=test_cfg,
    )
    model = MODELS.build(copy.deepcopy(model))
    model.init_weights()
    return model


HEADS = ["upright", "oriented", "RetinaHead", "FCOSHead", "RTMDetHead", "mmrotate.RotatedRetinaHead"]
MATRIX = [  # every backbone and every neck meets every head, and so does each preprocessor and packer
    pytest.param(backbone, head, (row + column) % 2, row // 2 % 2, marks=[needs_mmrotate] * ("." in head))
    for (row, backbone), (column, head) in itertools.product(enumerate(BACKBONES), enumerate(HEADS))
]


@pytest.mark.parametrize(("backbone", "head", "stock_neck", "stock_loading"), MATRIX)
def test_a_step_and_a_prediction(data, backbone, head, stock_neck, stock_loading):
    preprocessor = "DetDataPreprocessor" if stock_loading else "mmaerial.CropPreprocessor"
    model = built(backbone, "FPN" if stock_neck else "mmaerial.HyperFeatureMap", head, preprocessor)
    box_type = "rbox" if "." in head else "tbox" if head == "oriented" or not stock_loading else "hbox"
    batch = batch_of(data, box_type, "PackDetInputs" if stock_loading else "mmaerial.PackCropInputs")
    total, losses = model.parse_losses(model(**model.data_preprocessor(batch, True), mode="loss"))
    total.backward()
    assert losses["loss_bbox"] > 0 and total.isfinite()
    assert [weight for weight in model.backbone.parameters() if weight.requires_grad][0].grad.any()  # noqa: RUF015

    with torch.no_grad():
        found = as_detections(model.eval().test_step(batch_of(data, test_mode=True))[0].pred_instances)
    assert len(found) and np.isfinite(found.quads).all()


@pytest.mark.parametrize("base", ["kestrel/kestrel_dota-vehicles.py", "darnet/darnet_dota-vehicles.py"])
@pytest.mark.parametrize("name", ["RetinaHead", "FCOSHead", "RTMDetHead"])
def test_a_stock_head_trains_in_our_configs(data, tmp_path, base, name):
    head, train_cfg, test_cfg = head_settings(name, [8])
    head = {**head, "_delete_": True, "num_classes": 2, "in_channels": 64 if "kestrel" in base else 32}
    changes = {"model": {"bbox_head": head, "train_cfg": train_cfg, "test_cfg": test_cfg}}
    runner = runner_for(small_config(tmp_path, base, data, 2, crop="size=64"), **changes)
    runner.train()
    assert type(runner.model.bbox_head).__name__ == name
    assert np.isfinite(runner.message_hub.get_scalar("train/loss_bbox").current())
    assert runner.message_hub.get_scalar("val/scene/mAP50_area").current() >= 0


class SinglePrecisionOnly(TorchDispatchMode):
    """As Apple's `mps` device is."""

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        assert all(getattr(part, "dtype", None) != torch.float64 for part in tree_leaves(result)), operation
        return result


def test_a_training_step_needs_no_double_precision(data):
    model = built("KestrelNet", "FPN", "oriented")
    batch = batch_of(data, "tbox", "mmaerial.PackCropInputs")
    with SinglePrecisionOnly():
        model.parse_losses(model(**model.data_preprocessor(batch, True), mode="loss"))[0].backward()
