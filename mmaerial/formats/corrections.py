"""Which layers of a corrected map are labels, and which say where the user looked."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from mmaerial.formats.features import FOOTPRINTS, VEHICLES, ZONE_COUNTS
from mmaerial.formats.map_layers import MapLayer, map_files, read_layers
from mmaerial.utils.errors import InputError

_CLASS_FIELDS = ("class", "label", "category", "class_name", "classname", "type")
_CHECKED = re.compile(r"(?i)(.*[-_ ])?checked([-_ ]areas?)?")
_DETECTIONS = re.compile(rf"{VEHICLES}(_\d+)?")


@dataclass(frozen=True)
class Corrections:
    """Features in one coordinate system. The fields of those that the user drew are "".

    Attributes:
        visit_of: each image that the map names, with its visit; None where the map knows of no visits.
    """

    file: Path
    crs: str | None
    polygons: np.ndarray
    classes: np.ndarray
    images: np.ndarray
    visit_of: dict[str, str | None]
    checked: shapely.Geometry | None

    @classmethod
    def read(cls, root: Path, layer: str | None, checked: Path | None) -> "Corrections":
        layers = [each for file in map_files(root) or [root] for each in read_layers(file)]
        parts = _label_layers(root, layers, layer)
        file = parts[0].file
        crs = parts[0].crs if len({part.crs for part in parts}) == 1 else "OGC:CRS84"
        beside = [each for each in layers if each.file == file]

        marks = [np.array([name.casefold() == "checked" for name in p.texts(*_CLASS_FIELDS)], bool) for p in parts]
        areas = [part.keeping(mark) for part, mark in zip(parts, marks, strict=True) if mark.any()]
        parts = [part.keeping(~mark) for part, mark in zip(parts, marks, strict=True)]
        areas = _area_layers(checked) if checked else areas + _checked_layers(file, beside)
        areas = areas or [each for each in beside if each.name == ZONE_COUNTS]  # nothing else was searched
        if not areas and any(part.texts("zone").any() and "image" in part.fields for part in parts):
            raise InputError(f"{file}: only its zones were searched; give them, or what you checked, with --checked")
        area = shapely.union_all([shapely.make_valid(shape) for each in areas for shape in each.polygons(crs)])
        if areas and not area.area:
            raise InputError(f"{areas[0].file}: {areas[0].name} marks no area as checked")

        visit_of = {
            image: visit if "visit" in each.fields else None
            for each in (*parts, *(each for each in beside if each.name == FOOTPRINTS))
            for image, visit in zip(each.texts("image"), each.texts("visit"), strict=True)
            if image
        }
        columns = [(part.polygons(crs), part.texts(*_CLASS_FIELDS), part.texts("image")) for part in parts]
        polygons, classes, images = map(np.concatenate, zip(*columns, strict=True))
        return cls(file, crs, polygons, classes, images, visit_of, area if areas else None)


def _label_layers(root: Path, layers: list[MapLayer], wanted: str | None) -> list[MapLayer]:
    others = [
        each for each in layers if each.name not in (ZONE_COUNTS, FOOTPRINTS) and not _CHECKED.fullmatch(each.name)
    ]
    if wanted:
        chosen = [each for each in layers if each.name.casefold() == wanted.casefold()]
    else:
        ours = [each for each in others if _DETECTIONS.fullmatch(each.name)]
        if len({each.file for each in ours}) == 1:
            return ours
        classed = [each for each in others if not each.fields.keys().isdisjoint(_CLASS_FIELDS)]
        chosen = ours or classed or others or layers
    if len(chosen) != 1:
        names = ", ".join(f"{each.name} in {each.file.name}" for each in chosen or layers) or "none"
        raise InputError(f"{root}: point at the file of labels, or name their layer with --layer; there are {names}")
    return chosen


def _checked_layers(file: Path, layers: list[MapLayer]) -> list[MapLayer]:
    """In the labels' file, or in ``checked`` or ``NAME_checked`` beside it."""
    files = [other for other in map_files(file.parent) if other != file and _CHECKED.fullmatch(other.stem)]
    own = [other for other in files if other.stem.casefold().startswith((file.stem.casefold(), "checked"))]
    inside = [each for each in layers if _CHECKED.fullmatch(each.name) and len(layers) > 1]
    return inside + [each for other in own for each in _area_layers(other)]


def _area_layers(file: Path) -> list[MapLayer]:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    layers = read_layers(file)
    chosen = [each for each in layers if _CHECKED.fullmatch(each.name)] or layers
    if len(chosen) != 1:
        raise InputError(f"{file}: holds {len(layers)} layers; call that of the checked area `checked`")
    return chosen
