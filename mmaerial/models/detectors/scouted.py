"""Training a scout beside its detector, on the same crops."""

from typing import Any

import torch
from mmdet.models import SingleStageDetector
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS as MMDET_MODELS
from torch import Tensor

from mmaerial.models.dense_heads.targets import upright_boxes
from mmaerial.registry import MODELS


@MODELS.register_module()
class ScoutedDetector(SingleStageDetector):
    """A single-stage detector whose export searches only where its scout points. On torch it searches everywhere.

    Args:
        scout: a ``Scout``.
        scout_only: leave the detector as it is. A step then costs little more than its crops.
        **detector: as for ``SingleStageDetector``.
    """

    def __init__(self, scout: dict, scout_only: bool = False, **detector: Any) -> None:
        super().__init__(**detector)
        self.scout_only = scout_only
        if scout_only:
            self.requires_grad_(False)
        self.scout = MMDET_MODELS.build(scout)

    def loss(self, batch_inputs: Tensor, batch_data_samples: list) -> dict[str, Tensor]:
        scouts_losses = self.scout.loss(batch_inputs, self.scout_targets(batch_inputs, batch_data_samples))
        return scouts_losses if self.scout_only else {**super().loss(batch_inputs, batch_data_samples), **scouts_losses}

    def scout_targets(self, batch_inputs: Tensor, batch_data_samples: list) -> Tensor:
        device = batch_inputs.device
        objects, ignored = (upright_boxes(batch, device) for batch in unpack_gt_instances(batch_data_samples)[:2])
        zooms = [zoom for sample in batch_data_samples for zoom in sample.get("crop_zooms", [1.0])]
        return self.scout.targets(batch_inputs, objects, ignored, torch.tensor(zooms, device=device))
