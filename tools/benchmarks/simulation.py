"""Drone flights and orthophoto sheets cut from one picture. It shares no code with the package, so tests use it too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pyproj import Proj
from rasterio import warp

FILM_FOCAL_LENGTH = 24  # millimetres, as on 35 mm film
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:drone="urn:drone">{}</rdf:Description></rdf:RDF></x:xmpmeta>'
)


@dataclass(frozen=True)
class Ground:
    """An RGB picture with north up, and its top left corner at ``origin``. Places are metres east and north of that."""

    picture: np.ndarray
    gsd: float
    origin: tuple[float, float] = (9.3, 47.6)

    @property
    def projection(self) -> Proj:
        return Proj(proj="tmerc", lon_0=self.origin[0], lat_0=self.origin[1], ellps="WGS84")


@dataclass(frozen=True)
class Shot:
    """Yaw is clockwise from north, and tilt is forward from straight down, in degrees."""

    east: float
    north: float
    height: float
    yaw: float
    tilt: float = 0.0
    time: datetime | None = None
    size: tuple[int, int] = (640, 480)

    def projection(self, elevation: float = 0.0) -> np.ndarray:
        """The homography to pixels from places on a level surface."""
        yaw, tilt = np.radians([self.yaw, self.tilt])
        right, ahead, up = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]])
        axis = ahead * np.sin(tilt) - up * np.cos(tilt)
        focal = FILM_FOCAL_LENGTH * np.hypot(*self.size) / np.hypot(36, 24)
        lens = np.array([[focal, 0, self.size[0] / 2], [0, focal, self.size[1] / 2], [0, 0, 1]])
        from_camera = np.array([[1, 0, -self.east], [0, 1, -self.north], [0, 0, elevation - self.height]])
        return lens @ np.array([right, np.cross(axis, right), axis]) @ from_camera

    def photo(self, ground: Ground, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        # OpenCV counts from the centre of a pixel.
        from_picture = np.array([[1, 0, 0.5], [0, -1, -0.5], [0, 0, 1 / ground.gsd]])
        homography = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]]) @ self.projection() @ from_picture
        flags = cv2.INTER_CUBIC  # so that the photo is about as sharp as the picture
        return cv2.warpPerspective(ground.picture, homography, self.size, None, flags, border, (114, 114, 114))

    def as_tagged(self, random: np.random.Generator) -> "Shot":
        """With normal errors of 2 m along each axis, 3 degrees in yaw and 5% in height."""
        east, north, yaw, height = random.normal(
            [self.east, self.north, self.yaw, self.height], [2, 2, 3, self.height / 20]
        )
        return replace(self, east=east, north=north, yaw=yaw, height=height)

    def save(self, path: Path, photo: np.ndarray, ground: Ground, **changes: Any) -> Path:
        """With DJI's tags. ``changes`` replace XMP tags, or remove them if None."""
        angles = {"GimbalYawDegree": self.yaw, "GimbalPitchDegree": self.tilt - 90, "GimbalRollDegree": 0}
        exif: dict[int, Any] = {Base.FocalLengthIn35mmFilm: FILM_FOCAL_LENGTH}
        if self.time:
            exif[Base.DateTimeOriginal] = f"{self.time:%Y:%m:%d %H:%M:%S}"
        position = ground.projection(self.east, self.north, inverse=True)
        return save_tagged(path, photo, position, exif, {"RelativeAltitude": self.height, **angles, **changes})


def save_tagged(
    path: Path, photo: np.ndarray, position: tuple[float, float], exif: Mapping[int, Any], xmp: Mapping[str, Any]
) -> Path:
    def sexagesimal(degrees: float) -> tuple[float, float, float]:
        minutes, seconds = divmod(abs(degrees) * 3600, 60)
        return *divmod(minutes, 60), round(seconds, 4)

    tags = Image.Exif()
    tags[Base.Orientation] = exif.get(Base.Orientation, 1)
    tags[IFD.Exif] = dict(exif)
    tags[IFD.GPSInfo] = {
        GPS.GPSLongitude: sexagesimal(position[0]),
        GPS.GPSLongitudeRef: "E" if position[0] >= 0 else "W",
        GPS.GPSLatitude: sexagesimal(position[1]),
        GPS.GPSLatitudeRef: "N" if position[1] >= 0 else "S",
    }
    packet = "".join(f"<drone:{name}>{value}</drone:{name}>" for name, value in xmp.items() if value is not None)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(photo).save(path, quality=95, subsampling=0, exif=tags, xmp=_XMP.format(packet).encode())
    return path


def lawnmower(
    extent: tuple[float, float],
    gsd: float,
    size: tuple[int, int] = (640, 480),
    overlap: float = 0.75,
    start: datetime = datetime(2025, 5, 4, 10),
) -> list[Shot]:
    """Lines north and south in turn, whose photos cover this many metres east and south of the origin."""
    footprint = np.multiply(size, gsd)
    height = float(FILM_FOCAL_LENGTH * np.hypot(*footprint) / np.hypot(36, 24))
    easts, souths = (
        np.linspace(side * 0.4, whole - side * 0.4, int(np.ceil((whole - side * 0.8) / side / (1 - overlap))) + 1)
        for whole, side in zip(extent, footprint, strict=True)
    )
    places = [(e, s, line % 2) for line, e in enumerate(easts) for s in (souths if line % 2 else souths[::-1])]
    return [
        Shot(east, -south, height, 180 * is_back, 0, start + timedelta(seconds=2 * number), size)
        for number, (east, south, is_back) in enumerate(places)
    ]


def write_sheet(
    path: Path, ground: Ground, window: tuple[int, int, int, int], crs: str | None = None, gsd: float | None = None
) -> Path:
    """The pixels ``left, top, right, bottom``, as they are or warped to a CRS and a resolution in its units."""
    left, top, right, bottom = window
    pixels = ground.picture[top:bottom, left:right].transpose(2, 0, 1)
    pixels = np.concatenate([pixels, np.full_like(pixels[:1], 255)])
    own_crs = ground.projection.crs.to_wkt()
    transform = rasterio.Affine.scale(ground.gsd, -ground.gsd) * rasterio.Affine.translation(left, top)
    if crs:
        places = {"src_transform": transform, "src_crs": own_crs, "dst_crs": crs, "dst_resolution": gsd}
        pixels, transform = warp.reproject(pixels, **places, resampling=warp.Resampling.cubic, src_alpha=4, dst_alpha=4)
    shape = dict(zip(("count", "height", "width"), pixels.shape, strict=True))
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", **shape, dtype="uint8", crs=crs or own_crs, transform=transform) as file:
        file.write(pixels)
    return path


def quarters(ground: Ground, overlap: int) -> Iterator[tuple[int, int, int, int]]:
    """Four windows that cover the picture, and share bands this many pixels wide."""
    height, width = ground.picture.shape[:2]
    for top, bottom in ((0, (height + overlap) // 2), ((height - overlap) // 2, height)):
        for left, right in ((0, (width + overlap) // 2), ((width - overlap) // 2, width)):
            yield left, top, right, bottom
