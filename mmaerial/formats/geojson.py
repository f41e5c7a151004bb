"""GeoJSON as RFC 7946 has it: longitude and latitude, with outlines anticlockwise."""

import json
from collections.abc import Sequence
from pathlib import Path

import shapely

from mmaerial.formats.features import Layer

_DECIMALS = 8  # a millimetre


def write(path: Path, layers: Sequence[Layer]) -> None:
    (layer,) = layers
    outlines = shapely.to_geojson(shapely.transform(layer.shapes, lambda degrees: degrees.round(_DECIMALS)))
    rows = zip(*(column.tolist() for column in layer.columns.values()), strict=True)
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        separator = "\n"
        for outline, values in zip(outlines, rows, strict=True):
            properties = json.dumps(dict(zip(layer.columns, values, strict=True)), ensure_ascii=False)
            file.write(f'{separator}{{"type": "Feature", "properties": {properties}, "geometry": {outline}}}')
            separator = ",\n"
        file.write("\n]}\n")
