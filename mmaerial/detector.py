"""The Python interface to detection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mmaerial.inference.scale import choose_scale
from mmaerial.inference.settings import Settings
from mmaerial.inference.sliced import detect_rows
from mmaerial.predictors.catalogue import ModelFiles, PathLike, find_model
from mmaerial.predictors.exported import ExportedDetector
from mmaerial.rasters import Source, open_raster
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.scenes.tile_detector import MIN_SCORE, TileDetector
from mmaerial.tiling.tiles import Tiling, check_tile
from mmaerial.utils.errors import blame
from mmaerial.utils.training_stack import using_stack


class Detector:
    """Finds objects in images of any size.

    Args:
        model: a config or its name, a work folder, an exported model, or any :class:`TileDetector`.
            By default, the bundled Kestrel.
        weights: the checkpoint for a config.
        device: for a config and checkpoint. By default, CUDA where there is one.
        **settings: the fields of :class:`Settings`.

    Raises:
        InputError: here and in :meth:`detect`, for any file or setting that cannot be used.
    """

    def __init__(
        self,
        model: PathLike | TileDetector | None = None,
        weights: PathLike | None = None,
        *,
        device: str | None = None,
        **settings: Any,
    ) -> None:
        self.settings = Settings(**settings)
        self.model = model if callable(model) else _load(find_model(model, weights), device, self.settings.tile)
        spec = self.model.spec
        self.classes = spec.classes
        self.score = spec.score if self.settings.score is None else self.settings.score
        self.tile = self.settings.tile or spec.tile
        usual_overlap = spec.overlap if self.tile == spec.tile else min(spec.overlap, self.tile // 2)
        self.overlap = usual_overlap if self.settings.overlap is None else self.settings.overlap
        check_tile(self.tile, self.overlap)

    def detect(self, source: Source, **settings: Any) -> Detections:
        """Detect in an image file, or an ``(H, W, 3)`` RGB array. ``settings`` apply to this call alone."""
        if settings:
            return Detector(self.model, **{**vars(self.settings), **settings}).detect(source)
        raster = self.open(source)
        scene = self.plan(raster)
        return self.merge(scene, self.search(raster, scene))

    # The steps of `detect`, which long jobs take one by one.

    def open(self, source: Source) -> Raster:
        raster = open_raster(source, self.settings.bands)
        if self.settings.crs and raster.georeference and not raster.georeference.is_on_earth:
            with blame(self.settings.crs, "is not a coordinate system", ValueError):
                raster.georeference = raster.georeference.in_crs(self.settings.crs)
        return raster

    def plan(self, raster: Raster) -> Scene:
        return choose_scale(raster, self.model, self.settings.scale, self.settings.gsd)

    def tiling(self, scene: Scene) -> Tiling:
        return Tiling(scene.width, scene.height, self.tile, self.overlap, scene.scale, scene.squeeze)

    def search(
        self, raster: Raster, scene: Scene, rows: slice = slice(None), wanted: np.ndarray | None = None
    ) -> Iterator[Sequence[Detections]]:
        tiling = self.tiling(scene)
        return detect_rows(
            raster, tiling, self.model, range(tiling.grid.rows)[rows], min(self.score, MIN_SCORE), wanted
        )

    def merge(self, scene: Scene, rows: Iterable[Sequence[Detections]]) -> Detections:
        parts = [part[part.scores >= self.score] for part in self.tiling(scene).merge(rows)]
        found = replace(Detections.concatenate(parts), classes=self.classes, scene=scene)
        return found[np.argsort(-found.scores, kind="stable")]


def _load(files: ModelFiles, device: str | None, tile: int | None) -> TileDetector:
    if files.config is None:
        return ExportedDetector(files.weights)
    with using_stack(files.config):
        from mmaerial.predictors.torch_detector import TorchDetector

        return TorchDetector(files.config, files.weights, device, tile)
