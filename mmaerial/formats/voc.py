"""Pascal VOC: one XML file for each image. Its pixels count from 1, and both ends belong to a box."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from mmaerial.formats.folders import child, files_by_stem, images_by_stem, listed_names, paired, split_folder
from mmaerial.formats.labels import LabelledScene, LabelSet, named_objects
from mmaerial.formats.naming import linked_images
from mmaerial.formats.text import read_text
from mmaerial.scenes import geometry
from mmaerial.utils.errors import InputError, blame

_SIDES = ("xmin", "ymin", "xmax", "ymax")
_ORIGIN = (1, 1, 0, 0)


def recognises(root: Path) -> bool:
    return bool(_label_files(root) or _label_files(child(root, "train") or root))


def read(root: Path, split: str | None = None) -> LabelSet:
    listing = child((child(root, "ImageSets") or root) / "Main", f"{split}.txt") if split else None
    folder = root if listing else split_folder(root, split)
    files = _label_files(folder)
    if not files:
        raise InputError(f"{folder}: holds no Pascal VOC files, in Annotations or beside the images")
    pairs = paired(images_by_stem(child(folder, "JPEGImages", "images") or folder), files)
    if listing:
        wanted = {name.casefold() for name in listed_names(listing)}
        pairs = [(image, file) for image, file in pairs if image.stem.casefold() in wanted]
    return LabelSet.gathered(root, [_scene(image, file) for image, file in pairs])


def write(folder: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    annotated = linked_images(folder / "JPEGImages", scenes)
    (folder / "Annotations").mkdir()
    for link, scene in annotated:
        root = _with_children(ElementTree.Element("annotation"), filename=link.name)
        _with_children(ElementTree.SubElement(root, "size"), width=scene.size[0], height=scene.size[1], depth=3)
        for name, box, ignored in zip(scene.objects.names, scene.objects.boxes, scene.objects.ignored, strict=True):
            entry = _with_children(ElementTree.SubElement(root, "object"), name=name, difficult=int(ignored))
            sides = dict(zip(_SIDES, map(round, box + _ORIGIN), strict=True))
            _with_children(ElementTree.SubElement(entry, "bndbox"), **sides)
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(folder / "Annotations" / f"{link.stem}.xml", "utf-8")


def _label_files(folder: Path) -> dict[str, Path]:
    files = files_by_stem(child(folder, "Annotations") or folder, ".xml")
    return {stem: file for stem, file in files.items() if not stem.endswith(".aux")}  # GDAL's sidecars


def _scene(image: Path, file: Path | None) -> LabelledScene:
    with blame(file, "is not valid XML", ElementTree.ParseError):
        entries = ElementTree.fromstring(read_text(file).lstrip()).findall("{*}object") if file else []
    names, boxes = [], []
    for number, entry in enumerate(entries, 1):
        with blame(file, f"object {number} needs a name and a bndbox of four numbers", ValueError):
            names.append(entry.findtext("{*}name", "").strip())
            sides = [float(entry.findtext(f"{{*}}bndbox/{{*}}{side}", "")) for side in _SIDES]
            if not (names[-1] and 0 <= sides[2] - sides[0] < float("inf") and 0 <= sides[3] - sides[1] < float("inf")):
                raise ValueError(f"found {names[-1]!r} and {sides}")
        boxes.append([side - origin for side, origin in zip(sides, _ORIGIN, strict=True)])
    difficult = [entry.findtext("{*}difficult", "").strip().lower() in ("1", "true") for entry in entries]
    return LabelledScene(image, named_objects(geometry.quads_from_boxes(boxes), names, difficult), oriented=False)


def _with_children(parent: ElementTree.Element, **values: object) -> ElementTree.Element:
    for tag, value in values.items():
        ElementTree.SubElement(parent, tag).text = str(value)
    return parent
