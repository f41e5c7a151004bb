"""Each vehicle once, over the photos of one flight."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from mmaerial.geo.cameras import Camera
from mmaerial.geo.local_plane import LocalPlane
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.surveys.alignment import Alignment, align
from mmaerial.surveys.sightings import Sightings, link
from mmaerial.surveys.ties import Ties, as_complex, thumbnail_metres
from mmaerial.surveys.vehicles import Doubts, identify
from mmaerial.surveys.views import View

_TIED_SLACK, _UNTIED_SLACK = 2.0, 10.0  # metres
_MOST_PARALLAX = 0.6  # of the distance between two cameras: a roof at over a third of their height
_SAME_PICTURE = 0.75  # a correlation


def tagged_camera(view: View, plane: LocalPlane) -> Camera:
    assert view.camera is not None
    return replace(view.camera, position=tuple(plane.from_degrees(np.array(view.tags.plane))))


def survey_flight(
    found: Sequence[Detections], views: Sequence[View], plane: LocalPlane
) -> list[tuple[Camera | None, np.ndarray, np.ndarray] | None]:
    """For each photo, in the order of their taking: its camera, and what :func:`identify` says of it.

    A photo whose height stays unknown is left out, as None. If that is so of all, they are still compared,
    and only their cameras are None.
    """
    alignment = align([tagged_camera(view, plane) for view in views], views, [geometry.centres(f.quads) for f in found])
    placed = np.flatnonzero(alignment.has_height | ~alignment.has_height.any()).tolist()
    numbers = {photo: number for number, photo in enumerate(placed)}
    sightings = {photo: _sightings(found[photo], views[photo], alignment.cameras[photo]) for photo in placed}
    links = {
        (numbers[first], numbers[second]): link(
            sightings[first],
            sightings[second],
            *_parallax(sightings[first].centres, alignment.cameras[first], alignment.cameras[second], ties),
        )
        for (first, second), ties in alignment.ties.items()
        if first in numbers and second in numbers
    }
    identities = identify(list(sightings.values()), links, _doubts(alignment, views, sightings))
    return [
        (camera if alignment.has_height[photo] else None, *identities[numbers[photo]]) if photo in numbers else None
        for photo, camera in enumerate(alignment.cameras)
    ]


def _sightings(found: Detections, view: View, camera: Camera) -> Sightings:
    sightings = Sightings.of(found, view, camera.to_ground)
    return replace(sightings, viewpoint=np.array(camera.position), reach=camera.height)


def _parallax(points: np.ndarray, first: Camera, second: Camera, ties: Ties | None) -> list[np.ndarray]:
    """How far the second photo shifts each point, by the nearest ties; or nothing where the ground is level.

    A roof or a hill shifts along the line between the cameras, by as much as a few bays.
    """
    if ties is None or not len(points):
        return []
    places = first.to_ground(ties.first)
    gaps = second.to_ground(ties.second) - places
    baseline = complex(*np.subtract(second.position, first.position))
    turned, noise = as_complex(gaps) * np.exp(-1j * np.angle(baseline)), 3 * thumbnail_metres(first)
    is_true = ties.fit | ((np.abs(turned.imag) < noise) & (np.abs(turned.real) < _MOST_PARALLAX * abs(baseline)))
    if (np.abs(turned[is_true]) > noise).sum() < 3:
        return []
    nearest = KDTree(places[is_true]).query(points, range(1, min(5, is_true.sum()) + 1))[1]
    return [np.median(gaps[is_true][nearest], axis=1)]


def _doubts(alignment: Alignment, views: Sequence[View], sightings: dict[int, Sightings]) -> Doubts:
    photos = list(sightings)
    blocks = alignment.blocks[photos]

    @lru_cache(64)
    def thumbnail(photo: int) -> np.ndarray:
        return np.asarray(cv2.imdecode(np.frombuffer(views[photo].thumbnail_jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))

    def patch(photo: int, rect: np.ndarray, margin: int) -> np.ndarray:
        """The ground about a rect, along it, with the vehicle 16 by 8 pixels."""
        camera, picture = alignment.cameras[photo], thumbnail(photo)
        width, height = 22 + 2 * margin, 14 + 2 * margin
        corners = camera.to_pixels(geometry.quads_from_rects(rect * [1, 1, width / 16, height / 8, 1])[0])
        source = corners[:3] * picture.shape[::-1] / camera.size
        target = np.array([[0, 0], [width, 0], [width, height]])
        warp = cv2.getAffineTransform(*(points.astype(np.float32) - 0.5 for points in (source, target)))
        return cv2.warpAffine(picture, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)

    def is_still_there(number: int, detection: int, other: int) -> bool:
        if blocks[number] != blocks[other]:
            return False
        rect = sightings[photos[number]].rects[detection]
        seen, searched = patch(photos[number], rect, 0), patch(photos[other], rect, 2)
        return bool(cv2.matchTemplate(searched, seen, cv2.TM_CCOEFF_NORMED).max() > _SAME_PICTURE)

    return Doubts(
        lambda first, second: np.where(blocks[first] == blocks[second], _TIED_SLACK, _UNTIED_SLACK), is_still_there
    )
