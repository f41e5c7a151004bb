"""Precision-recall curves, and the figures read from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmaerial.evaluation.matching import Comparison, Verdict

AP_FORMS = ("area", "11point")


@dataclass(frozen=True)
class Curve:
    """Precision and recall as the score threshold falls past each detection."""

    scores: np.ndarray
    hits: np.ndarray  # so far
    object_count: int

    @classmethod
    def of(
        cls,
        scenes: Sequence[Comparison],
        min_iou: float = 0.5,
        label: int | None = None,
        lengths: tuple[float, float] | None = None,
    ) -> "Curve":
        """The curve of one class or of all, perhaps only for objects within a range of pixel lengths."""
        scores, hits, object_count = [np.zeros(0)], [np.zeros(0, bool)], 0
        for scene in scenes:
            verdicts = scene.verdicts(min_iou)
            is_hit = verdicts == Verdict.TRUE_POSITIVE
            counted, wanted = verdicts != Verdict.IGNORED, ~scene.truth.ignored
            if label is not None:
                counted &= scene.found.labels == label
                wanted &= scene.truth.labels == label
            if lengths is not None:
                found_lengths, true_lengths = scene.lengths[0].copy(), scene.lengths[1]
                found_lengths[is_hit] = true_lengths[scene.nearest[is_hit]]
                counted &= (found_lengths >= lengths[0]) & (found_lengths < lengths[1])
                wanted &= (true_lengths >= lengths[0]) & (true_lengths < lengths[1])
            scores.append(scene.found.scores[counted])
            hits.append(is_hit[counted])
            object_count += int(wanted.sum())
        all_scores = np.concatenate(scores)
        order = np.argsort(-all_scores, kind="stable")
        return cls(all_scores[order], np.concatenate(hits)[order].cumsum(), object_count)

    @property
    def precision(self) -> np.ndarray:
        return self.hits / np.arange(1, len(self.hits) + 1)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / max(1, self.object_count)

    def average_precision(self, form: str = "area") -> float:
        """The ``'area'`` under the curve (VOC 2010 and later), or its ``'11point'`` mean (VOC 2007, DOTA)."""
        ceiling = np.maximum.accumulate(self.precision[::-1])[::-1]
        if form == "area":
            return float((np.diff(self.recall, prepend=0) * ceiling).sum())
        return float(np.append(ceiling, 0)[np.searchsorted(self.recall, np.arange(11) / 10)].mean())

    def best_f1(self) -> dict[str, float]:
        """The score threshold with the best F1, and the figures there."""
        if not len(self.scores):
            return {"precision": 0.0, "recall": 0.0, "f1": 0.0, "threshold": 0.0}
        f1 = 2 * self.hits / (np.arange(1, len(self.hits) + 1) + self.object_count)
        can_stop = np.append(self.scores[1:] < self.scores[:-1], True)  # no threshold splits equal scores
        best = np.where(can_stop, f1, -1).argmax()
        figures = {"precision": self.precision, "recall": self.recall, "f1": f1, "threshold": self.scores}
        return {name: float(values[best]) for name, values in figures.items()}

    def figures(self) -> dict[str, float]:
        average_precisions = {f"ap_{form}": self.average_precision(form) for form in AP_FORMS}
        return {"objects": self.object_count, **average_precisions, **self.best_f1()}


def class_figures(scenes: Sequence[Comparison], classes: Sequence[str], min_iou: float) -> dict[str, dict[str, float]]:
    """The figures of each class that has labels."""
    curves = {name: Curve.of(scenes, min_iou, label) for label, name in enumerate(classes)}
    return {name: curve.figures() for name, curve in curves.items() if curve.object_count}


def mean_figures(by_class: dict[str, dict[str, float]]) -> dict[str, float]:
    names = (*(f"ap_{form}" for form in AP_FORMS), "precision", "recall", "f1")
    return {name: float(np.mean([figures[name] for figures in by_class.values()] or [0])) for name in names}
