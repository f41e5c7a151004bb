"""A photo's time, position and camera, from its EXIF and XMP."""

import math
import struct
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from PIL.JpegImagePlugin import JpegImageFile

from mmaerial.geo.cameras import Camera, rotation_about
from mmaerial.geo.local_plane import LocalPlane
from mmaerial.utils.pillow_limit import any_size

Tags = Mapping[Any, Any]  # EXIF's by number, XMP's by name without the namespace

_NED_TO_ENU = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
# The photo's right, down and forward in the body's forward, right and down, when all three angles are zero.
_LOOKING_AHEAD = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])
_LOOKING_DOWN = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
_ANGLE_TAGS = (
    ("Gimbal{}Degree", _LOOKING_AHEAD),  # DJI, newer Autel
    ("Camera{}Degree", _LOOKING_AHEAD),  # Parrot
    ("CameraOrientationNED{}", _LOOKING_AHEAD),  # Skydio
    ("{}", _LOOKING_DOWN),  # Pix4D's Camera namespace: senseFly, older Autel
)
_HEIGHT_TAGS = ("RelativeAltitude", "AboveGroundAltitude")
_MILLIMETRES_IN_UNIT = {2: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_FILM_DIAGONAL = math.hypot(36, 24)

_LEAST_HEIGHT = 5.0  # metres. Lower than this, the drone took off from a roof or a hill
_GUESSED_HEIGHT = 60.0
_LEAST_DEPRESSION = 5.0  # degrees. Nearer to the horizon, a pixel has no useful place


class PhotoTags(NamedTuple):
    """
    Attributes:
        time: as the file gives it, or empty.
        camera: at the origin of ``plane``. Its height is a guess unless ``has_height``.
        lacks: why these tags alone cannot place the photo.
    """

    time: str = ""
    plane: LocalPlane | None = None
    camera: Camera | None = None
    has_height: bool = False
    lacks: str = "it has no camera tags"


def read_photo_tags(path: Path, size: tuple[int, int]) -> PhotoTags:
    """``size`` is the photo's as a viewer shows it. Damaged tags count as missing."""
    tags, gps = _read(path)
    time = str(tags.get(Base.DateTimeOriginal) or tags.get("DateTimeOriginal") or "")
    plane, rotation, focal_share = _position(tags, gps), _rotation(tags), _focal_share(tags, max(size) / min(size))
    if plane is None and rotation is None:
        return PhotoTags(time)
    if plane is None or rotation is None or focal_share is None:
        needs = {"position": plane, "gimbal angles": rotation, "focal length": focal_share}
        return PhotoTags(time, plane, lacks=f"its tags give no {' or '.join(k for k in needs if needs[k] is None)}")

    height = _first(tags, *_HEIGHT_TAGS)
    has_height = height >= _LEAST_HEIGHT
    camera = Camera(size, focal_share * max(size), rotation, height if has_height else _GUESSED_HEIGHT)
    if camera.least_depression < _LEAST_DEPRESSION:
        return PhotoTags(time, plane, lacks="by its tags, it looks as far as the horizon")
    return PhotoTags(time, plane, camera, has_height, "" if has_height else "its tags give no height above the ground")


def _read(path: Path) -> tuple[Tags, Tags]:
    tags: dict[Any, Any] = {}
    gps: Tags = {}
    damage = (OSError, SyntaxError, ValueError, TypeError, RecursionError, struct.error)
    with suppress(*damage), warnings.catch_warnings(action="ignore"), _opened(path) as image:
        exif = Image.Image.getexif(image)  # a PNG's own method decodes the picture to look behind it
        tags |= {**exif, **exif.get_ifd(IFD.Exif)}
        gps = exif.get_ifd(IFD.GPSInfo)
        tags |= _flattened(image.getxmp())  # type: ignore[attr-defined]
    return tags, gps


@any_size()
def _opened(path: Path) -> Image.Image:
    try:
        return JpegImageFile(path)  # on Pillow 10, Image.open refuses one whose multi-picture index is damaged
    except SyntaxError:
        return Image.open(path, formats=("PNG", "TIFF", "WEBP"))


def _flattened(node: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every XMP property, with a structure's name in front of its fields' names."""
    if isinstance(node, list):
        for item in node:
            yield from _flattened(item, name)
    elif isinstance(node, dict):
        for key, value in node.items():
            yield from _flattened(value, name if key in ("xmpmeta", "RDF", "Description", "text") else name + key)
    else:
        yield name, node


def _number(value: Any) -> float:
    """NaN unless it is a finite number, or a fraction such as ``'3991/100'``."""
    try:
        numerator, _, denominator = str(value).partition("/")
        number = float(numerator) / float(denominator or 1)
    except (ValueError, ZeroDivisionError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def _first(tags: Tags, *names: Any, default: float = math.nan) -> float:
    numbers = (_number(tags.get(name)) for name in names)
    return next((number for number in numbers if not math.isnan(number)), default)


def _position(tags: Tags, gps: Tags) -> LocalPlane | None:
    def from_exif(angle: GPS, side: GPS) -> float:
        parts = gps[angle] if isinstance(gps.get(angle), tuple) else [gps.get(angle)]
        degrees = sum(_number(part) / 60**place for place, part in enumerate(parts))
        return -degrees if str(gps.get(side)).upper().startswith(("S", "W")) else degrees

    # XMP keeps more digits. DJI and Autel have both shipped the misspelling.
    longitude = _first(tags, "GpsLongitude", "GpsLongtitude", "Longitude")
    latitude = _first(tags, "GpsLatitude", "Latitude")
    in_exif = from_exif(GPS.GPSLongitude, GPS.GPSLongitudeRef), from_exif(GPS.GPSLatitude, GPS.GPSLatitudeRef)
    for x, y in ((longitude, latitude), in_exif):
        if abs(x) <= 180 and abs(y) <= 90 and (x or y):  # zeros mean that there was no fix
            return LocalPlane(x, y)
    return None


def _rotation(tags: Tags) -> np.ndarray | None:
    for name, mounting in _ANGLE_TAGS:
        yaw, pitch = _first(tags, name.format("Yaw"), "FlightYawDegree"), _first(tags, name.format("Pitch"))
        if not math.isnan(yaw + pitch):
            roll = _first(tags, name.format("Roll"), default=0)
            body = rotation_about(2, yaw) @ rotation_about(1, pitch) @ rotation_about(0, roll)
            return _NED_TO_ENU @ body @ mounting @ _shown_to_stored(tags.get(Base.Orientation))
    return None


def _shown_to_stored(orientation: Any) -> np.ndarray:
    """The angles are the sensor's, and a viewer may turn or flip its picture."""
    flips = np.diag([-1 if orientation in (2, 3, 6, 7) else 1, -1 if orientation in (3, 4, 7, 8) else 1, 1])
    return flips[[1, 0, 2]] if orientation in (5, 6, 7, 8) else flips


def _focal_share(tags: Tags, aspect: float) -> float | None:
    """The focal length as a share of the photo's longer side, which resizing does not change."""
    sensor_aspect = aspect if aspect < 1.6 else 4 / 3  # a wider photo is a strip of the sensor
    rough = _first(tags, Base.FocalLengthIn35mmFilm) / _FILM_DIAGONAL * math.hypot(1, 1 / sensor_aspect)
    unit = _MILLIMETRES_IN_UNIT.get(tags.get(Base.FocalPlaneResolutionUnit, 2), math.nan)
    pixels_and_widths = (
        (_first(tags, "CalibratedFocalLength", "CalibratedFocalLengthX"), 2 * _first(tags, "CalibratedOpticalCenterX")),
        (
            _first(tags, Base.FocalLength) * _first(tags, Base.FocalPlaneXResolution) / unit,
            max(_first(tags, Base.ExifImageWidth), _first(tags, Base.ExifImageHeight)),
        ),
    )
    exact = [pixels / width for pixels, width in pixels_and_widths if width > 0]
    # Some programs that resize a photo rewrite its width and leave the rest, so the rough figure has the last word.
    agreeing = [share for share in exact if not rough > 0 or abs(share / rough - 1) < 0.1]
    return next((share for share in (*agreeing, rough) if 0.2 < share < 100), None)
