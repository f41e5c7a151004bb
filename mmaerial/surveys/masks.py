"""Where a sheet holds data."""

import cv2
import numpy as np

from mmaerial.rasters.raster import Raster, Window, reduction_step

MASK_SIDE = 512  # at least
_CORNER_SIDE = 4
_COMPRESSION_NOISE = 3
_LEAST_PICTURE = 0.2  # of a sheet, in one piece. With less, the black is the picture's own background


def data_mask(raster: Raster, *, may_read: bool) -> np.ndarray | None:
    """Reduced, or None where all of it does. If it ``may_read`` pixels, it also finds a collar that is not declared."""
    step = reduction_step(MASK_SIDE / max(raster.width, raster.height))
    valid = raster.valid_mask(step)
    if valid is not None and not valid.all():
        return valid
    return _inside_collar(raster, step) if may_read else None


def _inside_collar(raster: Raster, step: int) -> np.ndarray | None:
    """Warping a sheet leaves its corners pure black or white."""
    side = min(_CORNER_SIDE, raster.width, raster.height)
    corners = (Window(x, y, side, side) for y in (0, raster.height - side) for x in (0, raster.width - side))
    if not any(_is_blank(raster.read(corner).pixels).all() for corner in corners):
        return None
    blank = _is_blank(raster.glimpse(step))
    regions = cv2.connectedComponents(blank.view(np.uint8), connectivity=4)[1]
    valid = ~(blank & np.isin(regions, regions[[0, 0, -1, -1], [0, -1, 0, -1]]))
    areas = cv2.connectedComponentsWithStats(valid.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return valid if areas.max(initial=0) > _LEAST_PICTURE * valid.size else None


def _is_blank(pixels: np.ndarray) -> np.ndarray:
    return (pixels.max(-1) <= _COMPRESSION_NOISE) | (pixels.min(-1) >= 255 - _COMPRESSION_NOISE)
