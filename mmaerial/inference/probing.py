"""Finding how long an image's cars are, by trying a model that has no scout on a few windows at several scales."""

from collections.abc import Iterable

import numpy as np

from mmaerial.inference.sliced import detect_tiles
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import TileDetector
from mmaerial.tiling.tiles import Tiling

_SCALES = (1 / 8, 1 / 4, 1 / 2, 1, 2)  # an octave apart, as models are trained over an octave
_WINDOW, _WINDOW_OVERLAP = 256, 16
_FIRST_WINDOWS, _LEAST_BUDGET, _MOST_BUDGET = 2, 16, 256  # at each scale
_BUDGET_SHARE = 0.3  # of the scene's pixels: enough to search all of it at half size
_CONFIDENT, _SURE = 0.35, 0.8  # scores
# Support, in sure cars. One window cannot settle it, as it may hold a row of vans or of sheds.
_ENOUGH, _MOST_FROM_A_WINDOW, _PROMISING, _BARELY_ENOUGH = 4.0, 2.0, 1.9, 0.05
_SAME_LENGTH_OCTAVES, _NEAR_OCTAVES, _SETTLED_OCTAVES = 0.35, 0.8, 0.1
_OTHERS_LEAD = 5  # times the first class's support, at which other classes decide
_CHECKS, _CHECK_WINDOWS = 3, 6
# Enlarged more than this, any grain looks like cars, and each check would measure them smaller.
_MOST_SCALE = 8 / 3


def probe_object_length(raster: Raster, detector: TileDetector, usual: float) -> float | None:
    """The usual pixel length of the model's first class here, or None if nothing shows.

    ``usual`` is the length at which the model knows that class. The windows double in number until enough
    confident detections agree, and scales far from a promising length drop out. Where only other classes
    show, as in a bus depot, the answer is the length that goes with the scale at which they show best.
    """
    tilings = {scale: _tiling(raster, scale) for scale in _SCALES}
    orders = {scale: np.random.default_rng(0).permutation(len(tilings[scale].grid)) for scale in _SCALES}
    budget = np.clip(round(_BUDGET_SHARE * raster.width * raster.height / _WINDOW**2), _LEAST_BUDGET, _MOST_BUDGET)
    evidence, others = _Evidence(), dict.fromkeys(_SCALES, 0.0)
    start, stop = 0, _FIRST_WINDOWS
    while start < budget and evidence.support < _ENOUGH:
        for scale, tiling in tilings.items():
            is_far = abs(np.log2(evidence.length * scale / usual)) > _NEAR_OCTAVES
            if evidence.support < (_PROMISING if is_far else _ENOUGH):
                windows = _search(raster, tiling, detector, orders[scale][start:stop].tolist())
                evidence.add(found[found.labels == 0] for found in windows)
                others[scale] += sum(_weights(found[found.labels > 0]).sum() for found in windows)
        start, stop = stop, min(2 * stop, budget)

    best_for_others = max(others, key=others.__getitem__)
    decisive = min(_ENOUGH, _OTHERS_LEAD * max(evidence.support, _BARELY_ENOUGH))
    if others[best_for_others] > decisive and evidence.support < _PROMISING:
        return usual / best_for_others
    if evidence.support < _BARELY_ENOUGH:
        # Enlarged windows have shown little of the scene, and its tiny cars may all stand in one place.
        most = _SCALES[-1]
        more = orders[most][budget : min(budget * round(most**2), _MOST_BUDGET)]
        evidence.add(found[found.labels == 0] for found in _search(raster, tilings[most], detector, more.tolist()))
    return _checked(raster, detector, usual, evidence) if evidence.support >= _BARELY_ENOUGH else None


class _Evidence:
    """Detections so far; the ``length`` with most ``support``; and the ``places`` of those that back it."""

    def __init__(self) -> None:
        self._rects: np.ndarray = np.zeros((0, 5))
        self._weights: np.ndarray = np.zeros(0)
        self.length, self.support, self.places = 1.0, 0.0, self._rects[:, :2]

    def add(self, windows: Iterable[Detections]) -> None:
        seen = [found for found in windows if len(found)]
        if not seen:
            return
        capped = [weights * min(1, _MOST_FROM_A_WINDOW / weights.sum()) for weights in map(_weights, seen)]
        self._rects = np.vstack([self._rects, Detections.concatenate(seen).rects])
        self._weights = np.hstack([self._weights, *capped])

        octaves = np.log2(np.maximum(self._rects[:, 2], 1))
        trials = np.arange(octaves.min(), octaves.max() + 0.05, 0.05)
        supports = (np.abs(trials[:, None] - octaves) < _SAME_LENGTH_OCTAVES) * self._weights
        best = supports[supports.sum(1).argmax()]
        self.length, self.support = float(2 ** np.average(octaves, weights=best)), float(best.sum())
        self.places = self._rects[best > 0, :2]


def _checked(raster: Raster, detector: TileDetector, usual: float, evidence: _Evidence) -> float:
    """Measure again at the scale chosen, until it settles: at a wrong one, only the odd sizes show."""
    shortest = usual / _MOST_SCALE
    length = max(evidence.length, shortest)
    for _ in range(_CHECKS):
        tiling = _tiling(raster, usual / length)
        grid = tiling.grid
        cells = (evidence.places // (tiling.step * grid.stride)).clip(0, (grid.columns - 1, grid.rows - 1))
        tiles, counts = np.unique(cells.astype(int) @ (1, grid.columns), return_counts=True)
        fullest = tiles[np.argsort(-counts, kind="stable")][:_CHECK_WINDOWS]
        found = Detections.concatenate(_search(raster, tiling, detector, fullest.tolist()))
        lengths = found[found.labels == 0].rects[:, 2]
        previous, length = length, max(float(np.median(lengths)), shortest) if len(lengths) else length
        if abs(np.log2(length / previous)) < _SETTLED_OCTAVES:
            break
    return length


def _tiling(raster: Raster, scale: float) -> Tiling:
    return Tiling(raster.width, raster.height, _WINDOW, _WINDOW_OVERLAP, scale)


def _search(raster: Raster, tiling: Tiling, detector: TileDetector, tiles: list[int]) -> list[Detections]:
    """Each window's confident detections, in scene pixels."""
    return [found.moved(tiling.step) for found in detect_tiles(raster, tiling, detector, sorted(tiles), _CONFIDENT)]


def _weights(found: Detections) -> np.ndarray:
    return ((found.scores - _CONFIDENT) / (_SURE - _CONFIDENT)).clip(1e-3, 1) ** 3
