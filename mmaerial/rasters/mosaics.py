"""The files that a VRT is made of. They are read from its XML, as GDAL would fetch a remote one just to list it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mmaerial.utils.errors import blame

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

HEAD_BYTES = 1024  # as many as GDAL looks at to choose a driver


class Part(NamedTuple):
    name: str  # as the VRT spells it
    path: Path
    pixels_used: float = float("inf")
    is_raw: bool = False  # bare numbers, which no driver opens


def head_of(path: Path) -> bytes:
    """The first bytes; none where there is no readable file."""
    try:
        if not os.path.isfile(path):
            return b""
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError:
        return b""


def is_mosaic(path: Path) -> bool:
    return b"<VRTDataset" in head_of(path).partition(b"\0")[0]


def parts_of(path: Path) -> list[Part]:
    """The files that a VRT names itself; none for any other file."""
    if not is_mosaic(path):
        return []
    from defusedxml import ElementTree

    folder = Path(os.path.realpath(path)).parent if path.is_symlink() else path.parent
    with blame(path, "is not a readable VRT", SyntaxError, ValueError, OSError):
        root = ElementTree.fromstring(path.read_text("utf-8-sig", "replace"))
        return list(dict.fromkeys(part for element in root.iter() for part in _named_in(element, folder)))


def all_parts_of(path: Path) -> list[Part]:
    """With the parts of its parts."""
    parts, seen = parts_of(path), {os.path.realpath(path)}
    for part in parts:  # which grows
        if (real := os.path.realpath(part.path)) not in seen:
            seen.add(real)
            parts += parts_of(part.path)
    return parts


def _named_in(element: "Element", folder: Path) -> Iterator[Part]:
    fields = _fields(element)
    rectangle = _fields(next((child for child in element if _tag(child) == "srcrect"), element))
    used = float(rectangle.get("xsize", "inf")) * float(rectangle.get("ysize", "inf"))
    is_raw = _tag(element) == "vrtrasterband" and fields.get("subclass", "").lower() == "vrtrawrasterband"
    named = [(key.lower(), value, "0") for key, value in element.attrib.items()]
    for child in element:
        settings = _fields(child)
        key = settings.get("key", settings.get("name", _tag(child))) if _tag(child) in ("mdi", "argument") else None
        named.append(((key or _tag(child)).lower(), (child.text or "").strip(), settings.get("relativetovrt", "0")))
    for key, name, is_relative in named:
        if name and _names_a_file(key):
            yield Part(name, Path(name) if is_relative == "0" or "://" in name else folder / name, used, is_raw)


def _names_a_file(key: str) -> bool:
    others = ("sourcefilename", "sourcedataset", "dempath", "x_dataset", "y_dataset", "overview_file")
    return key in others or "dataset_filename" in key


def _fields(element: "Element") -> dict[str, str]:
    return {key.lower(): value for key, value in element.attrib.items()}


def _tag(element: "Element") -> str:
    return element.tag.rpartition("}")[2].lower()
