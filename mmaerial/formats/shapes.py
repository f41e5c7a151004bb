"""Boxes, turned boxes and polygons, as labelling tools save them, made into scenes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mmaerial.formats.labels import LabelledScene, named_objects
from mmaerial.scenes import geometry

_FILLS_ENVELOPE = 0.99  # a polygon that fills this much of its envelope is an upright box, but for rounding


class Shape(NamedTuple):
    """One object. ``box`` and ``area`` are what the file states beside its ``points``."""

    name: str
    points: np.ndarray
    kind: Literal["box", "turned box", "polygon"]
    ignored: bool = False
    score: float = 1.0
    box: Sequence[float] | None = None
    area: float | None = None


def box_shape(name: str, x1: float, y1: float, x2: float, y2: float, degrees: float = 0.0) -> Shape:
    """Turned clockwise about its centre. Raises ValueError for numbers that make no box."""
    if not math.isfinite(x1 + y1 + x2 + y2 + degrees):
        raise ValueError("a coordinate is not a number")
    if x2 < x1 or y2 < y1:
        raise ValueError("a size is negative")
    if not degrees:
        return Shape(name, np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], float), "box")
    rect = [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, math.radians(degrees)]
    return Shape(name, geometry.quads_from_rects(rect)[0], "turned box")


def polygon_shape(name: str, coordinates: ArrayLike) -> Shape:
    """Raises ValueError for numbers that make no polygon."""
    points = np.asarray(coordinates, float).reshape(-1, 2)
    if not len(points) or not np.isfinite(points).all():
        raise ValueError("a coordinate is not a number")
    return Shape(name, points[:-1] if len(points) > 4 and (points[0] == points[-1]).all() else points, "polygon")


def scenes_of(
    images: Iterable[tuple[Path, Sequence[Shape]]], *, boxes_as_polygons: bool = False
) -> list[LabelledScene]:
    """A polygon becomes the smallest rectangle around it, unless it has four corners.

    Whether labels are oriented is told from the whole set: where some are turned, the others were left upright by
    choice. But where tools also write ``boxes_as_polygons``, a scene whose polygons are all upright holds boxes.
    """
    built = [
        (*_scene(image, shapes), [shape.kind for shape in shapes if not shape.ignored]) for image, shapes in images
    ]
    has_turned_boxes = any("turned box" in kinds for *_, kinds in built)
    has_angles = not boxes_as_polygons and any(is_turned for _, is_turned, _ in built)
    return [
        replace(scene, oriented=has_turned_boxes or ((has_angles or is_turned) and "box" not in kinds))
        for scene, is_turned, kinds in built
    ]


def _scene(image: Path, shapes: Sequence[Shape]) -> tuple[LabelledScene, bool]:
    """The scene, and whether any of its objects lies at an angle."""
    corners = [shape.points if len(shape.points) == 4 else geometry.quad_around(shape.points) for shape in shapes]
    quads = geometry.quads_from_corners(corners)
    objects = named_objects(quads, [shape.name for shape in shapes], [shape.ignored for shape in shapes])
    objects = replace(objects, scores=np.array([shape.score for shape in shapes], float))

    boxes = objects.boxes
    is_turned = (geometry.areas(quads) < _FILLS_ENVELOPE * (boxes[:, 2:] - boxes[:, :2]).prod(1)).any()
    extents = None
    if any(len(shape.points) != 4 or shape.box or shape.area is not None for shape in shapes):
        extents = np.array(list(map(_extent, shapes)), float)
    return LabelledScene(image, objects, extents=extents), bool(is_turned)


def _extent(shape: Shape) -> list[float]:
    x1, y1, x2, y2 = shape.box or (*shape.points.min(0), *shape.points.max(0))
    return [x1, y1, x2, y2, (x2 - x1) * (y2 - y1) if shape.area is None else shape.area]
