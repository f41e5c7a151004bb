"""A drawn aerial scene, for use with no image at hand: ``python -m mmaerial.visualization.demo scene.jpg``."""

import sys
from pathlib import Path

import cv2
import numpy as np

from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.visualization.drawing import encoded

_PAINTS = (
    (235, 235, 238),
    (190, 194, 200),
    (60, 62, 70),
    (170, 35, 35),
    (40, 75, 150),
    (130, 135, 140),
    (225, 222, 210),
)
_GLASS, _ASPHALT, _GRASS, _LINE = (32, 38, 48), (112, 112, 116), (88, 116, 70), (205, 205, 198)
_CAR, _BAY, _AISLE = (37, 15), 23, 150
_PLOT = (640, 540)


def draw_demo_scene(columns: int = 3, rows: int = 2, seed: int = 0) -> tuple[np.ndarray, Detections]:
    """An RGB picture of car parks at various angles, one to a plot, and the cars in it."""
    random = np.random.default_rng(seed)
    picture: np.ndarray = np.full((rows * _PLOT[1], columns * _PLOT[0], 3), _GRASS, np.uint8)
    cars = []
    for row, column in np.ndindex(rows, columns):
        park = (np.array([column + 0.5, row + 0.5]) * _PLOT, random.uniform(-0.45, 0.45))
        _fill(picture, park, (0, 0, 450, 340), _ASPHALT)
        for y in (-_AISLE / 2 - 25, -_AISLE / 2 + 25, _AISLE / 2 - 25, _AISLE / 2 + 25):
            for x in np.arange(-8, 9) * _BAY:
                _fill(picture, park, (x + _BAY / 2, y, 1, 44), _LINE)
                if random.random() < 0.6:
                    angle = park[1] + random.choice([-1, 1]) * np.pi / 2 + random.normal(0, 0.03)
                    centre = _placed(park, x, y + random.normal(0, 1.5))
                    _draw_car(picture, (centre, angle), random.permutation(_PAINTS)[0])
                    cars.append([*centre, *_CAR, angle])
    mottle = cv2.resize(
        random.normal(0, 4, (rows * 12, columns * 12)), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC
    )
    grain = random.normal(0, 3, picture.shape[:2])
    picture = (cv2.GaussianBlur(picture, (0, 0), 0.8) + (mottle + grain)[..., None]).clip(0, 255).astype(np.uint8)
    return picture, Detections.of(geometry.quads_from_rects(cars), classes=["small-vehicle"])


_Frame = tuple[np.ndarray, float]  # an origin and an angle


def _draw_car(picture: np.ndarray, car: _Frame, paint: np.ndarray) -> None:
    length, width = _CAR
    shadow = (car[0] + (2.5, 2.5), car[1])
    for frame, colour in ((shadow, (48, 48, 56)), (car, paint)):
        _fill(picture, frame, (0, 0, length, width - 6), colour)
        _fill(picture, frame, (0, 0, length - 2, width - 3), colour)
        _fill(picture, frame, (0, 0, length - 7, width - 1), colour)
    _fill(picture, car, (-2, 0, 22, width - 4), _GLASS)
    _fill(picture, car, (-3, 0, 11, width - 5), np.minimum(paint + 12, 255))


def _placed(frame: _Frame, x: float, y: float) -> np.ndarray:
    origin, angle = frame
    return origin + np.array([x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)])


def _fill(picture: np.ndarray, frame: _Frame, box: tuple[float, ...], colour: np.ndarray | tuple[int, ...]) -> None:
    quad = geometry.quads_from_rects([*_placed(frame, *box[:2]), *box[2:], frame[1]])[0]
    cv2.fillConvexPoly(picture, np.round((quad - 0.5) * 16).astype(np.int32), [int(c) for c in colour], cv2.LINE_AA, 4)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(encoded(draw_demo_scene()[0], Path(sys.argv[1]).suffix))
