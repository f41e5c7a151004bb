"""What every reader returns, and every writer takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mmaerial.rasters import image_size
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError
from mmaerial.utils.limits import MAX_SCALE

_CAR_PIXELS = 32.0


class MissingSplit(InputError):
    """The data set has no such split."""


@dataclass(frozen=True)
class LabelledScene:
    """An image with its ground truth or detections, and perhaps the zone that each lies in.

    Where ``oriented`` is false, they are upright boxes around objects at any angle.
    """

    image: Path
    objects: Detections
    oriented: bool = True
    zones: list[str] | None = None

    @property
    def size(self) -> tuple[int, int]:
        scene = self.objects.scene
        return (scene.width, scene.height) if scene else image_size(self.image)


@dataclass(frozen=True)
class LabelSet:
    root: Path
    classes: tuple[str, ...]
    scenes: list[LabelledScene]  # their images may be missing
    orphans: list[Path] = field(default_factory=list)  # label files that mean nothing without their images

    @classmethod
    def gathered(cls, root: Path, scenes: Sequence[LabelledScene], declared: Sequence[str] = ()) -> "LabelSet":
        """Put scenes that each number their own classes under one list of names."""
        known = {name.casefold() for name in declared}
        found = {name.casefold(): name for scene in scenes[::-1] for name in scene.objects.classes}
        classes = (*declared, *(found[key] for key in sorted(found.keys() - known)))
        return cls(root, classes, [replace(scene, objects=relabelled(scene.objects, classes)) for scene in scenes])

    def with_classes(
        self,
        classes: Sequence[str] | None,
        rename: Mapping[str, str] | None = None,
        *,
        all_needed: bool = True,
    ) -> "LabelSet":
        """Rename and merge classes, then keep those picked, in that order. Letter case does not matter."""
        rename = {old.casefold(): new for old, new in (rename or {}).items()}
        found = tuple(dict.fromkeys(rename.get(name.casefold(), name) for name in self.classes))
        classes = tuple(classes or found)
        missing = [name for name in classes if name.casefold() not in map(str.casefold, found)]
        if missing and (all_needed or len(missing) == len(classes)):
            raise InputError(f"{self.root}: no label is named {missing}; the names found are {list(found)}")
        scenes = [replace(scene, objects=relabelled(scene.objects, classes, rename)) for scene in self.scenes]
        return replace(self, classes=classes, scenes=scenes)

    @property
    def objects(self) -> Detections:
        """Those of all scenes."""
        return replace(Detections.concatenate([scene.objects for scene in self.scenes]), classes=self.classes)

    @property
    def is_oriented(self) -> bool:
        return all(scene.oriented for scene in self.scenes if len(scene.objects))

    def at_hand(self) -> "LabelSet":
        """Less the scenes whose images are missing."""
        return replace(self, scenes=[scene for scene in self.scenes if scene.image.is_file()])

    def scales(self, scale: float, object_length: float | None) -> np.ndarray:
        """Each scene's factor: the one that makes its first class ``object_length`` long, or else ``scale``."""
        if not object_length:
            return np.full(len(self.scenes), scale)
        return np.minimum(object_length / self.usual_lengths(), MAX_SCALE)

    def usual_lengths(self) -> np.ndarray:
        """Each scene's median pixel length of the first class; where it has none, that of the other scenes."""
        medians = np.full(len(self.scenes), np.nan)
        for number, scene in enumerate(self.scenes):
            lengths = scene.objects[scene.objects.labels == 0].rects[:, 2]
            if lengths.any():
                medians[number] = np.median(lengths[lengths > 0])
        known = medians[~np.isnan(medians)]
        return np.nan_to_num(medians, nan=np.median(known) if len(known) else _CAR_PIXELS)


def relabelled(objects: Detections, classes: Sequence[str], rename: Mapping[str, str] | None = None) -> Detections:
    """Number objects by ``classes``, dropping those of other names. ``rename`` has lower-case keys."""
    numbers = {name.casefold(): number for number, name in enumerate(classes)}
    names = [(rename or {}).get(name.casefold(), name) for name in objects.classes]
    labels = np.array([numbers.get(name.casefold(), -1) for name in names], np.int64)[objects.labels]
    return replace(objects, labels=labels, classes=tuple(classes))[labels >= 0]


def named_objects(quads: np.ndarray, names: Sequence[str], ignored: Sequence[bool] | bool = False) -> Detections:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return Detections.of(quads, labels=[numbers[name] for name in names], ignored=ignored, classes=tuple(numbers))
