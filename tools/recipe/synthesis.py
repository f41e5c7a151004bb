"""Made-up scenes: vehicles pasted on other ground, alone and in tight rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import shapely
from numpy import random

from mmaerial import Detections
from mmaerial.formats import LabelledScene
from mmaerial.scenes import geometry
from mmaerial.visualization.drawing import encoded
from tools.benchmarks.validation import pixels_of
from tools.recipe import sprites
from tools.recipe.sprites import Sprite

CLASSES = ("small-vehicle", "large-vehicle")
_SIDE, _CAR = 384, 26  # pixels
_LABEL_MARGIN = np.array([1.5, 1.5])  # around a drawn body, as labellers leave one


def write_scenes(
    folder: Path, count: int, grounds: Sequence[LabelledScene], cut_outs: Sequence[Sprite], drawn_share: float
) -> list[LabelledScene]:
    """``grounds`` are tiles of about 0.3 m, with oriented labels or none."""
    folder.mkdir(parents=True)
    by_label = [[sprite for sprite in cut_outs if sprite.label == label] for label in range(2)]

    def vehicle(label: int) -> Sprite:
        if random.random() < drawn_share or len(by_label[label]) < 50:
            return (sprites.drawn_car, sprites.drawn_lorry)[label]()
        return by_label[label][random.randint(len(by_label[label]))]

    scenes = []
    for number in range(count):
        pixels, objects = _scene(grounds[random.randint(len(grounds))], vehicle)
        image = folder / f"{number}.jpg"
        image.write_bytes(encoded(pixels, ".jpg"))
        scenes.append(LabelledScene(image, replace(objects, classes=CLASSES)))
    return scenes


def _scene(ground: LabelledScene, vehicle: Callable[[int], Sprite]) -> tuple[np.ndarray, Detections]:
    canvas = cv2.resize(pixels_of(ground.image), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC).astype(np.float32)
    bare = canvas.copy()
    objects = ground.objects.moved(_SIDE / np.array(ground.size))
    taken = list(shapely.polygons(objects.quads))
    if not taken and random.random() < 0.4:
        _pave(canvas)
    sun, softness = random.normal(0, 1.6, 2), random.uniform(0.3, 1.0)
    darkness, haze = random.uniform(0.15, 0.75), max(0.0, random.uniform(-0.2, 0.35))
    tint = bare.mean((0, 1))

    pasted = []
    for sprite, rect in _layout(vehicle, bare):
        outline = shapely.polygons(geometry.quads_from_rects(rect * (1, 1, 0.9, 0.8, 1))[0])
        if ((rect[:2] > 0) & (rect[:2] < _SIDE)).all() and not shapely.intersects(taken, outline).any():
            taken.append(outline)
            hazy = sprite._replace(pixels=sprite.pixels * (1 - haze) + tint * haze)
            _paste(canvas, hazy, rect, sun * (1.8 if sprite.label == 1 else 1), darkness, softness)
            if sprite.label >= 0:
                rect[2:4] += _LABEL_MARGIN * sprite.is_drawn
                pasted.append(Detections.of(geometry.quads_from_rects(rect), labels=sprite.label))
    grainy = canvas + random.normal(0, random.uniform(0, 3), (_SIDE, _SIDE, 1))
    return grainy.clip(0, 255).astype(np.uint8), Detections.concatenate([objects, *pasted])


def _layout(vehicle: Callable[[int], Sprite], ground: np.ndarray) -> Iterator[tuple[Sprite, np.ndarray]]:
    """Blocks of rows, single vehicles, and decoys, without which the edge of a paste would give vehicles away."""
    for _ in range(random.randint(3)):
        label = int(random.random() < 0.2)
        origin, heading, slant = random.uniform(40, _SIDE - 40, 2), random.uniform(0, np.pi), random.choice([0, 0, 0.5])
        along, across = np.array([np.cos(heading), np.sin(heading)]), np.array([-np.sin(heading), np.cos(heading)])
        gap, filled = random.uniform(0, 4.5), random.uniform(0.6, 1.1)
        pitch = _CAR * (3.8 if label else random.uniform(1.1, 1.5))
        for row in range(random.randint(1, 3 if label else 6)):
            offset = -random.uniform(30, 90)
            for _ in range(random.randint(3, 16)):
                sprite = vehicle(label)
                angle = heading + slant + np.pi * random.randint(2) + random.normal(0, 0.025)
                length, width = _size(sprite)
                step = (width + gap) / np.cos(slant)
                centre = origin + across * (offset + step / 2) + along * (row * pitch + random.normal(0, 1))
                offset += step
                if random.random() < filled:
                    yield sprite, np.array([*centre, length, width, angle])
    singles = [vehicle(int(random.random() < 0.12)) for _ in range(random.randint(2, 10))]
    for x, y in random.randint(0, _SIDE - _CAR, (random.randint(2, 8), 2)):
        singles += [Sprite(ground[y : y + _CAR * 2 // 5, x : x + _CAR], -1, 1, False), sprites.drawn_clutter()]
    for sprite in singles:
        yield sprite, np.array([*random.uniform(0, _SIDE, 2), *_size(sprite), random.uniform(0, 2 * np.pi)])


def _size(sprite: Sprite) -> tuple[float, float]:
    height, width = sprite.pixels.shape[:2]
    return _CAR * sprite.length, _CAR * sprite.length * height / width


def _paste(
    canvas: np.ndarray, sprite: Sprite, rect: np.ndarray, sun: np.ndarray, darkness: float, softness: float
) -> None:
    x, y, length, width, angle = rect
    size = (max(2, round(2 * length)), max(2, round(2 * width)))  # at twice the canvas's resolution
    pixels = cv2.resize(sprite.pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    u, v = np.abs(np.linspace(-1, 1, size[0])), np.abs(np.linspace(-1, 1, size[1]))[:, None]
    is_square = sprite.is_drawn and sprite.label != 0
    inside = (u ** (60 if is_square else 8) + v ** (60 if is_square else 4) <= 1).astype(np.float32)

    reach = int(length / 2 + 10)
    left, top = max(0, int(x) - reach), max(0, int(y) - reach)
    view = canvas[top : int(y) + reach, left : int(x) + reach]
    matrix: np.ndarray = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), -np.degrees(angle), 0.5)
    matrix[:, 2] += (x - left - size[0] / 2, y - top - size[1] / 2)

    def placed(layer: np.ndarray, shift: np.ndarray | float = 0.0) -> np.ndarray:
        moved = np.column_stack([matrix[:, :2], matrix[:, 2] + shift])
        blur = softness if sprite.is_drawn else softness / 2
        return np.atleast_3d(cv2.GaussianBlur(cv2.warpAffine(layer, moved, view.shape[1::-1]), (0, 0), blur))

    view *= 1 - darkness * np.maximum(placed(inside, sun), placed(inside, sun / 2))
    view[:] = view * (1 - placed(inside)) + placed(pixels * inside[..., None])


def _pave(canvas: np.ndarray) -> None:
    """Tarmac or concrete, stained by the ground that was there, with painted lines."""
    stains = (canvas - canvas.mean((0, 1))).mean(2, keepdims=True) * random.uniform(0.05, 0.4)
    canvas[:] = random.uniform(45, 200) + random.normal(0, 5, 3) + stains
    lines = np.zeros((_SIDE, _SIDE), np.uint8)
    for _ in range(random.randint(5)):
        origin, angle = random.uniform(0, _SIDE, 2), random.uniform(0, np.pi)
        step = np.array([-np.sin(angle), np.cos(angle)]) * _CAR * random.uniform(0.2, 0.6)
        stripes = [(*(origin + step * n), _CAR * 1.1, 0.3, angle) for n in range(-8, 8)]
        cv2.polylines(lines, list(geometry.quads_from_rects(stripes).astype(np.int32)), True, (255,), 1, cv2.LINE_AA)
    canvas += cv2.GaussianBlur(lines, (0, 0), 0.7)[..., None] * random.uniform(0.1, 0.4)
