"""The turn or flip with which viewers show a picture: EXIF's Orientation, 1 to 8, wherever a file keeps it."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image

from mmaerial.rasters.raster import Patch, Window
from mmaerial.utils.pillow_limit import any_size

UPRIGHT = 1
_ORIENTATION_TAG = 274
_MIRRORED_ACROSS, _MIRRORED_DOWN = (2, 3, 6, 7), (3, 4, 7, 8)  # as shown, after 5 to 8 are transposed
_JP2_EXIF = b"JpgTiffExif->JP2"


def shown_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    return (height, width) if orientation > 4 else (width, height)


def stored_window(window: Window, width: int, height: int, orientation: int) -> Window:
    """Where a window of a picture that is shown as ``width`` by ``height`` lies in the file."""
    x = width - window.x - window.width if orientation in _MIRRORED_ACROSS else window.x
    y = height - window.y - window.height if orientation in _MIRRORED_DOWN else window.y
    return Window(*shown_size(x, y, orientation), *shown_size(window.width, window.height, orientation))


def shown(patch: Patch, orientation: int) -> Patch:
    def turned(values: np.ndarray) -> np.ndarray:
        values = cv2.transpose(values) if orientation > 4 else values
        if orientation in _MIRRORED_ACROSS:
            return cv2.flip(values, -1 if orientation in _MIRRORED_DOWN else 1)
        return cv2.flip(values, 0) if orientation in _MIRRORED_DOWN else values

    pixels, valid = patch
    return Patch(turned(pixels), None if valid is None else turned(valid.view(np.uint8)).view(bool))


def orientation_of_image(image: Image.Image) -> int:
    """Pillow decides: EXIF first, then XMP."""
    with _despite_broken_tags():
        return _checked(image.getexif().get(_ORIENTATION_TAG))
    return UPRIGHT


def orientation_of_file(path: Path, xmp: str = "") -> int:
    """For files that Pillow may refuse, or would decode to find out: only their metadata is handed to it."""
    bare = Image.Image()
    bare.info["xmp"] = xmp.replace("'", '"').encode()
    with _despite_broken_tags(), path.open("rb") as file:
        start = file.read(12)
        file.seek(0)
        if start[:2] in (b"II", b"MM"):
            if tagged := _tiff_tags(file).get(_ORIENTATION_TAG):
                return _checked(tagged)
        elif start.startswith(b"\x89PNG"):
            bare.info |= _png_metadata(file)
        elif start.startswith(b"\xff\xd8"):
            from PIL.JpegImagePlugin import JpegImageFile

            with any_size():
                bare.info |= JpegImageFile(file).info
        elif start[8:] == b"WEBP":
            bare.info |= _webp_metadata(file)
        elif start[4:8] == b"jP  ":
            bare.info |= _jp2_metadata(file)
    return orientation_of_image(bare)


@contextmanager
def _despite_broken_tags() -> Iterator[None]:
    """Viewers show such a picture as it is stored."""
    with suppress(OSError, SyntaxError, ValueError, TypeError, struct.error), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        yield


def _checked(value: Any) -> int:
    return int(value) if value in range(1, 9) else UPRIGHT


def _tiff_tags(file: BinaryIO) -> Any:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    header = file.read(16)
    is_big = 43 in header[2:4]
    # Pillow recognises only the little-endian BigTIFF header, but takes the byte order apart from it.
    tags = ImageFileDirectory_v2(b"II+\0" + header[4:] if is_big else header[:8], prefix=header[:2])
    file.seek(tags.next)
    tags.load(file)
    return tags


def _png_metadata(file: BinaryIO) -> dict:
    """It may follow the pixels."""
    from PIL.PngImagePlugin import PngStream

    file.seek(8)
    stream, kind = PngStream(file), b""
    while kind != b"IEND":
        kind, start, length = stream.read()
        if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
            stream.call(kind, start, length)
        file.seek(start + length + 4)
    return stream.im_info


def _webp_metadata(file: BinaryIO) -> dict:
    file.seek(12)
    found = {}
    while header := file.read(8):
        kind, length = struct.unpack("<4sI", header)
        end = file.tell() + length + length % 2
        if kind in (b"EXIF", b"XMP "):
            found[kind.decode().strip().lower()] = file.read(length)
        file.seek(end)
    return found


def _jp2_metadata(file: BinaryIO) -> dict:
    while header := file.read(8):
        length, kind = struct.unpack(">I4s", header)
        if length < 8:  # the pixels, to the end of the file
            break
        content = file.tell()
        if kind == b"uuid" and file.read(16) == _JP2_EXIF:
            return {"exif": file.read(length - 24)}
        file.seek(content + length - 8)
    return {}
