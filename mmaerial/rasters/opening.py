"""Choosing the reader for a source."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmaerial.rasters import jpeg
from mmaerial.rasters.arrays import array_raster
from mmaerial.rasters.raster import Raster
from mmaerial.utils.errors import InputError

Source = str | os.PathLike[str] | np.ndarray

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".jp2", ".vrt", ".bmp", ".webp")


def open_raster(source: Source, bands: Sequence[int] | None = None) -> Raster:
    """Open a file or an ``(H, W[, C])`` array. ``bands`` are one or three channels, counted from 1."""
    if isinstance(source, np.ndarray):
        return array_raster(source, bands)
    path = _existing(Path(source))
    if jpeg.is_photo(path):
        return array_raster(jpeg.decode(path), bands, path)

    from mmaerial.rasters import gdal  # a tenth of a second that photos need not wait for

    return gdal.open_file(path, bands)


def image_size(path: Path) -> tuple[int, int]:
    """Width and height as :func:`open_raster` would give them, from the header alone."""
    if jpeg.is_photo(_existing(path)):
        return jpeg.upright_size(path)

    from mmaerial.rasters import gdal

    with gdal.open_dataset(path) as dataset:
        return dataset.width, dataset.height


def files_of(path: Path) -> list[Path]:
    """The files that an image is made of: itself, its sidecars, and a mosaic's parts."""
    if jpeg.is_photo(_existing(path)):
        return [path]

    from mmaerial.rasters import gdal

    with gdal.open_dataset(path) as dataset:
        parts = [Path(name) for name in dataset.files[1:]]
    nested = [file for part in parts if part.suffix.lower() == ".vrt" and part.is_file() for file in files_of(part)]
    return [file for file in (path, path.with_suffix(".prj"), *parts, *nested) if file.is_file()]


def images_in(folder: Path) -> list[Path]:
    """Every image in or below a folder, sorted, without hidden files such as macOS's ``._`` companions."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        inside = Path(parent).resolve()
        folders[:] = [
            name for name in folders if name[0] != "." and not inside.is_relative_to(Path(parent, name).resolve())
        ]
        found += [Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(IMAGE_SUFFIXES)]
    return sorted(found)


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return path
