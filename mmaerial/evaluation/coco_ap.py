"""COCO's average precision, as pycocotools computes it, for scenes with any number of objects.

It differs from VOC's rule in that a detection whose best object is taken tries the next, and that every ignored
object is a crowd region.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison
from mmaerial.scenes.detections import Detections

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
AREAS = {"ap": (0, 1e10), "ap_small": (0, 32**2), "ap_medium": (32**2, 96**2), "ap_large": (96**2, 1e10)}


def coco_figures(
    scenes: Sequence[Comparison], classes: Sequence[str], max_detections: int | None = None
) -> dict[str, Any]:
    """AP over IoU 0.5 to 0.95, at 0.5 and 0.75, by size and by class. It is None where there is no ground truth.

    Args:
        max_detections: the most that count for each class in a scene. pycocotools' own default is 100.
    """
    pool = _Pool.of(scenes or [Comparison.of(Detections(), Detections(), False)], max_detections)
    tables = {name: pool.average_precisions(*areas) for name, areas in AREAS.items()}
    overall = tables["ap"]
    return {
        "ap": _mean(list(overall.values())),
        "ap50": _mean([row[0] for row in overall.values()]),
        "ap75": _mean([row[5] for row in overall.values()]),
        **{name: _mean(list(table.values())) for name, table in tables.items() if name != "ap"},
        "classes": {classes[label]: _mean(row) for label, row in overall.items()},
    }


@dataclass(frozen=True)
class _Pool:
    """All scenes as one, with the detections best first."""

    scores: np.ndarray
    labels: np.ndarray  # -1 past the cap
    areas: np.ndarray
    true_labels: np.ndarray
    true_areas: np.ndarray
    is_crowd: np.ndarray
    pairs: np.ndarray  # (2, P): a detection, and an object that it could match
    overlaps: np.ndarray

    @classmethod
    def of(cls, scenes: Sequence[Comparison], max_detections: int | None) -> "_Pool":
        detections = Detections.concatenate([scene.detections for scene in scenes])
        ground_truth = Detections.concatenate([scene.ground_truth for scene in scenes])
        areas, true_areas = (np.concatenate(part) for part in zip(*(scene.areas for scene in scenes), strict=True))
        labels = np.concatenate([_capped(scene.detections.labels, max_detections) for scene in scenes])

        sizes = np.array([(len(scene.detections), len(scene.ground_truth)) for scene in scenes])
        starts = np.repeat(sizes.cumsum(0) - sizes, [len(scene.overlaps.iou) for scene in scenes], 0).T
        a, b, iou, iof = (np.concatenate(part) for part in zip(*(scene.overlaps for scene in scenes), strict=True))
        a, b = starts + np.stack([a, b])
        overlaps = np.where(ground_truth.ignored[b], iof, iou)
        close = (overlaps >= IOU_THRESHOLDS[0]) & (labels[a] >= 0)

        order = np.argsort(-detections.scores, kind="stable")
        pairs = np.stack([order.argsort()[a[close]], b[close]])
        found = (detections.scores[order], labels[order], areas[order])
        return cls(*found, ground_truth.labels, true_areas, ground_truth.ignored, pairs, overlaps[close])

    def average_precisions(self, least_area: float, most_area: float) -> dict[int, list[float]]:
        """At each IoU threshold, for each class that has ground truth of this size."""
        wanted = ~self.is_crowd & (self.true_areas >= least_area) & (self.true_areas <= most_area)
        if not wanted.any():
            return {}
        counts = np.bincount(self.true_labels[wanted])
        members = {label: np.flatnonzero(self.labels == label) for label in np.flatnonzero(counts).tolist()}
        in_range = (self.areas >= least_area) & (self.areas <= most_area)
        a, b = self.pairs
        by_preference = np.lexsort((-b, -self.overlaps, ~wanted[b], a))
        a, b, overlaps = a[by_preference], b[by_preference], self.overlaps[by_preference]

        table: dict[int, list[float]] = {label: [] for label in members}
        for threshold in IOU_THRESHOLDS:
            a, b, overlaps = (column[overlaps >= threshold] for column in (a, b, overlaps))
            matched = _greedy_matches(a, b, self.is_crowd)
            is_true, counted = np.zeros(len(self.scores), bool), in_range.copy()
            is_true[a[matched]] = counted[a[matched]] = wanted[b[matched]]
            for label, indices in members.items():
                indices = indices[counted[indices]]
                curve = Curve(self.scores[indices], is_true[indices].cumsum(), int(counts[label]))
                table[label].append(curve.average_precision("101point"))
        return table


def _greedy_matches(detections: np.ndarray, objects: np.ndarray, is_crowd: np.ndarray) -> np.ndarray:
    """Which pairs are matched when each detection in turn takes the first of its objects that is still free.

    Pairs are sorted by detection, then by its preference. All detections ask at once; each object keeps the earliest
    that has asked, and the others go on to their next pair. That ends as taking turns would, in a few array steps.
    """
    nobody = len(detections)
    holders = np.full(len(is_crowd), nobody)
    has_next = np.append(detections[1:] == detections[:-1], False)
    asking = np.flatnonzero(np.diff(detections, prepend=-1))
    on_crowds = []
    while len(asking):
        on_crowds.append(asking[is_crowd[objects[asking]]])
        asking = asking[~is_crowd[objects[asking]]]
        former = np.unique(holders[objects[asking]])
        np.minimum.at(holders, objects[asking], asking)
        rivals = np.append(asking, former[former < nobody])
        losers = rivals[holders[objects[rivals]] != rivals]
        asking = losers[has_next[losers]] + 1
    return np.concatenate([holders[holders < nobody], *on_crowds])


def _capped(labels: np.ndarray, most: int | None) -> np.ndarray:
    labels = labels.copy()
    for label in np.unique(labels) if most else ():
        labels[np.flatnonzero(labels == label)[most:]] = -1
    return labels


def _mean(values: list) -> float | None:
    return float(np.mean(values)) if values else None
