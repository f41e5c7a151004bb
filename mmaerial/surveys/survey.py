"""Each vehicle once, by place and by date."""

from collections.abc import Iterable, Sequence

import numpy as np

from mmaerial.rasters.locations import Location
from mmaerial.scenes.detections import Detections
from mmaerial.surveys.dates import capture_times
from mmaerial.surveys.likeness import earlier_lookalikes
from mmaerial.surveys.surveyed import Surveyed
from mmaerial.surveys.views import View, path_of

__all__ = ["Surveyed", "survey"]


def survey(images: Iterable[tuple[Location, Detections, View]]) -> list[Surveyed]:
    """Place the images, sort them into visits, and say which of their detections are one vehicle."""
    images = list(images)
    times = capture_times([path_of(image) for image, _, _ in images], [view.times for _, _, view in images])
    surveyed = [Surveyed.alone(*image, time) for image, time in zip(images, times, strict=True)]
    located = [image for image in surveyed if image.is_located]
    others = [image for image in surveyed if image.view.likeness]
    lookalikes = earlier_lookalikes([image.view.likeness for image in others])
    groups: list[list[Surveyed]] = []
    if len(located) > 1 or lookalikes:
        from mmaerial.surveys import visits  # with SciPy, which unrelated photos need not wait for

        groups = [*visits.of_located(located), *visits.of_lookalikes(others, lookalikes)]
    _number(surveyed, groups)
    return surveyed


def _number(surveyed: Sequence[Surveyed], groups: Sequence[Sequence[Surveyed]]) -> None:
    """Vehicles come numbered within each group, or lone image. Number them through the job, by their best views."""
    group_of = {image: group for group in groups for image in group}
    done: set[Surveyed] = set()
    last = 0
    for image in surveyed:
        if image in done:
            continue
        group = group_of.get(image, [image])
        done.update(group)
        counted = np.concatenate([member.vehicles[member.is_best] for member in group])
        views = np.bincount(np.concatenate([member.vehicles for member in group]), minlength=1)
        views[0] = 1
        numbers = np.zeros(len(views), np.int64)
        numbers[counted] = np.arange(last + 1, last + len(counted) + 1)
        last += len(counted)
        for member in group:
            member.vehicles, member.views = numbers[member.vehicles], views[member.vehicles]
