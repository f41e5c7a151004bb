"""Pascal VOC: one XML file for each image. Its pixels count from 1, and both ends belong to a box."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from mmaerial.formats.cvat import is_cvat
from mmaerial.formats.folders import (
    by_stem,
    child,
    files_below,
    files_by_stem,
    images_by_stem,
    listed_names,
    paired,
    path_tails,
    split_folder,
)
from mmaerial.formats.labels import LabelledScene, LabelSet, NoLabels
from mmaerial.formats.naming import with_images_in
from mmaerial.formats.shapes import Shape, box_shape, scenes_of
from mmaerial.formats.splits import choose_split
from mmaerial.formats.text import read_xml, tidy_name
from mmaerial.rasters import IMAGE_SUFFIXES
from mmaerial.utils.errors import blame

_SIDECAR = re.compile(r"(?i)\.(aux|shp|tiff?)$")  # of GIS programs
_TURNED = ("cx", "cy", "w", "h", "angle")  # roLabelImg's, in radians clockwise
_SIDES = ("xmin", "ymin", "xmax", "ymax")
_ORIGIN = (1, 1, 0, 0)


def recognises(root: Path) -> bool:
    return any(
        not is_cvat(next(iter(files)))
        for folder in (root, child(root, "train"))
        if folder and (files := _label_files(folder))
    )


def read(root: Path, split: str | None = None) -> LabelSet:
    lists = files_by_stem((child(root, "ImageSets") or root) / "Main", ".txt") if split else {}
    listing = lists[choose_split(root, split, lists)] if split and lists else None
    folder = root if listing else split_folder(root, split)
    if not (files := by_stem(_label_files(folder))):
        raise NoLabels(f"{folder}: holds no Pascal VOC files, in Annotations or beside the images")
    pairs = paired(images_by_stem(child(folder, "JPEGImages", "images") or folder), files)
    if listing:
        names = [path_tails(name.casefold())[-1] for name in listed_names(listing)]
        wanted = {*(name.name for name in names), *(name.stem for name in names if name.suffix in IMAGE_SUFFIXES)}
        pairs = [(image, file) for image, file in pairs if image.stem.casefold() in wanted]
    return LabelSet.gathered(root, scenes_of((image, _shapes(file) if file else []) for image, file in pairs))


def write(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    placed = with_images_in(folder / "JPEGImages", scenes)
    (folder / "Annotations").mkdir()
    for image, scene in placed:
        root = _with_children(ElementTree.Element("annotation"), filename=image.name)
        _with_children(ElementTree.SubElement(root, "size"), width=scene.size[0], height=scene.size[1], depth=3)
        for name, box, ignored in zip(scene.objects.names, scene.boxes, scene.objects.ignored, strict=True):
            entry = _with_children(ElementTree.SubElement(root, "object"), name=name, difficult=int(ignored))
            sides = dict(zip(_SIDES, map(round, box + _ORIGIN), strict=True))
            _with_children(ElementTree.SubElement(entry, "bndbox"), **sides)
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(folder / "Annotations" / f"{image.stem}.xml", "utf-8")


def _label_files(folder: Path) -> list[Path]:
    inner = child(folder, "Annotations")
    files = files_below(inner, ".xml") if inner else files_by_stem(folder, ".xml").values()
    return [file for file in files if not _SIDECAR.search(file.stem)]


def _shapes(file: Path) -> list[Shape]:
    shapes = []
    for number, entry in enumerate(read_xml(file).findall("object"), 1):
        with blame(file, f"object {number} needs a name, and a bndbox or robndbox of numbers", ValueError):
            difficult = entry.findtext("difficult", "").strip().lower() in ("1", "true")
            shapes.append(_shape(entry)._replace(ignored=difficult))
    return shapes


def _shape(entry: ElementTree.Element) -> Shape:
    if not (name := tidy_name(entry.findtext("name", ""))):
        raise ValueError("it has no name")
    if entry.find("robndbox") is not None:
        x, y, width, height, angle = (float(entry.findtext(f"robndbox/{key}", "")) for key in _TURNED)
        box = box_shape(name, x - width / 2, y - height / 2, x + width / 2, y + height / 2, math.degrees(angle))
        return box._replace(kind="turned box")
    x1, y1, x2, y2 = (
        float(entry.findtext(f"bndbox/{side}", "")) - at for side, at in zip(_SIDES, _ORIGIN, strict=True)
    )
    degrees = entry.findtext("attributes/attribute[name='rotation']/value") or 0  # as CVAT writes it
    return box_shape(name, x1, y1, x2, y2, float(degrees))


def _with_children(parent: ElementTree.Element, **values: object) -> ElementTree.Element:
    for tag, value in values.items():
        ElementTree.SubElement(parent, tag).text = str(value)
    return parent
