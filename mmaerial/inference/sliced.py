"""Running a tile detector over a scene. The network works in threads while the caller reads and merges."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

import numpy as np

from mmaerial.rasters.raster import Patch, Raster
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import MIN_SCORE, TileDetector
from mmaerial.tiling.tiles import Tiling
from mmaerial.utils.threads import map_ahead

_Batch = list[tuple[int, Patch | None]]  # None for a tile that is passed over


def detect_tiles(
    raster: Raster,
    tiling: Tiling,
    detector: TileDetector,
    tiles: Iterable[int],
    min_score: float = MIN_SCORE,
    wanted: np.ndarray | None = None,
) -> Iterator[Detections]:
    """Each tile's result, placed on the grid. Tiles with no data, or false in ``wanted``, give nothing."""

    def read(tile: int) -> tuple[int, Patch | None]:
        patch = tiling.read(raster, tile) if wanted is None or wanted[tile] else None
        return tile, None if patch is None or patch.is_void else patch

    def detect(batch: _Batch) -> list[Detections]:
        patches = [(tile, patch) for tile, patch in batch if patch is not None]
        if not patches:
            return [Detections()] * len(batch)
        results = detector([tiling.resized(tile, patch.pixels) for tile, patch in patches], min_score)
        return [tiling.place(tile, found, patch.valid) for (tile, patch), found in zip(patches, results, strict=True)]

    batches = _batches(map(read, tiles), detector.batch_size)
    for results in map_ahead(detect, batches, detector.threads, 2 * detector.threads):
        yield from results


def detect_rows(
    raster: Raster,
    tiling: Tiling,
    detector: TileDetector,
    rows: range,
    min_score: float = MIN_SCORE,
    wanted: np.ndarray | None = None,
) -> Iterator[Sequence[Detections]]:
    """The same, a row of tiles at a time, as :meth:`Tiling.merge` takes them."""
    columns = tiling.grid.columns
    tiles = range(rows.start * columns, rows.stop * columns)
    results = detect_tiles(raster, tiling, detector, tiles, min_score, wanted)
    while row := list(islice(results, columns)):
        yield row


def _batches(patches: Iterable[tuple[int, Patch | None]], size: int) -> Iterator[_Batch]:
    for _, alike in groupby(patches, lambda item: item[1] and item[1].pixels.shape):
        while batch := list(islice(alike, size)):
            yield batch
