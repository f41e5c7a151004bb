"""Training a scout beside its detector, on the same crops."""

from typing import Any

import torch
from mmdet.models import SingleStageDetector
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS as MMDET_MODELS
from mmdet.structures.bbox import get_box_tensor
from torch import Tensor

from mmaerial.models.dense_heads.centre_cell_head import instance_images
from mmaerial.registry import MODELS


@MODELS.register_module()
class ScoutedDetector(SingleStageDetector):
    """A single-stage detector whose export searches only where its scout points. On torch it searches everywhere.

    Args:
        scout: a ``Scout``.
        **detector: as for ``SingleStageDetector``.
    """

    def __init__(self, scout: dict, **detector: Any) -> None:
        super().__init__(**detector)
        self.scout = MMDET_MODELS.build(scout)

    def loss(self, batch_inputs: Tensor, batch_data_samples: list) -> dict[str, Tensor]:
        device = batch_inputs.device
        objects, ignored = (_boxes(batch, device) for batch in unpack_gt_instances(batch_data_samples)[:2])
        zooms = [zoom for sample in batch_data_samples for zoom in sample.get("crop_zooms", [1.0])]
        scouts_losses = self.scout.loss(batch_inputs, objects, ignored, torch.tensor(zooms, device=device))
        return {**super().loss(batch_inputs, batch_data_samples), **scouts_losses}


def _boxes(batch: list, device: torch.device) -> tuple[Tensor, Tensor]:
    boxes = [get_box_tensor(instances.bboxes) if instances else torch.zeros(0, 4) for instances in batch]
    return torch.cat([part.to(device) for part in boxes]), instance_images(batch).to(device)
