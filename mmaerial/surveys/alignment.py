"""Putting a flight's photos where their pictures say that they are, as near to their tags as that allows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import Delaunay

from mmaerial.geo.cameras import Camera, rotation_about
from mmaerial.surveys.adjustment import adjusted
from mmaerial.surveys.ties import GPS_ERROR, Ties, as_complex, picture_ties, vehicle_ties
from mmaerial.surveys.views import View

_HEIGHT_ERROR = 0.2  # as a share: the ground is seldom level with the take-off
_TELLING_SPREAD = 4.0  # in errors of GPS: cameras so far apart show the scale and the heading by their positions


class Alignment(NamedTuple):
    """
    Attributes:
        blocks: for each photo, a number that it shares with all those that it is tied to, directly or not.
        has_height: whether its height is known, from its tags or from the pictures.
        ties: of each pair of neighbours; None where they could not be tied.
    """

    cameras: list[Camera]
    blocks: np.ndarray
    has_height: np.ndarray
    ties: dict[tuple[int, int], Ties | None]


def align(tagged: Sequence[Camera], views: Sequence[View], centres: Sequence[np.ndarray]) -> Alignment:
    """The photos are in the order of their taking. ``centres`` are the pixels of each one's vehicles."""
    found = {}
    for first, second in _neighbours(tagged):
        pair = tagged[first], tagged[second]
        found[first, second] = picture_ties(*pair, views[first].corners, views[second].corners) or vehicle_ties(
            *pair, centres[first], centres[second]
        )
    has_height = np.array([view.tags.has_height for view in views])
    ties = _plausible({pair: tie for pair, tie in found.items() if tie}, tagged, has_height)
    blocks, factors, positions, is_measured = _chained(tagged, ties, has_height)

    cameras = [_corrected(*photo) for photo in zip(tagged, factors, positions, strict=True)]
    if ties:
        cameras = adjusted(cameras, tagged, ties)
    if is_measured.any():
        # A photo over water is probably as wrong as the tied one that was taken nearest in time.
        measured = np.flatnonzero(is_measured)
        for index in np.flatnonzero(np.bincount(blocks)[blocks] == 1):
            model = measured[np.abs(measured - index).argmin()]
            if has_height[index] == has_height[model]:
                same_heading = tagged[index].rotation[:, 0] @ tagged[model].rotation[:, 0] > 0.9
                factor = factors[model] if same_heading else abs(factors[model])
                cameras[index] = _corrected(tagged[index], factor, positions[index])
    return Alignment(cameras, blocks, has_height | is_measured, {pair: ties.get(pair) for pair in found})


def _neighbours(cameras: Sequence[Camera]) -> list[tuple[int, int]]:
    """About three pairs for each photo: along the flight lines, and across them."""
    frames = np.array([camera.to_ground(np.vstack([camera.frame, camera.frame.mean(0)])) for camera in cameras])
    middles = frames[:, 4]
    radii = np.linalg.norm(frames - middles[:, None], axis=-1).max(1)
    order = np.arange(len(cameras))
    pairs = np.column_stack([order[:-1], order[1:]])
    # A drone may take a wide and a thermal photo at each point, and those match only their own kind.
    lenses = np.array([round(camera.focal_length) for camera in cameras])
    # Cameras may be in a line or at one point. Qhull's own joggle is in proportion to their spread, which may be none.
    shaken = middles - middles.mean(0) + np.random.default_rng(0).normal(0, 0.01, middles.shape)
    for members in {tuple(order), *(tuple(order[lenses == lens]) for lens in set(lenses))}:
        triangles = np.resize(members, (1, 3))
        if len(members) > 3:
            triangles = np.take(members, Delaunay(shaken[list(members)]).simplices)
        pairs = np.vstack([pairs, triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)])
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], 1), axis=0)
    may_meet = np.linalg.norm(middles[pairs[:, 0]] - middles[pairs[:, 1]], axis=1) < 1.5 * radii[pairs].sum(1)
    return [(first, second) for first, second in pairs[may_meet].tolist()]


