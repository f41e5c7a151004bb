"""Mending the few GPS positions of a flight that no drone could have reached, as when its fix was lost."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import numpy as np

from mmaerial.geo.local_plane import LocalPlane
from mmaerial.surveys.surveyed import Surveyed

_TOP_SPEED, _SLACK = 40.0, 60.0  # metres a second; metres, for GPS and for clocks that show whole seconds
_LONGEST_GAP = 20.0  # seconds from a stray photo to one of its flight
_LEAST_MAJORITY = 4  # times as many photos: a smaller lead may be one of two drones in the air at once
_OPEN_TRACKS = 8


def mend_positions(photos: Sequence[Surveyed]) -> None:
    """``photos`` are one camera's, with times of day. A stray one is put between its neighbours in time."""
    photos = sorted(photos, key=lambda photo: photo.time)
    moments = [datetime.fromisoformat(photo.time) for photo in photos]
    times = np.array([(moment - moments[0]).total_seconds() for moment in moments])
    degrees = np.array([photo.view.tags.plane for photo in photos])
    tracks = _tracks(times, degrees)
    sizes = np.bincount(tracks)[tracks]
    starts, stops = np.searchsorted(times, times - _LONGEST_GAP), np.searchsorted(times, times + _LONGEST_GAP, "right")
    for number, (photo, start, stop) in enumerate(zip(photos, starts, stops, strict=True)):
        leader = start + sizes[start:stop].argmax()
        if sizes[leader] >= _LEAST_MAJORITY * sizes[number]:
            near, plane = start + np.flatnonzero(tracks[start:stop] == tracks[leader]), LocalPlane(*degrees[leader])
            place = [np.interp(times[number], times[near], axis) for axis in plane.from_degrees(degrees[near]).T]
            tags = photo.view.tags._replace(plane=LocalPlane(*plane.to_degrees(np.array(place)).tolist()))
            photo.view = replace(photo.view, tags=tags)


def _tracks(times: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """A number for each photo. It continues the longest track from whose end a drone could have flown to it."""
    speed = max(_TOP_SPEED, 3 * _usual_speed(times, degrees))  # an aeroplane is faster
    numbers, tracks = np.zeros(len(times), int), list[list[int]]()
    for photo in range(len(times)):
        tracks = [track for track in tracks if times[photo] - times[track[-1]] <= 2 * _LONGEST_GAP]
        tracks = sorted(tracks, key=len, reverse=True)[:_OPEN_TRACKS]
        ends = [track[-1] for track in tracks]
        gaps = np.linalg.norm(LocalPlane(*degrees[photo]).from_degrees(degrees[ends]), axis=1)
        reachable = np.flatnonzero(gaps <= _SLACK + speed * (times[photo] - times[ends]))
        if not len(reachable):
            tracks.append([])
        track = tracks[reachable[0] if len(reachable) else -1]
        track.append(photo)
        numbers[photo] = track[0]
    return numbers


def _usual_speed(times: np.ndarray, degrees: np.ndarray) -> float:
    steps = [np.linalg.norm(LocalPlane(*start).from_degrees(end)) for start, end in pairwise(degrees)]
    return float(np.median(steps / np.maximum(np.diff(times), 1))) if steps else 0.0
