"""A batch's labels as flat tensors, whatever their box type."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.structures.bbox import bbox_xyxy_to_cxcywh, get_box_tensor
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn import functional as F

from mmaerial.structures import TurnedBoxes

Batch = Sequence[InstanceData | None]
_NO_BOXES = torch.zeros(0, 4)


class Objects(NamedTuple):
    rects: Tensor  # (N, 5), in pixels
    is_oriented: Tensor  # whether a rect outlines its object, rather than being an upright label that was turned
    labels: Tensor
    images: Tensor  # each object's place in the batch

    @classmethod
    def of(cls, batch: Sequence[InstanceData], oriented: bool, device: torch.device) -> "Objects":
        """Those that have a size. Unless ``oriented``, their envelopes."""
        boxes, images = _joined(batch, device)
        if oriented and "turns" in batch[0]:
            boxes = TurnedBoxes.from_turns(boxes, torch.cat([part.turns for part in batch]).to(device)).tensor
        if oriented and boxes.shape[1] > 4:
            turned = TurnedBoxes(boxes, clone=False)
            rects, is_oriented = turned.rects, turned.is_oriented
        else:
            rects = F.pad(bbox_xyxy_to_cxcywh(_envelopes(boxes)), (0, 1))
            is_oriented = rects.new_zeros(len(rects), dtype=torch.bool)
        labels = torch.cat([part.labels for part in batch]).to(device)
        return cls(rects, is_oriented, labels, images).where(rects[:, 2:4].amin(1) > 0)

    def where(self, index: Tensor) -> "Objects":
        return Objects(*(field[index] for field in self))


def upright_boxes(batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    """The batch's envelopes ``(N, 4)``, and the place of each one's image."""
    boxes, images = _joined(batch, device)
    return _envelopes(boxes), images


def _joined(batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    parts = [get_box_tensor(getattr(instances, "bboxes", _NO_BOXES)) for instances in batch]
    images = getattr(batch[0], "images", None)  # as `join_crops` notes them
    if images is None:
        images = torch.repeat_interleave(torch.tensor([part.shape[0] for part in parts]))
    return torch.cat([part for part in parts if part.shape[0]] or parts[:1]).to(device), images.to(device)


def _envelopes(boxes: Tensor) -> Tensor:
    return boxes if boxes.shape[1] == 4 else TurnedBoxes(boxes, clone=False).envelopes
