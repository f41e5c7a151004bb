"""Finding files in data folders, whatever their letter case."""

from pathlib import Path

from mmaerial.formats.labels import MissingSplit
from mmaerial.formats.text import read_text
from mmaerial.rasters import images_in
from mmaerial.utils.errors import InputError


def entries_of(folder: Path) -> dict[str, Path]:
    """By lower-case name."""
    return {entry.name.casefold(): entry for entry in folder.iterdir()} if folder.is_dir() else {}


def child(folder: Path, *names: str) -> Path | None:
    """The first of these entries that the folder has."""
    entries = entries_of(folder)
    return next((entries[name.casefold()] for name in names if name.casefold() in entries), None)


def split_folder(root: Path, split: str | None) -> Path:
    folder = root if split is None else child(root, split)
    if folder is None or not folder.is_dir():
        raise MissingSplit(f"{root}: has no folder {split!r}; point at the data set as it unpacks")
    return folder


def files_by_stem(folder: Path, suffix: str) -> dict[str, Path]:
    """A folder's files of one kind, by lower-case stem."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return {
        entry.stem.casefold(): entry for entry in entries if entry.suffix.lower() == suffix and entry.name[0] != "."
    }


def paired(images: dict[str, Path], labels: dict[str, Path]) -> list[tuple[Path, Path | None]]:
    """Every image with its label file. A missing image gets a path beside its labels."""
    return [
        (images.get(stem) or labels[stem].with_suffix(".png"), labels.get(stem)) for stem in sorted({*images, *labels})
    ]


def images_by_stem(folder: Path) -> dict[str, Path]:
    """Images in or below a folder, for formats whose labels name them without an extension."""
    images: dict[str, Path] = {}
    for image in images_in(folder):
        twin = images.setdefault(image.stem.casefold(), image)
        if twin != image:
            raise InputError(f"{image}: has the same name as {twin}, so their labels cannot be told apart")
    return images


def listed_names(path: Path) -> list[str]:
    """The lines of a file that lists one name a line."""
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]
