"""Pictures of scenes with outlines on them."""

from collections.abc import Iterable

import cv2
import numpy as np

from mmaerial.rasters.raster import Raster, Window, reduction_step
from mmaerial.scenes.detections import Detections
from mmaerial.utils.own_outputs import marked_picture

Colour = tuple[int, int, int]

_CLASS_COLOURS = ((0, 255, 90), (255, 60, 200), (0, 200, 255), (255, 220, 0), (255, 110, 0), (170, 120, 255))
_ROWS_AT_ONCE = 256
_SUBPIXEL_BITS = 4


def class_colour(label: int) -> Colour:
    return _CLASS_COLOURS[label % len(_CLASS_COLOURS)]


def class_layers(found: Detections) -> list[tuple[np.ndarray, Colour]]:
    return [(found.quads[found.labels == label], class_colour(label)) for label in np.unique(found.labels)]


def draw_scene(raster: Raster, layers: Iterable[tuple[np.ndarray, Colour]], most_side: int) -> np.ndarray:
    """The scene in RGB, halved until it fits ``most_side``, with each layer's quads outlined."""
    step = reduction_step(most_side / (2 * max(raster.width, raster.height) - 1))
    level = raster.reduced(step)
    picture = np.empty((level.height, level.width, 3), np.uint8)
    for top in range(0, level.height, _ROWS_AT_ONCE):
        window = Window(0, top, level.width, min(_ROWS_AT_ONCE, level.height - top))
        picture[window.slices] = level.read(window).pixels
    for quads, colour in layers:
        corners = np.round((quads / step - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
        thickness = 2 if len(quads) and np.median(np.ptp(quads, axis=1)) > 20 * step else 1
        cv2.polylines(picture, list(corners), True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return picture


def encoded(picture: np.ndarray, suffix: str, jpeg_quality: int | None = None) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if jpeg_quality else []
    return cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def encoded_drawing(picture: np.ndarray, suffix: str, jpeg_quality: int | None = None) -> bytes:
    """For a picture of results, which must never be searched as imagery."""
    return marked_picture(encoded(picture, suffix, jpeg_quality))
