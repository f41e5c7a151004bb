"""Where an image's pixels lie on the Earth."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pyproj
from rasterio import Affine, Env
from rasterio._err import CPLE_BaseError
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.transform import GCPTransformer

from mmaerial.utils.errors import InputError, blame

LONGITUDE_LATITUDE = "OGC:CRS84"
_ELLIPSOID = pyproj.Geod(ellps="WGS84")
_BENT_PIXELS = 0.5  # control points further than this from an affine fit are followed by a polynomial
_ZONE_PLACE = 10**6  # where an easting has its zone number
_UNBENDING_ROUNDS = 8
_MOST_DRIFT = 100  # map units, there and back


@dataclass(frozen=True)
class Georeference:
    """``transform`` takes pixels to map coordinates. A world file alone gives no ``crs``.

    ``control_points`` (column, row, x, y) are kept where ``transform`` only approximates them.
    """

    transform: Affine
    crs: CRS | None
    control_points: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def from_transform(cls, transform: Affine, crs: CRS | None) -> "Georeference | None":
        """None where the pixels would have no size."""
        if transform.is_degenerate or not np.isfinite(transform[:6]).all():
            return None
        return cls(transform, crs)._without_zone_number()

    @classmethod
    def from_control_points(cls, points: np.ndarray, crs: CRS | None) -> "Georeference | None":
        """From ``(N, 4)`` columns, rows, x and y. None where they do not span an area."""
        pixels, places = np.column_stack([points[:, :2], np.ones(len(points))]), points[:, 2:]
        if not np.isfinite(points).all() or min(map(_dimensions, (points[:, :2], places))) < 2:
            return None
        flat = cls(Affine(*np.linalg.lstsq(pixels, places, rcond=None)[0].T.ravel().tolist()), crs)
        if np.abs(flat.to_pixels(places, None) - points[:, :2]).max() > _BENT_PIXELS:
            bent = replace(flat, control_points=tuple(map(tuple, points.tolist())))
            with suppress(CPLE_BaseError, ValueError), bent._polynomial():  # GDAL cannot fit one to two rows
                return bent
        return flat._without_zone_number()

    @classmethod
    def from_plain(
        cls, transform: Sequence[float], crs_wkt: str | None, control_points: Sequence[Sequence[float]] = ()
    ) -> "Georeference":
        return cls(Affine(*transform), CRS.from_wkt(crs_wkt) if crs_wkt else None, tuple(map(tuple, control_points)))

    def to_plain(self) -> list:
        """The arguments of :meth:`from_plain`, as JSON can hold them."""
        return [self.transform[:6], self.crs_wkt, self.control_points]

    @cached_property
    def is_on_earth(self) -> bool:
        """False also where the coordinates cannot be those of the CRS, as with metres labelled as degrees."""
        if not self.crs or not (self.crs.is_projected or self.crs.is_geographic):
            return False
        corner = np.zeros(2)
        try:
            degrees = self.to_degrees(corner)
            returned = _applied(~self.transform, _reprojected(degrees, LONGITUDE_LATITUDE, self.crs))
        except InputError:
            return False
        # Far outside its area a projection wraps around, and gives another place on the way back.
        drift = np.abs(returned - _applied(~self.transform, self.to_map(corner))).max()
        is_same_place = self.crs.is_geographic or drift * abs(self.transform.determinant) ** 0.5 < _MOST_DRIFT
        return bool(abs(degrees[1]) <= 90 and abs(degrees[0]) <= 360 and is_same_place)

    @property
    def crs_wkt(self) -> str | None:
        return self.crs.to_wkt() if self.crs else None

    def in_crs(self, name: str) -> "Georeference":
        with Env():  # which turns GDAL's own messages into exceptions
            return replace(self, crs=CRS.from_user_input(name))._without_zone_number()

    def to_map(self, points: np.ndarray) -> np.ndarray:
        """``(..., 2)`` pixels in the image's own CRS."""
        if not self.control_points or not points.size:
            return _applied(self.transform, points)
        columns, rows = points.reshape(-1, 2).T
        with self._polynomial() as polynomial:
            return np.stack(polynomial.xy(rows, columns, offset="ul"), -1).reshape(points.shape)

    def to_degrees(self, points: np.ndarray) -> np.ndarray:
        """``(..., 2)`` pixels as longitude and latitude."""
        return _reprojected(self.to_map(points), self.crs, LONGITUDE_LATITUDE)

    def to_pixels(self, points: np.ndarray, crs: CRS | str | None) -> np.ndarray:
        """``(..., 2)`` coordinates of any CRS in pixels."""
        pixels = flat = _applied(~self.transform, _reprojected(points, crs, self.crs))
        if self.control_points:
            # A polynomial folds back far from its points, so its bend is measured no further out than this.
            known = np.array(self.control_points)[:, :2]
            low, high = known.min(0) - np.ptp(known, axis=0) / 2, known.max(0) + np.ptp(known, axis=0) / 2
            for _ in range(_UNBENDING_ROUNDS):
                near = pixels.clip(low, high)
                pixels = flat - (_applied(~self.transform, self.to_map(near)) - near)
        return pixels

    def ground_vectors(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """``(N, 2)`` pixel segments as metres east and north.

        Measured on the ellipsoid, as map units may be feet, degrees or Web Mercator's stretched metres.
        """
        start, end = self.to_degrees(np.stack([starts, ends]))
        azimuth, _, metres = map(np.asarray, _ELLIPSOID.inv(*start.T.tolist(), *end.T.tolist()))
        return np.stack([metres * np.sin(np.radians(azimuth)), metres * np.cos(np.radians(azimuth))], -1)

    def pixel_metres(self, x: float, y: float) -> tuple[float, float]:
        """The ground width and height of the pixel at ``x, y``."""
        start = np.array([[x, y], [x, y]], float)
        width, height = np.hypot(*self.ground_vectors(start, start + np.eye(2)).T)
        if not (width > 0 and height > 0):
            raise InputError("its georeferencing cannot be put on the Earth; is the coordinate system right?")
        return float(width), float(height)

    def _without_zone_number(self) -> "Georeference":
        """Surveyors write 32,500,000 for the easting 500,000 of UTM zone 32, and label it as plain UTM."""
        number = self.transform.c // _ZONE_PLACE
        if not self.crs or not 1 <= number <= 60 or self.control_points:
            return self
        parameters = self.crs.to_dict()
        if parameters.get("proj") != "utm" or parameters.get("zone") != number:
            return self
        return replace(self, transform=Affine.translation(-number * _ZONE_PLACE, 0) * self.transform)

    @contextmanager
    def _polynomial(self) -> Iterator[GCPTransformer]:
        """The one that ``gdalwarp`` would use."""
        points = [GroundControlPoint(row, column, x, y) for column, row, x, y in self.control_points]
        with Env(), GCPTransformer(points) as polynomial:
            yield polynomial


def _dimensions(points: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(points - points[0]))


def _applied(transform: Affine, points: np.ndarray) -> np.ndarray:
    matrix = np.reshape(transform[:6], (2, 3))
    return points @ matrix[:, :2].T + matrix[:, 2]


def _reprojected(points: np.ndarray, source: CRS | str | None, target: CRS | str | None) -> np.ndarray:
    if source is None or target is None or not points.size:
        return points
    names = (crs if isinstance(crs, str) else crs.to_wkt() for crs in (source, target))
    with blame("coordinates", "cannot be converted; is their coordinate system right?", pyproj.exceptions.ProjError):
        x, y = points.reshape(-1, 2).T
        pair = (x, y) if len(x) > 1 else (x[0], y[0])
        return np.stack(_transformer(*names).transform(*pair, errcheck=True), -1).reshape(points.shape)


@lru_cache(64)
def _transformer(source: str, target: str) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(source, target, always_xy=True)
