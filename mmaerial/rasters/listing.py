"""Which files are images, each once, and why the others are not."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mmaerial.rasters.locations import Location, Url, location_of
from mmaerial.rasters.mosaics import all_parts_of, is_mosaic
from mmaerial.rasters.opening import pixel_count
from mmaerial.rasters.sidecars import beside, sidecars_of
from mmaerial.rasters.suffixes import CONTAINER_SUFFIXES, IMAGE_SUFFIXES, OPTIONAL_FORMATS, UNSUPPORTED
from mmaerial.utils.errors import InputError

_NOT_AN_IMAGE = "not an image"
_NEARLY_WHOLE = 0.99


class Skipped(NamedTuple):
    path: Path
    reason: str  # a short phrase, the same for all files of a kind


class Listing(NamedTuple):
    images: list[Location]
    skipped: list[Skipped]


def find_images(
    sources: Iterable[str | os.PathLike[str] | Url], leave_out: Callable[[Path], bool] | None = None
) -> Listing:
    """The images that ``sources`` name, or hold at any depth, so that no pixel is in two of them.

    Files in folders that ``leave_out`` picks, hidden files and sidecars are neither listed nor called skipped.
    What is named outright, or may be an image but cannot be reached, is listed, and fails when it is opened.
    """
    images: dict[object, Location] = {}
    skipped: dict[object, Skipped] = {}
    for source in map(location_of, sources):
        found: list[Location] = [source]
        if isinstance(source, Path) and os.path.isdir(source):
            inside, others = _sorted_out([path for path in _files_in(source) if not (leave_out and leave_out(path))])
            if not inside:
                raise InputError(f"{source}: holds no images{_counted(others)}")
            found = [*inside]
            skipped |= {_file_key(other.path): other for other in others}
        elif isinstance(source, Path) and not os.path.lexists(source):
            raise InputError(f"{source}: no such file or folder")
        for image in found:
            images.setdefault(_file_key(image), image)
    repeats = _repeated_by_mosaics({key: image for key, image in images.items() if isinstance(image, Path)})
    return Listing(
        [image for key, image in images.items() if key not in repeats],
        [*(other for key, other in skipped.items() if key not in images), *repeats.values()],
    )


def images_in(folder: Path) -> list[Path]:
    """Every file in or below a folder that is named as an image, sorted."""
    return [path for path in _files_in(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def _files_in(folder: Path) -> list[Path]:
    """With folders that cannot be listed, and without hidden files such as macOS's ``._`` companions."""
    found: list[Path] = []
    above = {str(folder): {os.path.realpath(folder)}}
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        visited, inside = above.pop(parent), Path(os.path.realpath(parent))
        real = {name: os.path.realpath(os.path.join(parent, name)) for name in folders if name[0] != "."}
        folders[:] = [name for name, path in real.items() if path not in visited and not inside.is_relative_to(path)]
        above |= {os.path.join(parent, name): {*visited, real[name]} for name in folders}
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted([*found, *(Path(error.filename) for error in errors)])


def _sorted_out(files: list[Path]) -> tuple[list[Path], list[Skipped]]:
    reasons = {path: _reason_to_skip(path) for path in files}
    images = [path for path, reason in reasons.items() if reason is None]
    sidecars = {file for image in images for file in sidecars_of(image)} if len(images) < len(files) else set()
    return images, [Skipped(path, reason) for path, reason in reasons.items() if reason and path not in sidecars]


def _reason_to_skip(path: Path) -> str | None:
    suffix = path.suffix.lower()
    if suffix in IMAGE_SUFFIXES or os.path.isdir(path):
        return None
    if suffix in UNSUPPORTED:
        return UNSUPPORTED[suffix][0]
    if suffix in CONTAINER_SUFFIXES or (suffix in (".dat", ".bin", ".raw") and beside(path, [".hdr"])):
        with suppress(InputError):
            pixel_count(path)
            return None
    return f"{OPTIONAL_FORMATS[suffix]} is not supported" if suffix in OPTIONAL_FORMATS else _NOT_AN_IMAGE


def _counted(skipped: list[Skipped]) -> str:
    counts = Counter(other.reason for other in skipped)
    return "".join(f"; {count} skipped ({reason})" for reason, count in counts.items())


def _file_key(location: Location) -> object:
    return location if isinstance(location, Url) else os.path.realpath(location)


def _repeated_by_mosaics(images: dict[object, Path]) -> dict[object, Skipped]:
    """The images that a listed VRT holds whole, and the VRTs that add nothing to the rest."""
    repeats: dict[object, Skipped] = {}
    counted: set[object] = set()
    mosaics = dict(_mosaics_among(images))
    for key in sorted(mosaics, key=lambda key: -len(mosaics[key])):
        if key in repeats:
            continue
        parts = mosaics[key]
        plain = {part for part in parts if part not in mosaics}
        is_cut_from_listed = not all(parts.values()) and plain <= images.keys()
        if plain and (plain <= counted or is_cut_from_listed):
            repeats[key] = Skipped(images[key], "a mosaic of images that are counted")
            continue
        whole = [part for part, is_whole in parts.items() if is_whole and part != key]
        counted.update(whole)
        repeats |= {part: Skipped(images[part], "part of a mosaic that is counted") for part in whole if part in images}
    return repeats


def _mosaics_among(images: dict[object, Path]) -> Iterator[tuple[object, dict[object, bool]]]:
    """Each VRT that opens, with its parts and whether it holds each of them whole."""
    for key, image in images.items():
        if image.suffix.lower() != ".vrt" or not is_mosaic(image):
            continue
        with suppress(InputError):  # a broken VRT hides none of its tiles
            pixel_count(image)
            parts: dict[object, bool] = {}
            for part in all_parts_of(image):
                part_key = _file_key(part.path)
                is_whole = part_key not in images or part.pixels_used >= _NEARLY_WHOLE * pixel_count(part.path)
                parts[part_key] = parts.get(part_key, False) or is_whole
            yield key, parts
