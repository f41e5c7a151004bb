"""From linked detections to vehicles: which detections are one, and which of those count."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mmaerial.scenes import geometry
from mmaerial.surveys.sightings import SAME_VEHICLE, Links, Sightings, separations

_CUT_COST = 100.0  # any whole view is better than a cut one
_NEIGHBOURS = 8
_PARKED_SEPARATION = 0.2  # between two views of a vehicle that has not moved


class Doubts(NamedTuple):
    """What makes photos harder than sheets.

    Attributes:
        slack: given the images of two detections, how far apart they may be and still be one vehicle.
        is_still_there: given an image, one of its detections and another image, whether that shows it too.
    """

    slack: Callable[[np.ndarray, np.ndarray], np.ndarray | float] = lambda first, second: 0.0
    is_still_there: Callable[[int, int, int], bool] = lambda image, detection, other: True


class _Rivals(NamedTuple):
    """For each track, of the images that show all of its place and have no part in it."""

    number: np.ndarray
    best: np.ndarray
    cost: np.ndarray  # of the best
    has_another: np.ndarray  # whether the best has another detection there


def identify(
    images: Sequence[Sightings], links: Mapping[tuple[int, int], Links], doubts: Doubts
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each image: each detection's vehicle, from 0, or -1 if it does not count; and whether it is the best view."""
    starts = np.cumsum([0, *map(len, images)])
    if not starts[-1]:
        return [(np.zeros(0, int), np.zeros(0, bool))] * len(images)
    sources = np.repeat(np.arange(len(images)), np.diff(starts))
    rects, scores = np.concatenate([i.rects for i in images]), np.concatenate([i.scores for i in images])
    costs = np.concatenate([image.costs(image.centres) + _CUT_COST * image.is_cut for image in images])

    tracks = np.arange(len(rects))
    if links:
        edges = np.hstack([[pair.first + starts[a], pair.second + starts[b]] for (a, b), pair in links.items()])
        order = np.argsort(np.concatenate([pair.separations for pair in links.values()]), kind="stable")
        tracks = _joined(_seen_by(tracks, sources), edges[:, order])
    # A miss, or neighbours that could not be tied, leaves a vehicle's track in pieces.
    best = _least(tracks, costs)
    seen_by = _seen_by(tracks, sources)
    tracks = _joined(seen_by, _near_pairs(rects[best], sources[best], seen_by, doubts))[tracks]

    best = _least(tracks, costs)
    rivals = _rivals(images, rects[best], tracks, starts)
    is_owned, views = costs[best] <= rivals.cost, np.bincount(tracks)
    is_sure = _are_sure(tracks, scores, is_whole=costs < _CUT_COST / 2)
    is_stray = rivals.has_another & ~is_owned  # wrongly linked views of a vehicle that its owner has
    # Near the threshold a detection comes and goes. A vote keeps about as many of those as one image would.
    counts = np.where(views == rivals.number, is_owned, views > rivals.number) & ~is_stray

    # The pictures settle the rest.
    others = costs.copy()
    others[best] = np.inf
    runners_up = _least(tracks, others)
    is_steady = (views > 1) & (2 * views >= rivals.number)
    is_steady &= separations(rects[best], rects[runners_up]) < _PARKED_SEPARATION
    for track in np.flatnonzero(~counts & ~is_stray & (is_owned | is_sure | is_steady)):
        sighting = sources[best[track]], best[track] - starts[sources[best[track]]]
        if doubts.is_still_there(*sighting, rivals.best[track]):
            counts[track] = is_sure[track]  # a miss, rather than a false alarm
        elif is_owned[track]:
            counts[track] = True  # it is moving, and counts here and not at each other place that it passed
        elif is_steady[track]:
            counts[track] = doubts.is_still_there(*sighting, sources[runners_up[track]])  # hidden, as by a tree

    vehicles = np.where(counts, np.cumsum(counts) - 1, -1)[tracks]
    is_best = np.zeros(len(rects), bool)
    is_best[best[counts]] = True
    return list(zip(np.split(vehicles, starts[1:-1]), np.split(is_best, starts[1:-1]), strict=True))


