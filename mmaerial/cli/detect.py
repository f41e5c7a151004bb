"""Find and count vehicles in images or folders."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from mmaerial.inference.settings import Settings

EXAMPLE = "mmaerial detect ortho.tif --out cars.gpkg --zones car_parks.geojson --preview cars.jpg"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", type=Path, metavar="SOURCE", help="an image, or a folder of them")
    add(
        "--model",
        metavar="CONFIG_OR_NAME",
        help="kestrel (the default), kestrel-slim, a config, its name, a work folder or an exported model",
    )
    add("--weights", metavar="FILE", help="the checkpoint for a config")
    add("--out", type=Path, metavar="FILE", help=(
        ".csv, .geojson, .gpkg, .json (COCO), or a folder named .yolo, .dota, .voc or .submission "
        "(default: SOURCE_detections.csv, here)"
    ))  # fmt: skip
    add("--score", type=float, metavar="S", help="the least score to report (default: the model's own)")
    add("--preview", type=Path, metavar="FILE", help="draw the result to a .jpg or .png")
    add("--zones", type=Path, metavar="FILE", help="search only these polygons, and count in each")
    add(
        "--gsd",
        type=float,
        metavar="METRES",
        help="ground to a pixel (default: from the georeferencing, or by probing)",
    )
    add("--scale", type=float, help="enlarge or reduce images by this factor instead")
    add("--bands", type=band_numbers, metavar="R,G,B", help="one or three channels, counted from 1")
    add("--crs", help="the coordinate system of images with only a world file, such as EPSG:25832")
    add("--tile", type=int, metavar="PIXELS", help="tile size (default: the model's own)")
    add("--overlap", type=int, metavar="PIXELS", help="tile overlap (default: the model's own)")
    add("--device", help="for a config and checkpoint (default: cuda where there is one)")
    add("--scheduler", metavar="ADDRESS", help="spread the work over this Dask cluster")


def band_numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def run(options: Namespace) -> int:
    from mmaerial.predictors.catalogue import find_model
    from mmaerial.workflows.detect.job import DetectionJob

    settings = Settings(**{field.name: getattr(options, field.name) for field in fields(Settings)})
    out = options.out or Path(f"{options.sources[0].absolute().stem}_detections.csv")
    extras = {name: getattr(options, name) for name in ("preview", "zones", "device", "scheduler")}
    job = DetectionJob(options.sources, out, find_model(options.model, options.weights), settings, **extras)
    try:
        summary = job.run()
    except KeyboardInterrupt:
        print("The same command will pick up from here.", file=sys.stderr)
        raise
    if not summary.finished:
        return 1

    classes = job.detector.model.spec.classes
    if job.zones:
        for zone, counts in job.zones.table(summary.zone_counts, classes).items():
            print(f"{zone}: {', '.join(f'{count} {name}' for name, count in zip(classes, counts, strict=True))}")
    for name in classes:
        print(f"{name}: {summary.counts[name]}")
    failures = f", without the {summary.failed} of {summary.failed + summary.finished} images that failed"
    print(f"Wrote {out}{f' and {job.zone_table}' if job.zones else ''}{failures if summary.failed else ''}")
    return 1 if summary.failed else 0
