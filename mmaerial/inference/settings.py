"""A user's choices for detection."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from mmaerial.utils.errors import InputError


class SettingNames(TypedDict, total=False):
    """The fields of :class:`Settings`, as keyword arguments."""

    score: float | None
    gsd: float | None
    scale: float | None
    tile: int | None
    overlap: int | None
    bands: Sequence[int] | None
    crs: str | None


@dataclass(frozen=True)
class Settings:
    """Each is left to the model or the image where it is None.

    Attributes:
        score: the least score to report.
        gsd: metres of ground to a pixel.
        scale: network pixels to an image pixel; overrides ``gsd``.
        tile, overlap: in network pixels.
        bands: one or three channels, counted from 1.
        crs: the coordinate system of images that have only a world file, such as ``'EPSG:25832'``.
    """

    score: float | None = None
    gsd: float | None = None
    scale: float | None = None
    tile: int | None = None
    overlap: int | None = None
    bands: Sequence[int] | None = None
    crs: str | None = None

    def __post_init__(self) -> None:
        if self.bands is not None:
            object.__setattr__(self, "bands", tuple(self.bands))
        if self.score is not None and not 0 <= self.score <= 1:
            raise InputError(f"the score ({self.score}) must be from 0 to 1")
        for name in ("gsd", "scale", "tile"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"the {name} ({value}) must be above 0")
