"""A pinhole camera over level ground, and the place on the Earth that it gives a photo."""

from dataclasses import dataclass
from typing import Any, ClassVar

import cv2
import numpy as np

from mmaerial.geo.local_plane import LocalPlane

_NEARLY_LEVEL = 1e-3  # the least slope of a ray, so that what lies behind the camera lands far outside the photo


@dataclass(frozen=True, eq=False)
class Camera:
    """
    Attributes:
        size: the photo's width and height as a viewer shows it, in pixels.
        focal_length: in those pixels.
        rotation: ``(3, 3)``, from the photo's right, down and forward to east, north and up.
        height: metres above the ground.
        position: of the ground below it, in metres east and north on a :class:`LocalPlane`.
    """

    size: tuple[int, int]
    focal_length: float
    rotation: np.ndarray
    height: float
    position: tuple[float, float] = (0.0, 0.0)

    @property
    def frame(self) -> np.ndarray:
        """The photo's ``(4, 2)`` corners."""
        return np.array([[0.0, 0.0], [1, 0], [1, 1], [0, 1]]) * self.size

    @property
    def gsd(self) -> float:
        """Metres to a pixel, across the middle of the photo."""
        return float(self.height / -self.rotation[2, 2] / self.focal_length)

    @property
    def least_depression(self) -> float:
        """Degrees below the horizon of the photo's highest corner."""
        rays = self.rays(self.frame) @ self.rotation.T
        return float(np.degrees(np.arcsin(-rays[:, 2] / np.linalg.norm(rays, axis=1))).min())

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """``(..., 2)`` pixels as ``(..., 3)`` directions in the camera's own axes."""
        across = (pixels - np.divide(self.size, 2)) / self.focal_length
        return np.concatenate([across, np.ones_like(across[..., :1])], -1)

    def to_ground(self, pixels: np.ndarray) -> np.ndarray:
        rays = self.rays(pixels) @ self.rotation.T
        return rays[..., :2] * (self.height / np.maximum(-rays[..., 2:], _NEARLY_LEVEL)) + self.position

    def to_pixels(self, ground: np.ndarray) -> np.ndarray:
        offsets = ground - self.position
        rays = np.concatenate([offsets, np.full_like(offsets[..., :1], -self.height)], -1) @ self.rotation
        return rays[..., :2] * (self.focal_length / np.maximum(rays[..., 2:], _NEARLY_LEVEL)) + np.divide(self.size, 2)


def rotation_about(axis: int, degrees: float) -> np.ndarray:
    return cv2.Rodrigues(np.eye(3)[axis] * np.radians(degrees))[0]


@dataclass(frozen=True, eq=False)
class PhotoPlacement:
    """Where a photo's pixels lie. It stands in for a ``Georeference`` whose map is longitude and latitude."""

    camera: Camera
    plane: LocalPlane

    is_on_earth: ClassVar[bool] = True
    crs: ClassVar[str] = "EPSG:4326"

    @property
    def crs_wkt(self) -> str:
        from pyproj import CRS

        return CRS(self.crs).to_wkt()

    def to_degrees(self, points: np.ndarray) -> np.ndarray:
        """``(..., 2)`` pixels as longitude and latitude."""
        return self.plane.to_degrees(self.camera.to_ground(points))

    to_map = to_degrees

    def to_pixels(self, points: np.ndarray, crs: Any = None) -> np.ndarray:
        """``(..., 2)`` coordinates of any CRS, by default longitude and latitude, in pixels."""
        if crs is not None:
            from pyproj import Transformer

            to_degrees = Transformer.from_crs(crs, self.crs, always_xy=True).transform
            points = np.stack(to_degrees(points[..., 0], points[..., 1]), -1)
        return self.camera.to_pixels(self.plane.from_degrees(points))

    def ground_vectors(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Pixel segments as metres east and north."""
        return self.camera.to_ground(ends) - self.camera.to_ground(starts)

    def pixel_metres(self, x: float, y: float) -> tuple[float, float]:
        """The ground width and height of the pixel at ``x, y``."""
        pixel = np.array([x, y], float)
        across, down = np.linalg.norm(self.ground_vectors(pixel, pixel + np.eye(2)), axis=1).tolist()
        return across, down
