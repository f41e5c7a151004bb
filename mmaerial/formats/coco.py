"""COCO JSON. Polygons become oriented boxes."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mmaerial.formats.folders import child, entries_of, files_by_stem
from mmaerial.formats.labels import LabelledScene, LabelSet, MissingSplit, named_objects
from mmaerial.formats.text import read_text
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError, blame

_MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError)
_OTHER_TASKS = ("captions", "person_keypoints", "panoptic", "stuff")
_SNIFF_BYTES = 2**16


def recognises(root: Path) -> bool:
    return bool(label_files(root))


def label_files(root: Path) -> list[Path]:
    return list(filter(_looks_like_coco, _files(root)))


def read(root: Path, split: str | None = None) -> LabelSet:
    """``root`` is one file, or a folder in which ``split`` is part of a file's name, or its folder's."""
    files = [root] if root.is_file() else label_files(root)
    if split:
        files = [
            file
            for file in files
            if split.casefold() in f"{file.parent.name * (file.parent != root)}/{file.stem}".casefold()
        ]
    if not files:
        raise MissingSplit(f"{root}: holds no COCO file" + (f" for the split {split!r}" if split else ""))
    if len(files) > 1:
        raise InputError(f"{root}: holds several COCO files ({', '.join(map(str, files))}); name a split or a file")
    file = files[0]

    with blame(file, "is not valid JSON", ValueError, RecursionError):
        content = json.loads(read_text(file))
    with blame(file, "needs images with id and file_name, categories with id and name, and annotations", *_MALFORMED):
        names = {entry["id"]: entry["name"].strip() for entry in content["categories"]}
        images = {entry["id"]: entry["file_name"].replace("\\", "/") for entry in content["images"]}
        annotations = list(content["annotations"])
    objects = defaultdict(list)
    for number, entry in enumerate(annotations, 1):
        with blame(file, f"annotation {number} needs a known image_id and category_id, and a bbox", *_MALFORMED):
            ignored = bool(entry.get("iscrowd") or entry.get("ignore"))
            objects[images[entry["image_id"]]].append((*_outline(entry), names[entry["category_id"]], ignored))
    locate = _locator(file)
    scenes = [_scene(locate(name), objects[name]) for name in images.values()]
    return LabelSet.gathered(root, scenes, list(dict.fromkeys(names.values())))


def write(path: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    """A data set whose annotations also carry a ``score``, so they serve as COCO results too."""
    images: list[dict] = []
    annotations: list[dict] = []
    for image_id, scene in enumerate(scenes, 1):
        width, height = scene.size
        images.append({"id": image_id, "file_name": str(scene.image.absolute()), "width": width, "height": height})
        objects = scene.objects
        for index, (x1, y1, x2, y2) in enumerate(objects.boxes.tolist()):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": int(objects.labels[index]) + 1,
                    "bbox": [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)],
                    "segmentation": objects.quads[index].reshape(1, 8).round(2).tolist(),
                    "area": round((x2 - x1) * (y2 - y1), 2),
                    "iscrowd": int(objects.ignored[index]),
                    "score": round(float(objects.scores[index]), 4),
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, 1)]
    path.write_text(json.dumps({"categories": categories, "images": images, "annotations": annotations}))


def _files(root: Path) -> list[Path]:
    if root.is_file():
        return [root] if root.suffix.lower() == ".json" else []
    folders = [root, *(child(root, name) for name in ("annotations", "train", "val", "valid", "test"))]
    files = [file for folder in folders if folder for file in files_by_stem(folder, ".json").values()]
    return [file for file in files if not file.name.startswith(_OTHER_TASKS)]


def _looks_like_coco(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_SNIFF_BYTES)
    return b'"images"' in start or b'"annotations"' in start


def _outline(entry: dict[str, Any]) -> tuple[np.ndarray, bool]:
    """The object's quad, and whether it came from a polygon."""
    polygons = entry.get("segmentation")
    has_polygon = isinstance(polygons, list) and any(polygons)
    if has_polygon:
        points = np.hstack(entry["segmentation"]).astype(float).reshape(-1, 2)
    else:
        x, y, width, height = map(float, entry["bbox"])
        if width < 0 or height < 0:
            raise ValueError("a size is negative")
        points = geometry.quads_from_boxes([x, y, x + width, y + height])[0]
    if not np.isfinite(points).all():
        raise ValueError("a coordinate is not a number")
    return points if len(points) == 4 else geometry.quad_around(points), has_polygon


def _scene(image: Path, objects: list[tuple]) -> LabelledScene:
    corners, from_polygon, names, ignored = zip(*objects, strict=True) if objects else ((), (), (), ())
    quads = geometry.quads_from_corners(corners)
    # Many tools repeat each bbox as a polygon.
    return LabelledScene(
        image, named_objects(quads, names, ignored), all(from_polygon) and not geometry.are_upright(quads)
    )


def _locator(file: Path) -> Callable[[str], Path]:
    """Finds an image by the name that a file gives it, in any letter case, as Windows would."""
    split = file.stem.removeprefix("instances_")
    bases = (file.parent, file.absolute().parent.parent)
    folders = [base / inner for base in bases for inner in ("", split, f"images/{split}", "images")]
    listing = cache(entries_of)

    def locate(name: str) -> Path:
        places = [folder / tail for tail in (name, Path(name).name) for folder in folders]
        in_any_case = (listing(place.parent).get(place.name.casefold()) for place in places)
        return next(filter(None, chain((place for place in places if place.is_file()), in_any_case)), places[0])

    return locate
