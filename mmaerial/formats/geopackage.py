"""GeoPackage, in each image's own CRS: one layer for each CRS."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import shapely

from mmaerial.formats.features import feature_columns
from mmaerial.formats.labels import LabelledScene
from mmaerial.geo.features import map_polygons
from mmaerial.scenes.detections import georeference_of


def write(path: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    from pyogrio import raw

    systems: list[object] = []
    for scene in scenes:
        georeference = georeference_of(scene.objects, scene.image)
        is_new = georeference.crs not in systems
        systems += [georeference.crs] * is_new
        number = systems.index(georeference.crs) + 1
        columns = feature_columns(scene)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")  # a world file alone names none
            raw.write(
                path,
                shapely.to_wkb(map_polygons(georeference.to_map(scene.objects.quads))),
                list(columns.values()),
                list(columns),
                layer="detections" if number == 1 else f"detections_{number}",
                driver="GPKG",
                geometry_type="Polygon",
                crs=georeference.crs_wkt,
                append=not is_new,
                dataset_options={"VERSION": "1.2"},  # older QGIS warns of newer ones
            )
