"""Where a YOLO data set keeps its class names, its splits' images and their label files."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mmaerial.formats.folders import (
    ImageFinder,
    child,
    entries_of,
    files_below,
    files_by_stem,
    listed_names,
    path_tails,
    source_images,
    subfolders,
)
from mmaerial.formats.splits import MissingSplit, choose_split, is_split_name
from mmaerial.formats.text import read_text, start_of, tidy_name
from mmaerial.utils.errors import InputError

_YAML_SUFFIXES = (".yaml", ".yml")
_USUAL_DESCRIPTIONS = ("data.yaml", "data.yml", "dataset.yaml")
_NAMES_KEY = re.compile(rb"(?m)(^|\r|\xbf)\s*['\"]?names['\"]?\s*:")
_NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels")


def is_yolo(root: Path) -> bool:
    has_folders = any(child(folder, "images") and child(folder, "labels") for folder in (root, root / "train"))
    return has_folders or bool(_descriptions(root) or child(root, *_NAME_LISTS))


@dataclass(frozen=True)
class Layout:
    folder: Path
    description_file: Path | None
    description: dict[str, Any]

    @classmethod
    def of(cls, root: Path) -> "Layout":
        """``root`` is the set's folder, or its description."""
        files = _descriptions(root)
        if len(files) > 1:
            raise InputError(f"{root}: is described by {' and '.join(file.name for file in files)}; point at one")
        folder = root.parent if root.is_file() else root
        return cls(folder, files[0], _read_yaml(files[0])) if files else cls(folder, None, {})

    def classes(self) -> list[str]:
        names = self.description.get("names")
        if isinstance(names, dict):
            if set(names) != set(map(str, range(len(names)))):
                raise InputError(f"{self.description_file}: names must be numbered from 0 without gaps")
            names = [names[str(number)] for number in range(len(names))]
        if isinstance(names, list):
            return [tidy_name(str(name)) or str(number) for number, name in enumerate(names)]
        places = (self.folder, *(self.folder / inner for inner in ("labels", "train", "labels/train", "images")))
        listing = next(filter(None, (child(place, *_NAME_LISTS) for place in places)), None)
        names = [tidy_name(line) for line in read_text(listing).rstrip().splitlines()] if listing else []
        if "" in names:
            raise InputError(
                f"{listing}:{names.index('') + 1}: a blank line leaves the later classes' numbers in doubt; "
                "remove it, or name the class that it stands for"
            )
        return names

    def images(self, split: str | None) -> tuple[list[Path], list[Path]]:
        """The images that are there, and those that are only listed."""
        if split is None:
            if found := source_images(child(self.folder, "images") or self.folder):
                return found, []
            places = [place for key in self._described() for place in self._described_places(key) or []]
        else:
            splits = self._splits(split)
            name = choose_split(self.folder, split, splits)
            if not (places := splits[name]):
                detail = f"{self.description_file} gives {self.description[name]}, which is not there"
                raise MissingSplit(self.folder, split, filter(splits.get, splits), detail)
        present, absent = [], []
        for place in dict.fromkeys(places):
            if place.is_dir():
                present += source_images(place)
                continue
            find, names = ImageFinder([place.parent, self.folder]), listed_names(place)
            images = list(map(find, names))
            if names and not any(images):
                raise InputError(
                    f"{place}: none of its images is there; looked for {names[0]} and its ends in {self.folder}"
                )
            present += filter(None, images)
            absent += [place.parent / name for name, image in zip(names, images, strict=True) if not image]
        return list(dict.fromkeys(present)), absent

    def label_files(self, images: list[Path], whole_set: bool) -> tuple[list[Path | None], list[Path]]:
        """Each image's label file, and the files that have no image."""
        mirror = cache(_label_folder)
        listing = cache(lambda folder: _label_files_in(mirror(folder)))
        files = [_file_for(image, listing(image.parent)) for image in images]
        orphans = []
        for folder in dict.fromkeys(image.parent for image in images):
            entries = [entry for entry in entries_of(folder).values() if entry.suffix.lower() != ".txt"]
            taken = {_file_for(entry, listing(folder)) for entry in entries}
            orphans += [file for file in listing(folder).values() if file not in taken]

        tree = child(self.folder, "labels")
        if tree and (whole_set or not all(listing(image.parent) for image in images)):
            # The folders of labels do not mirror those of the images, so names alone must do.
            everything = images if whole_set else source_images(child(self.folder, "images") or self.folder)
            mirrored = {mirror(image.parent) for image in everything}
            strays: dict[str, list[Path]] = defaultdict(list)
            for file in filter(_holds_labels, files_below(tree, ".txt")):
                strays[file.stem.casefold()] += [file] * (file.parent not in mirrored)
            claims = Counter(image.stem.casefold() for image in everything if not listing(image.parent))
            for number, image in enumerate(images):
                if not listing(image.parent) and (candidates := strays.get(image.stem.casefold())):
                    if len(candidates) > 1 or claims[image.stem.casefold()] > 1:
                        raise InputError(
                            f"{image}: has no labels in {mirror(image.parent)}, and {candidates[0]} could be another's"
                        )
                    files[number] = candidates[0]
            orphans += [file for stem, unused in strays.items() if stem not in claims for file in unused]
        return files, sorted(orphans)

    def _splits(self, wanted: str) -> dict[str, list[Path]]:
        """Each split's folders, or lists of images. What the description says comes first."""

        def is_split(name: str) -> bool:
            return is_split_name(name) or name.casefold() == wanted.casefold()

        folders = subfolders(self.folder)
        offers = [
            *((key, self._described_places(key)) for key in self._described(wanted)),
            *((folder.name, [folder]) for folder in subfolders(child(self.folder, "images") or self.folder / "images")),
            *((folder.name, [images]) for folder in folders if (images := child(folder, "images"))),
            *((file.stem, [file]) for file in files_by_stem(self.folder, ".txt").values() if is_split(file.stem)),
            *((folder.name, [folder]) for folder in folders if is_split(folder.name)),
        ]
        splits: dict[str, list[Path]] = {}
        for name, places in offers:
            if not any(places == known for known in splits.values()) or name in self.description:
                splits.setdefault(name, places)
        return splits

    def _described(self, wanted: str = "") -> list[str]:
        keys = (key for key in self.description if is_split_name(key) or key == wanted)
        return [key for key in keys if self.description[key] not in ("", "null", "~", [])]

    def _described_places(self, key: str) -> list[Path]:
        """Descriptions often hold their author's own paths, so their ends are tried too, if these tell the split."""
        others = {entry for other in self._described() for entry in self._entries(other)} - {*self._entries(key)}
        shared = {tail for entry in others for tail in path_tails(entry)}
        base, places = str(self.description.get("path", "")).replace("\\", "/"), []
        for entry in self._entries(key):
            is_named = is_split_name("/".join(entry.split("/")[-2:]))
            ends = (end for end in path_tails(entry)[1:] if end not in shared and is_split_name(str(end)) >= is_named)
            trials = [*(start / entry for start in path_tails(base)), Path(entry), *ends]
            places.append(next(filter(Path.exists, (self.folder / trial for trial in trials)), None))
        return list(filter(None, places)) if all(places) else []

    def _entries(self, key: str) -> list[str]:
        entries = self.description[key]
        return [str(entry).replace("\\", "/") for entry in (entries if isinstance(entries, list) else [entries])]


