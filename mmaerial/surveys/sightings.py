"""One image's detections on the ground, and which of them another image also shows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import KDTree

from mmaerial.geo.footprints import projected
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.surveys.masks import MASK_SIDE
from mmaerial.surveys.views import View

SAME_VEHICLE = 0.6  # a separation. Cars in neighbouring bays are at 1.1 or more
_NEIGHBOURHOOD, _LEAST_GAIN = 8, 0.05
_EDGE_SHARE = 0.1  # of a vehicle's length: a box this near to the edge of the data may be cut by it


@dataclass(frozen=True, eq=False)
class Sightings:
    """In any one unit of length.

    Attributes:
        rects: as in :mod:`mmaerial.scenes.geometry`.
        is_cut: whether each one reaches the edge of the data.
        area: the ground that the image shows.
        gsd: the ground sample distance.
        viewpoint, reach: views get worse with their distance from the viewpoint, measured in reaches.
    """

    rects: np.ndarray
    scores: np.ndarray
    is_cut: np.ndarray
    area: shapely.Geometry
    gsd: float
    viewpoint: np.ndarray
    reach: float

    @classmethod
    def of(cls, found: Detections, view: View, to_ground: Callable[[np.ndarray], np.ndarray]) -> "Sightings":
        assert found.scene is not None
        size = np.array([found.scene.width, found.scene.height])
        outline, boxes = view.outline(*size), found.boxes
        margins = _EDGE_SHARE * (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True)
        is_cut = ((boxes[:, :2] < margins) | (boxes[:, 2:] > size - margins)).any(1)
        if view.outline_wkb:
            inner = outline.buffer(-2 * size.max() / MASK_SIDE)
            shapely.prepare(inner)
            is_cut |= ~shapely.contains_xy(inner, *found.quads.T).all(0)
        middle, *beside = to_ground(size / 2 + np.array([[0, 0], [1, 0], [0, 1]]))
        gsd = float(np.sqrt(abs(np.linalg.det(beside - middle))))
        # All of a sheet is seen from straight above, so its middle only settles a draw.
        reach = 10 * gsd * size.max()
        rects = geometry.rects(to_ground(found.quads))
        return cls(rects, found.scores, is_cut, projected(outline, to_ground), gsd, middle, reach)

    def __len__(self) -> int:
        return len(self.rects)

    @property
    def centres(self) -> np.ndarray:
        return self.rects[:, :2]

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.centres)

    def costs(self, points: np.ndarray) -> np.ndarray:
        """How poorly the image sees each point. The image with the least cost owns that ground."""
        return np.log2(self.gsd) / 2 + np.linalg.norm(points - self.viewpoint, axis=-1) / self.reach

    def nearest(self, rects: np.ndarray, is_cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of another image's rects, the detection that is least separated from it, and by how much."""
        candidates = self.tree.query(rects[:, :2], [1, 2, 3][: len(self)])[1]
        apart = separations(rects[:, None], self.rects[candidates])
        apart[is_cut[:, None] & self.is_cut[candidates]] /= 2  # the two halves of a car on a seam
        return candidates[np.arange(len(rects)), apart.argmin(1)], apart.min(1)


class Links(NamedTuple):
    """Detections of two images that are one vehicle."""

    first: np.ndarray
    second: np.ndarray
    separations: np.ndarray


def separations(rects: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Between centres, in the lengths and widths of whichever rect makes it least."""

    def in_units_of(frames: np.ndarray) -> np.ndarray:
        cos, sin = np.cos(frames[..., 4]), np.sin(frames[..., 4])
        length, width = np.maximum(frames[..., 2], 1e-12), np.maximum(frames[..., 3], 1e-12)
        return np.hypot((x * cos + y * sin) / length, (y * cos - x * sin) / width)

    x, y = others[..., 0] - rects[..., 0], others[..., 1] - rects[..., 1]
    return np.minimum(in_units_of(rects), in_units_of(others))


def link(first: Sightings, second: Sightings, *shifts: np.ndarray) -> Links:
    """The pairs that are each other's nearest.

    Each of the ``shifts``, one vector or one for each of the first's detections, is a guess at how far they
    lie from the second's. A detection takes the guess, or none, that best suits it and its neighbours.
    """
    if not len(first) or not len(second):
        return Links(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    partners, apart = second.nearest(first.rects, first.is_cut)
    for shift in shifts:
        shifted_partners, shifted_apart = second.nearest(
            np.hstack([first.centres + shift, first.rects[:, 2:]]), first.is_cut
        )
        around = first.tree.query(first.centres, range(1, min(_NEIGHBOURHOOD, len(first)) + 1))[1]
        gain = np.minimum(apart, SAME_VEHICLE) - np.minimum(shifted_apart, SAME_VEHICLE)
        # Beyond the second's edge there is nothing to match, so any guess along a row of bays would seem to gain.
        gain *= shapely.contains_xy(second.area, first.centres)
        suits = gain[around].mean(1) > _LEAST_GAIN
        partners, apart = np.where(suits, shifted_partners, partners), np.where(suits, shifted_apart, apart)
    near = np.flatnonzero(apart < SAME_VEHICLE)
    near = near[np.argsort(apart[near], kind="stable")]
    chosen = near[np.unique(partners[near], return_index=True)[1]]
    return Links(chosen, partners[chosen], apart[chosen])
