"""JPEG photos, through OpenCV, which decodes them faster than GDAL and obeys their EXIF orientation."""

from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags
from PIL.JpegImagePlugin import JpegImageFile

from mmaerial.rasters.sizes import check_size
from mmaerial.utils.errors import InputError, blame

_GEOREFERENCE_SUFFIXES = (".jgw", ".jpgw", ".jpegw", ".wld")
_END_OF_IMAGE = b"\xff\xd9"
_QUARTER_TURNS = (5, 6, 7, 8)


def is_photo(path: Path) -> bool:
    """Whether this is a JPEG with no georeferencing beside it."""
    with blame(path, "cannot be read", OSError), path.open("rb") as file:
        if file.read(3) != b"\xff\xd8\xff":
            return False
    sidecars = [path.with_suffix(case(end)) for end in _GEOREFERENCE_SUFFIXES for case in (str.lower, str.upper)]
    return not any(sidecar.exists() for sidecar in [*sidecars, Path(f"{path}.aux.xml")])


def upright_size(path: Path) -> tuple[int, int]:
    return _header(path)[0]


def decode(path: Path) -> np.ndarray:
    _, scan_start = _header(path)
    content = path.read_bytes()
    # imread would fill a truncated file with grey. imdecode refuses one, unless its end was filled with zeros.
    is_whole = content.rfind(_END_OF_IMAGE) > scan_start
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB) if is_whole else None
    if pixels is None:
        raise InputError(f"{path}: the JPEG is truncated or damaged")
    return pixels


def _header(path: Path) -> tuple[tuple[int, int], int]:
    """The size as a viewer shows it, and where the pixels start."""
    with blame(path, "is not a readable JPEG", OSError, SyntaxError), path.open("rb") as file:
        image = JpegImageFile(file)  # Image.open would refuse the large photos that we exist for
        (width, height), scan_start = image.size, file.tell()
        turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
    check_size(path, width, height, read_whole=True)
    return (height, width) if turned else (width, height), scan_start
