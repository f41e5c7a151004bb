"""Points that two photos both show, found in their pictures or among their detections."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from mmaerial.geo.cameras import Camera
from mmaerial.surveys.thumbnails import THUMBNAIL_SIDE

GPS_ERROR = 2.5  # metres, along each axis
_NEAREST_RATIO = 0.85  # Lowe's test, which drops the corners of look-alike cars and bays
_FIT_PIXELS = 3.0  # of a thumbnail
_LEAST_CORNERS, _LEAST_VEHICLES = 8, 3
_STRONGEST, _PLENTY, _LEVEL_SHARE = 140, 20, 0.75
_FIT_METRES = 0.8
_LEAST_SPAN = 0.12  # of a photo. The corners of one car fit those of any other
_MOST_TURN, _MOST_GROWTH = np.radians(20), np.log(1.3)  # between two photos as their tags place them
_ANCHORS, _PARTNERS = 8, 40


class Ties(NamedTuple):
    """Two photos' views of the same points, as ``(M, 2)`` pixels.

    With the ground as complex metres from each tagged camera, ``first = factor * second + shift``
    for the points that ``fit``. The others stand above or below that ground, or are false.
    """

    first: np.ndarray
    second: np.ndarray
    fit: np.ndarray
    factor: complex
    shift: complex


def as_complex(points: np.ndarray) -> np.ndarray:
    return points[..., 0] + 1j * points[..., 1]


def as_points(numbers: np.ndarray) -> np.ndarray:
    return np.stack([numbers.real, numbers.imag], -1)


def thumbnail_metres(camera: Camera) -> float:
    return camera.gsd * max(camera.size) / THUMBNAIL_SIDE


def picture_ties(first: Camera, second: Camera, corners: np.ndarray, other_corners: np.ndarray) -> Ties | None:
    """It trusts neither yaw nor height. The strongest corners are tried first, at a quarter of the cost."""
    ties = _corner_ties(first, second, corners[:_STRONGEST], other_corners[:_STRONGEST])
    # Many that do not fit mean a roof, a hill or a poor lens, where it takes all of them to follow the ground.
    if ties and ties.fit.sum() >= max(_PLENTY, _LEVEL_SHARE * len(ties.fit)):
        return ties
    return _corner_ties(first, second, corners, other_corners)


def _corner_ties(first: Camera, second: Camera, corners: np.ndarray, other_corners: np.ndarray) -> Ties | None:
    if min(len(corners), len(other_corners)) < _LEAST_CORNERS:
        return None
    distances, nearest = cv2.batchDistance(
        corners["descriptor"], other_corners["descriptor"], cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2
    )
    distinct = np.flatnonzero(distances[:, 0] < _NEAREST_RATIO * distances[:, 1])
    distinct = distinct[np.argsort(distances[distinct, 0], kind="stable")]
    partners, closest = np.unique(nearest[distinct, 0], return_index=True)
    pixels = corners["pixel"][distinct[closest]], other_corners["pixel"][partners]
    return _fitted(first, second, *pixels, _FIT_PIXELS * thumbnail_metres(first), _LEAST_CORNERS)


def vehicle_ties(first: Camera, second: Camera, centres: np.ndarray, other_centres: np.ndarray) -> Ties | None:
    """By the pattern that the vehicles make. It needs tags that are roughly right, or half a turn out.

    Each way of laying a line between two vehicles of one photo on such a line of the other is tried.
    """
    if min(len(centres), len(other_centres)) < _LEAST_VEHICLES:
        return None
    here, there = _offsets(first, centres), _offsets(second, other_centres)
    baseline = complex(*np.subtract(second.position, first.position))
    anchors = here[np.argsort(np.abs(here - baseline / 2))[:_ANCHORS]]
    partners = there[np.argsort(np.abs(there + baseline / 2))[:_PARTNERS]]
    starts, ends = (anchors[index, None] for index in np.triu_indices(len(anchors), 1))
    other_starts, other_ends = (partners[index] for index in np.nonzero(~np.eye(len(partners), dtype=bool)))
    with np.errstate(divide="ignore", invalid="ignore"):
        factors = (ends - starts) / (other_ends - other_starts)
        shifts = starts - factors * other_starts
        off_course = np.minimum(np.abs(shifts - baseline), np.abs(shifts + baseline))
    likely = (off_course < 4 * GPS_ERROR + 0.2 * abs(baseline)) & (np.abs(factors.imag) < _MOST_TURN)
    likely &= (np.abs(factors) > np.exp(-_MOST_GROWTH)) & (np.abs(factors) < np.exp(_MOST_GROWTH))
    if not likely.any():
        return None

    order = np.argsort(off_course[likely], kind="stable")[:300]
    factors, shifts = factors[likely][order], shifts[likely][order]
    laid = as_points(factors[:, None] * partners + shifts[:, None])
    distances, nearest = KDTree(as_points(here)).query(laid, distance_upper_bound=_FIT_METRES)
    in_view = (np.abs(first.to_pixels(laid + first.position) / first.size - 0.5) < 0.47).all(-1)
    closeness = np.maximum(1 - (distances / _FIT_METRES) ** 2, 0)
    # A row of cars looks the same from both ends, so it takes more of them to contradict the tags.
    doubts = 2 * ((factors.real < 0) | (np.abs(shifts + baseline) + GPS_ERROR < np.abs(shifts - baseline)))
    best = np.argmax((closeness - 0.5 * (in_view & (closeness == 0))).sum(1) - doubts)
    met = closeness[best] > 0
    if met.sum() < max(_LEAST_VEHICLES + doubts[best], 0.6 * in_view[best].sum()):
        return None
    other_pixels = second.to_pixels(as_points(partners[met]) + second.position)
    return _fitted(first, second, centres[nearest[best, met]], other_pixels, _FIT_METRES, _LEAST_VEHICLES)


def _offsets(camera: Camera, pixels: np.ndarray) -> np.ndarray:
    return as_complex(camera.to_ground(pixels) - camera.position)


def _fitted(
    first: Camera, second: Camera, pixels: np.ndarray, other_pixels: np.ndarray, tolerance: float, least: int
) -> Ties | None:
    if len(pixels) < least:
        return None
    source, target = second.to_ground(other_pixels) - second.position, first.to_ground(pixels) - first.position
    matrix, inliers = cv2.estimateAffinePartial2D(source, target, None, cv2.RANSAC, tolerance, 500, refineIters=1)
    if matrix is None or inliers.sum() < least:
        return None
    fit, factor, shift = inliers[:, 0] > 0, complex(*matrix[:, 0]), complex(*matrix[:, 2])
    if np.ptp(pixels[fit], axis=0).max() < _LEAST_SPAN * max(first.size):
        return None
    enlargement = abs(factor) * thumbnail_metres(second) / thumbnail_metres(first)
    return Ties(pixels, other_pixels, fit, factor, shift) if 0.25 < enlargement < 4 else None
