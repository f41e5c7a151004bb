"""The imagery under a report's map: a small picture of each image, and mosaics of them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from mmaerial.rasters.raster import BLANK, Raster, Window
from mmaerial.scenes import geometry
from mmaerial.visualization.drawing import draw_scene, encoded_drawing

_REPORT_PIXELS = 32 * 10**6  # in all, which keeps a page near 10 MB
_LEAST_SIDE, _MOST_SIDE, _MOST_MOSAIC_SIDE = 1024, 6000, 12000
_QUALITY = 75


class Backdrop(NamedTuple):
    window: Window  # of the scene
    jpeg: bytes

    @classmethod
    def of(cls, part: Raster, window: Window, side: int) -> "Backdrop":
        return cls(window, encoded_drawing(draw_scene(part, [], side), ".jpg", _QUALITY))


class Piece(NamedTuple):
    """A backdrop on a map whose x runs right and y down. ``jpeg`` fetches it, so that one is held at a time."""

    window: Window
    jpeg: Callable[[], bytes]
    to_map: Callable[[np.ndarray], np.ndarray]  # from the scene's pixels
    outline: shapely.Geometry  # what holds data, on the map


class Mosaic(NamedTuple):
    bounds: tuple[float, ...]
    jpeg: bytes


def backdrop_side(images: int) -> int:
    return int(np.clip(2 * math.sqrt(_REPORT_PIXELS / images), _LEAST_SIDE, _MOST_SIDE))


def mosaics(maps: Sequence[Sequence[Piece]], side: int) -> list[list[Mosaic]]:
    """For each map, a mosaic of each cluster of its pieces, as sharp as they are and as the page can afford."""
    clusters = [[[pieces[n] for n in group] for group in clustered([p.outline for p in pieces])] for pieces in maps]
    wanted = [[_natural_size(cluster, side) for cluster in of_map] for of_map in clusters]
    shrink = min(1, math.sqrt(_REPORT_PIXELS / max(1, sum(size.prod() for sizes in wanted for size in sizes))))
    return [
        [
            _mosaic(cluster, size * min(shrink, _MOST_MOSAIC_SIDE / size.max()))
            for cluster, size in zip(*pair, strict=True)
        ]
        for pair in zip(clusters, wanted, strict=True)
    ]


def clustered(shapes: Sequence[shapely.Geometry], gap: float = 0) -> list[np.ndarray]:
    """The shapes' numbers, in groups whose bounding boxes are apart."""
    if not shapes:
        return []
    boxes = shapely.envelope(shapely.buffer(shapely.envelope(shapes), gap))
    while len(merged := shapely.envelope(shapely.get_parts(shapely.union_all(boxes)))) < len(boxes):
        boxes = merged
    numbers, groups = shapely.STRtree(boxes).query_nearest(shapely.centroid(shapes), all_matches=False)
    return sorted((numbers[groups == group] for group in np.unique(groups)), key=min)


def _natural_size(pieces: Sequence[Piece], side: int) -> np.ndarray:
    """The width and height at which the pieces keep their own detail."""
    pixel_sizes = []
    for piece in pieces:
        middle = _middle(piece.window)
        step = 2 ** max(0, math.ceil(math.log2(max(piece.window[2:]) / side)))
        pixel_sizes.append(step * math.sqrt(shapely.Polygon(piece.to_map(middle)).area / shapely.Polygon(middle).area))
    low, high = shapely.total_bounds([piece.outline for piece in pieces]).reshape(2, 2)
    return (high - low) / np.median(pixel_sizes)


def _middle(window: Window) -> np.ndarray:
    """Four points well inside it, as a tilted photo's corners may be in the sky."""
    return window[:2] + geometry.quads_from_boxes([0.3, 0.3, 0.7, 0.7])[0] * window[2:]


def _mosaic(pieces: Sequence[Piece], size: np.ndarray) -> Mosaic:
    """Each pixel is from the image whose middle is nearest, as each vehicle mostly is."""
    size = np.maximum(size.round(), 1).astype(int)
    low, high = shapely.total_bounds([piece.outline for piece in pieces]).reshape(2, 2)
    canvas, nearest = np.full((*size[::-1], 3), BLANK, np.uint8), np.full(size[::-1], np.inf, np.float32)
    for piece in pieces:
        outline = shapely.transform(piece.outline, lambda points: (points - low) * size / (high - low))
        bounds = np.reshape(outline.bounds, (2, 2))
        corner, end = np.floor(bounds[0]).clip(0, size - 1).astype(int), np.ceil(bounds[1]).clip(1, size).astype(int)
        window = Window(*corner.tolist(), *np.maximum(end - corner, 1).tolist())
        places = (piece.to_map(_middle(piece.window)) - low) * size / (high - low) - corner
        x, y = (np.arange(window[2 + axis], dtype=np.float32) - np.float32(places[:, axis].mean()) for axis in (0, 1))
        distances = x**2 + y[:, None] ** 2
        wins = _inside(outline, window) & (distances < nearest[window.slices])
        np.copyto(nearest[window.slices], distances, where=wins)
        np.copyto(canvas[window.slices], _warped(piece, places, window), where=wins[..., None])
    return Mosaic((*low.tolist(), *high.tolist()), encoded_drawing(canvas, ".jpg", _QUALITY))


def _inside(outline: shapely.Geometry, window: Window) -> np.ndarray:
    rings = shapely.get_rings(shapely.get_parts(outline))
    points = [(shapely.get_coordinates(ring) - window[:2] - 0.5).round().astype(np.int32) for ring in rings]
    return cv2.fillPoly(np.zeros((window.height, window.width), np.uint8), points, (1,)).view(bool)


def _warped(piece: Piece, places: np.ndarray, window: Window) -> np.ndarray:
    """The piece's picture, with the points of :func:`_middle` at ``places``."""
    picture = cv2.imdecode(np.frombuffer(piece.jpeg(), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert picture is not None
    shrink = math.sqrt(
        shapely.Polygon(places).area / shapely.Polygon(_middle(Window(0, 0, *picture.shape[1::-1]))).area
    )
    if shrink < 0.75:  # a warp alone would alias
        shape = [max(1, round(side * shrink)) for side in picture.shape[1::-1]]
        picture = cv2.resize(picture, shape, interpolation=cv2.INTER_AREA)
    sources = _middle(Window(0, 0, *picture.shape[1::-1]))
    warp = cv2.getPerspectiveTransform((sources - 0.5).astype(np.float32), (places - 0.5).astype(np.float32))
    return cv2.warpPerspective(picture, warp, window[2:], borderMode=cv2.BORDER_REPLICATE)
