"""The merge alone, on 100,000 boxes"""

from argparse import Namespace
from functools import partial
from pathlib import Path

import numpy as np

from mmaerial import Detections
from mmaerial.scenes import geometry
from mmaerial.tiling.grid import TileGrid
from mmaerial.tiling.merge import merge_rows
from tools.benchmarks.measure import header, row, warm_seconds

_BOXES, _PITCH = 100_000, 34


def parked_cars(count: int, oriented: bool) -> Detections:
    """24 x 10 pixels each, on a jittered lattice."""
    random, side = np.random.default_rng(0), int(count**0.5)
    centres = (np.stack(np.divmod(np.arange(side**2), side), 1) + random.uniform(0.4, 0.6, (side**2, 2))) * _PITCH
    rects = np.column_stack([centres, np.full((side**2, 2), (24, 10)), random.uniform(0, np.pi, side**2) * oriented])
    return Detections.of(geometry.quads_from_rects(rects), random.random(side**2), classes=["car"])


def run(options: Namespace, scratch: Path) -> None:
    header("Boxes", "Tile", "Overlap", "Boxes in", "Objects", "Boxes out", "Seconds")
    for oriented, size, overlap in ((False, 1024, 64), (True, 1024, 64), (False, 640, 96), (True, 640, 96)):
        cars = parked_cars(round(_BOXES * ((size - overlap) / (size + 12)) ** 2 * 1.05), oriented)
        boxes = cars.boxes
        side = int(boxes.max()) + 1
        grid = TileGrid(side, side, size, overlap)
        tiles = [
            cars[(boxes[:, 2:] > frame[:2]).all(1) & (boxes[:, :2] < frame[2:]).all(1)]
            for frame in grid.boxes(np.arange(len(grid)))
        ]
        merge = partial(_merged_count, grid, [[tiles[tile] for tile in grid.tiles_in_row(r)] for r in range(grid.rows)])
        counts = (f"{count:,}" for count in (sum(map(len, tiles)), len(cars), merge()))
        row("oriented" if oriented else "upright", size, overlap, *counts, warm_seconds(merge))


def _merged_count(grid: TileGrid, rows: list[list[Detections]]) -> int:
    return sum(map(len, merge_rows(grid, rows)))
