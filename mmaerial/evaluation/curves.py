"""Precision-recall curves, and the figures read from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmaerial.evaluation.matching import Comparison, Verdict

AP_FORMS = ("area", "11point")
_RECALL_POINTS = {"11point": np.arange(11) / 10, "101point": np.linspace(0, 1, 101)}


@dataclass(frozen=True)
class Curve:
    """Precision and recall as the score threshold falls past each detection."""

    scores: np.ndarray
    true_positives: np.ndarray  # so far
    ground_truth_count: int

    @classmethod
    def of(
        cls,
        scenes: Sequence[Comparison],
        min_iou: float = 0.5,
        label: int | None = None,
        lengths: tuple[float, float] | None = None,
    ) -> "Curve":
        """The curve of one class or of all, perhaps only for objects within a range of pixel lengths."""
        scores, are_true, ground_truth_count = [np.zeros(0)], [np.zeros(0, bool)], 0
        for scene in scenes:
            verdicts = scene.verdicts(min_iou)
            is_true = verdicts == Verdict.TRUE_POSITIVE
            counted, wanted = verdicts != Verdict.IGNORED, ~scene.ground_truth.ignored
            if label is not None:
                counted &= scene.detections.labels == label
                wanted &= scene.ground_truth.labels == label
            if lengths is not None:
                found_lengths, true_lengths = scene.lengths[0].copy(), scene.lengths[1]
                found_lengths[is_true] = true_lengths[scene.nearest[is_true]]
                counted &= (found_lengths >= lengths[0]) & (found_lengths < lengths[1])
                wanted &= (true_lengths >= lengths[0]) & (true_lengths < lengths[1])
            scores.append(scene.detections.scores[counted])
            are_true.append(is_true[counted])
            ground_truth_count += int(wanted.sum())
        all_scores = np.concatenate(scores)
        order = np.argsort(-all_scores, kind="stable")
        return cls(all_scores[order], np.concatenate(are_true)[order].cumsum(), ground_truth_count)

    @property
    def precision(self) -> np.ndarray:
        return self.true_positives / np.arange(1, len(self.scores) + 1)

    @property
    def recall(self) -> np.ndarray:
        return self.true_positives / max(1, self.ground_truth_count)

    def average_precision(self, form: str = "area") -> float:
        """The ``'area'`` under the curve (VOC 2010), or its ``'11point'`` (VOC 2007, DOTA) or ``'101point'`` mean."""
        ceiling = np.maximum.accumulate(self.precision[::-1])[::-1]
        if form == "area":
            return float((np.diff(self.recall, prepend=0) * ceiling).sum())
        return float(np.append(ceiling, 0)[np.searchsorted(self.recall, _RECALL_POINTS[form])].mean())

    def at(self, threshold: float) -> dict[str, float]:
        """The figures of the detections that score at least this."""
        kept = int((self.scores >= threshold).sum())
        true_positives = int(self.true_positives[kept - 1]) if kept else 0
        return {
            "precision": true_positives / max(1, kept),
            "recall": true_positives / max(1, self.ground_truth_count),
            "f1": 2 * true_positives / max(1, kept + self.ground_truth_count),
            "threshold": threshold,
        }

    def best_f1(self) -> dict[str, float]:
        """The score threshold with the best F1, and the figures there."""
        if not len(self.scores):
            return self.at(0.0)
        f1 = 2 * self.true_positives / (np.arange(1, len(self.scores) + 1) + self.ground_truth_count)
        can_stop = np.append(self.scores[1:] < self.scores[:-1], True)  # no threshold splits equal scores
        return self.at(float(self.scores[np.where(can_stop, f1, -1).argmax()]))

    def figures(self, threshold: float | None = None) -> dict[str, float]:
        """AP is of the whole curve. The rest is at ``threshold``, or else at the one with the best F1."""
        average_precisions = {f"ap_{form}": self.average_precision(form) for form in AP_FORMS}
        at_threshold = self.best_f1() if threshold is None else self.at(threshold)
        return {"objects": self.ground_truth_count, **average_precisions, **at_threshold}


def class_figures(
    scenes: Sequence[Comparison], classes: Sequence[str], min_iou: float, threshold: float | None = None
) -> dict[str, dict[str, float]]:
    """The figures of each class that has ground truth."""
    curves = {name: Curve.of(scenes, min_iou, label) for label, name in enumerate(classes)}
    return {name: curve.figures(threshold) for name, curve in curves.items() if curve.ground_truth_count}


def mean_figures(by_class: dict[str, dict[str, float]]) -> dict[str, float]:
    names = (*(f"ap_{form}" for form in AP_FORMS), "precision", "recall", "f1")
    return {name: float(np.mean([figures[name] for figures in by_class.values()] or [0])) for name in names}
