"""Convert labels to another format, whole or cut into tiles."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmaerial.cli.label_options import add_label_options, labels_from

EXAMPLE = "mmaerial convert data/DOTA train.yolo --split train --tile 1024"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", type=Path, metavar="DATA", help="the data set's folder, or file")
    add(
        "out",
        type=Path,
        metavar="OUT",
        help="a folder named .yolo, .dota or .voc, or a .json (COCO) or .csv file",
    )
    add("--tile", type=int, metavar="PIXELS", help="cut images into tiles of this size")
    add("--overlap", type=int, metavar="PIXELS", help="of the tiles (default: an eighth)")
    add("--ids-from", type=Path, metavar="COCO", help="DATA is results: write them as pycocotools' list for this set")
    add_label_options(parser)


def run(options: Namespace) -> int:
    from mmaerial.workflows.convert import convert, convert_results

    if options.ids_from:
        count = convert_results(options.labels, options.out, options.ids_from, options.split, dict(options.rename))
        print(f"Wrote {options.out}: {count} detections")
        return 0
    labels = labels_from(options)
    written = convert(labels, options.out, options.tile, options.overlap)
    print(f"Wrote {options.out}: {len(written)} images, {sum(len(scene.objects) for scene in written)} objects")
    if labels.missing:
        print(f"{len(labels.missing)} labelled images are missing; formats that record an image's size leave them out")
    return 0
