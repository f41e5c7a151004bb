"""Any MMDetection or MMRotate model as a tile detector."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmcv.cnn import ConvModule
from mmengine.dataset import pseudo_collate
from torch.nn.utils.fusion import fuse_conv_bn_eval

from mmaerial.datasets.pixel_pipeline import PixelPipeline
from mmaerial.engine.precision import cast_box_heads, fast_precision, use_channels_last
from mmaerial.evaluation.predictions import as_detections
from mmaerial.models import CentreCellHead
from mmaerial.predictors.checkpoints import load_model, test_dataset
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import blame

_GPU_BATCH = 8


class TorchDetector:
    threads = 1  # torch spreads each call over the cores itself

    def __init__(self, config: Path, checkpoint: Path, device: str | None = None, tile: int | None = None) -> None:
        model, settings, self.spec = load_model(config, checkpoint)
        self.config_text = repr(settings)  # with what it inherits, so that a resumed job notices any change
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        _fold_norms(model)
        use_channels_last(model)
        with blame(device, "is not a usable device", RuntimeError, AssertionError):
            self.network = model.to(device)
        cast_box_heads(self.network)
        self.batch_size = 1 if device == "cpu" else _GPU_BATCH
        self._pipeline = PixelPipeline(test_dataset(settings).pipeline, tile or self.spec.tile)
        self._one_at_a_time = threading.Lock()

    def __call__(self, tiles: Sequence[np.ndarray], min_score: float) -> list[Detections]:
        batch = pseudo_collate([self._pipeline(tile) for tile in tiles])
        with self._one_at_a_time, torch.no_grad(), fast_precision(self.network):
            if isinstance(head := getattr(self.network, "bbox_head", None), CentreCellHead):
                head.min_score = min_score
            results = [as_detections(sample.pred_instances) for sample in self.network.test_step(batch)]
        return [found[found.scores >= min_score] for found in results]


def _fold_norms(model: Any) -> None:
    """Only where a norm is known to follow its convolution; ``mmcv.cnn.fuse_conv_bn`` guesses from names."""
    for module in model.modules():
        is_plain = isinstance(module, ConvModule) and type(module.conv) is torch.nn.Conv2d
        if is_plain and module.order[:2] == ("conv", "norm") and type(module.norm) is torch.nn.BatchNorm2d:
            module.conv, module.with_norm = fuse_conv_bn_eval(module.conv, module.norm), False
