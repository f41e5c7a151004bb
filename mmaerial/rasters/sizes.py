"""Refusing images that are past the limits, before any pixel is read."""

from mmaerial.utils import limits
from mmaerial.utils.errors import InputError


def check_size(path: object, width: int, height: int, *, read_whole: bool = False) -> None:
    if width * height > limits.MAX_PIXELS or max(width, height) > limits.MAX_SIDE:
        raise InputError(
            f"{path}: {width}x{height} is past the limit of {limits.MAX_PIXELS:,} pixels, or {limits.MAX_SIDE:,} a side"
        )
    if read_whole and width * height > limits.MAX_WHOLE_IMAGE_PIXELS:
        raise InputError(
            f"{path}: this file cannot be read by windows, and {width}x{height} is past the limit of "
            f"{limits.MAX_WHOLE_IMAGE_PIXELS:,} pixels for that; convert it with `gdal_translate -of COG`"
        )
