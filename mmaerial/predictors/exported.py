"""An exported model as a tile detector."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from mmaerial.inference.decoding import decode_map
from mmaerial.predictors.metadata import Metadata
from mmaerial.predictors.runtimes import BACKENDS, fastest_backend
from mmaerial.rasters.raster import padded
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import blame

_SHAPE_STEP = 64  # each new input shape costs the runtime as much as a tile, so keep them few


class ExportedDetector:
    batch_size = 1

    def __init__(self, path: Path) -> None:
        with blame(path, "is not a readable model", Exception):
            self._network = BACKENDS[fastest_backend(path)](path)
        self._metadata = Metadata.from_json(self._network.metadata, path)
        self._divisor = math.lcm(self._metadata.size_divisor, _SHAPE_STEP)
        self.spec, self.threads = self._metadata.spec, self._network.threads
        # OpenVINO's bindings set themselves up in the first call, and deadlock if two threads make it at once.
        self._detect(np.zeros((1, 1, 3), np.uint8), min_score=1)

    def __call__(self, tiles: Sequence[np.ndarray], min_score: float) -> list[Detections]:
        return [self._detect(tile, min_score) for tile in tiles]

    def _detect(self, tile: np.ndarray, min_score: float) -> Detections:
        height, width = (side + -side % self._divisor for side in tile.shape[:2])
        output = self._network(cv2.cvtColor(padded(tile, width, height), cv2.COLOR_RGB2BGR)[None])[0]
        return decode_map(output, len(self.spec.classes), self._metadata.stride, min_score)
