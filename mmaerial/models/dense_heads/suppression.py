"""From the head's maps to one box for each object, as ``test_cfg`` asks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from mmcv.ops import batched_nms

from mmaerial.inference.decoding import decode_map
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import MIN_SCORE
from mmaerial.structures import box_tensor

_NMS_BOX_TYPES = {"nms_rotated": "rbox", "nms_quadri": "qbox"}
_NMS_ACROSS_LEVELS = {"type": "nms_rotated", "iou_threshold": 0.5, "class_agnostic": True}


@dataclass(frozen=True)
class Suppression:
    """The keys of ``test_cfg``, as in MMDetection. By default nothing is capped.

    Attributes:
        nms: one of MMCV's, class by class, in place of ours, which spans classes and lets cells vote on each box.
    """

    score_thr: float = MIN_SCORE
    nms_pre: int = -1
    min_bbox_size: float = -1
    nms: dict | None = None
    max_per_img: int = -1

    def __call__(self, maps: Sequence[np.ndarray], class_count: int, strides: Sequence[int]) -> Detections:
        """One image's detections, best first, from a ``(channels, H, W)`` map for each level."""
        decode = _decode_every_cell if self.nms else decode_map
        levels = zip(maps, strides, strict=True)
        found = Detections.concatenate(
            [
                decode(self._best_cells(level, class_count), class_count, stride, self.score_thr)
                for level, stride in levels
            ]
        )
        if self.min_bbox_size > 0:
            found = found[found.rects[:, 3] > self.min_bbox_size]
        if len(found) and (self.nms or len(maps) > 1):
            found = _suppressed(found, self.nms or _NMS_ACROSS_LEVELS)
        return found[: self.max_per_img] if self.max_per_img >= 0 else found

    def _best_cells(self, output: np.ndarray, class_count: int) -> np.ndarray:
        if not 0 < self.nms_pre < output[0].size:
            return output
        weakest = np.argpartition(-output[:class_count].max(0), self.nms_pre, axis=None)[self.nms_pre :]
        output = output.copy()
        output.reshape(len(output), -1)[:class_count, weakest] = -np.inf
        return output


def _decode_every_cell(output: np.ndarray, class_count: int, stride: int, min_score: float) -> Detections:
    scores = torch.from_numpy(output[:class_count]).sigmoid().numpy()
    labels, rows, columns = np.nonzero(scores > min_score)
    x, y, *logs = output[class_count : class_count + 4, rows, columns]
    axis = output[class_count + 4 :, rows, columns]
    angle = np.arctan2(axis[1], axis[0]) / 2 if len(axis) else np.zeros(len(rows))
    rects = np.stack([x + columns + 0.5, y + rows + 0.5, *np.exp(np.clip(logs, -4, 6)), angle], 1)
    return Detections.of(geometry.quads_from_rects(rects) * stride, scores[labels, rows, columns], labels)


def _suppressed(found: Detections, nms: dict) -> Detections:
    boxes = box_tensor(found, _NMS_BOX_TYPES.get(nms.get("type", "nms"), "hbox"))
    survivors, kept = batched_nms(boxes, torch.from_numpy(found.scores).float(), torch.from_numpy(found.labels), nms)
    return Detections.of(found.quads[kept.numpy()], survivors[:, -1].numpy(), found.labels[kept.numpy()])
