"""Scoring a file of results against a set of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mmaerial.evaluation.coco_ap import coco_figures
from mmaerial.evaluation.curves import Curve, class_figures, mean_figures
from mmaerial.evaluation.matching import Comparison, compare
from mmaerial.evaluation.pairing import Pairing
from mmaerial.formats.labels import LabelSet, examples
from mmaerial.scenes.detections import Detections

SIZES = {
    "under 16 px": (0, 16),
    "16 to 32 px": (16, 32),
    "32 to 64 px": (32, 64),
    "64 px and over": (64, np.inf),
}
IOU_STEPS = np.arange(1, 10) / 10


@dataclass(frozen=True)
class Evaluation:
    name: str
    classes: tuple[str, ...]
    images: list[Path]
    comparisons: list[Comparison]
    min_iou: float
    score: float | None
    max_detections: int | None
    notes: list[str]  # on what was scored as empty, or not at all

    @classmethod
    def of(
        cls,
        name: str,
        results: Mapping[str, Detections],
        labels: LabelSet,
        min_iou: float = 0.5,
        oriented: bool | None = None,
        rename: Mapping[str, str] | None = None,
        score: float | None = None,
        max_detections: int | None = None,
    ) -> "Evaluation":
        """``results`` are by image name. ``oriented`` is as in :func:`compare`; ``score`` defaults to the best F1's."""
        pairing = Pairing.of(name, results, labels, rename)
        found = pairing.by_scene
        # Where only some of a set's images are at hand, the rest cannot have been searched.
        at_hand = [number for number, scene in enumerate(labels.scenes) if scene.image.is_file()]
        numbers = sorted({*at_hand, *found}) if at_hand else range(len(labels.scenes))
        scenes = [labels.scenes[number] for number in numbers]
        comparisons = compare([found.get(number, Detections()) for number in numbers], scenes, oriented)

        absent = [labels.scenes[number].image for number in sorted({*range(len(labels.scenes))} - {*numbers})]
        remarks: dict[str, Sequence[object]] = {
            "Scenes with no results, scored as nothing found": [
                labels.scenes[n].image for n in numbers if n not in found
            ],
            "Labels without images, not scored": [*absent, *labels.orphans],
            "Classes that the labels lack, not scored": [f"{n} {kind}" for kind, n in pairing.other_classes.items()],
        }
        notes = [f"{title}: {examples(items)}" for title, items in remarks.items() if items]
        images = [scene.image for scene in scenes]
        return cls(name, labels.classes, images, comparisons, min_iou, score, max_detections, notes)

    @cached_property
    def threshold(self) -> float:
        """The score at which scenes are counted and drawn: as given, or that with the best F1 over all classes."""
        return Curve.of(self.comparisons, self.min_iou).best_f1()["threshold"] if self.score is None else self.score

    @cached_property
    def figures(self) -> dict[str, Any]:
        by_iou = {
            iou: class_figures(self.comparisons, self.classes, iou, self.score) for iou in {*IOU_STEPS, self.min_iou}
        }
        sized = {name: Curve.of(self.comparisons, self.min_iou, lengths=lengths) for name, lengths in SIZES.items()}
        counts = [self._counts(image, scene) for image, scene in zip(self.images, self.comparisons, strict=True)]
        kinds = {"oriented" if scene.oriented else "upright" for scene in self.comparisons if len(scene.ground_truth)}
        return {
            "results": self.name,
            "boxes": " and ".join(sorted(kinds)) or "upright",
            "iou": self.min_iou,
            "mean": mean_figures(by_iou[self.min_iou]),
            "classes": by_iou[self.min_iou],
            "coco": coco_figures(self.comparisons, self.classes, self.max_detections),
            "sizes": {name: curve.figures(self.score) for name, curve in sized.items() if curve.ground_truth_count},
            "by_iou": {f"{iou:.1f}": mean_figures(by_iou[iou]) for iou in IOU_STEPS},
            "counting": {
                "threshold": self.threshold,
                "mean_absolute_error": float(np.mean([abs(scene["error"]) for scene in counts] or [0])),
                "scenes": counts,
            },
            "notes": self.notes,
        }

    def _counts(self, image: Path, scene: Comparison) -> dict[str, Any]:
        true_positives, false_negatives, false_positives = map(len, scene.outcomes(self.min_iou, self.threshold))
        return {
            "image": str(image),
            "labelled": true_positives + false_negatives,
            "found": true_positives + false_positives,
            "error": false_positives - false_negatives,
            "hits": true_positives,
        }
