"""Which of a job's counts may be added into one total."""

from collections import defaultdict
from collections.abc import Sequence

import shapely

from mmaerial.surveys.surveyed import Surveyed

_SLIVER = 0.01  # of the least ground that a visit covers
_PHOTO_REACH = 0.002  # degrees: about 200 m


def addable(images: Sequence[Surveyed]) -> list[Surveyed]:
    """Those that make the total. There is none where a place was seen again, as each visit then has its own count.

    A collection of unrelated photos does have one, which leaves out the few that repeat an earlier picture.
    """
    firsts = [image for image in images if image.occasion < 2]
    repeats, unrelated = len(images) - len(firsts), sum(not image.occasion for image in images)
    if (repeats and repeats >= unrelated) or _see_a_place_again(images):
        return []
    return firsts


def _see_a_place_again(images: Sequence[Surveyed]) -> bool:
    """As far as can be told, which is not at all for images with neither a place nor GPS."""
    by_visit = defaultdict(list)
    for image in images:
        if image.placement or image.view.tags.plane:
            by_visit[image.visit if image.is_located else image.date].append(image)
    if len(by_visit) < 2:
        return False
    outlines = [list(map(_ground, visit)) for visit in by_visit.values()]
    if any(None in visit for visit in outlines):
        return True
    grounds = list(map(shapely.union_all, outlines))
    areas = shapely.area(grounds)
    return bool(areas.sum() - shapely.union_all(grounds).area > _SLIVER * areas.min())


def _ground(image: Surveyed) -> shapely.Geometry | None:
    position = image.view.tags.plane
    return image.footprint if image.placement else shapely.Point(position).buffer(_PHOTO_REACH, quad_segs=2)
