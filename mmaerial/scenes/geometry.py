"""Box geometry, and the conventions of the whole package.

* Pixels: x runs right and y down. (0, 0) is the top left *corner* of the top left pixel.
* A *quad* is ``(N, 4, 2)`` float64 corners, clockwise on the screen, starting anywhere.
* A *box* is upright: ``(N, 4)`` as ``x1, y1, x2, y2``.
* A *rect* is ``(N, 5)`` as ``cx, cy, length, width, angle``. The angle is in radians from the x axis to
  the length, clockwise on the screen, as in MMRotate.
"""

import numpy as np
import shapely
from numpy.typing import ArrayLike

# Polygons grow by these unequal fractions, so that edges which coincide fall on one side of each other.
_TIE_BREAKS = (0.0, 1e-9, 2.718e-9)
_PAIRS_IN_CACHE = 2048
_NEXT = [1, 2, 3, 0]
_PREVIOUS = [3, 0, 1, 2]


def quads_from_boxes(boxes: ArrayLike) -> np.ndarray:
    return np.asarray(boxes, float).reshape(-1, 4)[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def quads_from_rects(rects: ArrayLike) -> np.ndarray:
    x, y, length, width, angle = np.asarray(rects, float).reshape(-1, 5).T[..., None]
    along, across = length * [-0.5, 0.5, 0.5, -0.5], width * [-0.5, -0.5, 0.5, 0.5]
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([x + along * cos - across * sin, y + along * sin + across * cos], -1)


def quads_from_corners(corners: ArrayLike) -> np.ndarray:
    """The convex quads around four corners given in any order."""
    quads: np.ndarray = np.asarray(corners, float).reshape(-1, 4, 2)
    offsets = quads - centres(quads)[:, None]
    bearings = np.arctan2(offsets[..., 1], offsets[..., 0])
    order = np.argsort((bearings - bearings[:, :1]) % (2 * np.pi), axis=1, kind="stable")
    quads = np.take_along_axis(quads, order[..., None], 1)
    before, after = quads[:, _PREVIOUS], quads[:, _NEXT]
    dented = _cross(quads - before, after - quads) < 0
    return np.where(dented[..., None], (before + after) / 2, quads)


def quad_around(points: np.ndarray) -> np.ndarray:
    """The smallest rectangle, at any angle, around ``(M, 2)`` points, as ``(4, 2)``."""
    # GEOS's own can give a line where points are nearly in a row.
    hull = shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(points)))
    return quads_from_rects(rects(hull[None]))[0]


def envelopes(quads: np.ndarray) -> np.ndarray:
    a, b, c, d = quads.transpose(1, 0, 2)  # several times as fast as reducing over a short axis
    low, high = np.minimum(np.minimum(a, b), np.minimum(c, d)), np.maximum(np.maximum(a, b), np.maximum(c, d))
    return np.concatenate([low, high], 1)


def centres(quads: np.ndarray) -> np.ndarray:
    return (quads[:, 0] + quads[:, 1] + quads[:, 2] + quads[:, 3]) / 4


def areas(quads: np.ndarray) -> np.ndarray:
    return np.abs(_cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])) / 2


def are_upright(quads: np.ndarray) -> bool:
    return bool((np.abs(quads - quads[:, _NEXT]).min(-1) < 1e-6).all())


def rects(quads: np.ndarray) -> np.ndarray:
    """The smallest rect around each convex outline, longer than wide, with its angle in [-pi/2, pi/2)."""
    edges = np.roll(quads, -1, 1) - quads
    angles = np.arctan2(edges[..., 1], edges[..., 0])
    cos, sin = np.cos(angles), np.sin(angles)
    x, y = quads.transpose(2, 1, 0)[..., None]
    along, across = x * cos + y * sin, y * cos - x * sin  # corner, quad, trial edge
    u, v = (along.max(0) + along.min(0)) / 2, (across.max(0) + across.min(0)) / 2
    length, width = np.ptp(along, axis=0), np.ptp(across, axis=0)
    angles = (angles + np.where(width > length, np.pi, np.pi / 2)) % np.pi - np.pi / 2
    trials = np.stack(
        [u * cos - v * sin, u * sin + v * cos, np.maximum(length, width), np.minimum(length, width), angles],
        -1,
    )
    return trials[np.arange(len(quads)), (length * width).argmin(1)]


def touching_pairs(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Indices ``(2, P)`` of every box and other box that meet."""
    return shapely.STRtree(_diagonals(others)).query(_diagonals(boxes))


def common_areas(*quads: np.ndarray) -> np.ndarray:
    """Row by row, the exact area that two or three sets of quads share.

    The outline of the shared part is made of each polygon's edges, trimmed to the other polygons, so the
    shoelace sum over trimmed edges is its area. This builds no polygons, and is far faster than shapely.
    """
    total = np.empty(len(quads[0]))
    for start in range(0, len(total), _PAIRS_IN_CACHE):
        part = slice(start, start + _PAIRS_IN_CACHE)
        total[part] = _trimmed_shoelace([q[part] for q in quads])
    return np.clip(total, 0, np.minimum.reduce([areas(q) for q in quads]))


def ious(quads: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Row by row, the exact polygon intersection over union."""
    shared = common_areas(quads, others)
    return shared / np.maximum(areas(quads) + areas(others) - shared, 1e-12)


def _trimmed_shoelace(polygons: list[np.ndarray]) -> np.ndarray:
    origin = centres(polygons[0])[:, None]
    outlines = []
    for quads, growth in zip(polygons, _TIE_BREAKS[: len(polygons)], strict=True):
        x, y = np.ascontiguousarray((quads - origin).T)
        x, y = x + growth * (x - x.mean(0)), y + growth * (y - y.mean(0))
        outlines.append((x, y, x[_NEXT] - x, y[_NEXT] - y))
    total = np.zeros(len(origin))
    for index, (x, y, dx, dy) in enumerate(outlines):
        enter, leave = np.zeros_like(x), np.ones_like(x)
        for side_x, side_y, side_dx, side_dy in outlines[:index] + outlines[index + 1 :]:
            depth = side_dx[:, None] * (y - side_y[:, None]) - side_dy[:, None] * (x - side_x[:, None])
            end_depth = depth[:, _NEXT]
            with np.errstate(divide="ignore", invalid="ignore"):
                crossing = depth / (depth - end_depth)
            enter = np.maximum(enter, np.where(depth < 0, crossing, 0).max(0))
            leave = np.minimum(leave, np.where(end_depth < 0, crossing, 1).min(0))
        total += ((x * dy - y * dx) * np.maximum(leave - enter, 0)).sum(0) / 2
    return total


def _diagonals(boxes: np.ndarray) -> np.ndarray:
    """The cheapest geometries that have these bounds."""
    return shapely.linestrings(boxes.reshape(-1, 2, 2))


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
