"""Cutting a turned, scaled crop from a scene, with its labels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy import random

from mmaerial.rasters.raster import BLANK, Raster, Window, reduction_step
from mmaerial.scenes.detections import Detections

_PROBED_SCALES = np.geomspace(1 / 8, 4, 101)
_ZOOM_MARGIN = 1.15
_PLAUSIBLE_LENGTHS = (0.5, 2.5)  # of the usual length


class Crop(NamedTuple):
    pixels: np.ndarray  # RGB
    objects: Detections  # uncut; slivers are marked as ignored
    to_scene: np.ndarray  # (2, 3)
    zoom: float  # its scale, as a multiple of the scene's


class Spot(NamedTuple):
    """A place in a scene, and the scale at which it was seen."""

    point: np.ndarray
    scale: float


@dataclass(frozen=True)
class Cropper:
    """The ``crop`` settings of a scene dataset.

    Attributes:
        size: pixels a side, or width and height.
        angles: the turns to draw from, in degrees, or ``'any'``. The envelope of a turned upright label is
            too large, so other than quarter turns suit oriented labels or an oriented ``CentreCellHead``.
        mirror: whether half of the crops are mirrored.
        zoom: the range of a random factor on the scene's scale.
        stretch: the most by which one of the scene's axes outgrows the other, as under a tilted camera.
        near_object: the share of crops placed around an object, more often one of a rare class; the rest fall anywhere.
        far_zoom: the share of crops at any other scale that probing may try, in which nothing is to be found.
            They teach a model that a house from high up is no car, and neither is gravel from close by.
        min_visible: an object with less of its envelope in the crop is ignored.
    """

    size: int | Sequence[int] = 192
    angles: Sequence[float] | str = (0, 90, 180, 270)
    mirror: bool = True
    zoom: Sequence[float] = (1.0, 1.0)
    stretch: float = 1.0
    near_object: float = 0.7
    far_zoom: float = 0.0
    min_visible: float = 0.5

    def __call__(
        self,
        raster: Raster,
        labels: Detections,
        scale: float,
        usual_length: float = 1.0,
        spot: Spot | None = None,
        ground: np.ndarray | None = None,
    ) -> Crop:
        """Cut a random crop, around ``spot`` if given. ``usual_length`` is in scene pixels.

        A crop that would fall anywhere falls around the point ``ground``, if there is one.
        """
        size = np.broadcast_to(self.size, 2)
        far_scale = self._far_scale(scale, spot)
        low, high = self.zoom
        crop_scale = far_scale or scale * low * (high / low) ** random.random()
        linear = self._random_turn() * crop_scale * self.stretch ** (random.uniform(-0.5, 0.5) * np.array([1, -1]))
        inverse = np.linalg.inv(linear)

        focus = spot.point if spot else ground
        if not spot and not labels.ignored.all() and random.random() < self.near_object / (3 if far_scale else 1):
            taught = np.flatnonzero(~labels.ignored)
            focus = labels.quads[taught[_random_object(labels.labels[taught])]].mean(0)
        centre = _random_centre(raster, size, inverse, focus)
        origin = np.round(centre - inverse @ size / 2)  # whole, so that unscaled quarter turns do not blur
        to_scene = np.column_stack([inverse, origin])
        objects = self._objects(labels, linear, origin, size)
        if far_scale:
            lengths = np.ptp(objects.quads, axis=1).max(1, initial=0) / (usual_length * scale)
            plausible = objects[_is_plausible(lengths) | _is_plausible(far_scale / scale)]
            objects = replace(plausible, ignored=np.ones(len(plausible), bool))
        # From far off, a scene would be a speck in a blank crop.
        border = cv2.BORDER_REFLECT if far_scale else cv2.BORDER_CONSTANT
        pixels = _warped(raster, to_scene, size, reduction_step(crop_scale), border)
        return Crop(pixels, objects, to_scene, float(crop_scale / scale))

    @property
    def keeps_boxes_upright(self) -> bool:
        return not isinstance(self.angles, str) and not any(angle % 90 for angle in self.angles)

    def is_far(self, zoom: Any) -> Any:
        """Whether a factor on a scene's scale lies clear of the range at which objects are taught."""
        return (zoom < self.zoom[0] / _ZOOM_MARGIN) | (zoom > self.zoom[1] * _ZOOM_MARGIN)

    def _far_scale(self, scale: float, spot: Spot | None) -> float | None:
        if spot:
            return spot.scale if self.is_far(spot.scale / scale) else None
        if random.random() >= self.far_zoom:
            return None
        choices = _PROBED_SCALES[self.is_far(_PROBED_SCALES / scale)]
        return float(random.choice(choices)) if len(choices) else None

    def _random_turn(self) -> np.ndarray:
        degrees = (
            random.uniform(0, 360) if isinstance(self.angles, str) else self.angles[random.randint(len(self.angles))]
        )
        cos, sin = round(math.cos(math.radians(degrees)), 12), round(math.sin(math.radians(degrees)), 12)
        side = -1 if self.mirror and random.random() < 0.5 else 1
        return np.array([[cos * side, -sin * side], [sin, cos]])

    def _objects(self, objects: Detections, linear: np.ndarray, origin: np.ndarray, size: np.ndarray) -> Detections:
        quads = ((objects.quads.reshape(-1, 2) - origin) @ linear.T).reshape(-1, 4, 2)
        if linear[0, 0] * linear[1, 1] < linear[0, 1] * linear[1, 0]:
            quads = quads[:, ::-1]  # a mirror turns clockwise corners anticlockwise
        return self.visible(replace(objects, quads=quads), size)

    def visible(self, objects: Detections, size: np.ndarray) -> Detections:
        """The objects that meet a picture of this width and height, with its slivers marked as ignored."""
        boxes = objects.boxes
        sides = np.minimum(boxes[:, 2:], size) - np.maximum(boxes[:, :2], 0)
        seen = np.flatnonzero((sides[:, 0] > 0) & (sides[:, 1] > 0))
        visible = (sides[seen] / (boxes[seen, 2:] - boxes[seen, :2])).prod(1)
        ignored = objects.ignored[seen] | (visible < self.min_visible)
        return Detections(objects.quads[seen], objects.scores[seen], objects.labels[seen], ignored, objects.classes)


