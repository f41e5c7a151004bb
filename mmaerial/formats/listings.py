"""Lists of images, or of parts of them, to keep or to leave out.

A line is an image's path from the data set's root and, after a tab, perhaps a polygon as WKT in pixels.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import shapely

from mmaerial.formats.folders import listed_names
from mmaerial.formats.labels import LabelSet
from mmaerial.utils.errors import blame


class Part(NamedTuple):
    image: Path
    area: shapely.Geometry | None = None  # all of it


def read_listing(path: Path, root: Path) -> list[Part]:
    lines = (line.partition("\t") for line in listed_names(path))
    with blame(path, "what follows a tab must be a polygon in WKT", shapely.errors.ShapelyError):
        return [Part(root / name, shapely.make_valid(shapely.from_wkt(wkt or None))) for name, _, wkt in lines]


def listing_text(parts: Iterable[Part], root: Path) -> str:
    return "".join(
        os.path.relpath(image.resolve(), root.resolve()) + ("\n" if area is None else f"\t{area.wkt}\n")
        for image, area in parts
    )


def selected(labels: LabelSet, parts: Iterable[Part], *, keep: bool) -> LabelSet:
    """Only these parts, or all but them."""
    areas = defaultdict(list)
    for image, area in parts:
        areas[image.resolve()].append(area)
    scenes = []
    for scene in labels.scenes:
        listed = areas.get(scene.image.resolve(), [])
        if listed and None not in listed and scene.image.is_file():
            area = shapely.union_all(listed)
            scene = scene.within(area if keep else shapely.box(0, 0, *scene.size).difference(area))
            scenes += [scene] if scene.checked is None or not scene.checked.is_empty else []
        elif bool(listed) == keep:
            scenes.append(scene)
    return replace(labels, scenes=scenes)
