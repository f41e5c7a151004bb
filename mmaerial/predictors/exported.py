"""An exported model as a tile detector."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmaerial.inference.decoding import decode_map
from mmaerial.inference.exposure import exposed_for
from mmaerial.predictors.metadata import Metadata
from mmaerial.predictors.runtimes import fastest_runtime, load_network
from mmaerial.rasters.raster import filled_out, halved
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import Scout, ScoutMap
from mmaerial.tiling.sparse import Packing

SHAPE_STEP = 64  # each new input shape costs the runtime as much as a tile, so keep them few
_SCOUT_SHAPE_STEP = 128
_MOST_DENSE_PIXELS = 512**2  # in so small a tile, a millisecond is not worth what the scout might miss


class ExportedDetector:
    """With ``sparse``, a model that has a scout searches only where that points."""

    batch_size = 1

    def __init__(self, path: Path, device: str | None = None, sparse: bool = True) -> None:
        self._arguments = (path.absolute(), device, sparse)
        device = (device or "cpu").lower()
        runtime = fastest_runtime(path, device)
        self._network = load_network(runtime, path, device, path)
        self._metadata = metadata = Metadata.from_json(self._network.metadata, path)
        self._divisor = math.lcm(metadata.size_divisor, SHAPE_STEP)
        self.spec = metadata.spec
        self.threads = self._network.threads + 1  # so that a tile is ready whenever the runtime is
        self._scout = metadata.scout_graph and load_network(runtime, metadata.scout_graph, device, path)
        self._least_presence = metadata.scout_threshold if sparse else None

    @property
    def scout(self) -> Scout | None:
        return (lambda picture: self._scout_map(exposed_for(self.spec, picture))) if self._scout else None

    def __reduce__(self) -> tuple:
        return type(self), self._arguments

    def __call__(self, tiles: Sequence[np.ndarray], min_score: float) -> list[Detections]:
        return [self._detect(tile, min_score) for tile in tiles]

    def _detect(self, tile: np.ndarray, min_score: float) -> Detections:
        tile, packing = filled_out(exposed_for(self.spec, tile), self._divisor), None
        if self._least_presence is not None and tile[..., 0].size > _MOST_DENSE_PIXELS:
            chosen = self._scout_map(halved(tile)).presence >= self._least_presence
            if not chosen.any():
                return Detections()
            packing = Packing.of(chosen)
        output = self._network(packing.picture(tile) if packing else tile)
        output = packing.unpacked(output) if packing else output
        return decode_map(output, len(self.spec.classes), self._metadata.stride, min_score)

    def _scout_map(self, picture: np.ndarray) -> ScoutMap:
        assert self._scout
        return ScoutMap.of(self._scout(filled_out(picture, _SCOUT_SHAPE_STEP)), picture)
