"""What every reader returns, and every writer takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import shapely

from mmaerial.formats.checked import CheckedRaster, polygons_of, random_point_in
from mmaerial.rasters import image_size, open_raster
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError
from mmaerial.utils.limits import MAX_SCALE

_CAR_PIXELS = 32.0


class NoLabels(InputError):
    """There are no label files where the format keeps them."""


@dataclass(frozen=True)
class LabelledScene:
    """An image with its ground truth or detections.

    Attributes:
        oriented: false where the objects are upright boxes around things at any angle.
        crowds: its ignored objects are regions that hold many, as in COCO, rather than single difficult ones.
        extents: ``(N, 5)`` each object's upright box and area, where the file knows them better than its quad does.
        checked: the part of the image that was labelled, in pixels, unless all of it was.
    """

    image: Path
    objects: Detections
    oriented: bool = True
    crowds: bool = field(default=False, kw_only=True)
    extents: np.ndarray | None = field(default=None, kw_only=True)
    checked: shapely.Geometry | None = field(default=None, kw_only=True)

    @property
    def size(self) -> tuple[int, int]:
        scene = self.objects.scene
        return (scene.width, scene.height) if scene else image_size(self.image)

    @property
    def boxes(self) -> np.ndarray:
        """The objects' upright boxes. Around a polygon, that is tighter than around its oriented box."""
        return self.objects.boxes if self.extents is None else self.extents[:, :4]

    def open(self, bands: Sequence[int] | None = None) -> Raster:
        """The image, blank where it was not checked."""
        raster = open_raster(self.image, bands)
        return raster if self.checked is None else CheckedRaster(raster, self.checked)

    def random_point(self) -> np.ndarray | None:
        """A point of the checked area, if there is one."""
        return None if self.checked is None else random_point_in(self.checked)

    def is_checked_near(self, boxes: np.ndarray) -> np.ndarray:
        """Whether each upright box meets the checked area."""
        if self.checked is None:
            return np.ones(len(boxes), bool)
        shapely.prepare(self.checked)
        return shapely.intersects(self.checked, shapely.box(*np.transpose(boxes)))

    def within(self, area: shapely.Geometry) -> "LabelledScene":
        """With only ``area`` checked. Objects outside it are dropped, and those across its edge are ignored."""
        size = self.size
        before = shapely.box(0, 0, *size) if self.checked is None else self.checked
        if area.covers(before):
            return self
        checked = shapely.MultiPolygon(list(polygons_of(before.intersection(area))))
        outlines, reach = shapely.polygons(self.objects.quads.clip(0, size)), checked.buffer(0.5)
        shapely.prepare(reach)
        objects = replace(self.objects, ignored=self.objects.ignored | ~shapely.covers(reach, outlines))
        return replace(self, objects=objects, checked=checked).keeping(shapely.intersects(reach, outlines))

    def keeping(self, mask: np.ndarray) -> "LabelledScene":
        return replace(self, objects=self.objects[mask], extents=None if self.extents is None else self.extents[mask])

    def with_classes(self, classes: Sequence[str], rename: Mapping[str, str] | None = None) -> "LabelledScene":
        """Number objects by ``classes``, dropping those of other names. ``rename`` has lower-case keys."""
        numbers = {name.casefold(): number for number, name in enumerate(classes)}
        names = [(rename or {}).get(name.casefold(), name) for name in self.objects.classes]
        labels = np.array([numbers.get(name.casefold(), -1) for name in names], np.int64)[self.objects.labels]
        return replace(self, objects=replace(self.objects, labels=labels, classes=tuple(classes))).keeping(labels >= 0)


@dataclass(frozen=True)
class LabelSet:
    root: Path
    classes: tuple[str, ...]
    scenes: list[LabelledScene]  # their images may be missing
    orphans: list[Path] = field(default_factory=list)  # label files that mean nothing without their images
    unchecked: list[Path] = field(default_factory=list)  # images of which no part was labelled
    coco_file: Path | None = None  # whose ids a list of COCO results would use
    notes: list[str] = field(default_factory=list)  # what the user should know of how it was read

    @classmethod
    def gathered(cls, root: Path, scenes: Sequence[LabelledScene], declared: Sequence[str] = ()) -> "LabelSet":
        """Put scenes that each number their own classes under one list of names."""
        known: dict[str, str] = {}
        for name in declared:
            known.setdefault(name.casefold(), name)
        found = {name.casefold(): name for scene in scenes[::-1] for name in scene.objects.classes}
        classes = (*known.values(), *(found[key] for key in sorted(found.keys() - known.keys())))
        return cls(root, classes, [scene.with_classes(classes) for scene in scenes])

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
        if missing and (all_needed or (found and len(missing) == len(classes))):
            raise InputError(f"{self.root}: no label is named {missing}; the names found are {list(found)}")
        return replace(self, classes=classes, scenes=[scene.with_classes(classes, rename) for scene in self.scenes])

    @property
    def objects(self) -> Detections:
        """Those of all scenes."""
        return replace(Detections.concatenate([scene.objects for scene in self.scenes]), classes=self.classes)

    @property
    def is_oriented(self) -> bool:
        return all(scene.oriented for scene in self.scenes if len(scene.objects))

    @property
    def missing(self) -> list[Path]:
        """Labels whose images are not there."""
        return [*self.orphans, *(scene.image for scene in self.scenes if not scene.image.is_file())]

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
            lengths = scene.objects[(scene.objects.labels == 0) & ~(scene.objects.ignored & scene.crowds)].rects[:, 2]
            if lengths.any():
                medians[number] = np.median(lengths[lengths > 0])
        known = medians[~np.isnan(medians)]
        return np.nan_to_num(medians, nan=np.median(known) if len(known) else _CAR_PIXELS)


def named_objects(quads: np.ndarray, names: Sequence[str], ignored: Sequence[bool] | bool = False) -> Detections:
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return Detections.of(quads, labels=[numbers[name] for name in names], ignored=ignored, classes=tuple(numbers))


def examples(items: Sequence[object]) -> str:
    """How many there are, and the first few."""
    return f"{len(items)} ({', '.join(map(str, items[:3]))}{', ...' * (len(items) > 3)})" if items else "0"