def _plausible(
    ties: dict[tuple[int, int], Ties], cameras: Sequence[Camera], has_height: np.ndarray
) -> dict[tuple[int, int], Ties]:
    """Without those that put two cameras far from where GPS does, as when one row of bays is taken for another."""
    pairs = np.array(list(ties), int).reshape(-1, 2)
    positions = as_complex(np.array([camera.position for camera in cameras]))
    by_gps = np.abs(positions[pairs[:, 0]] - positions[pairs[:, 1]])
    by_ties = np.abs([tie.shift for tie in ties.values()])
    is_plausible = np.ones(len(ties), bool)
    for kind in (has_height[pairs[:, 0]], ~has_height[pairs[:, 0]]):
        if (telling := kind & (by_gps > _TELLING_SPREAD * GPS_ERROR)).any():
            expected = by_ties / np.clip(np.median(by_ties[telling] / by_gps[telling]), 0.1, 10)
            is_plausible[kind] = (np.abs(expected - by_gps) < 6 * GPS_ERROR + 0.3 * by_gps)[kind]
    return {pair: tie for (pair, tie), keep in zip(ties.items(), is_plausible, strict=True) if keep}


def _chained(
    cameras: Sequence[Camera], ties: Mapping[tuple[int, int], Ties], has_height: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A first placement, through the strongest ties alone, with each block then laid on its GPS positions.

    Returns each photo's block, the complex factor on its tagged footprint, its position,
    and whether its block is wide enough to have measured that factor.
    """
    count = len(cameras)
    pairs = np.array(list(ties), np.int32).reshape(-1, 2).T
    weakness = sparse.csr_array(([1 / tie.fit.sum() for tie in ties.values()], tuple(pairs)), (count, count))
    tree = csgraph.minimum_spanning_tree(weakness)
    blocks = csgraph.connected_components(tree, directed=False)[1]
    by_gps = as_complex(np.array([camera.position for camera in cameras]))
    factors, positions, is_measured = np.ones(count, complex), by_gps.copy(), np.zeros(count, bool)
    for block in np.flatnonzero(np.bincount(blocks) > 1):
        members, parents = csgraph.breadth_first_order(tree, np.argmax(blocks == block), directed=False)
        for child, parent in zip(members[1:].tolist(), parents[members[1:]].tolist(), strict=True):
            tie = ties[min(child, parent), max(child, parent)]
            factor, shift = (tie.factor, tie.shift) if parent < child else (1 / tie.factor, -tie.shift / tie.factor)
            factors[child], positions[child] = factors[parent] * factor, positions[parent] + factors[parent] * shift

        chain, middle = positions[members] - positions[members].mean(), by_gps[members].mean()
        whole, is_measured[members] = _block_factor(
            chain, by_gps[members] - middle, factors[members], has_height[members]
        )
        factors[members] *= whole
        positions[members] = middle + whole * chain
    return blocks, factors, positions, is_measured


def _block_factor(
    chain: np.ndarray, by_gps: np.ndarray, factors: np.ndarray, has_height: np.ndarray
) -> tuple[complex, bool]:
    """The turn and scale of a whole block: from GPS as far as it is wide enough, and otherwise from its tags."""
    size = np.median(np.abs(factors[has_height] if has_height.any() else factors))
    headings = factors / np.abs(factors)
    axis = np.sqrt((headings**2).sum() + 1e-9)  # squared, a half turn is none
    by_tags = np.conj(axis) / abs(axis) / size
    spread = np.linalg.norm(by_gps) / GPS_ERROR
    is_wide = spread > _TELLING_SPREAD and np.linalg.norm(chain) / size > GPS_ERROR
    if not is_wide:
        return by_tags * (1 if (by_tags * headings).real.sum() >= 0 else -1), False
    measured = np.vdot(chain, by_gps) / np.vdot(chain, chain)
    error = np.log(measured / by_tags * (1 if (measured / by_tags).real >= 0 else -1))
    trust_in_tags = has_height.any() / (1 + (spread * _HEIGHT_ERROR) ** 2)
    return measured / np.exp(error * trust_in_tags), True


def _corrected(camera: Camera, factor: complex, position: complex) -> Camera:
    rotation = rotation_about(2, float(np.angle(factor, deg=True))) @ camera.rotation
    return replace(
        camera, rotation=rotation, height=camera.height * abs(factor), position=(position.real, position.imag)
    )
