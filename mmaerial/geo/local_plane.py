"""Metres east and north of a point, for work within one site."""

from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from pyproj import Geod


class LocalPlane(NamedTuple):
    """The azimuthal equidistant projection about a point. Unlike UTM it has no zones, and its north is true."""

    longitude: float
    latitude: float

    def to_degrees(self, points: np.ndarray) -> np.ndarray:
        """``(..., 2)`` metres as longitude and latitude."""
        east, north = points.reshape(-1, 2).T
        azimuths = np.degrees(np.arctan2(east, north))
        longitudes, latitudes, _ = _ellipsoid().fwd(*self._origins(len(east)), azimuths, np.hypot(east, north))
        return np.column_stack([longitudes, latitudes]).reshape(points.shape)

    def from_degrees(self, points: np.ndarray) -> np.ndarray:
        longitudes, latitudes = points.reshape(-1, 2).T
        azimuths, _, distances = _ellipsoid().inv(*self._origins(len(longitudes)), longitudes, latitudes)
        angles = np.radians(azimuths)
        return np.column_stack([distances * np.sin(angles), distances * np.cos(angles)]).reshape(points.shape)

    def _origins(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return np.full(count, self.longitude), np.full(count, self.latitude)


def unwrapped(degrees: np.ndarray, longitude: float | np.ndarray) -> np.ndarray:
    """``(..., 2)`` degrees, with each longitude within half a turn of the given one."""
    return degrees - np.round((degrees[..., :1] - longitude) / 360) * [360, 0]


@cache
def _ellipsoid() -> "Geod":
    from pyproj import Geod

    return Geod(ellps="WGS84")
