"""Sparse inference: the parts of a tile that a scout chose, packed into a smaller picture.

The network's map of that picture is laid back into a map of the whole tile, so decoding and the merge are as for
dense inference. Parts are whole scout cells, which keeps them in phase with the network's strides.
"""

from bisect import bisect_left, insort
from dataclasses import dataclass

import cv2
import numpy as np

from mmaerial.rasters.raster import BLANK
from mmaerial.scenes.tile_detector import SCOUT_STRIDE

# All in cells. A margin is only context: its own cells would report what lies next to it in the packed picture.
_MARGIN = 1
_BLOCK = 16  # a box around a network of streets would hold little else but roofs, so each block has parts of its own
_WIDTH, _HEIGHT_STEP = 32, 4  # each new shape costs the runtime as much as a tile, so keep them few
_MOST_SHARE = 0.9  # of a tile, past which packing gains nothing
_NO_OBJECT = -20.0  # as a logit


@dataclass(frozen=True)
class Packing:
    """All in cells.

    Attributes:
        cores, parts: ``(N, 4)`` boxes in the tile, around chosen cells; and the same with their margins.
        shifts: ``(N, 2)`` from the tile to the packed picture.
        height: of that picture.
        shape: the tile's rows and columns.
    """

    cores: np.ndarray
    parts: np.ndarray
    shifts: np.ndarray
    height: int
    shape: tuple[int, ...]

    @classmethod
    def of(cls, chosen: np.ndarray) -> "Packing | None":
        """From a mask with at least one chosen cell. None where the whole tile is as cheap."""
        cores = _cores(chosen)
        parts = np.hstack(
            [np.maximum(cores[:, :2] - _MARGIN, 0), np.minimum(cores[:, 2:] + _MARGIN, chosen.shape[::-1])]
        )
        places, height = _packed(parts[:, 2:] - parts[:, :2])
        height += -height % _HEIGHT_STEP
        if _WIDTH * height > _MOST_SHARE * chosen.size:
            return None
        return cls(cores, parts, places - parts[:, :2], height, chosen.shape)

    def picture(self, tile: np.ndarray) -> np.ndarray:
        """``tile`` has the mask's size, in pixels."""
        packed = np.full((self.height * SCOUT_STRIDE, _WIDTH * SCOUT_STRIDE, 3), BLANK, np.uint8)
        for x1, y1, x2, y2, right, down in (np.hstack([self.parts, self.shifts]) * SCOUT_STRIDE).tolist():
            packed[y1 + down : y2 + down, x1 + right : x2 + right] = tile[y1:y2, x1:x2]
        return packed

    def unpacked(self, output: np.ndarray) -> np.ndarray:
        """The ``(channels, H, W)`` map of the picture as one of the tile."""
        factor = output.shape[2] // _WIDTH
        whole = np.full((len(output), *np.multiply(self.shape, factor)), _NO_OBJECT, output.dtype)
        for x1, y1, x2, y2, right, down in (np.hstack([self.cores, self.shifts]) * factor).tolist():
            whole[:, y1:y2, x1:x2] = output[:, y1 + down : y2 + down, x1 + right : x2 + right]
        return whole


def _cores(chosen: np.ndarray) -> np.ndarray:
    """A box around each block's groups of chosen cells. The largest, with most context, come last and so prevail."""
    rows, columns = (np.arange(side) + np.arange(side) // _BLOCK * 2 for side in chosen.shape)
    apart = np.zeros((rows[-1] + 2, columns[-1] + 2), np.uint8)
    apart[rows[:, None], columns] = chosen
    # Growing each cell to the right and down joins groups a cell apart, whose margins would overlap.
    stats = cv2.connectedComponentsWithStats(cv2.dilate(apart, np.ones((2, 2), np.uint8)), connectivity=4)[2][1:]
    corners, sizes = stats[:, :2] - stats[:, :2] // (_BLOCK + 2) * 2, stats[:, 2:4] - 1
    return np.hstack([corners, corners + sizes])[np.argsort(sizes.prod(1), kind="stable")]


def _packed(sizes: np.ndarray) -> tuple[np.ndarray, int]:
    """Guillotine packing: tallest first, each in the shortest gap that holds it. Gives the corners and the height."""
    places, height = np.zeros_like(sizes), 0
    gaps: list[tuple[int, int, int, int]] = []  # height, width, x and y, in order
    for part in np.lexsort(-sizes.T).tolist():
        across, down = sizes[part].tolist()
        fitting = (gap for gap in range(bisect_left(gaps, (down, across)), len(gaps)) if gaps[gap][1] >= across)
        if (gap := next(fitting, None)) is None:
            (tall, wide, x, y), height = (down, _WIDTH, 0, height), height + down
        else:
            tall, wide, x, y = gaps.pop(gap)
        places[part] = x, y
        for rest in ((tall, wide - across, x + across, y), (tall - down, across, x, y + down)):
            if min(rest[:2]) > 2 * _MARGIN:
                insort(gaps, rest)
    return places, height
