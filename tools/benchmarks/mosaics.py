"""GeoTIFF mosaics of the real scenes, from the command to a GeoPackage"""

from argparse import Namespace
from pathlib import Path

from mmaerial import Detector
from tools.benchmarks.inputs import patchwork, write_mosaic
from tools.benchmarks.measure import MMAERIAL, header, row, run_process, warm_seconds

_CASES = (  # side, tiled, the share that holds data
    (4000, True, 1), (10_000, True, 1), (20_000, True, 1), (40_000, True, 1), (40_000, False, 1), (40_000, True, 0.1),
)  # fmt: skip


def run(options: Namespace, scratch: Path) -> None:
    pattern, mosaic, detector = patchwork(options.data), scratch / "mosaic.tif", Detector()
    write_mosaic(mosaic, pattern, 4700, tiled=True)
    print(f"At 22 megapixels, warm: {4.7**2 / warm_seconds(lambda: detector.detect(mosaic)):.0f} MP/s\n")

    header("Side", "Layout", "Nodata", "Process, s", "MP/s", "Peak MB", "Found")
    for side, tiled, filled in _CASES:
        done = run_process(
            MMAERIAL, "detect", write_mosaic(mosaic, pattern, side, tiled, filled), "--out", scratch / "out.gpkg"
        )
        layout = "tiled" if tiled else "strips"
        row(
            f"{side:,}",
            layout,
            f"{1 - filled:.0%}",
            done.seconds,
            side**2 / 1e6 / done.seconds,
            done.megabytes,
            f"{done.vehicles:,}",
        )
