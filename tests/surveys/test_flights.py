from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
import shapely

from mmaerial.geo.local_plane import LocalPlane
from mmaerial.rasters import images_in
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.dates import TaggedTimes
from mmaerial.surveys.survey import survey
from tests.helpers import REAL_DATA, needs_real_data, rectangle
from tests.surveys import drawn
from tests.surveys.drawn import assert_each_once, count, photographed
from tools.benchmarks.simulation import lawnmower

SHOTS = lawnmower(drawn.EXTENT, drawn.GSD, drawn.PHOTO)
SPARSE_SHOTS = lawnmower(drawn.EXTENT, drawn.GSD, drawn.PHOTO, overlap=0.4)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def cars(random):
    return drawn.packed_cars(random)


@pytest.fixture
def ground(random, cars):
    return drawn.ground_with(random, cars)


def taken_from(start, images):
    times = (start + timedelta(seconds=2 * number) for number in range(len(images)))
    return [(path, found, replace(view, times=TaggedTimes(next(times).isoformat()))) for path, found, view in images]


def counts_by_visit(surveyed):
    visits = {image.visit for image in surveyed}
    return {visit: count([image for image in surveyed if image.visit == visit]) for visit in visits}


def test_each_car_of_a_packed_car_park_counts_once_in_its_nearest_view(tmp_path, ground, cars, random):
    surveyed = survey(photographed(tmp_path, ground, SHOTS, cars, random))
    assert_each_once(surveyed, ground, cars)
    assert np.abs(drawn.places(surveyed, ground).mean(0) - shapely.MultiPolygon(cars).centroid.coords[0]).max() < 2

    vehicles, views, is_best = (
        np.concatenate([getattr(image, name) for image in surveyed]) for name in ("vehicles", "views", "is_best")
    )
    assert vehicles[is_best].tolist() == list(range(1, len(cars) + 1))
    assert (vehicles > 0).mean() > 0.98 and (np.bincount(vehicles)[vehicles] == views)[vehicles > 0].all()
    best_centres = np.vstack([image.found.quads[image.is_best].mean(1) for image in surveyed])
    assert np.abs(best_centres / drawn.PHOTO - 0.5).max() < 0.25
    assert surveyed[0].footprint.contains(shapely.Point(ground.projection(SHOTS[0].east, SHOTS[0].north, inverse=True)))


@pytest.mark.parametrize(
    ("tilt", "mistag", "changes"),
    [
        (0, lambda shot: replace(shot, yaw=shot.yaw - 180 * (shot.yaw > 90)), {}),
        (0, lambda shot: replace(shot, yaw=shot.yaw + 180), {}),
        (0, lambda shot: replace(shot, height=shot.height * 0.55), {}),
        (0, lambda shot: shot, {"RelativeAltitude": None}),
        (30, lambda shot: shot, {}),
    ],
    ids=["some half a turn out", "all half a turn out", "took off from a hill", "no height", "tilted"],
)
def test_the_pictures_correct_the_tags(tmp_path, ground, cars, random, tilt, mistag, changes):
    shots = [replace(shot, tilt=tilt) for shot in SHOTS]
    surveyed = survey(photographed(tmp_path, ground, shots, cars, random, mistag, **changes))
    assert_each_once(surveyed, ground, cars)
    assert np.median([image.placement.camera.height for image in surveyed]) == pytest.approx(shots[0].height, rel=0.04)


def test_cars_tie_photos_whose_pictures_do_not_match(tmp_path, ground, random):
    cars = [rectangle(*random.uniform((30, -120), (170, -30)), 4.4, 1.8, angle) for angle in range(60)]
    cars = [car for number, car in enumerate(cars) if not shapely.dwithin(cars[:number], car, 1).any()]
    images = photographed(tmp_path, ground, SHOTS, cars, random)
    surveyed = survey((path, found, replace(view, corner_bytes=b"")) for path, found, view in images)
    assert_each_once(surveyed, ground, cars)


