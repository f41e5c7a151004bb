"""The part of an image that holds data, as a polygon."""

from collections.abc import Callable

import cv2
import numpy as np
import shapely

_SEGMENTS = 64  # around an outline: straight edges bend in another CRS


def mask_outline(valid: np.ndarray, size: tuple[int, int]) -> shapely.Geometry:
    """The true cells of a reduced mask, in the pixels of an image of this width and height."""
    from rasterio import Affine, features

    # With a nodata value of 0 or 255, shadows and white roofs are specks of no data.
    padded = np.pad(valid.astype(np.uint8), 2)
    solid = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))[2:-2, 2:-2]
    cell = np.divide(size, valid.shape[::-1])
    parts = [shapely.geometry.shape(part) for part, _ in features.shapes(solid, solid, 4, Affine.scale(*cell))]
    return shapely.simplify(shapely.MultiPolygon(parts), cell.max())


def projected(outline: shapely.Geometry, projection: Callable[[np.ndarray], np.ndarray]) -> shapely.Geometry:
    smooth = shapely.segmentize(outline, max(outline.length / _SEGMENTS, 1e-9))
    polygon = shapely.transform(smooth, projection)
    return polygon if polygon.is_valid else polygon.buffer(0)
