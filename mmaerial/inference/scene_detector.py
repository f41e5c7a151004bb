"""Detection in one scene, step by step: open it, choose its scale, search its tiles, merge them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mmaerial.inference.scale import choose_scale
from mmaerial.inference.settings import Settings
from mmaerial.inference.sliced import detect_rows
from mmaerial.rasters import Source, open_raster
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.scenes.tile_detector import TileDetector
from mmaerial.tiling.tiles import Tiling, check_tile
from mmaerial.utils.errors import blame


def open_scene(source: Source, settings: Settings) -> Raster:
    raster = open_raster(source, settings.bands)
    if settings.crs and raster.georeference and not raster.georeference.is_on_earth:
        with blame(settings.crs, "is not a coordinate system", ValueError):
            raster.georeference = raster.georeference.in_crs(settings.crs)
    return raster


class SceneDetector:
    """A model with its settings. Long jobs take the steps one by one, to keep and to share out rows of tiles."""

    def __init__(self, model: TileDetector, settings: Settings) -> None:
        spec = model.spec
        self.model, self.settings = model, replace(settings, bands=settings.bands or spec.bands)
        self.score = spec.score if settings.score is None else settings.score
        self.tile = settings.tile or spec.tile
        usual_overlap = spec.overlap if self.tile == spec.tile else min(spec.overlap, self.tile // 2)
        self.overlap = usual_overlap if settings.overlap is None else settings.overlap
        check_tile(self.tile, self.overlap)

    def plan(self, raster: Raster, camera_gsd: float | None = None) -> Scene:
        return choose_scale(raster, self.model, self.settings.scale, self.settings.gsd, camera_gsd)

    def tiling(self, scene: Scene) -> Tiling:
        return Tiling(scene.width, scene.height, self.tile, self.overlap, scene.scale, scene.squeeze)

    def row_count(self, scene: Scene) -> int:
        """How many rows of tiles there are to search."""
        return 0 if scene.uncountable else self.tiling(scene).grid.rows

    def search(
        self, raster: Raster, scene: Scene, rows: slice = slice(None), wanted: np.ndarray | None = None
    ) -> Iterator[Sequence[Detections]]:
        """These rows of tile results. Tiles that are false in ``wanted`` are not read."""
        numbers = range(self.row_count(scene))[rows]
        if numbers:
            floor = min(self.score, self.model.spec.floor)
            yield from detect_rows(raster, self.tiling(scene), self.model, numbers, floor, wanted)

    def merge(self, scene: Scene, rows: Iterable[Sequence[Detections]]) -> Detections:
        """Each object once, in scene pixels, best first."""
        merged = () if scene.uncountable else self.tiling(scene).merge(rows)
        merged = (replace(part, scores=part.scores * scene.trust) for part in merged)
        found = Detections.concatenate([part[part.scores >= self.score] for part in merged])
        return replace(found, classes=self.model.spec.classes, scene=scene)[np.argsort(-found.scores, kind="stable")]
