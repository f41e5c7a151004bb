"""Moving all of a flight's cameras together, until their ties meet on the ground: a block adjustment."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from mmaerial.geo.cameras import Camera
from mmaerial.surveys.ties import GPS_ERROR, Ties, thumbnail_metres

# A camera's unknowns: east, north, the logarithm of its height, and a turn about east, north and up.
_ERRORS = np.array([GPS_ERROR, GPS_ERROR, 0.15, *np.radians([1.5, 1.5, 5])])
_OUTLYING = 3.0  # errors, at which a residual has half its weight
_STEPS = 5


def adjusted(start: Sequence[Camera], tagged: Sequence[Camera], ties: Mapping[tuple[int, int], Ties]) -> list[Camera]:
    """Robust Gauss-Newton from ``start``. Each camera is also held, loosely, to its tagged position, tilt and yaw."""
    count = len(start)
    rotations = np.array([camera.rotation for camera in start])
    positions, heights = np.array([camera.position for camera in start]), np.array([camera.height for camera in start])
    pixel_angles = np.array([thumbnail_metres(camera) / camera.height for camera in start])
    turns = rotations @ np.array([camera.rotation.T for camera in tagged])
    priors = np.zeros((count, 6))
    priors[:, :2] = [camera.position for camera in tagged] - positions
    priors[:, 5] = -((np.arctan2(turns[:, 1, 0], turns[:, 0, 0]) + np.pi / 2) % np.pi - np.pi / 2)

    owners, rays, strengths = _observations(start, ties)
    columns = np.broadcast_to((6 * owners.T[..., None] + np.arange(6)).reshape(-1, 1, 12), (len(strengths), 2, 12))
    changes = np.zeros((count, 6))
    for step in range(_STEPS):
        turned = Rotation.from_rotvec(changes[:, 3:]).as_matrix() @ rotations
        height = (heights * np.exp(changes[:, 2]))[owners]
        offsets, slopes = _offsets_and_slopes(np.einsum("stij,stj->sti", turned[owners], rays), height)
        ground = (positions + changes[:, :2])[owners] + offsets
        gaps = ground[0] - ground[1]
        slopes[1] *= -1
        # Gaps are judged in pixels. In metres, they could all be closed by shrinking the flight.
        slopes[..., 2] -= gaps / 2
        pixel = np.sqrt((pixel_angles[owners] * height).prod(0))
        tolerance = pixel * 2.0 ** (_STEPS - 1 - step)  # wide at first, as loops of ties do not yet close
        weights = strengths / pixel / np.sqrt(1 + (gaps**2).sum(1) / tolerance**2)

        entries = np.concatenate(slopes, -1) * weights[:, None, None]
        row_starts = np.arange(0, entries.size + 1, 12)
        jacobian = sparse.csr_array((entries.ravel(), columns.ravel(), row_starts), (2 * len(gaps), 6 * count))
        pulls = 1 / (_ERRORS**2 + ((priors - changes) / _OUTLYING) ** 2)
        normal = jacobian.T @ jacobian + sparse.dia_array((pulls.ravel(), 0), shape=(6 * count, 6 * count))
        downhill = (pulls * (priors - changes)).ravel() - jacobian.T @ (gaps * weights[:, None]).ravel()
        factors = splu(normal.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        changes += factors.solve(downhill).reshape(count, 6)

    turned = Rotation.from_rotvec(changes[:, 3:]).as_matrix() @ rotations
    moved = zip(start, turned, heights * np.exp(changes[:, 2]), positions + changes[:, :2], strict=True)
    return [replace(camera, rotation=turn, height=height, position=tuple(at)) for camera, turn, height, at in moved]


def _observations(
    cameras: Sequence[Camera], ties: Mapping[tuple[int, int], Ties]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ``(2, T)`` cameras, ``(2, T, 3)`` rays and ``(T,)`` weights of ties, averaged by parts of a photo."""
    owners, rays, strengths = [], [], []
    for (first, second), tie in ties.items():
        pixels = np.hstack([tie.first, tie.second])[tie.fit]
        cells = np.floor(pixels[:, :2] / cameras[first].size * 4) @ [1, 5]
        members = np.unique(cells)[:, None] == cells
        counts = members.sum(1)
        means = members @ pixels / counts[:, None]
        owners.append(np.broadcast_to([[first], [second]], (2, len(means))))
        rays.append([cameras[first].rays(means[:, :2]), cameras[second].rays(means[:, 2:])])
        strengths.append(np.sqrt(np.minimum(counts, 4)))
    return np.concatenate(owners, 1), np.concatenate(rays, 1), np.concatenate(strengths)


def _offsets_and_slopes(rays: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where ``(..., 3)`` rays meet the ground, from below their cameras; and that by each unknown, ``(..., 2, 6)``."""
    x, y = rays[..., 0] / -rays[..., 2], rays[..., 1] / -rays[..., 2]
    metre, zero = 1 / heights, np.zeros_like(x)
    by_unknown = [[metre, zero, x, x * y, -1 - x * x, -y], [zero, metre, y, 1 + y * y, -x * y, x]]
    slopes = np.moveaxis(np.array(by_unknown) * heights, (0, 1), (-2, -1))
    return np.stack([x, y], -1) * heights[..., None], slopes
