"""Reading zones from any vector file."""

import re
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from mmaerial.formats.geopackage import is_own_layer
from mmaerial.formats.map_layers import field_text, stated_crs
from mmaerial.utils.errors import InputError, blame

_CAPACITY_FIELDS = ("capacity", "spaces")
_CAPACITY = re.compile(r"\d{1,3}([, ]\d{3})+|\d+\.?\d*")
_WKT = re.compile(r"(?is)(?:SRID=(\d+);)?\s*([a-z ]*polygon[zm ]*\(.*)")


class ZoneLayer(NamedTuple):
    name: str
    polygons: np.ndarray
    crs: str | None
    fields: dict[str, list[str]]  # by lower-case name; an empty value is ""
    text_fields: list[str]
    others: int  # features that have no area


def read_layers(path: Path, layer: str | None) -> list[ZoneLayer]:
    """Every layer that has polygons, but for those of our own results; or the one named."""
    import pyogrio

    if not path.exists():
        raise InputError(f"{path}: no such file")
    with blame(path, "is not a readable file of polygons", Exception), warnings.catch_warnings(action="ignore"):
        names = [name for name, _ in pyogrio.list_layers(path.absolute())]
        if layer is not None and layer not in names:
            raise InputError(f"{path}: has no layer {layer!r}; its layers are {', '.join(names)}")
        layers = [found for name in ([layer] if layer else names) if (found := _read_layer(path, name, not layer))]
    if not layers:
        raise InputError(f"{path}: zones must be polygons, and there must be at least one")
    return layers


def zone_names(path: Path, layers: list[ZoneLayer], field: str | None) -> list[str]:
    """A name for each feature, and no two alike."""
    if field and not any(field.lower() in layer.fields for layer in layers):
        known = ", ".join(dict.fromkeys(name for layer in layers for name in layer.fields)) or "none"
        raise InputError(f"{path}: has no field {field!r}; its fields are {known}")
    given = [name for layer in layers for name in _names_in(layer, field)]
    names = [name or str(number) for number, name in enumerate(given, 1)]
    while len(copies := Counter(names)) < len(names):
        names = [name if copies[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
    return names


def capacities(layer: ZoneLayer) -> np.ndarray:
    """NaN where there is none. OpenStreetMap's are text, and some are words."""
    values = next((layer.fields[name] for name in _CAPACITY_FIELDS if name in layer.fields), [""] * len(layer.polygons))
    return np.array([float(re.sub("[, ]", "", value)) if _CAPACITY.fullmatch(value) else np.nan for value in values])


def _read_layer(path: Path, name: str, unless_ours: bool) -> ZoneLayer | None:
    from pyogrio import raw

    meta, _, outlines, columns = raw.read(path.absolute(), layer=name, force_2d=True)
    if unless_ours and is_own_layer(name, meta["fields"]):
        return None
    by_name = dict(zip(map(str.lower, meta["fields"]), columns, strict=True))
    texts = {field: column for field, column in by_name.items() if column.dtype == object}
    shapes, crs = shapely.from_wkb([] if outlines is None else outlines, on_invalid="ignore"), stated_crs(meta["crs"])
    if path.suffix.lower() in (".csv", ".tsv"):
        for field, column in texts.items():
            if any(matches := [_WKT.fullmatch(value or "") for value in column]):
                shapes = shapely.force_2d(shapely.from_wkt([match and match[2] for match in matches], "ignore"))
                crs = next((f"EPSG:{match[1]}" for match in matches if match and match[1]), crs)
                del texts[field], by_name[field]
                break
    keep = (shapely.get_dimensions(shapes) == 2) & (shapely.area(shapely.make_valid(shapes)) > 0)
    if not keep.any():
        return None
    fields = {field: [field_text(value) for value in column[keep].tolist()] for field, column in by_name.items()}
    names = [field for field in texts if field not in _CAPACITY_FIELDS]
    return ZoneLayer(name, shapes[keep], crs, fields, names, int((~keep).sum()))


def _names_in(layer: ZoneLayer, field: str | None) -> list[str]:
    """From the field chosen; else ``name``; else the first text field or ``id`` that tells the zones apart."""
    nameless = [""] * len(layer.polygons)
    if field:
        return layer.fields.get(field.lower(), nameless)
    if any(names := layer.fields.get("name", [])):
        return names
    candidates = [layer.fields[name] for name in (*layer.text_fields, "id") if name in layer.fields]
    telling = (names for names in candidates if len(set(filter(None, names))) == len(names))
    return next(telling, next(filter(any, candidates), nameless))