def test_lone_cars_on_featureless_ground_count_once(tmp_path, random):
    cars = [rectangle(40 + 30 * number, -50 - 13 * number, 4.4, 1.8, number) for number in range(4)]
    assert count(survey(photographed(tmp_path, drawn.ground_with(random, cars, texture=0), SHOTS, cars, random))) == 4


def test_a_car_that_its_nearest_photo_missed_is_kept(tmp_path, ground, cars, random):
    images = photographed(tmp_path, ground, SPARSE_SHOTS, cars, random)
    missed = [image.is_best & (image.views > 2) for image in survey(images)]
    assert sum(map(np.count_nonzero, missed)) > 5
    fewer = [(path, found[~is_missed], view) for (path, found, view), is_missed in zip(images, missed, strict=True)]
    assert count(survey(fewer)) == len(cars)


def test_cars_on_a_roof_beside_cars_on_the_ground(tmp_path, ground, cars, random):
    above, elevation = drawn.packed_cars(random, north=-85), 10
    deck = drawn.ground_with(random, above)
    extent = replace(deck, picture=np.zeros_like(deck.picture))
    extent.picture[400:580, 230:640] = 255
    images = []
    for number, shot in enumerate(SHOTS):
        over_deck = replace(shot, height=shot.height - elevation)
        photo = np.where(over_deck.photo(extent) > 200, over_deck.photo(deck), shot.photo(ground))
        path = shot.as_tagged(random).save(tmp_path / f"{number}.jpg", photo, ground)
        found = [drawn.perfect_detections(shot, cars), drawn.perfect_detections(over_deck, above)]
        images.append((path, Detections.concatenate(found), drawn.stored_view(path)))
    assert count(survey(images)) == pytest.approx(len(cars) + len(above), rel=0.02)


def test_a_moving_car_does_not_pile_up(tmp_path, ground, cars, random):
    def with_traffic(number):
        return [*cars, rectangle(SHOTS[25].east + 9 * (number - 25), SHOTS[25].north, 4.4, 1.8)]

    surveyed = survey(photographed(tmp_path, ground, SHOTS, with_traffic, random))
    assert sum(int((image.vehicles == 0).sum()) for image in surveyed) >= 2
    assert count(surveyed) == len(cars) + 1


def test_flights_are_told_apart_by_their_times(tmp_path, ground, cars, random):
    images = photographed(tmp_path, ground, SPARSE_SHOTS, cars, random)
    morning, evening = datetime(2025, 5, 4, 9, 10), datetime(2025, 5, 4, 23, 59, 50)

    def counts(*flights):
        return counts_by_visit(survey(image for start, part in flights for image in taken_from(start, part)))

    every = len(cars)
    assert counts((morning, images), (morning + timedelta(1), images)) == {"2025-05-04": every, "2025-05-05": every}
    assert counts((morning, images), (evening, images)) == {"2025-05-04 09:10": every, "2025-05-04 23:59": every}
    new_battery = evening + timedelta(minutes=12)
    assert counts((evening, images[:-2]), (new_battery, images[-2:])) == {"2025-05-04": every}


def test_a_flight_across_the_antimeridian(tmp_path, cars, random):
    ground = drawn.ground_with(random, cars, origin=(179.9992, -16.8))
    surveyed = survey(photographed(tmp_path, ground, SPARSE_SHOTS, cars, random))
    assert_each_once(surveyed, ground, cars)
    assert max(image.footprint.length for image in surveyed) < 0.01


@pytest.mark.parametrize("changes", [{}, {"RelativeAltitude": None}], ids=["placed", "no height, and no way to tell"])
def test_a_hovering_drone(tmp_path, ground, cars, random, changes):
    shots = [replace(SHOTS[0], east=87, north=-50, yaw=4 * number) for number in range(5)]
    surveyed = survey(photographed(tmp_path, ground, shots, cars, random, **changes))
    assert count(surveyed) == len(cars)
    assert all(("height" in image.lacks) == (image.placement is None) == bool(changes) for image in surveyed)


