"""What the map formats take: layers of features."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

VEHICLES, ZONE_COUNTS, FOOTPRINTS, PROVENANCE = "detections", "zone_counts", "image_footprints", "provenance"

Columns = dict[str, np.ndarray]  # a masked value is an empty cell


@dataclass(frozen=True)
class Layer:
    """``shapes`` are shapely geometries of the type ``kind``. A plain table has neither."""

    name: str
    columns: Columns
    shapes: np.ndarray | None = None
    crs: str | None = None
    kind: str | None = None


def text_column(values: Sequence[object]) -> np.ndarray:
    """With the bytes of file names that are not UTF-8 spelt out."""
    texts = {value: str(value).encode(errors="backslashreplace").decode() for value in set(values)}
    return np.array([texts[value] for value in values], object)


def write_layer(path: Path, layer: Layer, driver: str, **options: Any) -> None:
    """Through GDAL, which adds the layer to a file that can hold several."""
    from pyogrio import raw

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # a world file alone names none
        raw.write(
            str(path),
            None if layer.shapes is None else shapely.to_wkb(layer.shapes),
            [np.ma.getdata(column) for column in layer.columns.values()],
            list(layer.columns),
            field_mask=[np.ma.getmaskarray(column) for column in layer.columns.values()],
            layer=layer.name,
            driver=driver,
            geometry_type=layer.kind,
            crs=layer.crs,
            promote_to_multi=layer.kind == "MultiPolygon",
            **options,
        )
