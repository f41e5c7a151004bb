"""DOTA: ``x1 y1 ... x4 y4 class difficult`` in pixels, and the files that its evaluation server takes."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from mmaerial.formats.folders import child, files_by_stem, images_by_stem, paired, split_folder
from mmaerial.formats.labels import LabelledScene, LabelSet, named_objects
from mmaerial.formats.naming import linked_images, uniquely_named
from mmaerial.formats.text import read_rows
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError

_LABEL_FOLDERS = ("labelTxt", "labelTxt-v1.0", "labelTxt-v1.5", "labelTxt-v2.0", "annfiles")


def recognises(root: Path) -> bool:
    return any(child(folder, *_LABEL_FOLDERS) for folder in (root, child(root, "train") or root))


def read(root: Path, split: str | None = None, labels: str | None = None) -> LabelSet:
    """``labels`` names the folder of label files inside the split, where there are several versions."""
    folder = split_folder(root, split)
    label_folder = folder / labels if labels else child(folder, *_LABEL_FOLDERS) or folder
    # The official archives unpack into a further folder.
    inner = child(label_folder, "labelTxt", *(f"DOTA-v{version}_{split}" for version in ("1.5", "2.0")))
    files = files_by_stem(label_folder, ".txt") or files_by_stem(inner or label_folder, ".txt")
    if not files:
        raise InputError(f"{label_folder}: holds no DOTA label files; name a split, or unpack labelTxt here")
    images = images_by_stem(child(folder, "images") or folder)
    return LabelSet.gathered(root, [_scene(image, file) for image, file in paired(images, files)])


def write(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    words = _words(classes)
    annotated = linked_images(folder / "images", scenes)
    (folder / "labelTxt").mkdir()
    for link, scene in annotated:
        objects = scene.objects
        rows = zip(_corner_texts(objects.quads), objects.labels, objects.ignored, strict=True)
        text = "".join(f"{corners} {words[label]} {ignored:d}\n" for corners, label, ignored in rows)
        (folder / "labelTxt" / f"{link.stem}.txt").write_text(text, encoding="utf-8")


def write_submission(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    """``Task1_CLASS.txt`` with outlines, and ``Task2_CLASS.txt`` with upright boxes."""
    folder.mkdir()
    named = list(uniquely_named(scenes))
    for label, word in enumerate(_words(classes)):
        for task, coordinates in ((1, "quads"), (2, "boxes")):
            with (folder / f"Task{task}_{word}.txt").open("w", encoding="utf-8") as file:
                for stem, scene in named:
                    objects = scene.objects[scene.objects.labels == label]
                    rows = zip(objects.scores, _corner_texts(getattr(objects, coordinates)), strict=True)
                    file.writelines(f"{stem} {score:.4f} {corners}\n" for score, corners in rows)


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
