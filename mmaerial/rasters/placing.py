"""Where a file says that its pixels lie."""

from pathlib import Path

import numpy as np
import rasterio
from affine import loadsw
from rasterio.crs import CRS
from rasterio.transform import RPCTransformer

from mmaerial.geo.georeference import Georeference
from mmaerial.rasters.gdal_files import reading
from mmaerial.rasters.locations import Location
from mmaerial.rasters.sidecars import beside, world_files
from mmaerial.utils.errors import blame

_RPC_POINTS_A_SIDE = 5


def georeference_in(dataset: rasterio.DatasetReader, location: Location) -> Georeference | None:
    """From the first that it has: a transform, a world file, ground control points, a satellite's camera model."""
    with reading(location):
        transform, (control_points, control_crs) = dataset.transform, dataset.gcps
        if transform.is_identity and isinstance(location, Path):
            transform = _world_transform(location) or transform
        if not transform.is_identity:
            return Georeference.from_transform(transform, dataset.crs or _crs_beside(location))
        if control_points:
            points = np.array([(point.col, point.row, point.x, point.y) for point in control_points])
            return Georeference.from_control_points(points, control_crs or _crs_beside(location))
        return _from_rpcs(dataset) if dataset.rpcs else None


def _world_transform(image: Path) -> rasterio.Affine | None:
    """For the spellings that GDAL passes over."""
    for world in world_files(image):
        with blame(world, "is not a world file of six numbers", ValueError, OSError):
            return loadsw(" ".join(world.read_text("utf-8-sig").replace(",", ".").split()[:6]))
    return None


def _crs_beside(image: Location) -> CRS | None:
    """GIS programs put a ``.prj`` beside a world file, which GDAL passes over."""
    for projection in beside(image, [".prj"]) if isinstance(image, Path) else []:
        with blame(projection, "holds no coordinate system", ValueError, OSError):
            return CRS.from_wkt(projection.read_text("utf-8-sig", "replace"))
    return None


def _from_rpcs(dataset: rasterio.DatasetReader) -> Georeference | None:
    """As if the ground were level, at the scene's mean height."""
    columns, rows = np.meshgrid(*(np.linspace(0, side, _RPC_POINTS_A_SIDE) for side in (dataset.width, dataset.height)))
    columns, rows = columns.ravel(), rows.ravel()
    with RPCTransformer(dataset.rpcs, RPC_HEIGHT=dataset.rpcs.height_off, RPC_PIXEL_ERROR_THRESHOLD=0.01) as model:
        places = model.xy(rows, columns, offset="ul")
    return Georeference.from_control_points(np.column_stack([columns, rows, *places]), CRS.from_epsg(4326))
