"""The options of every command that reads labels."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmaerial.formats import LabelSet


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format", help="yolo, dota, voc, coco, cvat, gis, vedai, munich or ucas-aod (default: recognised)"
    )
    add = parser.add_argument_group("for labels from a GIS").add_argument
    add("--images", nargs="+", type=Path, metavar="RASTER", help="files or folders (default: the labels' folder)")
    add("--layer", help="that of the labels (default: detections, or the only one with classes)")
    add("--checked", type=Path, metavar="FILE", help="polygons around what was checked (default: the layer `checked`)")


def add_label_options(parser: ArgumentParser) -> None:
    parser.add_argument("--split", help="such as val (default: all of the set)")
    parser.add_argument("--classes", nargs="+", metavar="NAME", help="the classes to keep, after renaming")
    parser.add_argument(
        "--rename", nargs="+", type=_renaming, default=[], metavar="OLD=NEW", help="rename or merge classes"
    )
    add_format(parser)


def reader_options(options: Namespace) -> dict[str, Any]:
    """As plain values, which a config can hold."""
    given = {
        "images": [str(image.absolute()) for image in options.images or ()],
        "layer": options.layer,
        "checked": options.checked and str(options.checked.absolute()),
    }
    return {name: value for name, value in given.items() if value}


def labels_from(options: Namespace) -> "LabelSet":
    from mmaerial.formats import read_labels

    labels = read_labels(options.labels, options.format, options.split, **reader_options(options))
    for note in labels.notes:
        print(note)
    return labels.with_classes(options.classes, dict(options.rename))


def _renaming(text: str) -> tuple[str, str]:
    old, _, new = text.partition("=")
    if not old or not new:
        raise ArgumentTypeError(f"{text!r} is not OLD=NEW")
    return old, new
