"""Looking at a scene at one scale: the scout surveys windows, and the detector checks its best spots."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmaerial.rasters.raster import BLANK, Patch, Raster, Window, reduction_step
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import SCOUT_REDUCTION, SCOUT_STRIDE, Scout, TileDetector
from mmaerial.tiling.tiles import Tiling
from mmaerial.utils.threads import map_ahead

_WINDOW, _WINDOW_OVERLAP = 512, 16  # in the scout's pixels
_MOST_PIXELS = 2**27  # of the scene, to be read for one scale
_CHIP, _CHIPS_A_ROW = 128, 4  # in the detector's
_LEAST_PRESENCE = -1.0  # a logit
_LEAST_SCORE = 0.3
_CHIP_CELLS = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Looker:
    raster: Raster
    detector: TileDetector
    scout: Scout
    squeeze: tuple[float, float] = (1.0, 1.0)

    def chips(self, spots: np.ndarray, scale: float) -> list[Detections]:
        """What the detector finds about each of ``(N, 2)`` spots, in scene pixels. Cut objects are left out."""
        if not len(spots):
            return []
        step = reduction_step(scale)
        level, factors = self.raster.reduced(step), np.multiply(self.squeeze, scale * step)
        limits = np.array([level.width, level.height])
        size = np.minimum(np.maximum(_CHIP // factors, 1), limits).astype(int)
        corners = np.clip(np.round(spots / step - size / 2), 0, limits - size).astype(int)
        width, height = np.maximum(np.round(size * factors), 1).astype(int).tolist()

        rows = -(-len(spots) // _CHIPS_A_ROW)
        sheet = np.full((rows * _CHIP, _CHIPS_A_ROW * _CHIP, 3), BLANK, np.uint8)
        places = np.stack(np.divmod(np.arange(len(spots)), _CHIPS_A_ROW)[::-1], 1) * _CHIP
        for corner, (x, y) in zip(corners.tolist(), places.tolist(), strict=True):
            pixels = level.read(Window(*corner, *size.tolist())).pixels
            sheet[y : y + height, x : x + width] = cv2.resize(pixels, (width, height))
        (found,) = self.detector([sheet], _LEAST_SCORE)

        centres, boxes, results = geometry.centres(found.quads), found.boxes, []
        for corner, place in zip(corners, places, strict=True):
            low = np.where(corner > 0, place, -np.inf)
            high = np.where(corner + size < limits, place + np.array([width, height]), np.inf)
            is_here = (centres // _CHIP * _CHIP == place).all(1)
            whole = found[is_here & (boxes[:, :2] > low).all(1) & (boxes[:, 2:] < high).all(1)]
            results.append(whole.moved(shift=-place).moved(size / (width, height) * step, corner * step))
        return results


class Level:
    """One scale's windows, in a fixed random order, and the spots in them that the detector has not yet checked."""

    def __init__(self, looker: Looker, scale: float) -> None:
        raster = looker.raster
        self.scale, self._looker = scale, looker
        self._tiling = Tiling(
            raster.width, raster.height, _WINDOW, _WINDOW_OVERLAP, scale / SCOUT_REDUCTION, looker.squeeze
        )
        self._order = np.random.default_rng(0).permutation(len(self._tiling.grid))
        self._surveyed = 0
        self._spots: np.ndarray = np.zeros((0, 3))  # x, y and presence
        self.tiny_spots: np.ndarray = np.zeros((0, 3))  # likewise, of objects too small for this scale

    @property
    def affordable_windows(self) -> int:
        return max(1, round(_MOST_PIXELS * (self.scale / (_WINDOW * SCOUT_REDUCTION)) ** 2))

    def look(self, windows: int, chips: int) -> list[Detections]:
        """Survey until ``windows`` have been seen in all, and check the best spots that are new."""
        raster, threads = self._looker.raster, self._looker.detector.threads
        tiles = sorted(self._order[self._surveyed : windows].tolist())
        patches = ((tile, patch) for tile in tiles if not (patch := self._tiling.read(raster, tile)).is_void)
        for spots, tiny in map_ahead(lambda item: self._survey(*item), patches, threads, threads):
            self._spots, self.tiny_spots = _best_first(self._spots, spots), _best_first(self.tiny_spots, tiny)
        self._surveyed = max(self._surveyed, windows)
        best, self._spots = np.split(self._spots, [chips])
        return self._looker.chips(best[:, :2], self.scale)

    def _survey(self, tile: int, patch: Patch) -> list[np.ndarray]:
        """The window's spots and its tiny spots, in scene pixels."""
        tiling = self._tiling
        picture, window = tiling.resized(tile, patch.pixels), tiling.grid.window(tile)
        cell = SCOUT_STRIDE / SCOUT_REDUCTION * np.divide(window[2:], picture.shape[1::-1])
        found = [_peaks(logits) for logits in self._looker.scout(picture)]
        for peaks in found:
            peaks[:, :2] = (peaks[:, :2] * cell + window[:2]) * tiling.step
        return found


def _peaks(logits: np.ndarray) -> np.ndarray:
    """``x, y, logit`` in cells, far enough apart for a chip each."""
    logits = np.ascontiguousarray(logits)
    rows, columns = np.nonzero((logits >= cv2.dilate(logits, _CHIP_CELLS)) & (logits > _LEAST_PRESENCE))
    return np.column_stack([columns + 0.5, rows + 0.5, logits[rows, columns]])


def _best_first(*spots: np.ndarray) -> np.ndarray:
    joined = np.vstack(spots)
    return joined[np.argsort(-joined[:, 2], kind="stable")]
