"""Munich (DLR 3K): one ``IMAGE_kind.samp`` for each image and kind of vehicle."""

import math
import re
from collections import defaultdict
from pathlib import Path

from mmaerial.formats.folders import child, files_by_stem, images_by_stem, split_folder
from mmaerial.formats.labels import LabelledScene, LabelSet, named_objects
from mmaerial.formats.text import Row, read_rows
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError

CLASSES = {
    10: "car", 16: "van", 11: "car-trailer", 17: "van-trailer", 20: "long-truck", 22: "truck",
    23: "truck-trailer", 30: "bus",
}  # fmt: skip
_ROAD_MARKING = 110
_KIND = re.compile(r"_(dashed_line|[a-z]+(_trail)?)$", re.IGNORECASE)


def recognises(root: Path) -> bool:
    return bool(files_by_stem(child(root, "Train", "Test") or root, ".samp"))


def read(root: Path, split: str | None = None) -> LabelSet:
    halves = [half for name in ("Train", "Test") if (half := child(root, name))]
    folders = halves if halves and split is None else [split_folder(root, split)]
    scenes = [scene for folder in folders for scene in _scenes(folder)]
    return LabelSet.gathered(root, scenes, list(CLASSES.values()))


def _scenes(folder: Path) -> list[LabelledScene]:
    images = images_by_stem(folder)
    rows: dict[str, list[Row]] = defaultdict(list)
    for file in files_by_stem(folder, ".samp").values():
        stem = _KIND.sub("", file.stem)
        images.setdefault(stem.casefold(), folder / f"{stem}.JPG")
        rows[stem.casefold()] += read_rows(file)
    if not rows:
        raise InputError(f"{folder}: holds no .samp label files")
    return [_scene(image, rows[stem]) for stem, image in sorted(images.items())]


def _scene(image: Path, rows: list[Row]) -> LabelledScene:
    names, rects, difficult = [], [], []
    for row in rows:
        row.expect((7, 8), "`id type cx cy half_length half_width angle [difficult]`")
        if row.whole_number(1) != _ROAD_MARKING:
            x, y, half_length, half_width, anticlockwise, *flag = row.numbers(2)
            if min(half_length, half_width) < 0:
                raise row.error("a size cannot be negative")
            names.append(row.looked_up(1, CLASSES))
            rects.append([x, y, 2 * half_length, 2 * half_width, -math.radians(anticlockwise)])
            difficult.append(any(flag) or not half_length * half_width)  # nothing can match a box of no size
    return LabelledScene(image, named_objects(geometry.quads_from_rects(rects), names, difficult), oriented=True)
