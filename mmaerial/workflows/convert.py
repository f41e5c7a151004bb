"""Converting labels to another format, perhaps cut into tiles for tools that need them on disk."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmaerial.evaluation.pairing import Pairing
from mmaerial.evaluation.result_files import read_results
from mmaerial.formats import LabelSet, coco, read_labels
from mmaerial.formats.labels import LabelledScene
from mmaerial.formats.naming import uniquely_named
from mmaerial.formats.writing import writer_for
from mmaerial.scenes import geometry
from mmaerial.scenes.scene import Scene
from mmaerial.tiling.tiles import Tiling
from mmaerial.utils.atomic_writes import check_outputs, staged, staging_folder
from mmaerial.utils.errors import InputError
from mmaerial.utils.own_outputs import mark_folder
from mmaerial.visualization.drawing import encoded

_LABEL_SUFFIXES = (".yolo", ".dota", ".voc", ".json", ".csv")
_MIN_VISIBLE = 0.5
_CHECKED_TILE = 1024


def convert(labels: LabelSet, out: Path, tile: int | None, overlap: int | None) -> list[LabelledScene]:
    """Write the labels, and return what was written. Tiles go to ``NAME_tiles``, beside the output."""
    if out.suffix.lower() not in _LABEL_SUFFIXES:
        raise InputError(f"{out}: the extension chooses the format, and must be one of {' '.join(_LABEL_SUFFIXES)}")
    if not tile and out.suffix.lower() != ".csv" and any(scene.checked is not None for scene in labels.scenes):
        tile = _CHECKED_TILE  # no format can say that a part of an image was not checked, but tiles can be blank there
    overlap = (tile or 0) // 8 if overlap is None else overlap
    tiles = out.with_name(f"{out.stem}_tiles")
    check_outputs([out, tiles] if tile else [out], [labels.root])
    if out.exists() and out.resolve().is_relative_to(labels.root.resolve()):
        raise InputError(f"{out}: is part of the input; choose another name")

    if tile or out.suffix.lower() not in (".dota", ".csv"):  # the others record each image's size
        labels = labels.at_hand()
    scenes = labels.scenes
    if not scenes:
        raise InputError(f"{labels.root}: none of the labelled images is there")
    with staging_folder(out) as folder:
        if tile:
            (folder / tiles.name).mkdir()
            mark_folder(folder / tiles.name)
            scenes = [replace(s, image=tiles / s.image.name) for s in _cut(scenes, folder / tiles.name, tile, overlap)]
            (folder / tiles.name).replace(tiles)
        writer_for(out)(folder / out.name, scenes, labels.classes)
        (folder / out.name).replace(out)
    return scenes


def convert_results(results: Path, out: Path, ground_truth: Path, split: str | None, rename: Mapping[str, str]) -> int:
    """Write results as COCO's list, with the ids of a COCO data set. Returns how many there are."""
    if out.suffix.lower() != ".json":
        raise InputError(f"{out}: a list of COCO results must end in .json")
    labels = read_labels(ground_truth, "coco", split)
    assert labels.coco_file is not None
    check_outputs([out], [results, labels.coco_file])
    found = Pairing.of(str(results), read_results(results, labels.classes), labels, rename).by_scene
    with staged(out) as draft:
        coco.write_results(draft, found, labels.coco_file)
    return sum(map(len, found.values()))


def _cut(scenes: Iterable[LabelledScene], folder: Path, size: int, overlap: int) -> Iterator[LabelledScene]:
    for stem, scene in uniquely_named(scenes):
        raster = scene.open()
        grid = Tiling(raster.width, raster.height, size, overlap).grid
        for window in map(grid.window, range(len(grid))):
            patch = raster.read(window)
            if patch.is_void:
                continue
            path = folder / f"{stem}__{window.x}_{window.y}.png"
            path.write_bytes(encoded(patch.pixels, ".png"))
            moved = scene.objects.moved(shift=(-window.x, -window.y))
            frame = np.broadcast_to(geometry.quads_from_boxes([0, 0, *window[2:]]), moved.quads.shape)
            visible = geometry.common_areas(moved.quads, frame) / np.maximum(geometry.areas(moved.quads), 1e-9)
            kept = replace(moved, ignored=moved.ignored | (visible < _MIN_VISIBLE), scene=Scene(*window[2:]))[
                visible > 1e-6
            ]
            if geometry.are_upright(kept.quads):
                kept = replace(kept, quads=kept.quads.clip(0, window[2:]))
            yield LabelledScene(path, kept, scene.oriented)