def _descriptions(root: Path) -> list[Path]:
    if root.is_file():
        return [root] if root.suffix.lower() in _YAML_SUFFIXES else []
    if usual := child(root, *_USUAL_DESCRIPTIONS):
        return [usual]
    files = [file for suffix in _YAML_SUFFIXES for file in files_by_stem(root, suffix).values()]
    return [file for file in files if _NAMES_KEY.search(start_of(file))]


def _read_yaml(path: Path) -> dict[str, Any]:
    import yaml

    try:
        content = yaml.load(read_text(path), yaml.BaseLoader)  # text only: a class named `no` stays so
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "a control character")
        raise InputError(f"{path}:{mark.line + 1 if mark else 1}: is not valid YAML ({problem})") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected keys such as train, val and names")
    return content


def _label_folder(folder: Path) -> Path:
    """The folder with its last ``images`` turned into ``labels``, or else the folder itself."""
    for ancestor in (folder, *folder.parents):
        if ancestor.name.casefold() == "images" and (labels := child(ancestor.parent, "labels")):
            return labels / folder.relative_to(ancestor)
    return folder


def _label_files_in(folder: Path) -> dict[str, Path]:
    return {stem: file for stem, file in files_by_stem(folder, ".txt").items() if _holds_labels(file)}


def _holds_labels(file: Path) -> bool:
    return file.name.lower() not in _NAME_LISTS and not file.name.lower().startswith("readme")


def _file_for(image: Path, files: dict[str, Path]) -> Path | None:
    return files.get(image.stem.casefold()) or files.get(image.name.casefold())
