"""The files beside an image that belong to it, in any spelling."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from mmaerial.rasters.suffixes import JPEG_SUFFIXES, TIFF_SUFFIXES

_PLACING = (".aux.xml", ".aux", ".tab", ".rpb", "_rpc.txt")
_NESTED_RASTERS = (".ovr", ".msk", ".msk.ovr", ".ovr.ovr")
_OTHERS = (".prj", ".hdr", ".rrd", ".ige", ".rde", ".stx", ".clr", ".imd", ".xmp")
_SETTLED_SECONDS = 2  # the coarsest clock that a file system has


def sidecars_of(image: Path) -> list[Path]:
    return beside(image, (*_world_endings(image), *_PLACING, *_NESTED_RASTERS, *_OTHERS))


def world_files(image: Path) -> list[Path]:
    return beside(image, _world_endings(image))


def overviews_and_masks(image: Path) -> list[Path]:
    return beside(image, _NESTED_RASTERS)


def may_be_placed_or_masked(image: Path) -> bool:
    return bool(beside(image, (*_world_endings(image), *_PLACING, ".msk")))


def beside(image: Path, endings: Iterable[str]) -> list[Path]:
    """The files named as the image, with or without its suffix, and then one of ``endings``; in any case."""
    names, starts = _names_in(image.parent), dict.fromkeys((image.name.lower(), image.stem.lower()))
    found = (name for ending in endings for start in starts for name in names.get(start + ending, ()))
    return [image.with_name(name) for name in dict.fromkeys(found) if name != image.name]


def _world_endings(image: Path) -> list[str]:
    suffix = image.suffix.lower()
    family = next((family for family in (JPEG_SUFFIXES, TIFF_SUFFIXES) if suffix in family), ())
    spellings = [f"{start}w" for each in (suffix, *family) for start in (each[:2] + each[-1:], each, each[:3])]
    return [*dict.fromkeys(spellings), ".wld", f"{spellings[0]}x"]


def _names_in(folder: Path) -> dict[str, list[str]]:
    """By their lower case. A folder is listed once for all of its images, unless it has only just changed."""
    try:
        stat = folder.stat()
        is_settled = abs(time.time() - stat.st_ctime) > _SETTLED_SECONDS
        version = (stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns)
        return (_listed if is_settled else _listed.__wrapped__)(folder.absolute(), version)
    except OSError:
        return {}


@lru_cache(16)
def _listed(folder: Path, version: object) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name in sorted(os.listdir(folder)):
        names[name.lower()].append(name)
    return dict(names)
