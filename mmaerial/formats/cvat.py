"""CVAT's own XML, for images and for video: one file for a whole task or project."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from mmaerial.formats.folders import ImageFinder, child, files_by_stem, images_by_stem
from mmaerial.formats.labels import LabelSet
from mmaerial.formats.shapes import Shape, box_shape, polygon_shape, scenes_of
from mmaerial.formats.splits import choose_split
from mmaerial.formats.text import read_xml, start_of, tidy_name
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError, blame

_ROOT_TAG = re.compile(rb"<(\w+:)?annotations[\s>]")
_OUTLINES = ("box", "polygon", "ellipse", "mask")


def recognises(root: Path) -> bool:
    return bool(_label_files(root))


def is_cvat(file: Path) -> bool:
    return bool(_ROOT_TAG.search(start_of(file)))


def read(root: Path, split: str | None = None) -> LabelSet:
    """``split`` is one of a project's subsets. Points, lines, cuboids and tags are left out."""
    files = [root] if root.is_file() else _label_files(root)
    if len(files) != 1:
        raise InputError(f"{root}: holds {len(files)} CVAT files; name the one to read")
    (file,), subsets = files, defaultdict(list)
    document = read_xml(file)
    for entry in document:
        if entry.tag in ("image", "track"):
            subsets[entry.get("subset", "")].append(entry)
    chosen = [choose_split(root, split, list(filter(None, subsets)))] if split else list(subsets)

    folder, images = child(file.parent, "images") or file.parent, []
    for subset in chosen:
        own_folder = child(folder, subset) or folder
        find = ImageFinder([own_folder, file.parent], [own_folder])
        for entry in subsets[subset]:
            if entry.tag == "image":
                with blame(file, "an image has no name", KeyError):
                    name = entry.attrib["name"]
                images.append((find(name) or own_folder / name, [_shape(file, name, s) for s in _outlines(entry)]))
        if tracks := [entry for entry in subsets[subset] if entry.tag == "track"]:
            images += _frames(file, own_folder, tracks)
    names = [tidy_name(name.text) for name in document.iterfind("meta/*/labels/label/name") if name.text]
    return LabelSet.gathered(root, scenes_of(images), names)


def _label_files(root: Path) -> list[Path]:
    if root.is_file():
        return [root] if root.suffix.lower() == ".xml" and is_cvat(root) else []
    files = files_by_stem(root, ".xml")
    return list(filter(is_cvat, [files["annotations"]] if "annotations" in files else files.values()))


def _frames(file: Path, folder: Path, tracks: list[Element]) -> list[tuple[Path, list[Shape]]]:
    """A video's frames are saved as ``frame_000000`` and so on, and a track has a shape in each."""
    if len({track.get("task_id") for track in tracks}) > 1:
        raise InputError(f"{file}: holds the frames of several videos; export it as 'CVAT for images'")
    shapes = defaultdict(list)
    for track in tracks:
        for entry in _outlines(track):
            stem = f"frame_{entry.get('frame', ''):0>6}"
            if entry.get("outside") != "1":
                shapes[stem].append(_shape(file, stem, entry, track.get("label")))
    images = images_by_stem(folder)
    return [(images.get(stem, folder / f"{stem}.png"), shapes[stem]) for stem in sorted({*images, *shapes})]


def _outlines(parent: Element) -> Iterable[Element]:
    return (entry for entry in parent if entry.tag in _OUTLINES)


def _shape(file: Path, image: str, entry: Element, label: str | None = None) -> Shape:
    def numbers(*keys: str) -> list[float]:
        return [float(entry.attrib[key]) for key in keys]

    with blame(file, f"a {entry.tag} in {image} needs a label and its coordinates", KeyError, ValueError):
        name, degrees = tidy_name(label or entry.attrib["label"]), float(entry.get("rotation", 0))
        if entry.tag == "polygon":
            return polygon_shape(name, [float(value) for value in re.split("[,;]", entry.attrib["points"])])
        if entry.tag == "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            turns = np.linspace(0, 2 * math.pi, 32, endpoint=False)
            corner, right, _, below = geometry.quads_from_rects([0, 0, across, down, math.radians(degrees)])[0]
            outline = np.outer(np.cos(turns), right - corner) + np.outer(np.sin(turns), below - corner) + (x, y)
            turned = box_shape(name, x - across, y - down, x + across, y + down, degrees)
            return turned._replace(kind="polygon", box=(*outline.min(0), *outline.max(0)))
        if entry.tag == "mask":
            x, y, width, height = numbers("left", "top", "width", "height")
            return box_shape(name, x, y, x + width, y + height)
        x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
        return box_shape(name, x1, y1, x2, y2, degrees)
