"""Which of a job's counts may be added into one total."""

from collections import defaultdict
from collections.abc import Sequence

import shapely

from mmaerial.surveys.surveyed import Surveyed

_SLIVER = 0.01  # of the least ground that a visit covers


def addable(images: Sequence[Surveyed]) -> list[Surveyed]:
    """Those that make the total. There is none where a place was seen again, as each visit then has its own count.

    A collection of unrelated photos does have one, which leaves out the few that repeat an earlier picture.
    """
    firsts = [image for image in images if image.occasion < 2]
    repeats, unrelated = len(images) - len(firsts), sum(not image.occasion for image in images)
    if (repeats and repeats >= unrelated) or _see_a_place_again([image for image in images if image.is_located]):
        return []
    return firsts


def _see_a_place_again(images: Sequence[Surveyed]) -> bool:
    by_visit = defaultdict(list)
    for image in images:
        by_visit[image.visit].append(image)
    if len(by_visit) < 2:
        return False
    if any(image.footprint is None for image in images):
        return True
    grounds = [shapely.union_all([image.footprint for image in visit]) for visit in by_visit.values()]
    areas = shapely.area(grounds)
    return bool(areas.sum() - shapely.union_all(grounds).area > _SLIVER * areas.min())
