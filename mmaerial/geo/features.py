"""Quads as map features."""

from typing import TYPE_CHECKING

import numpy as np
import shapely

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference


def map_polygons(corners: np.ndarray) -> np.ndarray:
    """``(N, 4, 2)`` map coordinates as polygons that run anticlockwise, as RFC 7946 asks."""
    is_anticlockwise = shapely.is_ccw(shapely.linearrings(corners))
    return shapely.polygons(np.where(is_anticlockwise[:, None, None], corners, corners[:, ::-1]))


def ground_measures(quads: np.ndarray, georeference: "Georeference") -> dict[str, np.ndarray]:
    """Size in metres, and the long axis's bearing: 0 to 180 degrees clockwise from true north."""
    length, width, bearing = np.full((3, len(quads)), np.nan)
    if georeference.is_on_earth:
        a, b, c, d = quads.transpose(1, 0, 2)
        axes = np.stack(
            [georeference.ground_vectors(*ends) for ends in (((a + d) / 2, (b + c) / 2), ((a + b) / 2, (c + d) / 2))]
        )
        sides = np.linalg.norm(axes, axis=-1)
        east, north = axes[sides.argmax(0), np.arange(len(quads))].T
        length, width, bearing = sides.max(0), sides.min(0), np.degrees(np.arctan2(east, north))
    return {
        "length_m": length.round(2),
        "width_m": width.round(2),
        "bearing": (bearing % 180).round(1) % 180,
    }
