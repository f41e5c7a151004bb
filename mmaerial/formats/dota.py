"""DOTA: ``x1 y1 ... x4 y4 class difficult`` in pixels, and the files that its evaluation server takes."""

import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from mmaerial.formats.folders import by_stem, child, files_below, files_by_stem, images_by_stem, paired, split_folder
from mmaerial.formats.labels import LabelledScene, LabelSet, NoLabels, named_objects
from mmaerial.formats.naming import uniquely_named, with_images_in
from mmaerial.formats.text import read_rows
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError

_LABEL_FOLDERS = ("labelTxt", "labelTxt-v1.0", "labelTxt-v1.5", "labelTxt-v2.0", "annfiles")
_CLASSES = (
    "plane", "baseball-diamond", "bridge", "ground-track-field", "small-vehicle", "large-vehicle", "ship",
    "tennis-court", "basketball-court", "storage-tank", "soccer-ball-field", "roundabout", "harbor", "swimming-pool",
    "helicopter", "container-crane", "airport", "helipad",
)  # fmt: skip


def recognises(root: Path) -> bool:
    return any(child(folder, *_LABEL_FOLDERS) for folder in (root, child(root, "train") or root))


def read(root: Path, split: str | None = None, labels: str | None = None) -> LabelSet:
    """``labels`` names the folder of label files inside the split, where there are several versions."""
    folder = split_folder(root, split)
    label_folder = folder / labels if labels else child(folder, *_LABEL_FOLDERS) or folder
    # The official archives unpack into a further folder.
    inner = child(label_folder, "labelTxt", *(f"DOTA-v{version}_{split}" for version in ("1.5", "2.0")))
    files = files_by_stem(label_folder, ".txt") or files_by_stem(inner or label_folder, ".txt")
    if not inner and label_folder != folder:
        files = by_stem(files_below(label_folder, ".txt"))
    if not files:
        raise NoLabels(f"{label_folder}: holds no DOTA label files; name a split, or unpack labelTxt here")
    images = images_by_stem(child(folder, "images") or folder)
    return LabelSet.gathered(root, [_scene(image, file) for image, file in paired(images, files)])


def write(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    words = _words(classes)
    placed = with_images_in(folder / "images", scenes)
    (folder / "labelTxt").mkdir()
    for image, scene in placed:
        objects = scene.objects
        rows = zip(_corner_texts(objects.quads), objects.labels, objects.ignored, strict=True)
        text = "".join(f"{corners} {words[label]} {ignored:d}\n" for corners, label, ignored in rows)
        (folder / "labelTxt" / f"{image.stem}.txt").write_text(text, encoding="utf-8")


def write_submission(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    """``Task1_CLASS.txt`` with outlines and ``Task2_CLASS.txt`` with upright boxes, and each task's archive.

    The server wants a file for every class of DOTA, and fails on an empty one, so that gets one pixel with score 0.
    """
    folder.mkdir()
    named, words = list(uniquely_named(scenes)), _words(classes)
    pixel = Detections.of(geometry.quads_from_boxes([0, 0, 1, 1]), 0.0)
    for label, word in enumerate(dict.fromkeys([*words, *_CLASSES])):
        parts = [(stem, scene.objects[scene.objects.labels == label]) for stem, scene in named]
        parts = [part for part in parts if len(part[1])] or [(stem, pixel) for stem, _ in named[:1]]
        for task, coordinates in ((1, "quads"), (2, "boxes")):
            path = folder / f"Task{task}_{word}.txt"
            with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
                for stem, objects in parts:
                    rows = zip(objects.scores, _corner_texts(getattr(objects, coordinates)), strict=True)
                    file.writelines(f"{stem} {score:.4f} {corners}\n" for score, corners in rows)
            with zipfile.ZipFile(folder / f"Task{task}.zip", "a", zipfile.ZIP_DEFLATED) as archive:
                archive.write(path, path.name)


def _scene(image: Path, file: Path | None) -> LabelledScene:
    rows = read_rows(file) if file else []
    for row in rows:
        row.expect((9, 10), "`x1 y1 ... x4 y4 class [difficult]`")
    quads = geometry.quads_from_corners([row.numbers(0, 8) for row in rows])
    difficult = [len(row.fields) == 10 and row.whole_number(9) > 0 for row in rows]
    return LabelledScene(image, named_objects(quads, [row.fields[8] for row in rows], difficult), oriented=True)


def _words(classes: Sequence[str]) -> list[str]:
    """Class names that fit one column and a file name."""
    words = [re.sub(r"[^\w.+-]+", "-", name) for name in classes]
    if len({word.casefold() for word in words}) < len(words):
        raise InputError(f"the classes {list(classes)} cannot be told apart once they are single words, as DOTA needs")
    return words


def _corner_texts(coordinates: np.ndarray) -> list[str]:
    return [" ".join(f"{value:.2f}" for value in row.flat) for row in coordinates]
