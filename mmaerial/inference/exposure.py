"""Bringing a dark or flat tile to the tones of ordinary imagery, as a model misses vehicles in it otherwise."""

import cv2
import numpy as np

from mmaerial.rasters.raster import BLANK
from mmaerial.scenes.tile_detector import ModelSpec

_SAMPLE_STEP = 4
_COLLAR = 4  # levels from black or white, which are more often a scene's margin than ground
_LEAST_SAMPLES = 64
_USUAL_RANGE, _MOST_GAIN = 0.7, 4.0
_USUAL_MEDIAN, _LEAST_GAMMA = 0.33, 0.45
_HARMLESS_GAIN, _HARMLESS_GAMMA = 1.45, 0.87  # training varies contrast by as much


def exposed_for(spec: ModelSpec, pixels: np.ndarray) -> np.ndarray:
    return evenly_exposed(pixels) if spec.even_exposure else pixels


def evenly_exposed(pixels: np.ndarray) -> np.ndarray:
    """RGB with a narrow range widened, and then a dark median raised. Any other picture is returned as it is."""
    below = _grey_counts(pixels).cumsum()
    if below[-1] < _LEAST_SAMPLES:
        return pixels
    # The extremes, not percentiles: in the scout's picture a lone car has three samples, and must not be clipped.
    low, median, high = np.searchsorted(below, [1, below[-1] / 2, below[-1]]) / 255
    span = max(high - low, 1 / 255)
    gain = np.clip(_USUAL_RANGE / span, 1, _MOST_GAIN)
    new_low = low * (1 - gain * span) / (1 - span)  # the room below the range keeps its ratio to that above
    gamma = np.clip(np.log(_USUAL_MEDIAN) / np.log(new_low + (median - low) * gain), _LEAST_GAMMA, 1)
    if gain < _HARMLESS_GAIN and gamma > _HARMLESS_GAMMA:
        return pixels
    curve = (new_low + (np.linspace(0, 1, 256) - low) * gain).clip(0, 1) ** gamma
    return cv2.LUT(pixels, (255 * curve).round().astype(np.uint8))


def _grey_counts(pixels: np.ndarray) -> np.ndarray:
    """The histogram of a sample of the ground: padding and collars are left out."""
    size = [-(-side // _SAMPLE_STEP) for side in pixels.shape[1::-1]]
    grey = cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST), cv2.COLOR_RGB2GRAY)
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    counts[:_COLLAR] = counts[-_COLLAR:] = 0
    counts[BLANK] = min(counts[BLANK], counts[BLANK - 1] + counts[BLANK + 1])
    return counts
