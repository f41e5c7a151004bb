"""Finding files in data folders, whatever their letter case."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import chain, tee
from pathlib import Path, PureWindowsPath

from mmaerial.formats.splits import choose_split, is_split_name
from mmaerial.formats.text import read_text
from mmaerial.rasters import images_in
from mmaerial.utils.errors import InputError
from mmaerial.utils.own_outputs import is_own_folder, is_own_picture


def entries_of(folder: Path) -> dict[str, Path]:
    """By lower-case name."""
    return {entry.name.casefold(): entry for entry in folder.iterdir()} if folder.is_dir() else {}


def child(folder: Path, *names: str) -> Path | None:
    """The first of these entries that the folder has."""
    entries = entries_of(folder)
    return next((entries[name.casefold()] for name in names if name.casefold() in entries), None)


def subfolders(folder: Path) -> list[Path]:
    return sorted(entry for entry in entries_of(folder).values() if entry.name[0] != "." and entry.is_dir())


def split_folder(root: Path, split: str | None) -> Path:
    if split is None:
        return root
    names = [
        folder.name
        for folder in subfolders(root)
        if is_split_name(folder.name) or folder.name.casefold() == split.casefold() or child(folder, "images")
    ]
    return root / choose_split(root, split, names)


def files_by_stem(folder: Path, suffix: str) -> dict[str, Path]:
    """A folder's files of one kind, by lower-case stem."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return {
        entry.stem.casefold(): entry for entry in entries if entry.suffix.lower() == suffix and entry.name[0] != "."
    }


def files_below(folder: Path, suffix: str) -> list[Path]:
    found: list[Path] = []
    for parent, folders, _ in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        found += files_by_stem(Path(parent), suffix).values()
    return found


def source_images(folder: Path) -> list[Path]:
    """In or below a folder, less the previews and data sets that we wrote there."""
    is_ours = cache(lambda inner: inner != folder and (is_own_folder(inner) or is_ours(inner.parent)))
    return [image for image in images_in(folder) if not is_ours(image.parent) and not is_own_picture(image)]


def by_stem(files: Iterable[Path]) -> dict[str, Path]:
    """For formats that pair an image and its labels by their names alone."""
    found: dict[str, Path] = {}
    for file in files:
        if (twin := found.setdefault(file.stem.casefold(), file)) != file:
            raise InputError(f"{file}: has the same name as {twin}, so their labels cannot be told apart")
    return found


def images_by_stem(folder: Path) -> dict[str, Path]:
    return by_stem(source_images(folder))


def paired(images: dict[str, Path], labels: dict[str, Path]) -> list[tuple[Path, Path | None]]:
    """Every image with its label file, ``x.txt`` or ``x.jpg.txt``. A missing image gets a path beside its labels."""
    stems = {image.name.casefold(): stem for stem, image in images.items()}
    labels = {stems.get(name, name): file for name, file in labels.items()}
    return [
        (images.get(stem) or labels[stem].with_suffix(".png"), labels.get(stem)) for stem in sorted({*images, *labels})
    ]


def listed_names(path: Path) -> list[str]:
    """The lines of a file that lists one name a line."""
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def path_tails(name: str) -> list[Path]:
    """A path from another machine, whole and then less more and more of its start."""
    parts = PureWindowsPath(name).parts  # which takes either kind of slash
    return [Path(name.replace("\\", "/")), *(Path(*parts[start:]) for start in range(1, len(parts)))]


class ImageFinder:
    """Finds images by the paths that a label file gives them, which may be its author's, in any letter case.

    Args:
        folders: where such a path, or its end, may start.
        anywhere: places in or below which an image is taken by its name alone, if no other has that name.
    """

    def __init__(self, folders: Sequence[Path], anywhere: Sequence[Path] = ()) -> None:
        self._folders, self._anywhere = [folder for folder in folders if folder.is_dir()], anywhere
        self._entries = cache(entries_of)

    def __call__(self, name: str) -> Path | None:
        tails = path_tails(name)
        places, again = tee(folder / tail for tail in tails for folder in self._folders)
        in_any_case = (self._entries(place.parent).get(place.name.casefold()) for place in again)
        if found := next(filter(None, chain((place for place in places if os.path.isfile(place)), in_any_case)), None):
            return found
        namesakes = self._by_name.get(tails[-1].name.casefold(), [])
        for tail in tails:
            if len(alike := [image for image in namesakes if image.parts[-len(tail.parts) :] == tail.parts]) == 1:
                return alike[0]
        if len(namesakes) > 1:
            raise InputError(f"the labelled image {name} could be {namesakes[0]} or {namesakes[1]}")
        return namesakes[0] if namesakes else None

    @cached_property
    def images(self) -> list[Path]:
        return [image for place in self._anywhere for image in (source_images(place) if place.is_dir() else [place])]

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for image in self.images:
            found[image.name.casefold()].append(image)
        return found
