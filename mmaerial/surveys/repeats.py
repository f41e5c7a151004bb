"""Whether two flat images of one place show one moment, as sheets of a mosaic and copies of a photo do, or two."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from mmaerial.surveys.sightings import Links, Sightings, link

_TRIED_SHIFTS = 200


def same_moment_links(first: Sightings, second: Sightings) -> Links | None:
    """None if the images are repeats: their vehicles differ by more than the detector's own wavering explains."""
    shift = _shift(first, second)
    links = link(first, second, shift)
    shared = first.area.intersection(second.area)
    shapely.prepare(shared)
    strays = []
    for image, other, linked in ((first, second, links.first), (second, first, links.second)):
        # Weaker detections come and go from view to view.
        is_stray = (image.scores >= np.median(image.scores) if len(image) else True) & ~image.is_cut
        is_stray[linked] = False
        rects = image.rects[is_stray]
        surroundings = rects[:, None, :2] + rects[:, None, 2:3] * [[1, 0], [0, 1], [-1, 0], [0, -1]]
        can_tell = other.gsd < 1.5 * image.gsd  # a coarser image misses vehicles anyway
        strays.append(can_tell * shapely.contains_xy(shared, *surroundings.T).all(0).sum())

    matched = len(links.first)
    if show_the_same_ground(first, second):
        differ = sum(strays) > 0.03 * matched
    elif shared.area > 0.5 * min(first.area.area, second.area.area):
        differ = sum(strays) > 2 + 0.15 * matched
    else:
        differ = min(strays) > 4 + 0.25 * matched
    return None if differ else links


def show_the_same_ground(first: Sightings, second: Sightings) -> bool:
    return bool(first.area.intersection(second.area).area > 0.9 * max(first.area.area, second.area.area))


def _shift(first: Sightings, second: Sightings) -> np.ndarray:
    """What most vehicles agree that the georeferencing is out by, up to a vehicle's length; usually nothing."""
    if min(len(first), len(second)) < 3:
        return np.zeros(2)
    length = np.median(first.rects[:, 2])
    distances, nearest = second.tree.query(first.centres, 3, distance_upper_bound=length)
    rows, ranks = np.nonzero(np.isfinite(distances))
    every = slice(None, None, len(rows) // (10 * _TRIED_SHIFTS) + 1)
    gaps = (second.centres[nearest[rows, ranks]] - first.centres[rows])[every]
    trials = np.vstack([[0, 0], gaps[:: len(gaps) // _TRIED_SHIFTS + 1]])
    votes = KDTree(gaps).query_ball_point(trials, 0.1 * length, return_length=True)
    return trials[votes.argmax()] if votes.max() >= 3 + 1.5 * votes[0] else trials[0]
