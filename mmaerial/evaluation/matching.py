"""Setting detections against ground truth, and judging them by the rule of Pascal VOC and DOTA."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmaerial.formats.labels import LabelledScene
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections


class Verdict(IntEnum):
    FALSE_POSITIVE = 0
    TRUE_POSITIVE = 1
    IGNORED = 2


class Overlaps(NamedTuple):
    """Each pair of a detection and a ground-truth object of its class that meet."""

    detection: np.ndarray
    ground_truth: np.ndarray
    iou: np.ndarray
    iof: np.ndarray  # the share of the detection that the object covers


@dataclass(frozen=True)
class Comparison:
    """One scene's detections, best first, and how they overlap its ground truth."""

    detections: Detections
    ground_truth: Detections
    oriented: bool
    crowds: bool
    overlaps: Overlaps
    areas: tuple[np.ndarray, np.ndarray]  # of the detections and of the ground truth
    _verdicts: dict[float, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        detections: Detections,
        ground_truth: Detections,
        oriented: bool,
        *,
        crowds: bool = False,
        extents: np.ndarray | None = None,
    ) -> "Comparison":
        """By exact polygon IoU, or by that of upright envelopes. To score a detector, use :func:`compare`."""
        detections = detections[np.argsort(-detections.scores, kind="stable")]
        boxes, true_boxes = detections.boxes, ground_truth.boxes if oriented or extents is None else extents[:, :4]
        a, b = geometry.touching_pairs(boxes, true_boxes)
        same_class = detections.labels[a] == ground_truth.labels[b]
        a, b = a[same_class], b[same_class]
        if oriented:
            areas, true_areas = geometry.areas(detections.quads), geometry.areas(ground_truth.quads)
            shared = geometry.common_areas(detections.quads[a], ground_truth.quads[b])
        else:
            areas, true_areas = _box_areas(boxes), _box_areas(true_boxes)
            low, high = np.maximum(boxes[a, :2], true_boxes[b, :2]), np.minimum(boxes[a, 2:], true_boxes[b, 2:])
            shared = _box_areas(np.hstack([low, high]))
        iou = shared / np.maximum(areas[a] + true_areas[b] - shared, 1e-12)
        overlaps = Overlaps(a, b, iou, shared / np.maximum(areas[a], 1e-12))
        stated_areas = true_areas if extents is None else extents[:, 4]
        return cls(detections, ground_truth, oriented, crowds, overlaps, (areas, stated_areas))

    @property
    def nearest(self) -> np.ndarray:
        """For each detection, the ground-truth object that it overlaps most, or -1."""
        return self._best_overlaps[0]

    @property
    def iou(self) -> np.ndarray:
        """Of each detection with its nearest object."""
        return self._best_overlaps[1]

    @cached_property
    def lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """In pixels, of the detections and of the ground truth."""
        return self.detections.rects[:, 2], self.ground_truth.rects[:, 2]

    def verdicts(self, min_iou: float) -> np.ndarray:
        """The best detection on an object is a true positive, and later ones are false positives."""
        if min_iou not in self._verdicts:
            verdicts = np.full(len(self.detections), Verdict.FALSE_POSITIVE, np.int8)
            verdicts[self.overlaps.detection[self._is_on_crowd & (self.overlaps.iof >= min_iou)]] = Verdict.IGNORED
            close = np.flatnonzero((self.iou >= min_iou) & (self.nearest >= 0))
            verdicts[close[np.unique(self.nearest[close], return_index=True)[1]]] = Verdict.TRUE_POSITIVE
            verdicts[close[self.ground_truth.ignored[self.nearest[close]]]] = Verdict.IGNORED
            self._verdicts[min_iou] = verdicts
        return self._verdicts[min_iou]

    def outcomes(self, min_iou: float, min_score: float) -> tuple[Detections, Detections, Detections]:
        """The true positives, false negatives and false positives at one threshold."""
        verdicts = np.where(self.detections.scores >= min_score, self.verdicts(min_iou), Verdict.IGNORED)
        missed = ~self.ground_truth.ignored
        missed[self.nearest[verdicts == Verdict.TRUE_POSITIVE]] = False
        return (
            self.detections[verdicts == Verdict.TRUE_POSITIVE],
            self.ground_truth[missed],
            self.detections[verdicts == Verdict.FALSE_POSITIVE],
        )

    @cached_property
    def _is_on_crowd(self) -> np.ndarray:
        return self.ground_truth.ignored[self.overlaps.ground_truth] & self.crowds

    @cached_property
    def _best_overlaps(self) -> tuple[np.ndarray, np.ndarray]:
        a, b, overlaps = (column[~self._is_on_crowd] for column in self.overlaps[:3])
        order = np.lexsort((b, -overlaps, a))
        best = order[np.unique(a[order], return_index=True)[1]]
        nearest, iou = np.full(len(self.detections), -1), np.zeros(len(self.detections))
        nearest[a[best]], iou[a[best]] = b[best], overlaps[best]
        return nearest, iou


def compare(
    results: Sequence[Detections], scenes: Sequence[LabelledScene], oriented: bool | None = None
) -> list[Comparison]:
    """One detector's results on each scene against its ground truth, within the area that was checked.

    By default outlines are matched only where both sides have them: the labels are oriented, and the detector
    turned a box in some scene. Otherwise upright envelopes are, as the best upright box has a poor IoU with an outline.
    """
    turns_boxes = not all(geometry.are_upright(found.quads) for found in results)
    return [
        Comparison.of(
            found if scene.checked is None else found[scene.is_checked_near(np.tile(geometry.centres(found.quads), 2))],
            scene.objects,
            turns_boxes and scene.oriented if oriented is None else oriented,
            crowds=scene.crowds,
            extents=scene.extents,
        )
        for found, scene in zip(results, scenes, strict=True)
    ]


def _box_areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2] - boxes[:, 0]).clip(0) * (boxes[:, 3] - boxes[:, 1]).clip(0)
