"""Choosing what to validate on, where a set has no split for it, so that training sees none of that ground."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from mmaerial.formats import LabelledScene, LabelSet
from mmaerial.formats.listings import Part
from mmaerial.rasters import open_raster
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError
from mmaerial.visualization.drawing import draw_scene

_SHARE = 0.2
_GOOD_SHARES, _BEARABLE_SHARES = (0.1, 0.3), (0.05, 0.5)
_MOST_OF_A_CLASS = 0.75
_COPY_SUFFIX = re.compile(r"(__.*|_(jpe?g|png)\.rf\..*)$")  # of a scene's tiles, and of Roboflow's copies
_NUMBER = re.compile(r"\d+")
_THUMBNAIL, _SAME_GROUND = 128, 0.25  # the peak of phase correlation, which is near 0.05 for unrelated pictures

_Picture = list[LabelledScene]  # one, with its tiles or copies


class HoldOut(NamedTuple):
    way: str
    validation: list[Part]
    gap: list[Part]  # too near to the validation images to train on


def hold_out(labels: LabelSet) -> HoldOut:
    pictures = defaultdict(list)
    for scene in labels.scenes:
        pictures[scene.image.with_name(_COPY_SUFFIX.sub("", scene.image.stem) or scene.image.stem)].append(scene)
    labelled = [scene for scene in labels.scenes if len(scene.objects)]
    if len(labelled) == 1 or all(scene.objects.scene and scene.objects.scene.georeference for scene in labels.scenes):
        return _by_area(labels if len(labelled) > 1 else LabelSet(labels.root, labels.classes, labelled))
    if sum(map(_is_labelled, pictures.values())) == 1:
        pictures = defaultdict(list, {scene.image: [scene] for scene in labels.scenes})

    groupings = list(_groupings(pictures))
    draws = [_drawn(groups, len(labels.classes)) for groups in groupings]
    for (least, most), candidates in ((_GOOD_SHARES, draws), (_BEARABLE_SHARES, draws[::-1])):
        for share, scenes in candidates:
            if least <= share <= most:
                return HoldOut("by sequence", _parts([scenes]), [])
    return _sequence_ends(groupings[-1])


def _groupings(pictures: dict[Path, _Picture]) -> Iterator[list[list[_Picture]]]:
    """Pictures in order, grouped by folder and name, telling apart ever more of a name's numbers but never its last."""
    numbers = {path: [int(number) for number in _NUMBER.findall(path.name)] for path in pictures}
    for depth in range(max(1, *map(len, numbers.values()))):
        groups = defaultdict(list)
        for path in sorted(pictures, key=lambda path: (numbers[path], path)):
            groups[path.parent, _NUMBER.sub("#", path.name), *numbers[path][:-1][:depth]].append(pictures[path])
        yield [groups[key] for key in sorted(groups)]


def _drawn(groups: Sequence[list[_Picture]], class_count: int) -> tuple[float, list[LabelledScene]]:
    """Whole groups with about a fifth of the labelled images, and their true share."""
    members = [[scene for picture in group for scene in picture] for group in groups]
    sizes = np.array([sum(len(scene.objects) > 0 for scene in scenes) for scenes in members])
    counts = [
        np.bincount(np.concatenate([s.objects.labels for s in scenes]), minlength=class_count) for scenes in members
    ]
    most, goal = _MOST_OF_A_CLASS * np.sum(counts, 0), _SHARE * sizes.sum()
    held: list[int] = []
    size, count = 0, np.zeros(class_count)
    for number in np.random.RandomState(0).permutation(np.flatnonzero(sizes)):
        if abs(size + sizes[number] - goal) < abs(size - goal) and (count + counts[number] <= most).all():
            held, size, count = [*held, number], size + sizes[number], count + counts[number]
    if not held:
        possible = (number for number in np.flatnonzero(sizes) if (counts[number] <= most).all())
        held = sorted(possible, key=lambda number: sizes[number])[:1]
    return sizes[held].sum() / sizes.sum(), [scene for number in held for scene in members[number]]


