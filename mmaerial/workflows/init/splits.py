"""Finding a data set's splits, and what is in them."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mmaerial.formats import LabelledScene, LabelSet, read_labels
from mmaerial.formats.reading import recognise_format
from mmaerial.formats.splits import MissingSplit
from mmaerial.utils.errors import InputError

_VALIDATION_NAMES = ("val", "valid", "validation", "test")
_HELD_OUT_SHARE = 0.2
# What follows a scene's name in its tiles, in a video's frames, and in Roboflow's copies.
_PART_SUFFIXES = (r"(__.*|_(jpe?g|png)\.rf\..*)$", r"([-_]\d+)+$")
_LEAST_GROUPS = 3


@dataclass(frozen=True)
class Survey:
    """``held_out`` is true where the set has no validation split, so ``val`` was taken from its training split."""

    format: str
    train: LabelSet
    val: LabelSet
    splits: tuple[str | None, str | None]
    held_out: bool
    missing: list[Path]  # labels without images
    twins: list[tuple[Path, Path]]  # validation images that are training images too

    @classmethod
    def of(cls, root: Path, format: str | None) -> "Survey":
        format = format or recognise_format(root)
        train_split, train = _first_split(root, format, ("train", None))
        val_split, val = _first_split(root, format, _VALIDATION_NAMES if train_split else ())
        assert train is not None
        if val and {scene.image for scene in val.scenes} <= {scene.image for scene in train.scenes}:
            val = None  # as in descriptions whose `val` repeats `train`
        parts = [train, val] if val else [train]
        missing = [
            path for part in parts for path in (*part.orphans, *(s.image for s in part.scenes if not s.image.is_file()))
        ]
        train = train.at_hand()
        if not any(len(scene.objects) for scene in train.scenes):
            raise InputError(f"{root}: has no labelled objects on images that are there, read as {format}")

        classes = _commonest_first(train)
        val = val and val.at_hand()
        held_out = not (val and val.scenes)
        train, val = (train, val) if val and val.scenes else _hold_out(train)
        train, val = train.with_classes(classes), val.with_classes(classes, all_needed=False)
        splits = (train_split, train_split if held_out else val_split)
        return cls(format, train, val, splits, held_out, missing, _twins(train.scenes, val.scenes))

    def lines(self) -> Iterator[str]:
        yield f"Format: {self.format}, {'oriented' if self.train.is_oriented else 'upright'} boxes"
        origin = ", held out by scene" if self.held_out else ""
        yield f"Images: {len(self.train.scenes)} to train on, {len(self.val.scenes)} to validate on{origin}"
        train, val = self.train.objects, self.val.objects
        for label, name in enumerate(self.train.classes):
            lengths = train[train.labels == label].rects[:, 2]
            sizes = ", {:.0f} to {:.0f} px long".format(*np.percentile(lengths, [5, 95])) if len(lengths) else ""
            yield f"  {name}: {len(lengths)} and {(val.labels == label).sum()} objects{sizes}"
        unlabelled = [scene.image for scene in (*self.train.scenes, *self.val.scenes) if not len(scene.objects)]
        yield _listed("Images without labels, taken as background", unlabelled)
        yield _listed("Labels without images, left out", self.missing)
        yield _listed("Images in both splits, left out of training", [f"{a} = {b}" for a, b in self.twins])


def _listed(title: str, items: Sequence[object]) -> str:
    examples = ", ".join(map(str, items[:3])) + ", ..." * (len(items) > 3)
    return f"{title}: {len(items)}" + (f" ({examples})" if items else "")


def _first_split(root: Path, format: str, names: Sequence[str | None]) -> tuple[str | None, LabelSet | None]:
    for name in names:
        with suppress(*([MissingSplit] if name else [])):
            return name, read_labels(root, format, name)
    return None, None


def _commonest_first(labels: LabelSet) -> list[str]:
    """The first class sets a scene's scale, so it should be one that most scenes have."""
    commonest = Counter(labels.objects.names).most_common(1)[0][0]
    return sorted(labels.classes, key=lambda name: name != commonest)


def _hold_out(labels: LabelSet) -> tuple[LabelSet, LabelSet]:
    """Keep tiles and frames of one scene together, as far as their names tell."""
    names = [re.sub(_PART_SUFFIXES[0], "", scene.image.stem) for scene in labels.scenes]
    coarser = [re.sub(_PART_SUFFIXES[1], "", name) for name in names]
    groups = defaultdict(list)
    for name, scene in zip(coarser if len(set(coarser)) >= _LEAST_GROUPS else names, labels.scenes, strict=True):
        groups[name].append(scene)
    labelled = [name for name, scenes in sorted(groups.items()) if any(len(scene.objects) for scene in scenes)]
    if len(labelled) < 2:
        raise InputError(f"{labels.root}: needs at least two labelled scenes, so that one can be held out")
    count = max(1, round(len(labelled) * _HELD_OUT_SHARE))
    held = set(np.random.RandomState(0).permutation(labelled)[:count].tolist())
    train, val = (
        [s for name in groups if (name in held) == is_held for s in groups[name]] for is_held in (False, True)
    )
    return replace(labels, scenes=train), replace(labels, scenes=val)


def _twins(train: Sequence[LabelledScene], val: Sequence[LabelledScene]) -> list[tuple[Path, Path]]:
    sizes = {scene.image.stat().st_size for scene in train} & {scene.image.stat().st_size for scene in val}

    def digests(scenes: Sequence[LabelledScene]) -> dict[Path, bytes]:
        return {s.image: _digest(s.image) for s in scenes if s.image.stat().st_size in sizes}

    validating = {digest: image for image, digest in digests(val).items()}
    return [(image, validating[digest]) for image, digest in digests(train).items() if digest in validating]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
