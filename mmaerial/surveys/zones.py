"""Polygons that limit a search, and within which objects are counted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from mmaerial.formats.table import as_text, csv_writer
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.tiling.tiles import Tiling
from mmaerial.utils.errors import InputError, blame

_SEGMENTS = 64  # across a zone: straight edges bend in another CRS


@dataclass(frozen=True)
class Zones:
    path: Path
    names: list[str]
    polygons: np.ndarray
    crs: str | None

    @classmethod
    def read(cls, path: Path) -> "Zones":
        from pyogrio import raw

        if not path.exists():
            raise InputError(f"{path}: no such file")
        with blame(path, "is not a readable file of polygons", Exception):
            meta, _, outlines, columns = raw.read(path.absolute(), force_2d=True)
            polygons = shapely.from_wkb(outlines)
        if outlines is None or not len(polygons) or (shapely.get_dimensions(polygons) != 2).any():
            raise InputError(f"{path}: zones must be polygons, and there must be at least one")
        fields = dict(zip(map(str.lower, meta["fields"]), columns, strict=True))
        texts = (column for column in columns if column.dtype == object)
        given = fields.get("name", next(texts, fields.get("id", [None] * len(polygons))))
        names = [str(number if name is None else name) for number, name in enumerate(given, 1)]
        return cls(path, names, shapely.make_valid(polygons), meta["crs"])

    @property
    def files(self) -> list[Path]:
        """With a shapefile's companions."""
        return [self.path, *filter(Path.exists, map(self.path.with_suffix, (".dbf", ".prj", ".shx")))]

    def wanted_tiles(self, scene: Scene, tiling: Tiling) -> np.ndarray:
        """For each tile, whether it may hold part of an object that is centred in a zone."""
        grid = tiling.grid
        reach = (grid.boxes(np.arange(len(grid))) + np.array([-1, -1, 1, 1]) * grid.overlap) * tiling.step
        wanted = np.zeros(len(grid), bool)
        wanted[self._in_pixels(scene).query(shapely.box(*reach.T), "intersects")[0]] = True
        return wanted

    def sort(self, found: Detections, counts: Counter[tuple[str, str]]) -> tuple[Detections, list[str]]:
        """The objects centred in a zone, with the first such zone of each. Each of its zones counts an object."""
        assert found.scene is not None
        objects, zones = self._in_pixels(found.scene).query(shapely.points(geometry.centres(found.quads)), "intersects")
        memberships = {(index, self.names[zone]) for index, zone in zip(objects.tolist(), zones.tolist(), strict=True)}
        classes = found.names
        counts.update((zone, classes[index]) for index, zone in memberships)
        order = np.lexsort((zones, objects))
        inside, first = np.unique(objects[order], return_index=True)
        return found[inside], [self.names[zone] for zone in zones[order][first]]

    def table(self, counts: Counter[tuple[str, str]], classes: Sequence[str]) -> dict[str, list[int]]:
        return {zone: [counts[zone, name] for name in classes] for zone in self.names}

    def write_counts(self, path: Path, counts: Counter[tuple[str, str]], classes: Sequence[str]) -> None:
        with csv_writer(path) as writer:
            writer.writerow(["zone", *map(as_text, classes), "total"])
            writer.writerows([as_text(zone), *row, sum(row)] for zone, row in self.table(counts, classes).items())

    def _in_pixels(self, scene: Scene) -> shapely.STRtree:
        georeference = scene.georeference
        if georeference is None or (self.crs and not georeference.is_on_earth):
            raise InputError(f"has no georeferencing with a coordinate system, so {self.path} cannot be laid on it")
        smooth = shapely.segmentize(self.polygons, np.maximum(shapely.length(self.polygons) / _SEGMENTS, 1e-9))
        with blame(self.path, "cannot be laid on the image; is its coordinate system right?", Exception):
            return shapely.STRtree(shapely.transform(smooth, lambda points: georeference.to_pixels(points, self.crs)))
