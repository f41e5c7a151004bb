"""Files that Pillow reads: small PNGs, for which starting GDAL would take longer, and AVIF, which GDAL lacks."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PIL import Image

from mmaerial.rasters.arrays import pillow_raster
from mmaerial.rasters.decoded import LazyRaster
from mmaerial.rasters.orientation import orientation_of_file, orientation_of_image, shown_size
from mmaerial.rasters.raster import Raster
from mmaerial.utils.errors import blame

_PNG_HEADER = struct.Struct(">4s12xIIB")  # the signature, width, height and bits
_MOST_PNG_PIXELS = 2**24  # Pillow's way holds several copies


def is_small_png(head: bytes) -> bool:
    """Of 8 bits, as Pillow would drop the low byte of 16."""
    signature, width, height, bits = _PNG_HEADER.unpack_from(head.ljust(_PNG_HEADER.size))
    return signature == b"\x89PNG" and bits == 8 and width * height <= _MOST_PNG_PIXELS


def open_png(path: Path, bands: Sequence[int] | None) -> Raster:
    with _opened(path, "PNG") as image:
        return LazyRaster(*shown_size(*image.size, orientation_of_file(path)), partial(_decode, path, "PNG", bands))


def open_avif(path: Path, bands: Sequence[int] | None) -> Raster:
    with blame(path, "AVIF is not supported by this Pillow", KeyError), _opened(path, "AVIF") as image:
        return LazyRaster(*shown_size(*image.size, orientation_of_image(image)), partial(_decode, path, "AVIF", bands))


def _decode(path: Path, kind: str, bands: Sequence[int] | None) -> Raster:
    with _opened(path, kind) as image:
        image.verify()  # decoding passes over the checksums
    with _opened(path, kind) as image:
        return pillow_raster(image, bands, path)


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[Image.Image]:
    errors = (OSError, SyntaxError, ValueError, IndexError, RuntimeError, Image.DecompressionBombError)
    with blame(path, "is truncated or damaged", *errors), Image.open(path, formats=[kind]) as image:
        yield image
