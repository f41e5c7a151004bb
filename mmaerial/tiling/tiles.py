"""How a scene at some scale becomes network tiles, and tile results become scene results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mmaerial.rasters.raster import Patch, Raster, Window, reduced_side, reduction_step
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.tiling.grid import TileGrid, check_overlap
from mmaerial.tiling.merge import merge_rows
from mmaerial.utils import limits
from mmaerial.utils.errors import InputError


def check_tile(size: int, overlap: int) -> None:
    if size > limits.MAX_TILE_SIZE:
        raise InputError(f"the tile size ({size}) is past the limit of {limits.MAX_TILE_SIZE}")
    check_overlap(size, overlap)


@dataclass(frozen=True)
class Tiling:
    """The tiles of one scene.

    Attributes:
        width, height: of the scene, in its own pixels.
        size, overlap: of a tile, in network pixels.
        scale: network pixels to one scene pixel.
        squeeze: further factors of at most 1 on x and y, for pixels that are not square on the ground.
    """

    width: int
    height: int
    size: int
    overlap: int
    scale: float = 1.0
    squeeze: tuple[float, float] = (1.0, 1.0)

    def __post_init__(self) -> None:
        check_tile(self.size, self.overlap)
        if not 0 < self.scale <= limits.MAX_SCALE:
            raise InputError(f"the scale ({self.scale:g}) must be above 0 and at most {limits.MAX_SCALE:g}")

    @cached_property
    def step(self) -> int:
        return reduction_step(self.scale)

    @cached_property
    def grid(self) -> TileGrid:
        """The grid over the scene reduced by ``step``."""
        span = max(2, round(self.size / (self.scale * self.step)))
        overlap = min(span - 1, max(1, round(self.overlap * span / self.size)))
        return TileGrid(reduced_side(self.width, self.step), reduced_side(self.height, self.step), span, overlap)

    def read(self, raster: Raster, tile: int) -> Patch:
        return raster.reduced(self.step).read(self.grid.window(tile))

    def resized(self, tile: int, pixels: np.ndarray) -> np.ndarray:
        """What :meth:`read` gave, as the network sees it."""
        size = self._network_size(self.grid.window(tile))
        return pixels if size == pixels.shape[1::-1] else cv2.resize(pixels, size)

    def place(self, tile: int, found: Detections, valid: np.ndarray | None) -> Detections:
        """Move a tile's result onto the grid, leaving out what lies in padding or where there is no data."""
        window = self.grid.window(tile)
        found = found.moved(np.divide(window[2:], self._network_size(window)))
        x1, y1, x2, y2 = found.boxes.T
        keep = (x2 > 0) & (y2 > 0) & (x1 < window.width) & (y1 < window.height)
        if valid is not None:
            x, y = geometry.centres(found.quads).astype(int).T
            keep &= valid[y.clip(0, window.height - 1), x.clip(0, window.width - 1)]
        return found[keep].moved(shift=window[:2])

    def merge(self, rows: Iterable[Sequence[Detections]]) -> Iterator[Detections]:
        """Merge rows of placed results, and give them in scene pixels."""
        return (finished.moved(self.step) for finished in merge_rows(self.grid, rows))

    def _network_size(self, window: Window) -> tuple[int, int]:
        across, down = (share * self.size / self.grid.size for share in self.squeeze)
        return max(1, round(window.width * across)), max(1, round(window.height * down))
