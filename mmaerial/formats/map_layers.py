"""The polygon layers of a GeoPackage, GeoJSON file or Shapefile."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from mmaerial.formats.folders import files_by_stem
from mmaerial.formats.text import read_text
from mmaerial.utils.errors import InputError, blame

SUFFIXES = (".gpkg", ".geojson", ".shp")
_UNDEFINED = re.compile(r"(?i)undefined (geographic |cartesian )?srs")


@dataclass(frozen=True)
class MapLayer:
    file: Path
    name: str
    crs: str | None
    ids: np.ndarray
    shapes: np.ndarray
    fields: dict[str, np.ndarray]  # by lower-case name

    def texts(self, *fields: str) -> np.ndarray:
        """The first of these fields that the layer has, with "" where it is empty."""
        values = next((self.fields[name] for name in fields if name in self.fields), [None] * len(self.shapes))
        return np.array([field_text(value) for value in values], object)

    def polygons(self, crs: str | None) -> np.ndarray:
        """In a coordinate system. A layer that names none is taken to be in it already."""
        from rasterio import warp

        if len(others := self.ids[shapely.get_dimensions(self.shapes) != 2]):
            raise InputError(f"{self.file}: feature {others[0]} of {self.name} is not a polygon")
        if not (crs and self.crs) or crs == self.crs or not len(self.shapes):
            return self.shapes
        with blame(self.file, f"{self.name} lies outside its coordinate system", Exception):
            return shapely.transform(self.shapes, lambda points: np.transpose(warp.transform(self.crs, crs, *points.T)))

    def keeping(self, mask: np.ndarray) -> "MapLayer":
        fields = {name: values[mask] for name, values in self.fields.items()}
        return replace(self, ids=self.ids[mask], shapes=self.shapes[mask], fields=fields)


def map_files(place: Path) -> list[Path]:
    """The file itself, or those in a folder."""
    if place.is_file():
        return [place] if place.suffix.lower() in SUFFIXES else []
    return [file for suffix in SUFFIXES for file in files_by_stem(place, suffix).values()]


def read_layers(file: Path) -> list[MapLayer]:
    """Less tables, and features that have no shape. A file that can hold only one layer gives it its own name."""
    import pyogrio

    layers = []
    with blame(file, "is not a readable GeoPackage, GeoJSON file or Shapefile", Exception):
        stated = json.loads(read_text(file)).get("features") if file.suffix.lower() == ".geojson" else None
        for name, kind in pyogrio.list_layers(file.absolute()):
            if kind is not None:
                meta, ids, shapes, columns = pyogrio.raw.read(file.absolute(), name, force_2d=True, return_fids=True)
                if stated and len(stated) != len(ids):  # GDAL passes over a malformed one in silence
                    raise InputError(f"{file}: {len(stated) - len(ids)} of its features are not valid GeoJSON")
                fields = dict(zip(map(str.lower, meta["fields"]), columns, strict=True))
                title = name if file.suffix.lower() == ".gpkg" else file.stem
                layer = MapLayer(file, title, stated_crs(meta["crs"]), ids, shapely.from_wkb(shapes), fields)
                layers.append(layer.keeping(shapely.get_num_coordinates(layer.shapes) > 0))
    return layers


def stated_crs(crs: str | None) -> str | None:
    """None also for the stand-ins that a GeoPackage has for no coordinate system."""
    return None if crs is None or _UNDEFINED.search(crs) else crs


def field_text(value: object) -> str:
    if isinstance(value, float | np.floating):  # as whole numbers become, in a field with empty cells
        return "" if np.isnan(value) else f"{value:.15g}"
    return "" if value is None else str(value).strip()
