"""UCAS-AOD: ``x1 y1 ... x4 y4 theta x y w h`` beside each image. The folder is the class."""

from pathlib import Path

from mmaerial.formats.folders import child, files_by_stem, images_by_stem, paired
from mmaerial.formats.labels import LabelledScene, LabelSet, named_objects
from mmaerial.formats.splits import choose_split
from mmaerial.formats.text import read_rows
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError

_CLASSES = ("car", "plane")
_HELD_OUT_EVERY = 5


def recognises(root: Path) -> bool:
    return any(files_by_stem(folder, ".txt") for name in _CLASSES if (folder := child(root, name)))


def read(root: Path, split: str | None = None, folders: tuple[str, ...] = _CLASSES) -> LabelSet:
    """The set has no split of its own: ``val`` is every fifth image of each folder, and ``train`` the rest."""
    split = split and choose_split(root, split, ("train", "val"))
    if not recognises(root):
        raise InputError(f"{root}: expected the folders CAR and PLANE here")
    scenes = []
    for name in folders:
        folder = child(root, name)
        pairs = paired(images_by_stem(folder), files_by_stem(folder, ".txt")) if folder else []
        for number, (image, file) in enumerate(pairs, 1):
            if split is None or (split == "val") == (number % _HELD_OUT_EVERY == 0):
                scenes.append(_scene(image, file, name.lower()))
    return LabelSet.gathered(root, scenes)


def _scene(image: Path, file: Path | None, name: str) -> LabelledScene:
    rows = read_rows(file) if file else []
    for row in rows:
        row.expect((13,), "`x1 y1 ... x4 y4 theta x y w h`")
    quads = geometry.quads_from_corners([row.numbers()[:8] for row in rows])
    return LabelledScene(image, named_objects(quads, [name] * len(rows)), oriented=True)
