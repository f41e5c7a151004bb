"""The parts of a scene that zones need, so that no other is read."""

import numpy as np
import shapely

from mmaerial.rasters.raster import BLANK, Patch, Raster, Window, reduced_side
from mmaerial.tiling.tiles import Tiling

_AROUND = np.array([-1, -1, 1, 1])


def wanted_tiles(zones: np.ndarray, tiling: Tiling) -> np.ndarray:
    """For each tile, whether it may hold part of an object that is centred in one of ``zones``, in pixels."""
    grid = tiling.grid
    reach = (grid.boxes(np.arange(len(grid))) + _AROUND * grid.overlap) * tiling.step
    wanted = np.zeros(len(grid), bool)
    wanted[shapely.STRtree(zones).query(shapely.box(*reach.T), "intersects")[0]] = True
    return wanted


def window_around(shapes: np.ndarray, raster: Raster, least_side: int) -> Window:
    low, high = shapely.total_bounds(shapes).reshape(2, 2)
    size = np.array([raster.width, raster.height])
    sides = np.minimum(np.maximum(np.ceil(high) - np.floor(low), least_side), size)
    corner = np.floor((low + high - sides) / 2).clip(0, size - sides)
    return Window(*np.hstack([corner, sides]).astype(int).tolist())


class Cropped(Raster):
    """A window of a raster. It keeps the whole one's georeference, which gives its pixels' size but not their place."""

    def __init__(self, whole: Raster, window: Window) -> None:
        self._whole, self._window = whole, window
        self.width, self.height, self.georeference = window.width, window.height, whole.georeference
        self.is_windowed = whole.is_windowed

    def read(self, window: Window) -> Patch:
        return self._whole.read(window._replace(x=window.x + self._window.x, y=window.y + self._window.y))

    def reduced(self, step: int) -> Raster:
        level = self._whole.reduced(step)
        width, height = reduced_side(self.width, step), reduced_side(self.height, step)
        x, y = min(self._window.x // step, level.width - width), min(self._window.y // step, level.height - height)
        return Cropped(level, Window(x, y, width, height))


class Masked(Raster):
    """Blank further than ``margin`` from the zones, as whole tiles would fetch far more than a small zone needs."""

    def __init__(self, whole: Raster, zones: shapely.STRtree, margin: float, step: int = 1) -> None:
        self._whole, self._zones, self._margin, self._step = whole, zones, margin, step
        self.width, self.height = whole.width, whole.height

    def read(self, window: Window) -> Patch:
        x, y, width, height = window
        extent = np.array([x, y, x + width, y + height])
        reach = shapely.box(*(extent * self._step + _AROUND * self._margin))
        parts = shapely.intersection(self._zones.geometries[self._zones.query(reach, "intersects")], reach)
        pixels, valid = np.full((height, width, 3), BLANK, np.uint8), np.zeros((height, width), bool)
        if len(parts):
            needed = (shapely.total_bounds(parts) + _AROUND * self._margin) / self._step - extent[[0, 1, 0, 1]]
            left, top, right, bottom = needed.round().clip(0, [width, height] * 2).astype(int).tolist()
            if left < right and top < bottom:
                patch = self._whole.read(Window(x + left, y + top, right - left, bottom - top))
                pixels[top:bottom, left:right] = patch.pixels
                valid[top:bottom, left:right] = True if patch.valid is None else patch.valid
        return Patch(pixels, valid)

    def reduced(self, step: int) -> Raster:
        return Masked(self._whole.reduced(step), self._zones, self._margin, self._step * step)
