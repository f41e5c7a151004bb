"""Find and count vehicles in images or folders."""

import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from mmaerial.inference.settings import Settings
from mmaerial.utils.errors import InputError, reason_of

EXAMPLE = "mmaerial detect ortho.tif --out cars.gpkg --zones car_parks.geojson --report cars.html"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="an image, a folder of them, or an https:// or s3:// address")
    add(
        "--model",
        metavar="CONFIG_OR_NAME",
        help="kestrel (the default), kestrel-open, darnet, a config, its name, a work folder or an exported model",
    )
    add("--weights", metavar="FILE", help="the checkpoint for a config")
    add("--out", type=Path, metavar="FILE", help=(
        ".csv, .geojson, .gpkg, .kml, .shp, .json (COCO), or a folder named .yolo, .dota, .voc or .submission "
        "(default: SOURCE_detections.csv, here)"
    ))  # fmt: skip
    add("--score", type=float, metavar="S", help="the least score to report (default: the model's own)")
    add("--preview", type=Path, metavar="FILE", help="draw the result to a .jpg or .png")
    add("--report", type=Path, metavar="FILE", help="an .html page with the counts, a chart and a map")
    add("--zones", type=Path, metavar="FILE", help="search only these polygons, and count in each on each date")
    add("--zone-layer", metavar="NAME", help="the one layer of that file to use (default: all with polygons)")
    add("--zone-field", metavar="NAME", help="the field that names the zones")
    add(
        "--gsd",
        type=float,
        metavar="METRES",
        help="ground to a pixel (default: from the georeferencing, the camera or the picture)",
    )
    add("--scale", type=float, help="enlarge or reduce images by this factor instead")
    add("--bands", type=band_numbers, metavar="R,G,B", help="one or three channels, counted from 1")
    add("--crs", help="the coordinate system of images with only a world file, such as EPSG:25832")
    add("--tile", type=int, metavar="PIXELS", help="tile size (default: the model's own)")
    add("--overlap", type=int, metavar="PIXELS", help="tile overlap (default: the model's own)")
    add("--device", help="where the model runs, such as cpu or cuda")
    add("--scheduler", metavar="ADDRESS", help="spread the work over this Dask cluster")


def band_numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def run(options: Namespace) -> int:
    from mmaerial.predictors.catalogue import find_model
    from mmaerial.rasters import location_of
    from mmaerial.utils.atomic_writes import short_stem
    from mmaerial.workflows.detect.job import DetectionJob, ZoneChoice
    from mmaerial.workflows.detect.outputs import Outputs
    from mmaerial.workflows.detect.summary import summary_lines

    if not options.zones and (options.zone_layer or options.zone_field):
        raise InputError("--zone-layer and --zone-field need --zones")
    out = options.out or Path(f"{short_stem(location_of(options.sources[0]).absolute().stem)}_detections.csv")
    job = DetectionJob(
        options.sources,
        Outputs(out, options.preview, options.report),
        find_model(options.model, options.weights),
        Settings(**{field.name: getattr(options, field.name) for field in fields(Settings)}),
        options.zones and ZoneChoice(options.zones, options.zone_layer, options.zone_field),
        options.device,
        options.scheduler,
    )
    try:
        outcome = job.run()
    except KeyboardInterrupt:
        print("The same command will pick up from here.", file=sys.stderr)
        raise
    except (InputError, MemoryError) as error:
        if not os.path.exists(job.outputs.work_folder):
            raise
        raise InputError(f"{reason_of(error)}. The work so far is kept for the next run") from error

    for fault in outcome.faults:
        print(f"mmaerial: {fault}", file=sys.stderr)
    if outcome.written:
        print("\n".join(summary_lines(outcome)))
    return 0 if outcome.count.counted and not outcome.count.uncounted and not outcome.faults else 1
