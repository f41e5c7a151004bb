"""Sparse inference: the parts of a tile that a scout chose, packed into a smaller picture.

The network's map of that picture is laid back into a map of the whole tile, so decoding and the merge are as for
dense inference. Parts are whole scout cells, which keeps them in phase with the network's strides.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mmaerial.rasters.raster import BLANK
from mmaerial.scenes.tile_detector import SCOUT_STRIDE

# In cells. Objects are reported within the reach of a chosen cell.
REACH = 1
# A box around a network of streets would hold little else but roofs, so each block has parts of its own.
_BLOCK = 16
_WIDTHS, _HEIGHT_STEP = (16, 32, 64), 4  # each new shape costs the runtime as much as a tile, so keep them few
_MOST_SHARE = 0.9  # of a tile, past which packing gains nothing
_AROUND = np.ones((2 * REACH + 1,) * 2, np.uint8)
_NO_OBJECT = -20.0  # as a logit


@dataclass(frozen=True)
class Packing:
    """All in cells.

    Attributes:
        parts: ``(N, 4)`` as ``x, y, width, height`` in the tile.
        places: ``(N, 2)`` their corners in the packed picture.
        size: that picture's width and height.
        owners: for each cell of the tile, the part that answers for it, or -1.
    """

    parts: np.ndarray
    places: np.ndarray
    size: tuple[int, int]
    owners: np.ndarray

    @classmethod
    def of(cls, chosen: np.ndarray) -> "Packing | None":
        """From a mask with at least one chosen cell. None where the whole tile is as cheap."""
        parts, owners = _parts(chosen)
        area, widest = int(parts[:, 2:].prod(1).sum()), int(parts[:, 2].max())
        if area > _MOST_SHARE * chosen.size:
            return None
        width = next((width for width in _WIDTHS if width >= widest and 2 * width**2 >= area), chosen.shape[1])
        places, height = _packed(parts[:, 2:], width)
        height += -height % _HEIGHT_STEP
        if width * height > _MOST_SHARE * chosen.size:
            return None
        return cls(parts, places, (width, height), owners)

    def picture(self, tile: np.ndarray) -> np.ndarray:
        """``tile`` has the mask's size, in pixels."""
        packed = np.full((self.size[1] * SCOUT_STRIDE, self.size[0] * SCOUT_STRIDE, 3), BLANK, np.uint8)
        for x, y, width, height, left, top in (np.hstack([self.parts, self.places]) * SCOUT_STRIDE).tolist():
            packed[top : top + height, left : left + width] = tile[y : y + height, x : x + width]
        return packed

    def unpacked(self, output: np.ndarray) -> np.ndarray:
        """The ``(channels, H, W)`` map of the picture as one of the tile."""
        factor = output.shape[2] // self.size[0]
        owners = self.owners.repeat(factor, 0).repeat(factor, 1)
        rows, columns = np.nonzero(owners >= 0)
        right, down = ((self.places - self.parts[:, :2]) * factor)[owners[rows, columns]].T
        whole = np.full((len(output), *owners.shape), _NO_OBJECT, output.dtype)
        whole[:, rows, columns] = output[:, rows + down, columns + right]
        return whole


def _parts(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A box around each block's groups of chosen cells, with their reach, and the part that answers for each cell."""
    gap = 2 * REACH + 1
    rows, columns = (np.arange(side) + np.arange(side) // _BLOCK * gap + REACH for side in chosen.shape)
    apart = np.zeros((rows[-1] + 1 + REACH, columns[-1] + 1 + REACH), np.uint8)
    apart[rows[:, None], columns] = chosen
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(apart, _AROUND), connectivity=4, ltype=cv2.CV_16U)
    low = stats[1:, :2] - stats[1:, :2] // (_BLOCK + gap) * gap - REACH
    low, high = np.maximum(low, 0), np.minimum(low + stats[1:, 2:4], chosen.shape[::-1])
    owners = labels[rows[:, None], columns] * chosen
    return np.hstack([low, high - low]), np.where(chosen, owners, cv2.dilate(owners, _AROUND)).astype(int) - 1


def _packed(sizes: np.ndarray, width: int) -> tuple[np.ndarray, int]:
    """Skyline packing: tallest first, each as high up as it fits. Returns the corners, and the height used."""
    skyline, places = np.zeros(width, int), np.zeros_like(sizes)
    spans = {side: sliding_window_view(skyline, side) for side in set(sizes[:, 0].tolist())}
    for part in np.argsort(-sizes[:, 1], kind="stable").tolist():
        across, down = sizes[part].tolist()
        tops = spans[across].max(1)
        left = int(tops.argmin())
        places[part] = left, tops[left]
        skyline[left : left + across] = tops[left] + down
    return places, int(skyline.max())
