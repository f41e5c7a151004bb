"""Turning any channels of any depth into 8-bit RGB."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmaerial.rasters.raster import BLANK, Patch
from mmaerial.utils.errors import InputError

_CLIPPED_PERCENT = 0.1
_USUAL_NODATA = -9999
_MOST_SAMPLES = 2**20
_FILL_SHARE, _LEAST_SHADES = 0.1, 16  # no one value is this common in a picture that has this many
_SATURATED = 1.25  # times the brightest of the rest
_GAP_SHARE = 2e-4  # of the values: an octave that holds fewer is empty


def checked_bands(source: object, bands: Sequence[int], count: int) -> list[int]:
    if len(bands) not in (1, 3) or not all(1 <= band <= count for band in bands):
        raise InputError(f"{source}: bands must be one or three numbers from 1 to {count}, not {list(bands)}")
    return list(bands)


def picture_values(values: np.ndarray) -> np.ndarray:
    """Less those that often mean "no data" without the file's saying so."""
    return values[np.isfinite(values) & (values != 0) & (values > _USUAL_NODATA)]


@dataclass(frozen=True)
class Stretch:
    """One linear map to 8 bits for a whole scene, so that no seam shows and colours keep their balance."""

    low: float
    high: float

    @classmethod
    def fitted(cls, values: np.ndarray) -> "Stretch":
        values = picture_values(values)
        if not values.size:
            return cls(0.0, 1.0)
        values = np.sort(values[:: 3 * (len(values) // (3 * _MOST_SAMPLES)) + 1].astype(float))
        body = _without_fill(values)
        ceiling = _first_gap(body)
        low, middle, high = np.percentile(
            body[body <= ceiling], [_CLIPPED_PERCENT, 50, 100 - _CLIPPED_PERCENT]
        ).tolist()
        # What was left out may be the cars, where the rest is bare ground.
        is_bare = high - low < middle / 2
        top = float(values[-1] if is_bare else values[values <= ceiling][-1])
        # In a bare scene the few cars are the outliers, and its grain must not become the whole picture.
        high = max(high, min(top, 2 * middle))
        return cls(min(low, high - (abs(high) / 2 or 1)), high)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """``(H, W, C)`` values in 8 bits. Lone pixels far past white are faults, and take their neighbours' shade."""
        pixels = self._scaled(values)
        faulty = 2 * self.high - self.low
        if np.fmax.reduce(values, axis=None) > faulty:
            np.copyto(pixels, cv2.medianBlur(pixels, 3).reshape(pixels.shape), where=values > faulty)
        return pixels

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        if values.dtype == np.uint16:  # the usual case, in one pass
            gain = 255 / (self.high - self.low)
            return cv2.addWeighted(values, gain, values, 0, -gain * self.low, dtype=cv2.CV_8U).reshape(values.shape)
        with np.errstate(over="ignore"):  # nodata is often the most negative float
            scaled = (values.astype(np.float32) - self.low) * (255 / (self.high - self.low)) + 0.5
        return np.nan_to_num(scaled, copy=False).clip(0, 255).astype(np.uint8)


def _without_fill(ordered: np.ndarray) -> np.ndarray:
    """Less a collar, which is one value over and over, and saturated pixels, which all have the highest."""
    _, counts = np.unique(ordered, return_counts=True)
    is_fill = counts > _FILL_SHARE * len(ordered)
    rest = ordered[: -counts[-1]]
    is_fill[-1] |= len(rest) > 0 and ordered[-1] > _SATURATED * rest[int(len(rest) * (1 - _CLIPPED_PERCENT / 100))]
    return ordered[np.repeat(~is_fill, counts)] if np.count_nonzero(~is_fill) >= _LEAST_SHADES else ordered


def _first_gap(ordered: np.ndarray) -> float:
    """Where the picture's values end: those beyond an empty octave are glints and faults."""
    middle = ordered[len(ordered) // 2]
    if middle <= 0:
        return float(ordered[-1])
    starts = middle * 2 ** np.arange(0, 32, 0.25)
    counts = ordered.searchsorted(2 * starts, "right") - ordered.searchsorted(starts, "right")
    return float(1.5 * starts[np.argmax(counts <= _GAP_SHARE * len(ordered))])


def as_patch(values: np.ndarray, valid: np.ndarray | None, stretch: Stretch | None) -> Patch:
    """``(H, W, 1 or 3)`` values as RGB, blank where they hold no data."""
    if values.dtype.kind == "f":
        finite = np.isfinite(values).all(-1)
        valid = finite if valid is None else valid & finite
    pixels = np.ascontiguousarray(stretch(values) if stretch else values)
    if pixels.shape[2] == 1:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    if valid is None or valid.all():
        return Patch(pixels)
    return Patch(cv2.copyTo(pixels, valid.view(np.uint8), np.full_like(pixels, BLANK)), valid)
