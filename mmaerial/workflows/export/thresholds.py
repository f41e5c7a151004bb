"""An exported model's thresholds, from trials on its training scenes."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from mmaerial.datasets.scene_dataset import scene_datasets
from mmaerial.detector import Detector
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison, compare
from mmaerial.predictors.exported import ExportedDetector
from mmaerial.rasters import open_raster
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.tile_detector import MIN_SCORE, SCOUT_REDUCTION, SCOUT_STRIDE, Scout
from mmaerial.tiling.tiles import Tiling

_SCENES, _SCOUT_TILE = 100, 2048
_LOST_SHARE = 0.005  # of the true positives, which the scout may hide from the detector
_MOST_PRESENCE = -1.8  # a logit. New imagery looks less familiar than training scenes, so never ask for more
_LEAST_PRESENCE = -5.0  # a scout that needs less than this has not learnt the objects


@dataclass(frozen=True)
class Trials:
    """``comparisons`` come from dense inference; ``presences`` are the scout's logits by each of their detections."""

    comparisons: list[Comparison]
    presences: list[np.ndarray]
    default_score: float

    @classmethod
    def of(cls, model: ExportedDetector, dataset: Any) -> "Trials":
        detector, results, scenes, presences = Detector(model, score=MIN_SCORE), [], [], []
        sources = list(scene_datasets(dataset))
        for source in sources:
            every = slice(None, None, 1 + len(source.scenes) * len(sources) // _SCENES)
            for scene, scale in zip(source.scenes[every], source.scales[every].tolist(), strict=True):
                found = detector.detect(scene.image, scale=scale, bands=source.bands)
                results.append(found)
                scenes.append(scene)
                if model.scout:
                    raster, centres = open_raster(scene.image, source.bands), found.rects[:, :2]
                    presences.append(_presences(model.scout, raster, scale, centres))
        return cls(compare(results, scenes), presences, model.spec.score)

    def best_score(self) -> float:
        best = Curve.of(self.comparisons).best_f1()
        return int(best["threshold"] * 100) / 100 if best["f1"] else self.default_score

    def scout_threshold(self, score: float) -> float | None:
        """None where the scout cannot be trusted, so that the model searches everywhere."""
        needed = np.concatenate([
            presence[(scene.iou >= 0.5) & (scene.detections.scores >= score)]
            for scene, presence in zip(self.comparisons, self.presences, strict=True)
        ])  # fmt: skip
        least = float(np.quantile(needed, _LOST_SHARE, method="lower")) if len(needed) else -np.inf
        return round(min(least - 0.5, _MOST_PRESENCE), 2) if least - 0.5 >= _LEAST_PRESENCE else None


def _presences(scout: Scout, raster: Raster, scale: float, centres: np.ndarray) -> np.ndarray:
    """The highest logit among the four cells nearest to each centre, any of which can report its object."""
    tiling = Tiling(raster.width, raster.height, _SCOUT_TILE, SCOUT_STRIDE, scale / SCOUT_REDUCTION)
    presences = np.full(len(centres), -np.inf)
    for tile in range(len(tiling.grid)):
        window = tiling.grid.window(tile)
        offsets = centres - np.multiply(window[:2], tiling.step)
        inside = ((offsets >= 0) & (offsets < np.multiply(window[2:], tiling.step))).all(1)
        if inside.any():
            presence = scout(tiling.resized(tile, tiling.read(raster, tile).pixels)).presence
            # Each cell takes in those left and above, so it stands for the four around its top left corner.
            presence = cv2.dilate(np.ascontiguousarray(presence), np.ones((2, 2), np.uint8))
            x, y = np.minimum(np.round(offsets[inside] * scale / SCOUT_STRIDE), np.subtract(presence.shape[::-1], 1)).T
            presences[inside] = np.maximum(presences[inside], presence[y.astype(int), x.astype(int)])
    return np.where(np.isinf(presences), np.inf, presences)  # a centre past the image's edge asks nothing
