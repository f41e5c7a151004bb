"""Drawn car parks, and flights over them with a perfect detector."""

from dataclasses import replace

import cv2
import numpy as np
import shapely
from scipy.spatial import KDTree

from mmaerial.rasters import open_raster
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.views import View, view_of
from tests.helpers import as_detections, rectangle
from tools.benchmarks.simulation import Ground

GSD, EXTENT, PHOTO = 0.2, (200, 150), (480, 360)


def packed_cars(random, west=50, north=-40, rows=4, bays=30, taken=0.9):
    """Pairs of rows of bays 2.5 m wide, as polygons in metres east and north."""
    places = [(west + 2.5 * bay, north - 5.7 * row - 6 * (row // 2)) for row in range(rows) for bay in range(bays)]
    return [
        rectangle(*random.normal(place, (0.04, 0.12)), random.uniform(4, 4.7), 1.6, random.normal(np.pi / 2, 0.01))
        for place in places
        if random.random() < taken
    ]


def with_cars(picture, cars, shades):
    picture = picture.copy()
    for car, shade in zip(cars, shades, strict=False):
        corners = (shapely.get_coordinates(car)[:4] * [1, -1] / GSD - 0.5) * 16
        cv2.fillConvexPoly(picture, corners.round().astype(np.int32), (int(shade),) * 3, cv2.LINE_AA, 4)
    return picture


def ground_with(random, cars, texture=25, **place):
    """Mottled and dark, with cars that the blob detector finds."""
    width, height = (round(side / GSD) for side in EXTENT)
    mottle = cv2.resize(
        random.normal(70, texture, (height // 8, width // 8)), (width, height), interpolation=cv2.INTER_CUBIC
    )
    picture = np.dstack([mottle.clip(0, 130).astype(np.uint8)] * 3)
    return Ground(with_cars(picture, cars, random.integers(200, 256, len(cars))), GSD, **place)


def perfect_detections(shot, cars, elevation=0.0):
    """Each car that is at least 40% in the photo, cut to it."""
    frame = shapely.box(0, 0, *shot.size)
    homography = shot.projection(elevation)
    seen = shapely.transform(cars, lambda points: cv2.perspectiveTransform(points[None], homography)[0]) if cars else []
    parts = [(car.intersection(frame), car.area) for car in seen]
    found = as_detections([part.minimum_rotated_rectangle for part, area in parts if part.area > 0.4 * area], 0.9)
    return replace(found, scene=Scene(*shot.size))


def photographed(folder, ground, shots, cars, random, mistag=lambda shot: shot, **changes):
    """What a survey takes. ``cars`` may be a function of the photo's number, for those that move."""
    images = []
    for number, shot in enumerate(shots):
        now = cars(number) if callable(cars) else cars
        scene = replace(ground, picture=with_cars(ground.picture, now, [230] * len(now))) if callable(cars) else ground
        path = mistag(shot.as_tagged(random)).save(folder / f"{number:03}.jpg", shot.photo(scene), ground, **changes)
        images.append((path, perfect_detections(shot, now), stored_view(path)))
    return images


def stored_view(path):
    return View.from_bytes(view_of(path, open_raster(path)).to_bytes())


def count(surveyed):
    return sum(int(image.is_best.sum()) for image in surveyed)


def places(surveyed, ground):
    """Of the vehicles, in metres east and north."""
    degrees = np.vstack([image.placement.to_degrees(image.found.quads[image.is_best].mean(1)) for image in surveyed])
    return np.column_stack(ground.projection(*degrees.T))


def assert_each_once(surveyed, ground, cars, within=0.5):
    """Apart from one shift, turn and stretch of them all, which GPS leaves open."""
    found, true = places(surveyed, ground), shapely.get_coordinates(shapely.centroid(cars))
    assert len(found) == len(true)
    found, true = found - found.mean(0), true - true.mean(0)
    z, w = found @ [1, 1j], true @ [1, 1j]
    factor = np.sqrt((w**2).sum() / (z**2).sum())
    assert abs(factor - 1) < 0.08
    laid = z * factor
    distances, nearest = KDTree(true).query(np.column_stack([laid.real, laid.imag]))
    assert len(set(nearest)) == len(true) and distances.max() < within
