"""GeoJSON as RFC 7946 has it: longitude and latitude, with outlines anticlockwise."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import shapely

from mmaerial.formats.features import feature_columns
from mmaerial.formats.labels import LabelledScene
from mmaerial.geo.features import map_polygons
from mmaerial.scenes.detections import georeference_of

_DECIMALS = 8  # a millimetre


def write(path: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        separator = "\n"
        for scene in scenes:
            degrees = georeference_of(scene.objects, scene.image, on_earth=True).to_degrees(scene.objects.quads)
            columns = feature_columns(scene)
            rows = zip(*(column.tolist() for column in columns.values()), strict=True)
            for outline, values in zip(shapely.to_geojson(_outlines(degrees)), rows, strict=True):
                properties = json.dumps(dict(zip(columns, values, strict=True)), ensure_ascii=False)
                file.write(f'{separator}{{"type": "Feature", "properties": {properties}, "geometry": {outline}}}')
                separator = ",\n"
        file.write("\n]}\n")


def _outlines(degrees: np.ndarray) -> np.ndarray:
    """A vehicle on the antimeridian keeps its corners on one side, rather than girdling the Earth."""
    degrees[..., 0] -= 360 * np.round((degrees[..., 0] - degrees[:, :1, 0]) / 360)
    return map_polygons(degrees.round(_DECIMALS))
