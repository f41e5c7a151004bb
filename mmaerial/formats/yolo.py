"""YOLO: ``class cx cy w h`` or ``class x1 y1 x2 y2 x3 y3 ...``, as fractions of the image, and perhaps a confidence."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmaerial.formats.labels import LabelledScene, LabelSet
from mmaerial.formats.naming import with_images_in
from mmaerial.formats.shapes import Shape, box_shape, polygon_shape, scenes_of
from mmaerial.formats.text import Row, read_rows
from mmaerial.formats.yolo_layout import Layout, is_yolo
from mmaerial.rasters import image_size
from mmaerial.scenes import geometry

_FURTHEST = 2.0  # boxes may reach past the image, but not as far as pixel coordinates would

recognises = is_yolo


def read(root: Path, split: str | None = None) -> LabelSet:
    layout = Layout.of(root)
    classes = layout.classes()
    images, absent = layout.images(split)
    files, orphans = layout.label_files(images, whole_set=split is None)
    scenes = scenes_of((image, _shapes(image, file, classes)) for image, file in zip(images, files, strict=True))
    named = {file.stem for file in orphans}
    orphans += [image for image in absent if image.stem not in named]
    return replace(LabelSet.gathered(root, scenes, classes), orphans=orphans)


def write(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    """A folder that trains as it is, wherever it is moved."""
    import yaml

    placed = with_images_in(folder / "images", scenes)
    oriented = any(scene.oriented and not geometry.are_upright(scene.objects.quads) for _, scene in placed)
    (folder / "labels").mkdir()
    for image, scene in placed:
        quads = scene.objects.quads if oriented else geometry.quads_from_boxes(scene.boxes)
        quads = (quads / scene.size).clip(0, 1)  # trainers drop a whole image for one coordinate outside it
        low, high = np.hsplit(geometry.envelopes(quads), 2)
        values = quads.reshape(-1, 8) if oriented else np.hstack([(low + high) / 2, high - low])
        table = np.column_stack([scene.objects.labels, values])[~scene.objects.ignored & (geometry.areas(quads) > 0)]
        np.savetxt(folder / "labels" / f"{image.stem}.txt", table, ["%d"] + ["%.8f"] * values.shape[1])
    names = yaml.safe_dump({"names": list(classes)}, allow_unicode=True)
    splits = "train: images\nval: images  # the training images: point this at others for an honest score\n"
    (folder / "data.yaml").write_text(splits + names, encoding="utf-8")


def _shapes(image: Path, label_file: Path | None, classes: list[str]) -> list[Shape]:
    rows = read_rows(label_file) if label_file else []
    size = np.array(image_size(image) if rows else (1, 1))
    return [_shape(row, classes, size) for row in rows]


def _shape(row: Row, classes: list[str], size: np.ndarray) -> Shape:
    if len(row.fields) < 5:
        row.expect((), "`class cx cy w h` or `class x1 y1 x2 y2 x3 y3 ...`")
    values = row.numbers(1)
    score = values.pop() if len(values) % 2 else 1.0
    if max(map(abs, values)) > _FURTHEST:
        raise row.error("coordinates must be fractions of the image, but these look like pixels")
    if not 0 <= score <= 1:
        raise row.error(f"the last column, {score:g}, should be a confidence from 0 to 1")
    if len(values) > 4:
        return polygon_shape(_name(row, classes), np.reshape(values, (-1, 2)) * size)._replace(score=score)
    (x, y, width, height), (across, down) = values, size.tolist()
    if width < 0 or height < 0:
        raise row.error("the width and height cannot be negative")
    sides = ((x - width / 2) * across, (y - height / 2) * down, (x + width / 2) * across, (y + height / 2) * down)
    return box_shape(_name(row, classes), *sides)._replace(score=score)


def _name(row: Row, classes: list[str]) -> str:
    number = row.whole_number(0)
    if classes and number >= len(classes):
        raise row.error(f"class {number} has no name; there are {len(classes)} names, numbered from 0")
    return classes[number] if classes else str(number)
