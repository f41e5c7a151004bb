"""Packing a crop quickly, with the turns of its labels."""

from collections.abc import Sequence

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

from mmaerial.registry import TRANSFORMS
from mmaerial.structures import TurnedBoxes

_META_KEYS = ("img_id", "img_path", "ori_shape", "img_shape", "scale_factor", "flip", "flip_direction")


@TRANSFORMS.register_module()
class PackCropInputs(BaseTransform):
    """``PackDetInputs`` for boxes alone, which leaves the pixels channels last.

    A ``tbox`` becomes uncut upright ``bboxes``, for any head, and ``turns``, which teach ``CentreCellHead`` angles.
    """

    def __init__(self, meta_keys: Sequence[str] = _META_KEYS) -> None:
        self.meta_keys = meta_keys

    def transform(self, results: dict) -> dict:
        sample = DetDataSample()
        for key in results.keys() & self.meta_keys:
            sample.set_field(results[key], key, field_type="metainfo")
        if (boxes := results.get("gt_bboxes")) is not None:
            labels, ignored = results["gt_bboxes_labels"], np.asarray(results["gt_ignore_flags"], bool)
            fields = {"labels": labels, "bboxes": boxes}
            if isinstance(boxes, TurnedBoxes):
                fields["bboxes"], fields["turns"] = boxes.split_turns()
            sample.gt_instances, sample.ignored_instances = _instances(fields, ~ignored), _instances(fields, ignored)
        pixels = np.ascontiguousarray(np.atleast_3d(results["img"]))
        return {"inputs": torch.from_numpy(pixels).permute(2, 0, 1), "data_samples": sample}


def _instances(fields: dict, rows: np.ndarray) -> InstanceData:
    instances = InstanceData()
    for name, field in fields.items():
        # `set_field` skips the check of lengths, which costs as much as cutting the crop.
        instances.set_field(torch.from_numpy(field[rows]) if isinstance(field, np.ndarray) else field[rows], name)
    return instances
