"""Finding the labelled scene that each of a result file's images stands for."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from mmaerial.formats.labels import LabelledScene, LabelSet
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError


@dataclass(frozen=True)
class Pairing:
    """Results by the number of their scene, with the labels' classes."""

    by_scene: dict[int, Detections]
    other_classes: dict[str, int]  # detections of classes that the labels lack

    @classmethod
    def of(
        cls, name: str, results: Mapping[str, Detections], labels: LabelSet, rename: Mapping[str, str] | None = None
    ) -> "Pairing":
        """``results`` are by image name, and ``name`` is their file's."""
        rename = {old.casefold(): new for old, new in (rename or {}).items()}
        images = [*(scene.image for scene in labels.scenes), *labels.unchecked]
        by_stem = defaultdict(list)
        for number, image in enumerate(images):
            by_stem[image.stem.casefold()].append(number)

        parts, dropped = defaultdict(list), Counter[str]()
        for text, found in results.items():
            if len(wrong := found.scores[~((found.scores >= 0) & (found.scores <= 1))]):
                raise InputError(f"{name}: a detection in {text} has the score {wrong[0]:g}, which is not from 0 to 1")
            path = PureWindowsPath(text)  # which takes either kind of slash
            candidates = by_stem.get(path.stem.casefold()) or by_stem.get(path.name.casefold())
            if not candidates:
                raise InputError(f"{name}: has results for {text}, which is not among the labels in {labels.root}")
            if (number := _closest(name, path, candidates, images)) < len(labels.scenes):
                parts[number].append(LabelledScene(images[number], found).with_classes(labels.classes, rename).objects)
                dropped.update(found.counts() if len(parts[number][-1]) < len(found) else {})

        known = {name.casefold() for name in labels.classes}
        others = {
            old: count for old, count in (+dropped).items() if rename.get(old.casefold(), old).casefold() not in known
        }
        by_scene = {number: Detections.concatenate(found) for number, found in parts.items()}
        if others and not any(map(len, by_scene.values())):
            raise InputError(
                f"{name}: has the classes {list(others)}, but the labels have {list(labels.classes)}; use --rename"
            )
        return cls(by_scene, others)


def _closest(name: str, path: PureWindowsPath, candidates: list[int], images: Sequence[Path]) -> int:
    """Of the labelled images with this stem, the one whose path ends most alike."""

    def likeness(number: int) -> list[bool]:
        ours, theirs = path.parts[::-1], images[number].parts[::-1]
        return [a.casefold() == b.casefold() for a, b in zip(ours, theirs, strict=False)]

    best, *others = sorted(candidates, key=likeness, reverse=True)
    if others and likeness(others[0]) == likeness(best):
        raise InputError(f"{name}: {path} could be {images[best]} or {images[others[0]]}")
    return best
