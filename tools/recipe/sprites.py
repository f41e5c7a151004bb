"""Vehicles to paste: drawn ones, and ones cut from labelled scenes. Each lies along its picture's x axis."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy import random

from mmaerial.formats import LabelSet
from tools.benchmarks.validation import pixels_of

_CAR = 96  # a usual car's length in a sprite's pixels
_LEAST_ELONGATION = 1.9  # an upright label this long lies along its vehicle
_MOST_FROM_A_SCENE = 40


class Sprite(NamedTuple):
    pixels: np.ndarray  # RGB
    label: int
    length: float  # in usual cars
    is_drawn: bool = True


def cut_out(sets: Iterable[LabelSet]) -> list[Sprite]:
    sprites = []
    for labels in sets:
        for scene, usual in zip(labels.scenes, labels.usual_lengths(), strict=True):
            objects, rects = scene.objects, scene.objects.rects
            inside = ((objects.boxes > 0) & (objects.boxes < scene.size * 2)).all(1)
            fit = inside & ~objects.ignored & (rects[:, 2] > _LEAST_ELONGATION * rects[:, 3])
            picks = random.permutation(np.flatnonzero(fit & (rects[:, 2] > 0.75 * usual)))[:_MOST_FROM_A_SCENE]
            pixels = pixels_of(scene.image) if len(picks) else np.zeros(0)
            for (x, y, length, width, angle), label in zip(rects[picks], objects.labels[picks], strict=True):
                matrix: np.ndarray = cv2.getRotationMatrix2D((x - 0.5, y - 0.5), np.degrees(angle), 1)
                matrix[:, 2] += (length / 2 - x, width / 2 - y)
                picture = cv2.warpAffine(pixels, matrix, (round(length), round(width)), flags=cv2.INTER_CUBIC)
                sprites.append(Sprite(picture, int(label), length / usual, is_drawn=False))
    return sprites


def paint() -> np.ndarray:
    """Most vehicles are white, grey or black."""
    if random.random() < 0.68:
        return (random.choice([20, 35, 60, 100, 150, 190, 235, 250]) + random.normal(0, 6, 3)).clip(0, 255)
    hue = random.choice([0, 178, 108, 112, random.randint(180)])
    colour = np.array([[[hue, random.randint(70, 230), random.randint(60, 230)]]], np.uint8)
    return cv2.cvtColor(colour, cv2.COLOR_HSV2RGB)[0, 0].astype(float)


def drawn_car() -> Sprite:
    """A saloon, hatchback, van or pickup."""
    length, body = random.uniform(0.85, 1.18), paint()
    picture = _panel(length, random.uniform(0.38, 0.44), body)
    glass = np.array([22, 28, 36]) + random.uniform(0, 45) * random.uniform(0.7, 1.3, 3) + body * random.uniform(0, 0.2)
    # From the nose: the windscreen's foot and head, and the rear window's head and foot.
    shapes = ((0.25, 0.42, 0.72, 0.84), (0.22, 0.38, 0.85, 0.94), (0.13, 0.26, 0.96, 0.97), (0.24, 0.36, 0.58, 0.61))
    kind = random.choice(4, p=[0.42, 0.36, 0.12, 0.1])
    foot, head, rear, tail = np.array(shapes[kind]) + random.normal(0, 0.015, 4)
    side, eave = random.uniform(0.06, 0.12), random.uniform(0.13, 0.22)
    _fill(picture, [(foot + 0.03, side), (foot - 0.02, 0.5), (tail + 0.01, 0.5), (tail - 0.02, side)], glass)
    roof = body * random.uniform(0.95, 1.15) + random.uniform(0, 14) if random.random() < 0.93 else paint()
    _fill(picture, [(head + 0.01, eave), (head - 0.01, 0.5), (rear, 0.5), (rear - 0.01, eave)], roof)
    if random.random() < 0.2:
        _box(picture, head + 0.05, head + random.uniform(0.12, 0.25), 0.3, glass)
    if kind == 3:
        _box(picture, tail + 0.02, 0.97, 0.12, body * random.uniform(0.2, 0.8))
    return Sprite(_shaded(picture), 0, length)


def drawn_lorry() -> Sprite:
    """A bus, or a cab with its load."""
    length = random.uniform(1.6, 3.8)
    body = paint() if random.random() < 0.5 else np.full(3, random.uniform(190, 250))
    picture = _panel(length, random.uniform(0.52, 0.6), body)
    if 2 < length < 3 and random.random() < 0.5:
        _box(picture, 0, 0.02, 0.06, (35, 40, 48))
        for start in random.uniform(0.08, 0.8, random.randint(2, 5)):
            _box(picture, start, start + random.uniform(0.05, 0.17), random.uniform(0.15, 0.35), body * random.rand())
    else:
        cab = random.uniform(0.42, 0.7) / length
        _box(picture, 0, cab, 0, paint())
        _box(picture, cab * 0.25, cab * 0.42, 0.1, (30, 36, 44))
        _box(picture, cab * 0.9, cab + random.uniform(0.01, 0.05), 0, (35, 35, 38))
        if random.random() < 0.3:
            _box(picture, cab + 0.07, 0.98, 0.1, paint() * 0.7)
    return Sprite(_shaded(picture), 1, length)


def drawn_clutter() -> Sprite:
    """A plain or ribbed block, such as a shed, a skip or a vent, which is no vehicle. Its label is -1."""
    length, body = random.uniform(0.3, 1.5), paint()
    picture = _panel(length, length * random.uniform(0.55, 1), body)
    for start in np.arange(0, 1, random.uniform(0.08, 0.6)) if random.random() < 0.5 else ():
        _box(picture, start, start + 0.04, 0, body * 0.7)
    return Sprite(_shaded(picture), -1, length)


def _panel(length: float, width: float, colour: np.ndarray) -> np.ndarray:
    return np.full((round(_CAR * width), round(_CAR * length), 3), colour, np.float32)


def _box(picture: np.ndarray, start: float, end: float, inset: float, colour: np.ndarray | tuple) -> None:
    _fill(picture, [(start, inset), (start, 0.5), (end, 0.5), (end, inset)], colour)


def _fill(picture: np.ndarray, half: list[tuple[float, float]], colour: np.ndarray | tuple) -> None:
    """A polygon, in shares of the picture, and its mirror image across the long axis."""
    for points in (np.array(half), np.array(half) * (1, -1) + (0, 1)):
        cv2.fillPoly(picture, [np.round(points * picture.shape[1::-1]).astype(np.int32)], [float(c) for c in colour])


def _shaded(picture: np.ndarray) -> np.ndarray:
    across = np.linspace(-1, 1, len(picture))[:, None, None]
    light = 1 - random.uniform(0.05, 0.45) * across**4 + random.uniform(-0.15, 0.15) * across
    gleam = cv2.resize(random.normal(0, random.uniform(2, 14), (4, 8)), picture.shape[1::-1])[..., None]
    return (picture * light + gleam).clip(0, 255).astype(np.uint8)
