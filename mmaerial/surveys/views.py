"""What a survey needs to know of one image, taken while the image is open."""

import base64
import json
import os
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import cv2
import numpy as np
import shapely

from mmaerial.geo.camera_tags import PhotoTags, read_photo_tags
from mmaerial.geo.cameras import Camera
from mmaerial.geo.footprints import mask_outline
from mmaerial.geo.local_plane import LocalPlane
from mmaerial.rasters.locations import Location
from mmaerial.rasters.raster import Raster
from mmaerial.surveys.dates import TaggedTimes
from mmaerial.surveys.likeness import likeness_of
from mmaerial.surveys.masks import data_mask
from mmaerial.surveys.thumbnails import CORNER, THUMBNAIL_SIDE, corners_in, grey_thumbnail

_BLOBS = ("outline_wkb", "thumbnail_jpeg", "corner_bytes", "likeness")


@dataclass(frozen=True, eq=False)
class View:
    """
    Attributes:
        outline_wkb: the pixels that hold data, unless all do.
        thumbnail_jpeg, corner_bytes: a drone photo in grey, and its ORB features.
        likeness: an image that has no place, in a few grey pixels by which its repeats are known.
    """

    times: TaggedTimes = field(default_factory=TaggedTimes)
    tags: PhotoTags = field(default_factory=PhotoTags)
    outline_wkb: bytes = b""
    thumbnail_jpeg: bytes = b""
    corner_bytes: bytes = b""
    likeness: bytes = b""

    @property
    def camera(self) -> Camera | None:
        return self.tags.camera

    @property
    def lacks(self) -> str:
        return self.tags.lacks

    @property
    def gsd(self) -> float | None:
        """By the camera's tags: only a hint, as their height is above the take-off."""
        return self.camera.gsd if self.camera and self.tags.has_height else None

    @property
    def corners(self) -> np.ndarray:
        """Each with its ``pixel`` in the photo, and its ``descriptor``."""
        return np.frombuffer(self.corner_bytes, CORNER)

    def outline(self, width: int, height: int) -> shapely.Geometry:
        return shapely.from_wkb(self.outline_wkb) if self.outline_wkb else shapely.box(0, 0, width, height)

    def to_bytes(self) -> bytes:
        camera = self.camera and {**vars(self.camera), "rotation": self.camera.rotation.tolist()}
        blobs = {name: base64.b64encode(getattr(self, name)).decode() for name in _BLOBS}
        return json.dumps([self.times, {**self.tags._asdict(), "camera": camera}, blobs]).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "View":
        times, tags, blobs = json.loads(stored)
        tags["plane"] = tags["plane"] and LocalPlane(*tags["plane"])
        if camera := tags["camera"]:
            rotation = np.array(camera["rotation"])
            tags["camera"] = Camera(tuple(camera["size"]), camera["focal_length"], rotation, camera["height"])
        blobs = {name: base64.b64decode(text) for name, text in blobs.items()}
        return cls(TaggedTimes(*times), PhotoTags(**tags), **blobs)


def view_of(image: Location, raster: Raster, *, alone: bool = False, outlined: bool = True) -> View:
    """An image that is ``alone`` in its job is compared with no other, so its picture is not looked at.

    Unless it is to be ``outlined``, for its footprint, neither is its mask.
    """
    size = raster.width, raster.height
    if raster.georeference:
        tags = PhotoTags(lacks="")
    elif isinstance(image, Path):
        tags = read_photo_tags(image, size)
    else:
        tags = PhotoTags(lacks="camera tags are not read from a URL")
    times = TaggedTimes.of(tags.time, raster.metadata)
    if raster.georeference:
        valid = data_mask(raster, may_read=isinstance(image, Path)) if outlined or not alone else None
        return View(times, tags, b"" if valid is None else mask_outline(valid, size).wkb)
    if alone:
        return View(times, tags)
    if tags.camera is None:
        return View(times, tags, likeness=likeness_of(raster))
    thumbnail = grey_thumbnail(raster, THUMBNAIL_SIDE)
    jpeg = cv2.imencode(".jpg", thumbnail, [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    return View(times, tags, thumbnail_jpeg=jpeg.tobytes(), corner_bytes=corners_in(thumbnail, size).tobytes())


def path_of(image: Location) -> PurePath:
    return PurePath(os.path.abspath(image) if isinstance(image, Path) else str(image))
