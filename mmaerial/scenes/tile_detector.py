"""The seam between the scene engine and any model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from mmaerial.scenes.detections import Detections

MIN_SCORE = 0.05  # tiles report down to this, so that weak fragments still join strong ones
SCOUT_REDUCTION, SCOUT_STRIDE = 2, 16  # network pixels to a pixel of a scout's input, and to a cell of its map


@dataclass(frozen=True)
class ModelSpec:
    """What the engine needs to know of a model.

    Attributes:
        tile, overlap: in network pixels.
        score: the default threshold.
        floor: tiles report down to this, or to a lower threshold. Less takes longer to decode.
        scale: the factor on scenes that it was trained with, unless it has an ``object_length``.
        object_length: the pixel length at which it knows its first class best.
        object_metres: that class's usual length on the ground.
        gsd: the ground sample distance of the scenes that ``scale`` suits.
        bands: the channels that it was trained on, counted from 1, unless they are red, green and blue.
        terms: of the weights, in a few words.
        even_exposure: dark and flat tiles are brought to ordinary tones before the networks see them.
    """

    classes: tuple[str, ...]
    tile: int = 1024
    overlap: int = 128
    score: float = 0.3
    scale: float = 1.0
    object_length: float | None = None
    object_metres: float | None = None
    gsd: float | None = None
    bands: tuple[int, ...] | None = None
    terms: str = ""
    floor: float = MIN_SCORE
    even_exposure: bool = False


class ScoutMap(NamedTuple):
    """Logits for each cell: that an object lies there, and that objects too small for the detector do."""

    presence: np.ndarray
    tiny: np.ndarray

    @classmethod
    def of(cls, output: np.ndarray, picture: np.ndarray) -> "ScoutMap":
        """The cells of a network's ``output`` that lie on the picture, and not on its padding."""
        rows, columns = (-(-side * SCOUT_REDUCTION // SCOUT_STRIDE) for side in picture.shape[:2])
        return cls(*output[:, :rows, :columns])


Scout = Callable[[np.ndarray], ScoutMap]  # takes RGB at half the detector's scale


class TileDetector(Protocol):
    """One that also has a :data:`Scout` named ``scout`` has its scale found by that, and others by probing."""

    spec: ModelSpec
    batch_size: int
    threads: int  # how many calls it can usefully serve at once

    def __call__(self, tiles: Sequence[np.ndarray], min_score: float) -> list[Detections]:
        """Detections for each ``(H, W, 3)`` uint8 RGB tile, in its own pixels. A batch has one shape."""
