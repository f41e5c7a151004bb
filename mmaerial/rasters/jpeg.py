"""JPEG files, through libjpeg-turbo, which decodes them five times as fast as GDAL's wheels do."""

import io
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from mmaerial.rasters.channels import as_patch, checked_bands
from mmaerial.rasters.decoded import LazyRaster, decoded
from mmaerial.rasters.mosaics import head_of
from mmaerial.rasters.orientation import orientation_of_image, shown, shown_size
from mmaerial.rasters.raster import MemoryRaster, Patch, Raster, reduced_side
from mmaerial.rasters.sizes import check_size
from mmaerial.utils import limits
from mmaerial.utils.errors import InputError, blame
from mmaerial.utils.pillow_limit import any_size

_END_OF_IMAGE = b"\xff\xd9"
_LOST_PIXELS = re.compile(r"premature end|bad (huffman|arithmetic) code|instead of RST|two SOI", re.IGNORECASE)
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd[0-79]")
_SLACK_BYTES = 16


class Header(NamedTuple):
    width: int  # as stored
    height: int
    orientation: int
    scan_start: int


def header_of(path: Path) -> Header | None:
    """None for anything but an 8-bit JPEG."""
    if not head_of(path).startswith(b"\xff\xd8\xff"):
        return None
    try:
        with path.open("rb") as file:
            with any_size():
                image = JpegImageFile(file)
            scan_start = file.tell()
            header = Header(*image.size, orientation_of_image(image), scan_start)
    except (OSError, SyntaxError):
        return None  # GDAL reads it, or says what is wrong
    check_size(path, header.width, header.height, read_whole=True)
    return header


class JpegRaster(LazyRaster):
    """One that fits in memory is decoded once, at full size: a reduced decoding costs two thirds as much, and would
    often be followed by the full one. A larger one is first decoded at the finest reduction that fits.

    Which of the two gives a level depends on the file alone, never on what was read before.
    """

    may_have_voids = False

    def __init__(self, path: Path, header: Header, bands: Sequence[int] | None) -> None:
        bands = checked_bands(path, bands, 3) if bands else None
        width, height = shown_size(header.width, header.height, header.orientation)
        super().__init__(width, height, partial(_streamed, path, header, bands))
        copies = 1 if header.orientation == 1 and not bands else 2
        fitting = (step for step in (1, 2, 4) if copies * width * height <= step**2 * limits.MAX_PIXELS_IN_MEMORY)
        self._held_step = step = next(fitting, 8)
        in_memory = partial(_in_memory, path, header, bands, step)
        self._held = LazyRaster(reduced_side(width, step), reduced_side(height, step), in_memory)

    def preload(self) -> None:
        self._held.preload()

    def reduced(self, step: int) -> Raster:
        if step > 1 and step >= self._held_step:
            return self._held.reduced(step // self._held_step)
        return super().reduced(step)

    def _pixels(self) -> Raster:
        return self._held if self._held_step == 1 else super()._pixels()


def _in_memory(path: Path, header: Header, bands: Sequence[int] | None, step: int) -> Raster:
    with blame(path, "is truncated or damaged", OSError, ValueError):
        pixels = _decode(path, header, step)[: reduced_side(header.height, step), : reduced_side(header.width, step)]
    patch = as_patch(pixels[..., [band - 1 for band in bands]], None, None) if bands else Patch(pixels)
    return MemoryRaster(shown(patch, header.orientation))


def _streamed(path: Path, header: Header, bands: Sequence[int] | None) -> Raster:
    """Only GDAL gives a JPEG row by row."""
    from mmaerial.rasters.gdal import GdalRaster

    return decoded(GdalRaster(path, bands), header.orientation)


def _decode(path: Path, header: Header, step: int) -> np.ndarray:
    content = path.read_bytes()
    width, height = -(-header.width // step), -(-header.height // step)
    try:
        size = {"min_width": width, "min_height": height} if step > 1 else {}
        return simplejpeg.decode_jpeg(content, strict=True, **size)
    except ValueError as complaint:
        if _means_damage(str(complaint), content, header.scan_start):
            raise InputError(f"{path}: is truncated or damaged ({complaint})") from complaint
    # A quirk of the encoder, which viewers overlook.
    with any_size():
        image = JpegImageFile(io.BytesIO(content))
    image.draft("RGB", (reduced_side(header.width, step), reduced_side(header.height, step)))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _means_damage(complaint: str, content: bytes, scan_start: int) -> bool:
    end = content.find(_END_OF_IMAGE, scan_start)
    left_over = _LEFT_OVER.search(complaint)
    if end < 0 or not left_over:
        return end < 0 or bool(_LOST_PIXELS.search(complaint))
    # Some cameras pad the data with zeros. A decoder that was out of step leaves other bytes, or has read zeros too.
    count, zeros = int(left_over[1]), end - len(content[:end].rstrip(b"\0"))
    return count > _SLACK_BYTES and abs(count - zeros) > _SLACK_BYTES
