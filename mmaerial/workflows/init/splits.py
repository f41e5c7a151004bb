"""Finding a data set's splits, and what is in them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mmaerial.formats import LabelledScene, LabelSet, read_labels
from mmaerial.formats.labels import NoLabels, examples
from mmaerial.formats.listings import Part, selected
from mmaerial.formats.reading import recognise_format
from mmaerial.formats.splits import MissingSplit
from mmaerial.utils.errors import InputError
from mmaerial.workflows.init.hold_out import HoldOut, hold_out

_VALIDATION_NAMES = ("val", "test")


@dataclass(frozen=True)
class Survey:
    """``held_out`` is set where the set has no validation split, so ``val`` was taken from its training split."""

    format: str
    options: Mapping[str, Any]  # for its reader
    train: LabelSet
    val: LabelSet
    splits: tuple[str | None, str | None]
    held_out: HoldOut | None
    missing: list[Path]  # labels without images
    twins: list[tuple[Path, Path]]  # validation images that are training images too

    @classmethod
    def of(cls, root: Path, format: str | None, options: Mapping[str, Any]) -> "Survey":
        format = format or recognise_format(root)

        def read(split: str | None) -> LabelSet:
            return read_labels(root, format, split, **options)

        train_split, train = _first_split(read, ("train",))
        val_split, val = _first_split(read, _VALIDATION_NAMES if train else ())
        train = train or read(None)
        if val and {scene.image for scene in val.scenes} <= {scene.image for scene in train.scenes}:
            val = None  # as in descriptions whose `val` repeats `train`
        missing = list(dict.fromkeys([*train.missing, *(val.missing if val else ())]))
        train, val = train.at_hand(), val and val.at_hand()
        if train.objects.ignored.all():
            raise InputError(f"{root}: has no labelled objects on images that are there, read as {format}")

        train, held_out = train.with_classes(_commonest_first(train)), None
        if val and not val.objects.ignored.all():
            val = val.with_classes(train.classes, all_needed=False)
        else:
            held_out, val_split = hold_out(train), train_split
            val = selected(train, held_out.validation, keep=True)
            train = selected(train, [*held_out.validation, *held_out.gap], keep=False)
            if train.objects.ignored.all() or val.objects.ignored.all():
                raise InputError(f"{root}: has too few objects, or too close together, to hold some out")
        twins = _twins(
            *([scene for scene in part.scenes if not held_out or scene.checked is None] for part in (train, val))
        )
        return cls(format, options, train, val, (train_split, val_split), held_out, missing, twins)

    @property
    def left_out(self) -> list[Part]:
        """What the training split holds that must not be trained on."""
        held_out = [*self.held_out.validation, *self.held_out.gap] if self.held_out else []
        return [*held_out, *(Part(image) for image, _ in self.twins)]

    def lines(self) -> Iterator[str]:
        yield f"Format: {self.format}, {'oriented' if self.train.is_oriented else 'upright'} boxes"
        yield from self.train.notes
        origin = f", held out {self.held_out.way}" if self.held_out else ""
        yield f"Images: {len(self.train.scenes)} to train on, {len(self.val.scenes)} to validate on{origin}"
        train, val = (objects[~objects.ignored] for objects in (self.train.objects, self.val.objects))
        for label, name in enumerate(self.train.classes):
            lengths = train[train.labels == label].rects[:, 2]
            sizes = ", {:.0f} to {:.0f} px long".format(*np.percentile(lengths, [5, 95])) if len(lengths) else ""
            yield f"  {name}: {len(lengths)} and {(val.labels == label).sum()} objects{sizes}"
        unlabelled = [scene.image for scene in (*self.train.scenes, *self.val.scenes) if not len(scene.objects)]
        yield f"Images without labels, taken as background: {examples(unlabelled)}"
        yield f"Labels without images, left out: {examples(self.missing)}"
        yield f"Images in both splits, left out of training: {examples([f'{a} = {b}' for a, b in self.twins])}"
        if self.held_out and self.held_out.gap:
            yield f"Frames that show the validation ground, left out: {examples([p.image for p in self.held_out.gap])}"


def _first_split(read: Callable[[str], LabelSet], names: Sequence[str]) -> tuple[str | None, LabelSet | None]:
    for name in names:
        with suppress(MissingSplit, NoLabels):
            return name, read(name)
    return None, None


def _commonest_first(labels: LabelSet) -> list[str]:
    """The first class sets a scene's scale, so it should be one that most scenes have."""
    commonest = Counter(labels.objects.names).most_common(1)[0][0]
    return sorted(labels.classes, key=lambda name: name != commonest)


def _twins(train: Sequence[LabelledScene], val: Sequence[LabelledScene]) -> list[tuple[Path, Path]]:
    sizes = {scene.image.stat().st_size for scene in train} & {scene.image.stat().st_size for scene in val}

    def digests(scenes: Sequence[LabelledScene]) -> dict[Path, bytes]:
        return {s.image: _digest(s.image) for s in scenes if s.image.stat().st_size in sizes}

    validating = {digest: image for image, digest in digests(val).items()}
    return [(image, validating[digest]) for image, digest in digests(train).items() if digest in validating]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
