"""Scoring a file of results against a set of labels."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from mmaerial.evaluation.curves import Curve, class_figures, mean_figures
from mmaerial.evaluation.matching import Comparison
from mmaerial.formats.labels import LabelledScene, LabelSet, relabelled
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError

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
    oriented: bool

    @classmethod
    def of(
        cls,
        name: str,
        results: Mapping[str, Detections],
        labels: LabelSet,
        min_iou: float = 0.5,
        oriented: bool | None = None,
        rename: Mapping[str, str] | None = None,
    ) -> "Evaluation":
        """``results`` are by image name. ``oriented`` defaults to what the labels are."""
        found = _by_scene(name, results, labels)
        rename = {old.casefold(): new for old, new in (rename or {}).items()}
        parts = {number: relabelled(part, labels.classes, rename) for number, part in found.items()}
        if any(map(len, found.values())) and not any(map(len, parts.values())):
            names = list(next(iter(found.values())).classes)
            raise InputError(
                f"{name}: has the classes {names}, but the labels have {list(labels.classes)}; use --rename"
            )

        # Where only some of a set's images are at hand, the rest cannot have been searched.
        at_hand = [number for number, scene in enumerate(labels.scenes) if scene.image.is_file()]
        numbers = sorted({*at_hand, *found}) if at_hand else range(len(labels.scenes))
        scenes = [labels.scenes[number] for number in numbers]
        if oriented is None:
            oriented = replace(labels, scenes=scenes).is_oriented
        comparisons = [
            Comparison.of(parts.get(number, Detections()), scene.objects, oriented)
            for number, scene in zip(numbers, scenes, strict=True)
        ]
        return cls(name, labels.classes, [scene.image for scene in scenes], comparisons, min_iou, oriented)

    @cached_property
    def threshold(self) -> float:
        """The score with the best F1 over all classes, at which scenes are counted and drawn."""
        return Curve.of(self.comparisons, self.min_iou).best_f1()["threshold"]

    @cached_property
    def figures(self) -> dict[str, Any]:
        by_class = class_figures(self.comparisons, self.classes, self.min_iou)
        sized = {name: Curve.of(self.comparisons, self.min_iou, lengths=lengths) for name, lengths in SIZES.items()}
        counts = [self._counts(image, scene) for image, scene in zip(self.images, self.comparisons, strict=True)]
        return {
            "results": self.name,
            "boxes": "oriented" if self.oriented else "upright",
            "iou": self.min_iou,
            "mean": mean_figures(by_class),
            "classes": by_class,
            "sizes": {name: curve.figures() for name, curve in sized.items() if curve.object_count},
            "by_iou": {
                f"{iou:.1f}": mean_figures(class_figures(self.comparisons, self.classes, iou)) for iou in IOU_STEPS
            },
            "counting": {
                "threshold": self.threshold,
                "mean_absolute_error": float(np.mean([abs(scene["error"]) for scene in counts] or [0])),
                "scenes": counts,
            },
        }

    def _counts(self, image: Path, scene: Comparison) -> dict[str, Any]:
        hits, misses, false_alarms = map(len, scene.outcomes(self.min_iou, self.threshold))
        labelled, found = hits + misses, hits + false_alarms
        return {
            "image": str(image),
            "labelled": labelled,
            "found": found,
            "error": found - labelled,
            "hits": hits,
        }


def _by_scene(name: str, results: Mapping[str, Detections], labels: LabelSet) -> dict[int, Detections]:
    by_stem = defaultdict(list)
    for number, scene in enumerate(labels.scenes):
        by_stem[scene.image.stem.casefold()].append(number)
    parts = defaultdict(list)
    for image, found in results.items():
        path = PureWindowsPath(image)  # which takes either kind of slash
        candidates = by_stem.get(path.stem.casefold()) or by_stem.get(path.name.casefold())
        if not candidates:
            raise InputError(f"{name}: has results for {image}, which is not among the labels in {labels.root}")
        parts[_closest(name, path, candidates, labels.scenes)].append(found)
    return {number: Detections.concatenate(found) for number, found in parts.items()}


def _closest(name: str, path: PureWindowsPath, candidates: list[int], scenes: Sequence[LabelledScene]) -> int:
    """Of the labelled images with this stem, the one whose path ends most alike."""

    def likeness(number: int) -> list[bool]:
        ours, theirs = path.parts[::-1], scenes[number].image.parts[::-1]
        return [a.casefold() == b.casefold() for a, b in zip(ours, theirs, strict=False)]

    best, *others = sorted(candidates, key=likeness, reverse=True)
    if others and likeness(others[0]) == likeness(best):
        raise InputError(f"{name}: {path} could be {scenes[best].image} or {scenes[others[0]].image}")
    return best
