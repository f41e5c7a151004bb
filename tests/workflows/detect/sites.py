"""Sheets of a made-up site, whose cars are white blobs on a grid: one in each square of 8 metres."""

import cv2
import geopandas
import numpy as np
import rasterio
import shapely

from tests.helpers import write_raster

CRS, WEST, NORTH, PIXEL = "EPSG:32632", 500_000, 5_300_000, 0.125
CELL = 64  # pixels


def lot(columns=8, rows=4):
    picture = np.full((rows * CELL, columns * CELL, 3), 60, np.uint8)
    for row, column in np.ndindex(rows, columns):
        picture[row * CELL + 24 : row * CELL + 40, column * CELL + 14 : column * CELL + 50] = 255
    return picture


def photo(path, columns=8, rows=4):
    """With no place. Its name need not be UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, lot(columns, rows))[1].tobytes())
    return path


def sheet(path, columns=8, rows=4, first_column=0, crs=CRS, corner=(WEST, NORTH), **profile):
    path.parent.mkdir(parents=True, exist_ok=True)
    transform = rasterio.Affine(PIXEL, 0, corner[0] + first_column * 8, 0, -PIXEL, corner[1])
    return write_raster(path, lot(columns, rows), crs=crs, transform=transform, **profile)


def cells(first_column, first_row, columns, rows, corner=(WEST, NORTH)):
    """A zone that holds ``columns`` times ``rows`` cars."""
    west, north = corner[0] + 8 * first_column, corner[1] - 8 * first_row
    return shapely.box(west, north - 8 * rows, west + 8 * columns, north)


def zones(outlines, crs=CRS, **fields):
    return geopandas.GeoDataFrame(fields, geometry=list(outlines), crs=crs)
