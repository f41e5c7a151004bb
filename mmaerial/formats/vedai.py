"""VEDAI: one label file for the set, or one for each image, whose columns are in another order."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from mmaerial.formats.folders import child, files_by_stem, images_by_stem, listed_names
from mmaerial.formats.labels import LabelledScene, LabelSet, named_objects
from mmaerial.formats.splits import choose_split
from mmaerial.formats.text import Row, read_rows
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError

CLASSES = {
    1: "car", 2: "truck", 4: "tractor", 5: "camper", 7: "motorcycle", 8: "bus", 9: "van", 10: "other",
    11: "pickup", 23: "boat", 31: "plane",
}  # fmt: skip
_SPLITS = {"train": "fold01", "val": "fold01test"}
_LABEL_FILE = re.compile(r"\d+|annotation\d+")
_COLUMNS = {15: (12, 4), 14: (3, 6)}  # by their number: where the class is, and the first corner


def recognises(root: Path) -> bool:
    return any(_has_size(root, size) for size in (1024, 512))


def read(root: Path, split: str | None = None, size: int | None = None, band: str = "co") -> LabelSet:
    """``split`` is a fold's list, such as ``fold03`` or ``fold03test``; ``band`` is ``co`` or ``ir``."""
    size = size or (512 if _has_size(root, 512) and not _has_size(root, 1024) else 1024)
    folder = child(root, f"Annotations{size}") or root
    rows = _rows_by_image(folder, size)
    image_folder = child(root, f"Vehicules{size}", f"Vehicles{size}") or root
    images = {
        int(match[1]): image
        for stem, image in images_by_stem(image_folder).items()
        if (match := re.fullmatch(rf"(\d+)_{band}", stem))
    }
    numbers = _fold(folder, split) if split else sorted({*rows, *images})
    scenes = [_scene(images.get(number, image_folder / f"{number:08}_{band}.png"), rows[number]) for number in numbers]
    return LabelSet.gathered(root, scenes, list(CLASSES.values()))


def _has_size(root: Path, size: int) -> bool:
    return child(root, f"Annotations{size}", f"annotation{size}.txt") is not None


def _rows_by_image(folder: Path, size: int) -> dict[int, list[Row]]:
    rows = defaultdict(list)
    if whole_set := child(folder, f"annotation{size}.txt"):
        for row in read_rows(whole_set):
            row.expect((15,), "`image cx cy angle x1..x4 y1..y4 class contained occluded`")
            rows[row.whole_number(0)].append(row)
    for stem, file in () if whole_set else files_by_stem(folder, ".txt").items():
        for row in read_rows(file) if stem.isdecimal() else []:
            row.expect((14,), "`cx cy angle class contained occluded x1..x4 y1..y4`")
            rows[int(stem)].append(row)
    if not rows:
        raise InputError(f"{folder}: holds no VEDAI labels; unpack Annotations{size} here")
    return rows


def _fold(folder: Path, split: str) -> list[int]:
    lists = {stem: file for stem, file in files_by_stem(folder, ".txt").items() if not _LABEL_FILE.fullmatch(stem)}
    lists |= {name: lists[fold] for name, fold in _SPLITS.items() if fold in lists}
    listing = lists[choose_split(folder, split, lists)]
    return [Row(listing, line, [entry]).whole_number(0) for line, entry in enumerate(listed_names(listing), 1)]


def _scene(image: Path, rows: list[Row]) -> LabelledScene:
    names, corners = [], []
    for row in rows:
        class_column, first_corner = _COLUMNS[len(row.fields)]
        names.append(row.looked_up(class_column, CLASSES))
        corners.append(row.numbers()[first_corner : first_corner + 8])
    quads = geometry.quads_from_corners(np.reshape(corners, (-1, 2, 4)).transpose(0, 2, 1))
    return LabelledScene(image, named_objects(quads, names), oriented=True)
