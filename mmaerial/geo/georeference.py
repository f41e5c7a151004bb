"""Where an image's pixels lie on the Earth."""

from dataclasses import dataclass

import numpy as np
from rasterio import Affine, Env, warp
from rasterio.crs import CRS

LONGITUDE_LATITUDE = "OGC:CRS84"
_EQUATORIAL_RADIUS, _ECCENTRICITY_SQUARED = 6378137.0, 0.00669437999014  # WGS 84


@dataclass(frozen=True)
class Georeference:
    """``transform`` takes pixels to map coordinates. A world file alone gives no ``crs``."""

    transform: Affine
    crs: CRS | None

    @classmethod
    def from_plain(cls, transform: list[float], crs_wkt: str | None) -> "Georeference":
        return cls(Affine(*transform), CRS.from_wkt(crs_wkt) if crs_wkt else None)

    @property
    def is_on_earth(self) -> bool:
        return self.crs is not None and (self.crs.is_projected or self.crs.is_geographic)

    @property
    def crs_wkt(self) -> str | None:
        return self.crs.to_wkt() if self.crs else None

    def in_crs(self, name: str) -> "Georeference":
        with Env():  # which turns GDAL's own messages into exceptions
            return Georeference(self.transform, CRS.from_user_input(name))

    def to_map(self, points: np.ndarray) -> np.ndarray:
        """``(..., 2)`` pixels in the image's own CRS."""
        return _applied(self.transform, points)

    def to_degrees(self, points: np.ndarray) -> np.ndarray:
        """``(..., 2)`` pixels as longitude and latitude."""
        return _reprojected(self.to_map(points), self.crs, LONGITUDE_LATITUDE)

    def to_pixels(self, points: np.ndarray, crs: CRS | str | None) -> np.ndarray:
        """``(..., 2)`` coordinates of any CRS in pixels."""
        return _applied(~self.transform, _reprojected(points, crs, self.crs))

    def ground_vectors(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Short pixel segments as metres east and north.

        Measured on the ellipsoid, as map units may be feet, degrees or Web Mercator's stretched metres.
        """
        start, end = np.radians(self.to_degrees(np.stack([starts, ends])))
        east, north = ((end - start + np.pi) % (2 * np.pi) - np.pi).T
        latitude = (start[:, 1] + end[:, 1]) / 2
        shrink = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
        radius = _EQUATORIAL_RADIUS / np.sqrt(shrink)
        return np.stack([east * radius * np.cos(latitude), north * radius * (1 - _ECCENTRICITY_SQUARED) / shrink], -1)

    def pixel_metres(self, x: float, y: float) -> tuple[float, float]:
        """The ground width and height of the pixel at ``x, y``."""
        start = np.array([[x, y], [x, y]], float)
        width, height = np.hypot(*self.ground_vectors(start, start + np.eye(2)).T)
        return float(width), float(height)


def _applied(transform: Affine, points: np.ndarray) -> np.ndarray:
    matrix = np.reshape(transform[:6], (2, 3))
    return points @ matrix[:, :2].T + matrix[:, 2]


def _reprojected(points: np.ndarray, source: CRS | str | None, target: CRS | str | None) -> np.ndarray:
    if source is None or target is None or not points.size:
        return points
    return np.stack(warp.transform(source, target, *points.reshape(-1, 2).T), -1).reshape(points.shape)
