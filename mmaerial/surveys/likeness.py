"""Finding, among photos that have no place, those that show the same picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmaerial.rasters.raster import Raster
from mmaerial.surveys.thumbnails import grey_thumbnail

_SIDE = 24
_SAME_PLACE = 0.9  # a correlation of detail. Unrelated photos stay under 0.6
_ROWS_AT_ONCE = 256


def likeness_of(raster: Raster) -> bytes:
    return cv2.resize(grey_thumbnail(raster, 4 * _SIDE), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).tobytes()


def earlier_lookalikes(likenesses: Sequence[bytes]) -> dict[int, int]:
    """For each picture that is much like an earlier one, the likest of those."""
    details = np.array([_detail(likeness) for likeness in likenesses])
    found = {}
    for start in range(0, len(details), _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        correlations = np.tril(details[start:stop] @ details[:stop].T, start - 1)
        for row in np.flatnonzero(correlations.max(1) > _SAME_PLACE).tolist():
            found[start + row] = int(correlations[row].argmax())
    return found


def _detail(likeness: bytes) -> np.ndarray:
    """Of unit length, or none for a blank. The broad shading is taken out, as any two beaches share that."""
    picture = np.frombuffer(likeness, np.uint8).reshape(_SIDE, _SIDE).astype(np.float32)
    detail = (picture - cv2.blur(picture, (3, 3))).ravel()
    return detail / max(float(np.linalg.norm(detail)), 1.0)
