"""Arrays and Pillow's images as rasters."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from mmaerial.rasters.channels import Stretch, as_patch, checked_bands
from mmaerial.rasters.orientation import orientation_of_image, shown
from mmaerial.rasters.raster import MemoryRaster
from mmaerial.utils.errors import InputError, blame

_MAX_CHANNELS = 16
_STRETCH_SAMPLES_A_SIDE = 1024


def array_raster(array: np.ndarray, bands: Sequence[int] | None, name: object = "the array") -> MemoryRaster:
    """Grey, RGB, or either with alpha last. With ``bands``, any channels, and none of them is alpha."""
    values = array[..., None] if array.ndim == 2 else array
    if values.ndim != 3 or not values.size or values.dtype.kind not in "uif":
        raise InputError(f"{name}: expected numbers of shape (height, width[, channels]), not {array.shape}")
    count = values.shape[2]
    if count > _MAX_CHANNELS and not bands:
        raise InputError(f"{name}: shape {array.shape} has {count} channels; they must be the last axis")

    valid = None
    if bands:
        values = values[..., [band - 1 for band in checked_bands(name, bands, count)]]
    else:
        valid = values[..., -1] > 0 if count in (2, 4) else None
        values = values[..., : 3 if count >= 3 else 1]

    stretch = None
    if values.dtype != np.uint8:
        every = slice(None, None, max(1, max(values.shape) // _STRETCH_SAMPLES_A_SIDE))
        sample = values[every, every]
        stretch = Stretch.fitted(sample if valid is None else sample[valid[every, every]])
    return MemoryRaster(as_patch(values, valid, stretch))


def pillow_raster(image: Image.Image, bands: Sequence[int] | None, name: object = "the image") -> MemoryRaster:
    with blame(name, "is truncated, damaged or closed", OSError, SyntaxError, ValueError):
        image.load()  # which turns a TIFF, and drops its tag
        is_plain = image.mode in ("L", "RGB") and "transparency" not in image.info
        is_deep = image.mode.startswith(("I", "F"))
        values = np.asarray(image if is_plain or is_deep else image.convert("RGBA"))
    stored = array_raster(values.astype(values.dtype.newbyteorder("="), copy=False), bands, name)
    return MemoryRaster(shown(stored.read_all(), orientation_of_image(image)))
