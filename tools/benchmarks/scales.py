"""The scale that the default model finds, in scenes resized and in crops with one to three cars"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from mmaerial import Detector, UncountableError
from mmaerial.formats import LabelSet
from tools.benchmarks.measure import header, row
from tools.benchmarks.validation import labels_of, pixels_of

_LENGTHS = (3, 4, 5, 6, 9, 14, 60, 120, 250)
_LEAST_CARS, _MOST_SIDE, _CROP_CARS, _FEW = 20, 4000, 8, 3


def run(options: Namespace, scratch: Path) -> None:
    detector, labels = Detector(), labels_of(options.data, "dota-vehicles")
    header("Cars", "Cases", "Within 1.5 times", "Within 2 times", "Called too coarse", "Nothing seen")
    for length in _LENGTHS:
        _report(f"{length} px long", detector, _resized(labels, length))
    few = (crop for name in ("dota-vehicles", "drone-cars") for crop in _crops(labels_of(options.data, name)))
    _report("one to three", detector, few)


def _report(name: str, detector: Detector, cases: Iterator[tuple[np.ndarray, float]]) -> None:
    tally: Counter[str] = Counter()
    for pixels, length in cases:
        tally["cases"] += 1
        try:
            scene = detector.detect(pixels).scene
        except UncountableError:
            tally["coarse"] += 1
            continue
        assert scene and detector.model.spec.object_length
        error = 2 ** abs(np.log2(scene.scale * length / detector.model.spec.object_length))
        tally.update(close=int(error <= 1.5), near=int(error <= 2), nothing=int("nothing" in scene.scale_reason))
    row(name, *(tally[key] for key in ("cases", "close", "near", "coarse", "nothing")))


def _resized(labels: LabelSet, length: float) -> Iterator[tuple[np.ndarray, float]]:
    """Scenes with many cars. Enlarged ones are cut about a car."""
    for scene, usual in zip(labels.scenes, labels.usual_lengths(), strict=True):
        cars, factor = scene.objects[scene.objects.labels == 0], length / usual
        if len(cars) >= _LEAST_CARS:
            pixels = _around(pixels_of(scene.image), cars.rects[0, :2], _MOST_SIDE / factor)
            method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
            yield cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=method), length


def _crops(labels: LabelSet) -> Iterator[tuple[np.ndarray, float]]:
    for scene, usual in zip(labels.scenes, labels.usual_lengths(), strict=True):
        centres, side = scene.objects[scene.objects.labels == 0].rects[:, :2], _CROP_CARS * usual
        neighbours = (np.abs(centres[:, None] - centres).max(2, initial=0) < side / 2).sum(1)
        for centre in centres[neighbours <= _FEW][:2]:
            yield _around(pixels_of(scene.image), centre, side), usual


def _around(pixels: np.ndarray, centre: np.ndarray, side: float) -> np.ndarray:
    (left, top), (right, bottom) = np.maximum([centre - side / 2, centre + side / 2], 0).astype(int)
    return pixels[top:bottom, left:right]
