"""How hard to fine-tune the bundled model."""

from dataclasses import dataclass, replace

import numpy as np

from mmaerial.detector import Detector
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison
from mmaerial.formats import LabelSet
from mmaerial.scenes.detections import Detections

_TRIAL_SCENES, _FAMILIAR_AP = 8, 0.5


@dataclass(frozen=True)
class Schedule:
    """Vehicles need a light touch, or a small set wipes out what the model knows. Other things need relearning."""

    steps: int
    rate: float
    is_familiar: bool

    @classmethod
    def of(cls, labels: LabelSet) -> "Schedule":
        if _bundled_ap(labels) < _FAMILIAR_AP:
            return cls(4500, 0.003, is_familiar=False)
        return cls(int(np.clip(round(2 * len(labels.objects), -2), 500, 4500)), 0.0002, is_familiar=True)


def _bundled_ap(labels: LabelSet) -> float:
    """On a few training scenes, whatever the classes."""
    detector = Detector()
    scales = labels.scales(1.0, detector.model.spec.object_length)
    scenes = [(scene, scale) for scene, scale in zip(labels.scenes, scales, strict=True) if len(scene.objects)]
    comparisons = [
        Comparison.of(_one_class(detector.detect(scene.image, scale=scale)), _one_class(scene.objects), False)
        for scene, scale in scenes[:: 1 + len(scenes) // _TRIAL_SCENES]
    ]
    return Curve.of(comparisons).average_precision()


def _one_class(objects: Detections) -> Detections:
    return replace(objects, labels=np.zeros_like(objects.labels))