def _are_sure(tracks: np.ndarray, scores: np.ndarray, is_whole: np.ndarray) -> np.ndarray:
    """Whether each track's whole views score further above the threshold than scores waver from view to view."""
    views = np.bincount(tracks, is_whole)
    means = np.bincount(tracks, scores * is_whole) / np.maximum(views, 1)
    wavering = np.sqrt(((scores - means[tracks])[is_whole] ** 2).sum() / max(np.maximum(views - 1, 0).sum(), 1))
    return (views > 0) & (means >= min(scores.min() + 3 * wavering, np.median(scores)) - 1e-9)


def _seen_by(tracks: np.ndarray, sources: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(tracks), np.int32), (tracks, sources)))


def _least(tracks: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each track's detection of least cost."""
    order = np.lexsort((costs, tracks))
    return order[np.flatnonzero(np.diff(tracks[order], prepend=-1))]


def _joined(seen_by: sparse.csr_array, edges: np.ndarray) -> np.ndarray:
    """Join rows along ``(2, E)`` edges, in their order, but never two that one image has seen as two."""
    count = seen_by.shape[0]
    groups = connected_components(sparse.coo_array((np.ones(edges.shape[1], bool), tuple(edges)), (count, count)))[1]
    repeats = (_seen_by(groups, np.arange(count)) @ seen_by).tocoo()
    in_dispute = np.isin(groups, repeats.row[repeats.data > 1])

    disputed = np.flatnonzero(in_dispute).tolist()
    members = {row: [row] for row in disputed}
    sources = {row: set(seen_by.indices[seen_by.indptr[row] : seen_by.indptr[row + 1]].tolist()) for row in disputed}
    for first, second in edges[:, in_dispute[edges[0]]].T.tolist():
        small, large = sorted((members[first], members[second]), key=len)
        if small is not large and sources[small[0]].isdisjoint(sources[large[0]]):
            sources[large[0]] |= sources.pop(small[0])
            large += small
            members.update(dict.fromkeys(small, large))
    groups[in_dispute] = [count + members[row][0] for row in disputed]
    return np.unique(groups, return_inverse=True)[1]


def _near_pairs(rects: np.ndarray, sources: np.ndarray, seen_by: sparse.csr_array, doubts: Doubts) -> np.ndarray:
    """``(2, E)`` tracks that may be one vehicle, the nearest first."""
    neighbours = KDTree(rects[:, :2]).query(rects[:, :2], range(1, min(_NEIGHBOURS, len(rects)) + 1))[1]
    first, second = np.repeat(np.arange(len(rects)), neighbours.shape[1]), neighbours.ravel()
    distances = np.linalg.norm(rects[first, :2] - rects[second, :2], axis=1)
    overlap = separations(rects[first], rects[second]) < SAME_VEHICLE
    near = np.flatnonzero((first != second) & (overlap | (distances < doubts.slack(sources[first], sources[second]))))
    near = near[seen_by[first[near]].multiply(seen_by[second[near]]).sum(1) == 0]
    near = near[np.argsort(distances[near], kind="stable")]
    return np.stack([first[near], second[near]])


def _rivals(images: Sequence[Sightings], rects: np.ndarray, tracks: np.ndarray, starts: np.ndarray) -> _Rivals:
    places = shapely.STRtree(shapely.polygons(geometry.quads_from_rects(rects * [1, 1, 1.3, 1.6, 1])))
    misses, rivals, least = np.zeros(len(rects), int), np.zeros(len(rects), int), np.full(len(rects), np.inf)
    is_taken = np.zeros(len(rects), bool)
    for number, image in enumerate(images):
        missed = np.setdiff1d(places.query(image.area, "contains"), tracks[starts[number] : starts[number + 1]])
        misses[missed] += 1
        costs = image.costs(rects[missed, :2])
        better = costs < least[missed]
        beaten = missed[better]
        rivals[beaten], least[beaten] = number, costs[better]
        is_taken[beaten] = len(image) and image.nearest(rects[beaten], np.zeros(len(beaten), bool))[1] < SAME_VEHICLE
    return _Rivals(misses, rivals, least, is_taken)
