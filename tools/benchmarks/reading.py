"""Reading alone, and the memory that huge photos take"""

import time
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np
import rasterio.shutil

from mmaerial.rasters import open_raster
from mmaerial.rasters.raster import Window
from tools.benchmarks.inputs import large_scenes, patchwork, repeated, write_mosaic
from tools.benchmarks.measure import MMAERIAL, header, row, run_process, warm_seconds

_TILE, _STRIDE = 1024, 960
_MOSAIC_SIDE, _HUGE_SIDE = 8000, 20_000


def run(options: Namespace, scratch: Path) -> None:
    seconds = warm_seconds(
        lambda: [open_raster(scene).read(Window(0, 0, 1, 1)) for scene in large_scenes(options.data)]
    )
    print(f"Decoding the three large scenes: {seconds:.2f} s\n")

    pattern = patchwork(options.data)
    header("GeoTIFF", "MP/s on one core")
    row("JPEG strips", _tile_speed(write_mosaic(scratch / "strips.tif", pattern, _MOSAIC_SIDE, tiled=False)))
    row("JPEG tiles", _tile_speed(tiles := write_mosaic(scratch / "tiles.tif", pattern, _MOSAIC_SIDE, tiled=True)))
    for compression in ("deflate", "lzw"):
        copy = scratch / "copy.tif"
        rasterio.shutil.copy(tiles, copy, driver="COG", compress=compression, level=1, overviews="none")
        row(f"{compression} tiles", _tile_speed(copy))

    print()
    header("400 megapixels", "Process, s", "Peak MB")
    for path in (scratch / "huge.jpg", scratch / "huge.png"):
        cv2.imwrite(str(path), repeated(pattern, 0, _HUGE_SIDE, _HUGE_SIDE))
        done = run_process(MMAERIAL, "detect", path, "--out", scratch / "out.csv")
        row(path.suffix, done.seconds, done.megabytes)


def _tile_speed(path: Path) -> float:
    start, raster = time.process_time(), open_raster(path)
    corners = np.minimum(np.arange(0, _MOSAIC_SIDE, _STRIDE), _MOSAIC_SIDE - _TILE).tolist()
    for y in corners:
        for x in corners:
            raster.read(Window(x, y, _TILE, _TILE))
    return _MOSAIC_SIDE**2 / 1e6 / (time.process_time() - start)
