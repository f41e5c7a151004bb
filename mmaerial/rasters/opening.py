"""Choosing the reader for a source."""

import os
import shutil
import stat
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from mmaerial.rasters import jpeg, pillow_files
from mmaerial.rasters.arrays import array_raster, pillow_raster
from mmaerial.rasters.decoded import LazyRaster, decoded, temporary_folder
from mmaerial.rasters.locations import Location, Url, location_of
from mmaerial.rasters.mosaics import head_of, is_mosaic
from mmaerial.rasters.orientation import UPRIGHT, orientation_of_file, shown_size
from mmaerial.rasters.raster import Raster
from mmaerial.rasters.sidecars import may_be_placed_or_masked
from mmaerial.rasters.suffixes import JPEG_2000_SUFFIXES, SEQUENTIAL_SUFFIXES, UNSUPPORTED
from mmaerial.utils.errors import InputError, blame

Source = str | os.PathLike[str] | Url | np.ndarray | Image.Image

_BRANDS = {b"avif": ".avif", b"avis": ".avif", b"heic": ".heic", b"heix": ".heic", b"mif1": ".heic", b"crx ": ".cr3"}
_DECODED_DESPITE_ZEROS = (*JPEG_2000_SUFFIXES, ".webp", ".avif")
_MOST_FINAL_ZEROS = 4096


def open_raster(source: Source, bands: Sequence[int] | None = None) -> Raster:
    """Open a file, a URL, an ``(H, W[, C])`` array or a Pillow image. No pixel of a file is decoded yet.

    ``bands`` are one or three channels, counted from 1.
    """
    if isinstance(source, np.ndarray):
        return array_raster(source, bands)
    if isinstance(source, Image.Image):
        return pillow_raster(source, bands)
    if not isinstance(source, str | os.PathLike | Url):
        raise InputError(f"expected a path, a URL, an array or a Pillow image, not a {type(source).__name__}")
    location = location_of(source)
    return _open_url(location, bands) if isinstance(location, Url) else _open_file(location, bands)


def image_size(image: Location) -> tuple[int, int]:
    """Width and height as :func:`open_raster` gives them."""
    raster = open_raster(image)
    return raster.width, raster.height


def pixel_count(image: Location) -> int:
    """From the header alone, for a URL too where the server gives parts of files."""
    if isinstance(image, Url) and image.suffix.lower() in SEQUENTIAL_SUFFIXES:
        from mmaerial.rasters.gdal_files import open_dataset

        with suppress(InputError), open_dataset(image) as dataset:
            return dataset.width * dataset.height
    width, height = image_size(image)
    return width * height


def _open_file(path: Path, bands: Sequence[int] | None) -> Raster:
    _check_is_readable(path)
    head = head_of(path)
    # Phones and chat programs put these under the names of other formats.
    kind = _BRANDS.get(head[8:12], ".mp4") if head[4:8] == b"ftyp" else None
    if kind == ".avif":
        return pillow_files.open_avif(path, bands)
    _check_is_supported(path, kind)
    header = jpeg.header_of(path)
    if not may_be_placed_or_masked(path):
        if header:
            return jpeg.JpegRaster(path, header, bands)
        if pillow_files.is_small_png(head):
            return pillow_files.open_png(path, bands)

    from mmaerial.rasters.gdal import GdalRaster  # a tenth of a second that photos need not wait for

    stored = GdalRaster(path, bands)
    # Georeferencing describes the pixels as they are stored, and that is how a GIS shows them.
    orientation = UPRIGHT if stored.georeference else orientation_of_file(path, stored.xmp)
    raster: Raster = stored
    if header and not stored.may_have_voids:
        raster = jpeg.JpegRaster(path, header._replace(orientation=orientation), bands)
    elif orientation != UPRIGHT or not stored.is_windowed:
        raster = LazyRaster(*shown_size(stored.width, stored.height, orientation), lambda: decoded(stored, orientation))
    raster.georeference, raster.metadata = stored.georeference, stored.metadata
    raster.may_have_voids = stored.may_have_voids
    return raster


def _open_url(url: Url, bands: Sequence[int] | None) -> Raster:
    """Maps and tiled files are read by windows. All of a photo is needed, so it is fetched whole."""
    from mmaerial.rasters.gdal import GdalRaster
    from mmaerial.rasters.remote import download

    _check_is_supported(url)
    if url.suffix.lower() not in SEQUENTIAL_SUFFIXES:
        remote = GdalRaster(url, bands)
        if remote.is_windowed and (remote.georeference or not remote.in_strips):
            return remote
    folder = tempfile.mkdtemp(prefix="mmaerial-", dir=temporary_folder())
    copy = Path(folder, url.name)
    try:
        download(url, copy)
        if is_mosaic(copy):
            raise InputError(f"{url}: a VRT is read only from this machine")
        raster = _open_file(copy, bands)
        raster.preload()  # so that damage is reported under the URL
    except BaseException as error:
        shutil.rmtree(folder)
        if isinstance(error, InputError):
            raise InputError(str(error).replace(str(copy), str(url))) from None
        raise
    weakref.finalize(raster, shutil.rmtree, folder, ignore_errors=True)
    return raster


def _check_is_readable(path: Path) -> None:
    if not os.path.lexists(path):
        raise InputError(f"{path}: no such file")
    with blame(path, "cannot be read", OSError):
        if stat.S_ISDIR(mode := path.stat().st_mode):
            os.listdir(path)
        if not stat.S_ISREG(mode):
            raise InputError(f"{path}: is not a file")
        with path.open("rb") as file:
            if path.suffix.lower() in _DECODED_DESPITE_ZEROS:
                file.seek(max(0, path.stat().st_size - _MOST_FINAL_ZEROS))
                if file.read() == bytes(_MOST_FINAL_ZEROS):
                    raise InputError(f"{path}: is truncated or damaged (it ends in zeros, as after a broken copy)")


def _check_is_supported(location: Location, kind: str | None = None) -> None:
    if refusal := UNSUPPORTED.get(location.suffix.lower()) or UNSUPPORTED.get(kind or ""):
        raise InputError(f"{location}: {'; '.join(refusal)}")