def _sequence_ends(sequences: Sequence[list[_Picture]]) -> HoldOut:
    """The last fifth of each, and a gap before it for as long as the frames show the same ground."""
    if max(sum(map(_is_labelled, sequence)) for sequence in sequences) < 2:
        sequences = [[picture for sequence in sequences for picture in sequence]]
    lengths = [sum(map(_is_labelled, sequence)) for sequence in sequences]
    validation: list[_Picture] = []
    gap: list[_Picture] = []
    for sequence, length in zip(sequences, lengths, strict=True):
        if count := max(round(_SHARE * length), int(length == max(lengths))):
            start = np.flatnonzero(list(map(_is_labelled, sequence)))[-count]
            before = sequence[start - min(count, length - count - 1) : start][::-1]
            validation += sequence[start:]
            gap += takewhile(partial(_shows_ground_of, _thumbnail(sequence[start])), before)
    return HoldOut("from the end of each sequence", _parts(validation), _parts(gap))


def _by_area(labels: LabelSet) -> HoldOut:
    """What lies beyond one straight line on the ground, in every scene that shows it."""
    taught = [scene.objects[~scene.objects.ignored] for scene in labels.scenes]
    centres = np.concatenate(
        [_on_ground(s, geometry.centres(o.quads)) for s, o in zip(labels.scenes, taught, strict=True)]
    )
    classes = np.concatenate([objects.labels for objects in taught])
    if len(centres) < 1 / _SHARE:
        raise InputError(f"{labels.root}: has {len(centres)} objects, which are too few to hold some out")

    def cut(direction: np.ndarray) -> tuple[tuple[float, float], np.ndarray, float]:
        """In the widest gap near the right share, with how unevenly it shares out the classes."""
        reach = centres @ direction
        near = np.sort(reach)[int(0.75 * (len(reach) - 1)) : int(0.85 * (len(reach) - 1)) + 2]
        widest = np.diff(near).argmax()
        limit = near[widest : widest + 2].mean()
        shares = [(reach[classes == label] > limit).mean() for label in np.unique(classes)]
        unevenness = np.abs(np.subtract(shares, _SHARE)).max().round(1) + (not (reach > limit).any())
        return (unevenness, near[widest] - near[widest + 1]), direction, limit

    _, direction, limit = min(map(cut, np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])), key=lambda trial: trial[0])
    parts = [Part(scene.image, _beyond(scene, direction, limit)) for scene in labels.scenes]
    return HoldOut("by area", [part for part in parts if shapely.area(part.area)], [])


def _on_ground(scene: LabelledScene, pixels: np.ndarray) -> np.ndarray:
    georeference = scene.objects.scene and scene.objects.scene.georeference
    if not georeference:
        return pixels
    return georeference.to_degrees(pixels) if georeference.is_on_earth else georeference.to_map(pixels)


def _beyond(scene: LabelledScene, direction: np.ndarray, limit: float) -> shapely.Geometry:
    corners = geometry.quads_from_boxes([0, 0, *scene.size])[0]
    depths = _on_ground(scene, corners) @ direction - limit
    ends, end_depths = np.roll(corners, -1, 0), np.roll(depths, -1)
    crosses = depths * end_depths < 0
    crossings = (
        corners[crosses] + (ends - corners)[crosses] * (depths[crosses] / (depths - end_depths)[crosses])[:, None]
    )
    return shapely.multipoints(np.vstack([corners[depths >= 0], crossings.round(2)])).convex_hull


def _shows_ground_of(thumbnail: np.ndarray, picture: _Picture) -> bool:
    return cv2.phaseCorrelate(thumbnail, _thumbnail(picture))[1] > _SAME_GROUND


def _thumbnail(picture: _Picture) -> np.ndarray:
    grey = draw_scene(open_raster(picture[0].image), [], 4 * _THUMBNAIL).mean(2)
    small = cv2.resize(grey, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    return (small - small.mean()) * cv2.createHanningWindow(small.shape, cv2.CV_64F)


def _is_labelled(picture: _Picture) -> bool:
    return any(len(scene.objects) for scene in picture)


def _parts(pictures: Sequence[_Picture]) -> list[Part]:
    return [Part(scene.image) for picture in pictures for scene in picture]
