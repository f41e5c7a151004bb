"""The grid of overlapping tiles that covers a scene."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmaerial.rasters.raster import Window
from mmaerial.utils.errors import InputError


def check_overlap(size: int, overlap: int) -> None:
    if not 0 < overlap < size:
        raise InputError(f"the overlap ({overlap}) must be at least 1 and less than the tile size ({size})")


@dataclass(frozen=True)
class TileGrid:
    """Tiles at a constant stride, numbered row by row.

    The last tile of a row or column is cut short rather than pushed back, so no pixel is seen more often
    than the overlap asks for.
    """

    width: int
    height: int
    size: int
    overlap: int

    def __post_init__(self) -> None:
        check_overlap(self.size, self.overlap)

    @property
    def stride(self) -> int:
        return self.size - self.overlap

    @cached_property
    def columns(self) -> int:
        return max(1, -(-(self.width - self.overlap) // self.stride))

    @cached_property
    def rows(self) -> int:
        return max(1, -(-(self.height - self.overlap) // self.stride))

    def __len__(self) -> int:
        return self.rows * self.columns

    def tiles_in_row(self, row: int) -> range:
        return range(row * self.columns, (row + 1) * self.columns)

    def boxes(self, tiles: np.ndarray) -> np.ndarray:
        """The extents ``(N, 4)`` of the numbered tiles."""
        row, column = np.divmod(tiles, self.columns)
        x, y = column * self.stride, row * self.stride
        return np.stack([x, y, np.minimum(x + self.size, self.width), np.minimum(y + self.size, self.height)], -1)

    def window(self, tile: int) -> Window:
        x1, y1, x2, y2 = self.boxes(np.asarray(tile)).tolist()
        return Window(x1, y1, x2 - x1, y2 - y1)
