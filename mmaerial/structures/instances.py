"""Between our detections and ``InstanceData``, whose boxes are ``hbox``, ``rbox`` or ``qbox``. Needs no MMRotate."""

from typing import Any

import torch
from mmdet.structures.bbox import get_box_tensor
from mmengine.structures import InstanceData
from torch import Tensor

from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections

_BOX_TYPES_BY_COLUMNS = {4: "hbox", 5: "rbox", 8: "qbox"}
_TO_QUADS = {"hbox": geometry.quads_from_boxes, "rbox": geometry.quads_from_rects, "qbox": geometry.quads_from_corners}
_FROM_QUADS = {"hbox": geometry.envelopes, "rbox": geometry.rects, "qbox": lambda quads: quads.reshape(-1, 8)}
BOX_TYPES = tuple(_TO_QUADS)


def box_type_of(boxes: Any) -> str:
    return _BOX_TYPES_BY_COLUMNS.get(boxes.shape[-1], "hbox")


def box_tensor(objects: Detections, box_type: str) -> Tensor:
    return torch.from_numpy(_FROM_QUADS[box_type](objects.quads).astype("float32"))


def as_instances(objects: Detections, box_type: str) -> InstanceData:
    """Upright ``bboxes`` cannot hold an angle, so turned objects keep theirs beside them, in ``quads``."""
    instances = InstanceData(
        bboxes=box_tensor(objects, box_type),
        scores=torch.tensor(objects.scores, dtype=torch.float32),
        labels=torch.tensor(objects.labels),
    )
    if box_type == "hbox" and not geometry.are_upright(objects.quads):
        instances.quads = torch.tensor(objects.quads, dtype=torch.float32)
    return instances


def as_detections(instances: Any) -> Detections:
    """From predicted or labelled instances, or the dict that a metric gets in their place."""
    boxes = instances["quads"].flatten(1) if "quads" in instances else get_box_tensor(instances["bboxes"])
    quads = _TO_QUADS[box_type_of(boxes)](boxes[:, :8].detach().cpu().float().numpy())
    scores = instances["scores"].detach().cpu().float().numpy() if "scores" in instances else 1.0
    return Detections.of(quads, scores, instances["labels"].cpu().numpy())
