"""Each vehicle once: a simulated flight over each large scene, and each scene in overlapping sheets"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
from pyogrio import read_info

from tools.benchmarks.inputs import large_scenes
from tools.benchmarks.measure import MMAERIAL, header, row, run_process
from tools.benchmarks.simulation import Ground, lawnmower, quarters, write_sheet
from tools.benchmarks.validation import pixels_of

GSD = 0.2  # which makes the scenes' cars 4.5 m long
_PHOTO = (1200, 900)
_SHEET_OVERLAP = 600
_OTHER_GRIDS = (("EPSG:32632", 0.2), ("EPSG:3857", 0.25), ("EPSG:3035", 0.15), ("EPSG:4326", 1.8e-6))


def ground_of(scene: Path) -> Ground:
    return Ground(pixels_of(scene), GSD)


def run(options: Namespace, scratch: Path) -> None:
    def count(source: Path) -> int:
        run_process(MMAERIAL, "detect", source, "--out", source.with_suffix(".geojson"))
        return read_info(source.with_suffix(".geojson"))["features"]

    header("Scene", "Vehicles in it", "Photos", "From the flight", "From four sheets", "From sheets in four CRSs")
    for scene in large_scenes(options.data):
        ground, folder, random = ground_of(scene), scratch / scene.stem, np.random.default_rng(0)
        height, width = ground.picture.shape[:2]
        shots = lawnmower((width * GSD, height * GSD), GSD, _PHOTO)
        for number, planned in enumerate(shots):
            shot = replace(planned, yaw=random.normal(planned.yaw, 3))
            shot.as_tagged(random).save(folder / f"flight/{number:04}.jpg", shot.photo(ground), ground)
        for number, (window, grid) in enumerate(zip(quarters(ground, _SHEET_OVERLAP), _OTHER_GRIDS, strict=True)):
            write_sheet(folder / f"sheets/{number}.tif", ground, window)
            write_sheet(folder / f"warped/{number}.tif", ground, window, *grid)
        whole = count(write_sheet(folder / "whole.tif", ground, (0, 0, width, height)))
        counts = (count(folder / name) for name in ("flight", "sheets", "warped"))
        row(scene.stem, whole, len(shots), *(f"{found} ({found / whole - 1:+.1%})" for found in counts))
