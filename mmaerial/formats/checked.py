"""Scenes of which only a part was labelled."""

import cv2
import numpy as np
import shapely

from mmaerial.rasters.raster import BLANK, Patch, Raster, Window


class CheckedRaster(Raster):
    """A raster that holds no data outside an area, so that what nobody labelled is not taught as background."""

    def __init__(self, raster: Raster, area: shapely.Geometry) -> None:
        self._raster, self._area = raster, area
        self.width, self.height = raster.width, raster.height
        self.georeference, self.nbytes = raster.georeference, raster.nbytes

    def read(self, window: Window) -> Patch:
        frame = shapely.box(window.x, window.y, window.x + window.width, window.y + window.height)
        if self._area.covers(frame):
            return self._raster.read(window)
        inside = _mask(self._area.intersection(frame), window)
        blank = np.full((*inside.shape, 3), BLANK, np.uint8)
        if not inside.any():
            return Patch(blank, inside)
        pixels, valid = self._raster.read(window)
        return Patch(cv2.copyTo(pixels, inside.view(np.uint8), blank), inside if valid is None else inside & valid)

    def reduced(self, step: int) -> Raster:
        if step == 1:
            return self
        return CheckedRaster(self._raster.reduced(step), shapely.transform(self._area, lambda points: points / step))


def polygons_of(area: shapely.Geometry) -> np.ndarray:
    """Without the lines and points that an intersection leaves where shapes only touch."""
    parts = shapely.get_parts(area)
    return parts[shapely.area(parts) > 0]


def random_point_in(area: shapely.Geometry) -> np.ndarray:
    """Drawn along a random row of a random part, which takes no longer for a thin or scattered area."""
    parts = polygons_of(area)
    sizes = shapely.area(parts)
    part = parts[np.random.choice(len(parts), p=sizes / sizes.sum())]
    left, top, right, bottom = part.bounds
    y = np.random.uniform(top, bottom)
    row = part.intersection(shapely.linestrings([(left, y), (right, y)]))
    point = row.interpolate(np.random.random(), normalized=True) if row.length else part.representative_point()
    return shapely.get_coordinates(point)[0]


def _mask(area: shapely.Geometry, window: Window) -> np.ndarray:
    mask = np.zeros((window.height, window.width), np.uint8)
    for part in polygons_of(area):
        rings = [shapely.get_coordinates(ring) - window[:2] - 0.5 for ring in shapely.get_rings(part)]
        cv2.fillPoly(mask, [np.round(ring * 16).astype(np.int32) for ring in rings], (1,), shift=4)
    return mask.view(bool)
