"""How hard to fine-tune the bundled model."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from mmaerial.detector import Detector
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import compare
from mmaerial.formats import LabelSet
from mmaerial.rasters.raster import Window

_TRIAL_SCENES, _FAMILIAR_AP = 8, 0.5
_TRIAL_SIDE = 1024  # network pixels


@dataclass(frozen=True)
class Schedule:
    """Vehicles need a light touch, or a small set wipes out what the model knows. Other things need relearning."""

    steps: int
    learning_rate: float
    is_familiar: bool

    @classmethod
    def of(cls, labels: LabelSet, model: str = "kestrel", bands: tuple[int, ...] | None = None) -> "Schedule":
        if _bundled_ap(labels, Detector(model), bands) < _FAMILIAR_AP:
            return cls(4500, 0.003, is_familiar=False)
        return cls(int(np.clip(round(2 * len(labels.objects), -2), 500, 4500)), 0.0002, is_familiar=True)


def _bundled_ap(labels: LabelSet, detector: Detector, bands: tuple[int, ...] | None) -> float:
    """On a window from each of a few training scenes, whatever the classes."""
    scales = labels.scales(1.0, detector.model.spec.object_length)
    scenes = [(scene, scale) for scene, scale in zip(labels.scenes, scales, strict=True) if len(scene.objects)]
    results, trials = [], []
    for scene, scale in scenes[:: 1 + len(scenes) // _TRIAL_SCENES]:
        raster, centre = scene.open(bands), scene.objects.quads[len(scene.objects) // 2].mean(0)
        size = np.array([raster.width, raster.height])
        sides = np.minimum(round(_TRIAL_SIDE / scale), size)
        corner = (centre - sides / 2).clip(0, size - sides).astype(int)
        found = detector.detect(raster.read(Window(*corner.tolist(), *sides.tolist())).pixels, scale=scale)
        results.append(found.moved(shift=corner).as_one_class())
        trials.append(
            replace(scene, objects=scene.objects.as_one_class()).within(shapely.box(*corner, *corner + sides))
        )
    return Curve.of(compare(results, trials, oriented=False)).average_precision()
