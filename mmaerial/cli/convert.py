"""Convert labels to another format, whole or cut into tiles."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmaerial.cli.label_options import add_label_options, labels_from

EXAMPLE = "mmaerial convert data/DOTA train.yolo --split train --tile 1024"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", type=Path, metavar="DATA", help="the data set's folder")
    add(
        "out",
        type=Path,
        metavar="OUT",
        help="a folder named .yolo, .dota or .voc, or a .json (COCO) or .csv file",
    )
    add("--tile", type=int, metavar="PIXELS", help="cut images into tiles of this size")
    add("--overlap", type=int, metavar="PIXELS", help="of the tiles (default: an eighth)")
    add_label_options(parser)


def run(options: Namespace) -> int:
    from mmaerial.workflows.convert import convert

    labels = labels_from(options)
    overlap = (options.tile or 0) // 8 if options.overlap is None else options.overlap
    written = convert(labels, options.out, options.tile, overlap)
    print(f"Wrote {options.out}: {len(written)} images, {sum(len(scene.objects) for scene in written)} objects")
    if missing := sum(not scene.image.is_file() for scene in labels.scenes) + len(labels.orphans):
        print(f"{missing} labelled images are missing; formats that record an image's size leave them out")
    return 0