def _is_plausible(lengths: Any) -> Any:
    return (lengths > _PLAUSIBLE_LENGTHS[0]) & (lengths < _PLAUSIBLE_LENGTHS[1])


def _random_object(labels: np.ndarray) -> int:
    """Each class is drawn by the root of its count."""
    chances = np.bincount(labels)[labels] ** -0.5
    return int(np.searchsorted(chances.cumsum(), random.random() * chances.sum()).clip(max=len(labels) - 1))


def _random_centre(raster: Raster, size: np.ndarray, inverse: np.ndarray, focus: np.ndarray | None) -> np.ndarray:
    extent = np.array([raster.width, raster.height])
    if focus is None:
        margin = np.minimum(np.abs(inverse) @ size / 4, extent / 2)
        return random.uniform(margin, extent - margin)
    return np.clip(focus + inverse @ (random.uniform(-0.4, 0.4, 2) * size), 0, extent)


def _warped(raster: Raster, to_scene: np.ndarray, size: np.ndarray, step: int, border: int) -> np.ndarray:
    level, matrix = raster.reduced(step), to_scene / step
    width, height = size.tolist()
    corners = matrix @ [[0, width, width, 0], [0, 0, height, height], [1, 1, 1, 1]]
    (left, top), (right, bottom) = corners.min(1).tolist(), corners.max(1).tolist()
    x, y = min(max(int(left) - 1, 0), level.width - 1), min(max(int(top) - 1, 0), level.height - 1)
    window = Window(x, y, max(1, min(int(right) + 2, level.width) - x), max(1, min(int(bottom) + 2, level.height) - y))
    # OpenCV counts from pixel centres, and we from their corners.
    matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5 - (x, y)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = level.read(window).pixels
    return cv2.warpAffine(pixels, matrix, (width, height), flags=flags, borderMode=border, borderValue=(BLANK,) * 3)
