"""COCO JSON: data sets, and the lists of results that pycocotools scores. Polygons become oriented boxes."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mmaerial.formats.folders import ImageFinder, files_by_stem, subfolders
from mmaerial.formats.labels import LabelledScene, LabelSet, NoLabels
from mmaerial.formats.shapes import Shape, box_shape, polygon_shape, scenes_of
from mmaerial.formats.splits import choose_split, is_split_name
from mmaerial.formats.text import read_text, start_of, tidy_name
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError, blame

_MALFORMED = (KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError)
_OTHER_TASKS = ("captions", "person_keypoints", "panoptic", "stuff")


@dataclass(frozen=True)
class _Contents:
    """A data set's images and categories by id, the images in the order in which pycocotools takes them."""

    file: Path
    images: dict[Any, str]
    names: dict[Any, str]
    annotations: list[Any]

    @classmethod
    def of(cls, file: Path, content: Any) -> "_Contents":
        with blame(
            file, "needs images with id and file_name, categories with id and name, and annotations", *_MALFORMED
        ):
            names = {entry["id"]: tidy_name(entry["name"]) or str(entry["id"]) for entry in content["categories"]}
            images = {entry["id"]: entry["file_name"].replace("\\", "/") for entry in content["images"]}
            if len(images) < len(content["images"]):
                raise ValueError("two images have one id")
            in_order = sorted(images.items(), key=lambda image: (isinstance(image[0], str), image[0]))
            return cls(file, dict(in_order), names, list(content.get("annotations", [])))

    def shapes(self) -> dict[str, list[Shape]]:
        """By the image's name."""
        shapes: dict[str, list[Shape]] = {name: [] for name in self.images.values()}
        # Some tools write an id as a number in one place, and as text in another.
        images, names = (
            {form: name for key, name in ids.items() for form in (key, str(key))} for ids in (self.images, self.names)
        )
        for number, entry in enumerate(self.annotations, 1):
            with blame(
                self.file, f"annotation {number} needs a known image_id and category_id, and a bbox", *_MALFORMED
            ):
                shapes[images[entry["image_id"]]].append(_shape(entry, names[entry["category_id"]]))
        return shapes


def recognises(root: Path) -> bool:
    return bool(label_files(root))


def label_files(root: Path) -> list[Path]:
    return list(filter(_looks_like_coco, _files(root)))


def _label_file(root: Path, split: str | None) -> Path:
    """``root`` is one file, or a folder in which ``split`` is a word of a file's name, or of its folder's."""
    files = [root] if root.is_file() else label_files(root)
    if not files:
        raise NoLabels(f"{root}: holds no COCO file")
    if split:
        by_name = {f"{f.parent.name}/{f.stem}" if _is_in_split_folder(f, root) else f.stem: f for f in files}
        return by_name[choose_split(root, split, by_name, by_words=True)]
    if len(files) > 1:
        raise InputError(f"{root}: holds several COCO files ({', '.join(map(str, files))}); name a split or a file")
    return files[0]


def read(root: Path, split: str | None = None) -> LabelSet:
    file = _label_file(root, split)
    content = _load(file)
    contents = _Contents.of(file, content)
    if "annotations" not in content:
        raise NoLabels(f"{file}: has no annotations")
    subset = file.stem.removeprefix("instances_")
    bases = (file.parent, file.absolute().parent.parent)
    folders = [base / inner for base in bases for inner in ("", subset, f"images/{subset}", "images")]
    find = ImageFinder(folders, [root if root.is_dir() and not _is_in_split_folder(file, root) else file.parent])
    images = ((find(name) or file.parent / name, shapes) for name, shapes in contents.shapes().items())
    scenes = scenes_of(images, boxes_as_polygons=True)
    labels = LabelSet.gathered(root, [replace(scene, crowds=True) for scene in scenes], list(contents.names.values()))
    return replace(labels, coco_file=file)