def test_a_photo_that_cannot_be_placed_says_why_and_leaves_the_flight_alone(tmp_path, ground, cars, random):
    images = photographed(tmp_path, ground, SPARSE_SHOTS, cars, random)
    lacking = photographed(tmp_path / "more", ground, SHOTS[24:25], cars, random, GimbalPitchDegree=None)
    surveyed = survey(images + lacking)
    assert count(surveyed[:-1]) == len(cars)
    assert surveyed[-1].placement is None and "gimbal" in surveyed[-1].lacks


@pytest.mark.parametrize("step", [0, 10], ids=["one point", "one line"])
def test_blank_photos_with_exact_tags(tmp_path, ground, step):
    shots = [replace(SHOTS[0], east=step * number, size=(8, 6)) for number in range(6)]
    paths = [shot.save(tmp_path / f"{n}.jpg", np.zeros((6, 8, 3), np.uint8), ground) for n, shot in enumerate(shots)]
    surveyed = survey((path, Detections(scene=Scene(8, 6)), drawn.stored_view(path)) for path in paths)
    middles = np.array([image.placement.to_degrees(np.array([4.0, 3.0])) for image in surveyed])
    assert ground.projection(*middles.T)[0] == pytest.approx(step * np.arange(6), abs=0.02)


@needs_real_data
def test_the_real_flights_middle_line_is_turned_round():
    photos = images_in(REAL_DATA / "drone-flight")
    surveyed = survey((photo, Detections(scene=Scene(1600, 900)), drawn.stored_view(photo)) for photo in photos)
    ups = np.array([image.placement.ground_vectors(np.array([800, 900]), np.array([800, 0])) for image in surveyed])
    assert np.degrees(np.arctan2(*ups.T)) == pytest.approx(45, abs=10)


def test_a_hovering_drone_with_one_gps_fix_counts_each_car_once(tmp_path, ground, cars, random):
    (path, found, view), *_ = photographed(tmp_path, ground, SHOTS[len(SHOTS) // 2 :][:1], cars, random)
    surveyed = survey((path.with_stem(str(number)), found, view) for number in range(60))
    assert count(surveyed) == len(found) > 0


def moved_north(image, metres):
    path, found, view = image
    plane = LocalPlane(*view.tags.plane.to_degrees(np.array([0.0, metres])))
    return path, found, replace(view, tags=view.tags._replace(plane=plane))


@pytest.mark.parametrize(("strays", "metres"), [([7], 900), ([0], 900), ([-1], 250), ([3, 4, 5, 12], 3e6)])
def test_photos_whose_gps_jumps_stay_in_their_flight(tmp_path, ground, cars, random, strays, metres):
    images = taken_from(datetime(2025, 5, 4, 9), photographed(tmp_path, ground, SHOTS, cars, random))
    for stray in strays:
        images[stray] = moved_north(images[stray], metres)
    assert_each_once(survey(images), ground, cars)


def test_two_drones_in_the_air_at_once_keep_their_own_sites(tmp_path, ground, cars, random):
    images = taken_from(datetime(2025, 5, 4, 9), photographed(tmp_path, ground, SHOTS, cars, random))
    others = [moved_north((path.with_stem(f"b{path.stem}"), *rest), 2000) for path, *rest in images]
    assert count(survey([*images, *others])) == 2 * len(cars)


def test_an_aeroplanes_photos_stay_where_they_are(tmp_path, ground, cars, random):
    (first,) = photographed(tmp_path, ground, SHOTS[:1], cars, random)
    distances = np.cumsum([130] * 6 + [150] * 3)  # two seconds apart
    images = [moved_north((first[0].with_stem(f"at{far}"), *first[1:]), far) for far in distances]
    surveyed = survey(taken_from(datetime(2025, 5, 4, 9), images))
    assert [image.view.tags.plane for image in surveyed] == [view.tags.plane for _, _, view in images]
