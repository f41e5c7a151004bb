"""Deciding which detections are right, by the rule of Pascal VOC and DOTA."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np

from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections


class Verdict(IntEnum):
    FALSE_POSITIVE = 0
    TRUE_POSITIVE = 1
    IGNORED = 2


@dataclass(frozen=True)
class Comparison:
    """One scene's detections, best first, each with the label of its class that it overlaps most."""

    found: Detections
    truth: Detections
    nearest: np.ndarray  # index into truth, or -1
    iou: np.ndarray
    _verdicts: dict[float, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, found: Detections, truth: Detections, oriented: bool) -> "Comparison":
        """Compare by exact polygon IoU, or by that of upright envelopes."""
        found = found[np.argsort(-found.scores, kind="stable")]
        boxes, true_boxes = found.boxes, truth.boxes
        a, b = geometry.touching_pairs(boxes, true_boxes)
        same_class = found.labels[a] == truth.labels[b]
        a, b = a[same_class], b[same_class]
        overlaps = geometry.ious(found.quads[a], truth.quads[b]) if oriented else _box_ious(boxes[a], true_boxes[b])

        order = np.lexsort((b, -overlaps, a))
        best = order[np.unique(a[order], return_index=True)[1]]
        nearest, iou = np.full(len(found), -1), np.zeros(len(found))
        nearest[a[best]], iou[a[best]] = b[best], overlaps[best]
        return cls(found, truth, nearest, iou)

    @cached_property
    def lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """In pixels, of the detections and of the labels."""
        return self.found.rects[:, 2], self.truth.rects[:, 2]

    def verdicts(self, min_iou: float) -> np.ndarray:
        """The best detection on a label is a hit, and later ones are false alarms."""
        if min_iou not in self._verdicts:
            verdicts = np.full(len(self.found), Verdict.FALSE_POSITIVE, np.int8)
            close = np.flatnonzero((self.iou >= min_iou) & (self.nearest >= 0))
            verdicts[close[np.unique(self.nearest[close], return_index=True)[1]]] = Verdict.TRUE_POSITIVE
            verdicts[close[self.truth.ignored[self.nearest[close]]]] = Verdict.IGNORED
            self._verdicts[min_iou] = verdicts
        return self._verdicts[min_iou]

    def outcomes(self, min_iou: float, min_score: float) -> tuple[Detections, Detections, Detections]:
        """The hits, misses and false alarms at one threshold."""
        verdicts = np.where(self.found.scores >= min_score, self.verdicts(min_iou), Verdict.IGNORED)
        missed = ~self.truth.ignored
        missed[self.nearest[verdicts == Verdict.TRUE_POSITIVE]] = False
        return (
            self.found[verdicts == Verdict.TRUE_POSITIVE],
            self.truth[missed],
            self.found[verdicts == Verdict.FALSE_POSITIVE],
        )


def _box_ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(1)
    return shared / np.maximum((a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - shared, 1e-12)
