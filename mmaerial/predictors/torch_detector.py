"""Any MMDetection or MMRotate model as a tile detector."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmcv.cnn import ConvModule
from mmengine.dataset import Compose, pseudo_collate
from torch.nn.utils.fusion import fuse_conv_bn_eval

from mmaerial.datasets.pixel_pipeline import fixed_input_size, loaded_image, without_loaders
from mmaerial.engine.precision import cast_box_heads, fast_precision, use_channels_last
from mmaerial.inference.exposure import exposed_for
from mmaerial.models import CentreCellHead
from mmaerial.predictors.checkpoints import load_model, test_dataset
from mmaerial.rasters.raster import filled_out
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import SCOUT_REDUCTION, SCOUT_STRIDE, ScoutMap
from mmaerial.structures import as_detections
from mmaerial.utils.errors import blame
from mmaerial.utils.threads import usable_cores

_GPU_BATCH = 8
_SCOUT_CELL = SCOUT_STRIDE // SCOUT_REDUCTION


class TorchDetector:
    threads = 1  # torch spreads each call over the cores itself

    def __init__(self, config: Path, checkpoint: Path, device: str | None = None, tile: int | None = None) -> None:
        self._arguments = config.absolute(), checkpoint.absolute(), device, tile
        torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
        model, settings, self.spec = load_model(config, checkpoint)
        self.config_text = repr(settings)  # with what it inherits, so that a resumed job notices any change
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        _fold_norms(model)
        use_channels_last(model)
        with blame(device, "is not a usable device", RuntimeError, AssertionError):
            self.network = model.to(device)
        cast_box_heads(self.network)
        self.batch_size = 1 if device == "cpu" else _GPU_BATCH
        steps = test_dataset(settings).pipeline
        self._pipeline = Compose(without_loaders(steps))
        self._least_side = (tile or self.spec.tile) if fixed_input_size(steps) else 0
        self._one_at_a_time = threading.Lock()
        self.scout = None if getattr(model, "scout", None) is None else self._scout_map

    def __reduce__(self) -> tuple:
        return type(self), self._arguments

    def __call__(self, tiles: Sequence[np.ndarray], min_score: float) -> list[Detections]:
        batch = pseudo_collate([self._packed(exposed_for(self.spec, tile)) for tile in tiles])
        with self._one_at_a_time, torch.no_grad(), fast_precision(self.network):
            if isinstance(head := getattr(self.network, "bbox_head", None), CentreCellHead):
                head.suppression = replace(head.suppression, score_thr=min_score)
            results = [as_detections(sample.pred_instances) for sample in self.network.test_step(batch)]
        return [found[found.scores >= min_score] for found in results]

    def _scout_map(self, picture: np.ndarray) -> ScoutMap:
        image = loaded_image(filled_out(exposed_for(self.spec, picture), _SCOUT_CELL))["img"]
        with self._one_at_a_time, torch.no_grad(), fast_precision(self.network):
            batch = self.network.data_preprocessor({"inputs": [torch.from_numpy(image).permute(2, 0, 1)]})
            return ScoutMap.of(self.network.scout(batch["inputs"])[0].cpu().numpy(), picture)

    def _packed(self, tile: np.ndarray) -> dict:
        return self._pipeline({**loaded_image(tile, self._least_side), "img_id": 0, "img_path": ""})


def _fold_norms(model: Any) -> None:
    """Only where a norm is known to follow its convolution; ``mmcv.cnn.fuse_conv_bn`` guesses from names."""
    for module in model.modules():
        is_plain = isinstance(module, ConvModule) and type(module.conv) is torch.nn.Conv2d
        if is_plain and module.order[:2] == ("conv", "norm") and type(module.norm) is torch.nn.BatchNorm2d:
            module.conv, module.with_norm = fuse_conv_bn_eval(module.conv, module.norm), False
