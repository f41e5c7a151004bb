"""A count as the layers of a map."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from mmaerial.formats.features import FOOTPRINTS, PROVENANCE, VEHICLES, ZONE_COUNTS, Columns, Layer, text_column
from mmaerial.geo.features import map_polygons
from mmaerial.geo.local_plane import unwrapped
from mmaerial.scenes.detections import map_attributes
from mmaerial.workflows.detect.counting import Count, CountedScene

_DEGREES = "EPSG:4326"


def vehicle_layers(count: Count, *, in_degrees: bool = False) -> list[Layer]:
    """Each vehicle from the image that saw it best, in that image's CRS: a layer for each CRS."""
    systems: list[object] = []
    members: dict[int, list[CountedScene]] = {}
    for scene in count.counted:
        assert scene.scene.georeference is not None
        crs = _DEGREES if in_degrees else scene.scene.georeference.crs
        systems += [crs] * (crs not in systems)
        members.setdefault(systems.index(crs) + 1, []).append(scene.only(scene.is_best))
    return [
        _vehicle_layer(VEHICLES if number == 1 else f"{VEHICLES}_{number}", scenes, in_degrees)
        for number, scenes in members.items()
    ]


def context_layers(count: Count, provenance: Mapping[str, str]) -> list[Layer]:
    """The zones with their counts, the images' footprints, and how it was all made."""
    layers = [_footprint_layer(count), Layer(PROVENANCE, {name: text_column([v]) for name, v in provenance.items()})]
    if count.zones and (table := count.zone_table):
        outlines, crs = count.zones.outlines.repeat(len(table.visits)), _DEGREES if count.zones.is_on_earth else None
        layers.insert(0, Layer(ZONE_COUNTS, table.columns(), outlines, crs, "MultiPolygon"))
    return layers


def _vehicle_layer(name: str, scenes: Sequence[CountedScene], in_degrees: bool) -> Layer:
    corners, parts = [], list(map(_attributes, scenes))
    for scene in scenes:
        place = scene.scene.georeference
        assert place is not None
        corners.append(
            _on_one_side(place.to_degrees(scene.found.quads)) if in_degrees else place.to_map(scene.found.quads)
        )
        crs = _DEGREES if in_degrees else place.crs_wkt
    columns = {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
    return Layer(name, columns, map_polygons(np.concatenate(corners)), crs, "Polygon")


def _on_one_side(degrees: np.ndarray) -> np.ndarray:
    """A vehicle on the antimeridian keeps its corners together, rather than girdling the Earth."""
    return unwrapped(degrees, (degrees[:, :1, :1] + 180) % 360 - 180)


def _attributes(scene: CountedScene) -> Columns:
    def repeated(value: object) -> np.ndarray:
        return text_column([value]).repeat(len(scene.found))

    return {
        "image": repeated(scene.image),
        **map_attributes(scene.found),
        **({} if scene.zones is None else {"zone": scene.zones}),
        "vehicle": scene.vehicles.astype(np.int32),
        "views": scene.views.astype(np.int32),
        "time": repeated(scene.surveyed.time),
        "visit": repeated(scene.surveyed.visit),
    }


def _footprint_layer(count: Count) -> Layer:
    """Images that are in no count are there too, with the reason and no outline."""
    scenes, blanks = count.scenes, [""] * len(count.uncounted)
    columns = {
        "image": text_column([scene.image for scene in scenes] + [one.image for one in count.uncounted]),
        "time": text_column([scene.surveyed.time for scene in scenes] + blanks),
        "visit": text_column([scene.surveyed.visit for scene in scenes] + blanks),
        "scale": text_column([f"{s.scene.scale:.2f} ({s.scene.scale_reason})" for s in scenes] + blanks),
        "uncounted": text_column([scene.left_out for scene in scenes] + [one.reason for one in count.uncounted]),
    }
    outlines: list[shapely.Geometry | None] = [scene.surveyed.footprint for scene in scenes]
    return Layer(FOOTPRINTS, columns, np.array(outlines + [None] * len(blanks), object), _DEGREES, "MultiPolygon")
