"""The validation sets, and scoring a bundled model on them, with no scale given."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmaerial import Detections, Detector, UncountableError
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import compare
from mmaerial.formats import LabelSet, read_labels
from mmaerial.rasters import open_raster
from mmaerial.scenes.tile_detector import MIN_SCORE

SETS = {
    "dota-vehicles": ("dota-vehicles", "val"),
    "large-scenes": ("large-scenes", None),
    "coarse": ("dota-vehicles", "coarse"),
    "drone-cars": ("drone-cars", "val"),
    "ucas-cars": ("ucas-cars", None),
    "nwpu-cars": ("nwpu-cars", None),
    "thermal-cars": ("thermal-cars", "val"),
}

Look = Callable[[Detector, np.ndarray], Detections]


class Score(NamedTuple):
    """``counted`` is that of cars at the default threshold, as a share of those labelled."""

    car_ap: float
    large_vehicle_ap: float
    counted: float


def labels_of(data: Path, name: str) -> LabelSet:
    """In each set the first class is the cars."""
    folder, split = SETS[name]
    return read_labels(data / folder, split=split)


def pixels_of(image: Path) -> np.ndarray:
    return open_raster(image).read_all().pixels


def detect(detector: Detector, pixels: np.ndarray) -> Detections:
    try:
        return detector.detect(pixels, score=MIN_SCORE)
    except UncountableError:
        return Detections(classes=detector.classes)


def score(detector: Detector, labels: LabelSet, look: Look = detect) -> Score:
    results = [replace(look(detector, pixels_of(scene.image)), classes=labels.classes) for scene in labels.scenes]
    comparisons = compare(results, labels.scenes)
    cars, large = (Curve.of(comparisons, label=label) for label in (0, 1))
    count = (cars.scores >= detector.model.spec.score).sum() / cars.ground_truth_count
    return Score(cars.average_precision(), large.average_precision(), float(count))
