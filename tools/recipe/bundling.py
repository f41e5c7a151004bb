"""The default model's score threshold: the one that counts best on scenes kept out of training."""

from pathlib import Path

import numpy as np

from mmaerial import Detector
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import compare
from mmaerial.formats import read_labels
from tools.benchmarks.validation import detect, pixels_of
from tools.recipe.data import DATA, HELD_OUT

_SOURCES = ("dota-vehicles-more", "thermal-cars")
_TRIALS = np.arange(25, 66) / 100


def counting_threshold(model: Path) -> float:
    """Least squares over the sources' relative errors in the count of cars, with no scale given."""
    detector, errors = Detector(model), []
    for source in _SOURCES:
        scenes = read_labels(DATA / source, split="train", only=HELD_OUT).scenes
        cars = Curve.of(compare([detect(detector, pixels_of(scene.image)) for scene in scenes], scenes), label=0)
        errors.append((cars.scores >= _TRIALS[:, None]).sum(1) / cars.ground_truth_count - 1)
    best = np.square(errors).sum(0).argmin()
    print(f"At {_TRIALS[best]}, the counts are off by {', '.join(f'{error[best]:+.1%}' for error in errors)}")
    return float(_TRIALS[best])
