"""Car AP50 of the default model when the pictures are changed, with no scale given"""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from mmaerial import Detections, Detector
from tools.benchmarks.measure import header, row
from tools.benchmarks.validation import detect, labels_of, score

Change = Callable[[np.ndarray], np.ndarray]

_SETS = ("dota-vehicles", "drone-cars")


def _gamma(power: float) -> Change:
    return lambda pixels: cv2.LUT(pixels, (255 * np.linspace(0, 1, 256) ** power).round().astype(np.uint8))


def _compressed(pixels: np.ndarray) -> np.ndarray:
    saved = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 30])[1]
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB))


_CHANGES: dict[str, Change] = {
    "none": lambda pixels: pixels,
    "grey": lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY),
    "red and blue swapped": lambda pixels: pixels[..., ::-1],
    "gamma 0.5": _gamma(0.5),
    "gamma 2": _gamma(2),
    "haze: 40% of light grey": lambda pixels: cv2.convertScaleAbs(pixels, alpha=0.6, beta=0.4 * 210),
    "a quarter of the light": lambda pixels: cv2.convertScaleAbs(pixels, alpha=0.25),
    "unsharp mask: 150%, radius 2": lambda pixels: cv2.addWeighted(
        pixels, 2.5, cv2.GaussianBlur(pixels, (0, 0), 2), -1.5, 0
    ),
    "JPEG quality 30": _compressed,
}


def run(options: Namespace, scratch: Path) -> None:
    detector, sets = Detector(), [labels_of(options.data, name) for name in _SETS]
    header("Change", *_SETS)
    for name, change in _CHANGES.items():
        row(name, *(f"{score(detector, labels, partial(_changed, change)).car_ap:.3f}" for labels in sets))


def _changed(change: Change, detector: Detector, pixels: np.ndarray) -> Detections:
    return detect(detector, change(pixels))
