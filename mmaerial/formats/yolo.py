"""YOLO: ``class cx cy w h`` or ``class x1 y1 ... x4 y4``, as fractions of the image."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from mmaerial.formats.folders import child, files_by_stem, listed_names
from mmaerial.formats.labels import LabelledScene, LabelSet, MissingSplit, named_objects
from mmaerial.formats.naming import linked_images
from mmaerial.formats.text import Row, read_rows, read_text
from mmaerial.rasters import image_size, images_in
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError

_DESCRIPTIONS = ("data.yaml", "data.yml", "dataset.yaml")
_NAME_LISTS = ("classes.txt", "obj.names")
_FURTHEST = 2.0  # boxes may reach past the image, but not as far as pixel coordinates would


def recognises(root: Path) -> bool:
    has_folders = any(child(folder, "images") and child(folder, "labels") for folder in (root, root / "train"))
    return has_folders or child(root, *_DESCRIPTIONS, *_NAME_LISTS) is not None


def read(root: Path, split: str | None = None) -> LabelSet:
    description = _description(root)
    classes = _classes(root, description)
    label_files = cache(lambda folder: files_by_stem(folder, ".txt"))
    label_folder = cache(_label_folder)
    images = _images(root, description, split)
    files = [label_files(label_folder(image.parent)).get(image.stem.casefold()) for image in images]
    scenes = [_scene(image, file, classes) for image, file in zip(images, files, strict=True)]
    folders = {label_folder(image.parent) for image in images}
    unused = {file for folder in folders for file in label_files(folder).values()}.difference(files)
    orphans = sorted(file for file in unused if file.name.lower() not in _NAME_LISTS)
    return replace(LabelSet.gathered(root, scenes, classes), orphans=orphans)


def write(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    annotated = linked_images(folder / "images", scenes)
    oriented = not all(geometry.are_upright(scene.objects.quads) for _, scene in annotated)
    (folder / "labels").mkdir()
    for link, scene in annotated:
        objects = scene.objects[~scene.objects.ignored].moved([1 / side for side in scene.size])
        low, high = np.hsplit(objects.boxes, 2)
        values = objects.quads.reshape(-1, 8) if oriented else np.hstack([(low + high) / 2, high - low])
        table = np.column_stack([objects.labels, values])
        np.savetxt(folder / "labels" / f"{link.stem}.txt", table, ["%d"] + ["%.8f"] * values.shape[1])
    description = yaml.safe_dump({"train": "images", "names": list(classes)}, allow_unicode=True)
    (folder / "data.yaml").write_text(description, encoding="utf-8")


def _description(root: Path) -> dict[str, Any]:
    path = child(root, *_DESCRIPTIONS)
    if path is None:
        return {}
    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)  # text only: a class named `no` stays so
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
        raise InputError(f"{path}:{mark.line + 1 if mark else 1}: is not valid YAML ({problem})") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected keys such as train, val and names")
    return content


def _classes(root: Path, description: dict[str, Any]) -> list[str]:
    names = description.get("names")
    if isinstance(names, dict):
        if set(names) != set(map(str, range(len(names)))):
            raise InputError(f"{child(root, *_DESCRIPTIONS)}: names must be numbered from 0 without gaps")
        return [str(names[str(number)]) for number in range(len(names))]
    if isinstance(names, list):
        return [str(name) for name in names]
    listing = child(root, *_NAME_LISTS) or child(root / "labels", *_NAME_LISTS)
    return listed_names(listing) if listing else []


def _images(root: Path, description: dict[str, Any], split: str | None) -> list[Path]:
    if split is None:
        return images_in(child(root, "images") or root)
    entries = description.get(split)
    if not entries:
        return _images_at(root, [f"images/{split}", f"{split}/images", f"{split}.txt", split])
    # Descriptions often hold their author's own paths, so shorter and shorter tails are tried too.
    images = []
    for entry in entries if isinstance(entries, list) else [entries]:
        parts = Path(description.get("path", ""), str(entry).replace("\\", "/")).parts
        images += _images_at(root, [str(Path(*parts[start:])) for start in range(len(parts))] or ["."])
    return images


def _images_at(root: Path, places: list[str]) -> list[Path]:
    for place in places:
        path = root / place
        if path.is_dir():
            return images_in(path)
        if path.is_file():
            return [path.parent / name for name in listed_names(path)]
    raise MissingSplit(f"{root}: found no images; looked for {', '.join(places)}")


def _label_folder(folder: Path) -> Path:
    """The folder with its last ``images`` turned into ``labels``, or else the folder itself."""
    for ancestor in (folder, *folder.parents):
        if ancestor.name.casefold() == "images" and (labels := child(ancestor.parent, "labels")):
            return labels / folder.relative_to(ancestor)
    return folder


def _scene(image: Path, label_file: Path | None, classes: list[str]) -> LabelledScene:
    rows = read_rows(label_file) if label_file else []
    corners = np.array([_corners(row) for row in rows]).reshape(-1, 4, 2)
    quads = geometry.quads_from_corners(corners * image_size(image))
    objects = named_objects(quads, [_name(row, classes) for row in rows])
    return LabelledScene(image, objects, oriented=bool(rows) and all(len(row.fields) == 9 for row in rows))


def _corners(row: Row) -> list[float]:
    row.expect((5, 9), "`class cx cy w h` or `class x1 y1 ... x4 y4`")
    values = row.numbers(1)
    if max(map(abs, values)) > _FURTHEST:
        raise row.error("coordinates must be fractions of the image, but these look like pixels")
    if len(values) == 8:
        return values
    x, y, width, height = values
    if width < 0 or height < 0:
        raise row.error("the width and height cannot be negative")
    x1, y1, x2, y2 = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return [x1, y1, x2, y1, x2, y2, x1, y2]


def _name(row: Row, classes: list[str]) -> str:
    number = row.whole_number(0)
    if classes and number >= len(classes):
        raise row.error(f"class {number} has no name; there are {len(classes)} names, numbered from 0")
    return classes[number] if classes else str(number)
