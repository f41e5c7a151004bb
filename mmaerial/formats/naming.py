"""The images of a written data set."""

import math
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2

from mmaerial.formats.labels import LabelledScene
from mmaerial.rasters import open_raster
from mmaerial.rasters.raster import Window

_PORTABLE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")  # single files that any tool reads
_MOST_RENDERED_PIXELS = 2**26


def uniquely_named(scenes: Iterable[LabelledScene]) -> Iterator[tuple[str, LabelledScene]]:
    """Each scene with a stem of its own, as ``x.jpg`` and ``x.png`` cannot share a label file."""
    taken = set()
    for scene in scenes:
        stem, copy = scene.image.stem, 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{scene.image.stem}_{copy}"
        taken.add(stem.casefold())
        yield stem, scene


def with_images_in(folder: Path, scenes: Iterable[LabelledScene]) -> list[tuple[Path, LabelledScene]]:
    """Put the images into a data set's folder, so that it is ready to train on and can be moved."""
    folder.mkdir(parents=True)
    return [(_put(scene, folder, stem), scene) for stem, scene in uniquely_named(scenes)]


def _put(scene: LabelledScene, folder: Path, stem: str) -> Path:
    place = folder / f"{stem}{scene.image.suffix}"
    if not os.path.isfile(str(scene.image)):
        return place
    source = scene.image.resolve()
    if place.suffix.lower() in _PORTABLE_SUFFIXES:
        try:
            os.link(source, place)
        except OSError:  # another disk, or one that has no hard links
            shutil.copyfile(source, place)
    elif math.prod(scene.size) <= _MOST_RENDERED_PIXELS:
        place, pixels = folder / f"{stem}.png", open_raster(source).read(Window(0, 0, *scene.size)).pixels
        place.write_bytes(cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes())
    else:
        place.symlink_to(source)  # a mosaic that no trainer could take whole
    return place