def read_results(path: Path, ground_truth: Path | None) -> dict[str, Detections]:
    """By image name, from a data set with scores, or a list of results whose ids are those of ``ground_truth``."""
    content = _load(path)
    if not isinstance(content, list):
        contents = _Contents.of(path, content)
    elif ground_truth:
        contents = replace(_Contents.of(ground_truth, _load(ground_truth)), file=path, annotations=content)
    else:
        raise InputError(f"{path}: names its images by id, so the labels must be the COCO file that has those ids")
    shapes = {name: found for name, found in contents.shapes().items() if found or not isinstance(content, list)}
    if not all("score" in entry for entry in contents.annotations):
        raise InputError(f"{path}: holds annotations with no score, so these are not results")
    scenes = scenes_of((Path(name), found) for name, found in shapes.items())
    return {name: scene.objects for name, scene in zip(shapes, scenes, strict=True)}


def write(path: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    """A data set whose annotations also carry a ``score``, so they serve as COCO results too."""
    images: list[dict] = []
    annotations: list[dict] = []
    for image_id, scene in enumerate(scenes, 1):
        width, height = scene.size
        images.append({"id": image_id, "file_name": str(scene.image.absolute()), "width": width, "height": height})
        objects = scene.objects
        for index, (x1, y1, x2, y2) in enumerate(scene.boxes.tolist()):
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


def write_results(path: Path, results: Mapping[int, Detections], ground_truth: Path) -> None:
    """The list that ``COCO(ground_truth).loadRes`` takes. ``results`` are by the number of their scene in that set."""
    contents = _Contents.of(ground_truth, _load(ground_truth))
    image_ids = list({name: key for key, name in contents.images.items()}.values())
    category_ids = {name.casefold(): key for key, name in contents.names.items()}
    entries = [
        {
            "image_id": image_ids[number],
            "category_id": category_ids[name.casefold()],
            "bbox": [round(value, 2) for value in (x1, y1, x2 - x1, y2 - y1)],
            "score": score,
        }
        for number, found in sorted(results.items())
        for name, (x1, y1, x2, y2), score in zip(found.names, found.boxes.tolist(), found.scores.tolist(), strict=True)
    ]
    path.write_text(json.dumps(entries))


def _load(file: Path) -> Any:
    with blame(file, "is not valid JSON", ValueError, RecursionError):
        return json.loads(read_text(file))


def _files(root: Path) -> list[Path]:
    if root.is_file():
        return [root] if root.suffix.lower() == ".json" else []
    inner = [
        folder for folder in subfolders(root) if folder.name.lower() == "annotations" or is_split_name(folder.name)
    ]
    files = [file for folder in (root, *inner) for file in files_by_stem(folder, ".json").values()]
    return [file for file in files if not file.name.startswith(_OTHER_TASKS)]


def _is_in_split_folder(file: Path, root: Path) -> bool:
    return file.parent != root and is_split_name(file.parent.name)


def _looks_like_coco(path: Path) -> bool:
    start = start_of(path)
    return b'"images"' in start or b'"annotations"' in start


def _shape(entry: dict[str, Any], name: str) -> Shape:
    polygons, attributes = entry.get("segmentation"), entry.get("attributes")
    degrees = float(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0  # as CVAT writes it
    has_polygon = isinstance(polygons, list) and any(polygons) and not degrees
    box = None
    if entry.get("bbox") or not has_polygon:
        x, y, width, height = map(float, entry["bbox"])
        box = (x, y, x + width, y + height)
        shape = box_shape(name, *box, degrees)
    if has_polygon:
        shape = polygon_shape(name, np.hstack(entry["segmentation"]))._replace(box=box)
    return shape._replace(
        ignored=any(entry.get(flag) not in (None, 0, "0", "", "false") for flag in ("iscrowd", "ignore")),
        score=1.0 if entry.get("score") is None else float(entry["score"]),
        area=float(entry.get("area") or 0) or None,
    )
