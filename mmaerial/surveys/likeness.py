"""Finding, among photos that have no place, those that show the same picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmaerial.rasters.raster import Raster, halved
from mmaerial.surveys.thumbnails import grey_thumbnail

_SIDE = 48
_SAME_PLACE = 0.8  # a correlation of detail. Unrelated photos stay under 0.7
_MOST_DETAIL = 3  # grey levels, so that all of the ground has a say, and not only its vehicles
_LEAST_DETAIL = 30.0  # a sixth of the picture. With less, one car on bare ground looks like any other
_COMPRESSION_NOISE = 4
_ROWS_AT_ONCE = 256


def likeness_of(raster: Raster) -> bytes:
    return cv2.resize(grey_thumbnail(raster, 4 * _SIDE), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).tobytes()


def is_unchanged(likeness: bytes, other: bytes) -> bool:
    """For pictures of one size. Even one car's leaving usually shows."""
    return bool(np.abs(_picture(likeness) - _picture(other)).max() <= _COMPRESSION_NOISE)


def earlier_lookalikes(likenesses: Sequence[bytes]) -> dict[int, int]:
    """For each picture that is much like an earlier one, the likest of those."""
    details = np.array([_detail(likeness) for likeness in likenesses])
    found = {}
    for start in range(0, len(details), _ROWS_AT_ONCE):
        stop = start + _ROWS_AT_ONCE
        correlations = np.tril(details[start:stop] @ details[:stop].T, start - 1)
        for row in np.flatnonzero(correlations.max(1) > _SAME_PLACE).tolist():
            found[start + row] = int(correlations[row].argmax())
    firsts: dict[bytes, int] = {}
    for number, likeness in enumerate(likenesses):
        if details[number].any() and firsts.setdefault(likeness, number) != number:
            found[number] = firsts[likeness]
    return dict(sorted(found.items()))


def _picture(likeness: bytes) -> np.ndarray:
    return np.frombuffer(likeness, np.uint8).reshape(_SIDE, _SIDE).astype(np.float32)


def _detail(likeness: bytes) -> np.ndarray:
    """Of unit length, or less where it is nearly blank. The broad shading goes, as any two beaches share that."""
    picture = halved(_picture(likeness))
    detail = (picture - cv2.blur(picture, (3, 3))).ravel().clip(-_MOST_DETAIL, _MOST_DETAIL)
    return detail / max(float(np.linalg.norm(detail)), _LEAST_DETAIL)
