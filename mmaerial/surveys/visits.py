"""Sorting images into visits: those that show one place at one time, and so share their vehicles."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import compress, count
from pathlib import PurePath
from typing import TypeVar

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mmaerial.geo.cameras import PhotoPlacement
from mmaerial.geo.local_plane import LocalPlane, unwrapped
from mmaerial.surveys.flights import survey_flight, tagged_camera
from mmaerial.surveys.likeness import is_unchanged
from mmaerial.surveys.repeats import same_moment_links, show_the_same_ground
from mmaerial.surveys.sightings import Links, Sightings
from mmaerial.surveys.surveyed import Surveyed
from mmaerial.surveys.tracks import mend_positions
from mmaerial.surveys.vehicles import Doubts, identify
from mmaerial.surveys.views import path_of

Group = list[Surveyed]
EarlierLinks = defaultdict[int, dict[int, Links]]  # by the later image, and then by the earlier
Key = TypeVar("Key")

_LANDING = timedelta(minutes=5)  # a pause this long between photos
_BATTERY_CHANGE = timedelta(minutes=30)
_MOST_ALIKE = 8
_SITE_CELL = 1e-3  # degrees: about 100 m
_METRES_IN_DEGREE = 111_000  # roughly, which is enough to tell what is near


def of_located(images: Sequence[Surveyed]) -> Iterator[Group]:
    """Give sheets and drone photos their visits and vehicles. Yields the groups within which vehicles are numbered."""
    on_a_grid = [image for image in images if image.placement and not image.placement.is_on_earth]
    yield from _named(list(_mosaics(on_a_grid, None)))
    timed = [image for image in images if image.view.camera and "T" in image.time]
    for photos in _grouped(timed, _camera_of):
        mend_positions(photos)
    on_earth = [image for image in images if image.view.camera or (image.footprint and not image.footprint.is_empty)]
    for site, plane in _sites(on_earth):
        flights = _flights([image for image in site if image.view.camera], plane)
        for flight in flights:
            _fly(flight, plane)
        yield from _named([*flights, *_mosaics([image for image in site if not image.view.camera], plane)])


def of_lookalikes(images: Sequence[Surveyed], lookalikes: Mapping[int, int]) -> Iterator[Group]:
    """The same for photos with no place. Copies share their vehicles, and other repeats are visits of their own."""

    def size(image: Surveyed) -> tuple[int, int]:
        assert image.found.scene is not None
        return image.found.scene.width, image.found.scene.height

    def sightings(image: Surveyed) -> Sightings:
        return Sightings.of(image.found, image.view, lambda pixels: pixels / max(size(image)))

    def may_be_copies(first: Surveyed, second: Surveyed) -> bool:
        """A fixed camera's frames are not, however few of their vehicles differ."""
        is_alike = size(first) != size(second) or is_unchanged(first.view.likeness, second.view.likeness)
        return is_alike and first.time == second.time

    seen = {number: sightings(images[number]) for number in sorted({*lookalikes, *lookalikes.values()})}
    place, original = {number: number for number in seen}, {number: number for number in seen}
    links: EarlierLinks = defaultdict(dict)
    for later, earlier in lookalikes.items():
        place[later] = place[earlier]
        if may_be_copies(images[earlier], images[later]) and (pairs := same_moment_links(seen[earlier], seen[later])):
            original[later] = original[earlier]
            links[later][earlier] = pairs
    for repeats in _grouped(seen, place.get):
        if any(len(seen[number]) for number in repeats):
            occasions = [_merged(copies, images, seen, links) for copies in _grouped(repeats, original.get)]
            for number, copies in enumerate(occasions if len(occasions) > 1 else (), 1):
                for image in copies:
                    image.occasion = number
            yield from _named(occasions)


def _grouped(items: Iterable[Key], key: Callable[[Key], object]) -> list[list[Key]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _camera_of(photo: Surveyed) -> object:
    assert photo.view.camera is not None
    return path_of(photo.image).parent, photo.view.camera.size, round(photo.view.camera.focal_length)


def _sites(images: Sequence[Surveyed]) -> Iterator[tuple[Group, LocalPlane]]:
    """Images that nearly touch, directly or through others."""
    if len(images) < 2:
        return
    bounds = np.array([_bounds(image) for image in images])
    middles = bounds.mean(1)
    bounds += (unwrapped(middles, middles[0, 0]) - middles)[:, None]
    # In whole cells, as there are far fewer pairs of those than of photos.
    cells, cell_of = np.unique(
        np.floor(bounds.reshape(-1, 4) / _SITE_CELL) + np.array([0, 0, 1, 1]), axis=0, return_inverse=True
    )
    boxes = shapely.box(*cells.T)
    pairs = shapely.STRtree(boxes).query(boxes)
    sites = connected_components(sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs))))[1][cell_of.ravel()]
    for members in _grouped(range(len(images)), sites.item):
        if len(members) > 1:
            yield [images[member] for member in members], LocalPlane(*bounds[members].mean((0, 1)).tolist())


def _bounds(image: Surveyed) -> np.ndarray:
    camera, plane = image.view.camera, image.view.tags.plane
    if camera is None or plane is None:
        return shapely.bounds(image.footprint).reshape(2, 2)
    # Any way round, and twice as far, as neither yaw nor height can be trusted yet.
    reach = 2 * np.linalg.norm(camera.to_ground(camera.frame), axis=1).max() / _METRES_IN_DEGREE
    return np.array(plane) + np.outer([-reach, reach], [1 / max(np.cos(np.radians(plane.latitude)), 0.01), 1])


def _flights(photos: Sequence[Surveyed], plane: LocalPlane) -> list[Group]:
    """A sortie continues a flight of the same day, unless it covers the same ground again."""
    sorties: list[Group] = []
    for photo in sorted(photos, key=lambda photo: photo.time):
        if not sorties or _pause(sorties[-1][-1], photo) > _LANDING:
            sorties.append([])
        sorties[-1].append(photo)
    if len(sorties) < 2:
        return sorties

    flights: list[Group] = []
    grounds: list[shapely.Geometry] = []
    for sortie in sorties:
        cameras = [tagged_camera(photo.view, plane) for photo in sortie]
        ground = shapely.union_all(shapely.polygons([camera.to_ground(camera.frame) for camera in cameras]))
        follows_on = bool(flights) and _pause(flights[-1][-1], sortie[0]) < _BATTERY_CHANGE
        if flights and (follows_on or flights[-1][0].date == sortie[0].date):
            # The last few photos after a change of battery lie mostly on ground that is already covered.
            whole = (max if follows_on else min)(ground.area, grounds[-1].area)
            if ground.intersection(grounds[-1]).area < whole / 2:
                flights[-1] += sortie
                grounds[-1] = grounds[-1].union(ground)
                continue
        flights.append(sortie)
        grounds.append(ground)
    return flights


def _pause(earlier: Surveyed, later: Surveyed) -> timedelta:
    if "T" in earlier.time and "T" in later.time:
        return datetime.fromisoformat(later.time) - datetime.fromisoformat(earlier.time)
    is_alike = earlier.time == later.time and path_of(earlier.image).parent == path_of(later.image).parent
    return timedelta() if is_alike else timedelta.max


def _fly(flight: Group, plane: LocalPlane) -> None:
    """Photos that could not be compared with the rest are taken out of the flight."""
    results = survey_flight([photo.found for photo in flight], [photo.view for photo in flight], plane)
    date = flight[0].date
    for photo, result in zip(flight, results, strict=True):
        photo.date = photo.visit = date
        if result:
            camera, vehicles, photo.is_best = result
            photo.placement, photo.vehicles = PhotoPlacement(camera, plane) if camera else None, vehicles + 1
    flight[:] = list(compress(flight, results))


def _mosaics(sheets: Sequence[Surveyed], plane: LocalPlane | None) -> Iterator[Group]:
    """Sheets of one date are one mosaic, but for those that are repeats of each other."""

    def sightings(sheet: Surveyed) -> Sightings:
        placement = sheet.placement
        assert placement is not None
        if plane is None:
            return Sightings.of(sheet.found, sheet.view, placement.to_map)
        return Sightings.of(sheet.found, sheet.view, lambda pixels: plane.from_degrees(placement.to_degrees(pixels)))

    depths: defaultdict[object, Iterator[int]] = defaultdict(count)

    def batch(sheet: Surveyed) -> object:
        """Of very many sheets with one corner, each meets only a few, or the time would grow as their square."""
        assert sheet.placement is not None
        return sheet.date, next(depths[sheet.date, *sheet.placement.to_map(np.zeros(2))]) // _MOST_ALIKE

    for dated in _grouped(sheets, batch):
        if len(dated) == 1:
            yield dated
            continue
        seen = dict(enumerate(map(sightings, dated)))
        areas = [sheet.area for sheet in seen.values()]
        meeting = shapely.STRtree(areas).query(areas, "dwithin", [4 * sheet.gsd for sheet in seen.values()])
        neighbours = np.unique(np.sort(meeting.T[meeting[0] != meeting[1]], 1), axis=0).tolist()
        links: EarlierLinks = defaultdict(dict)
        for earlier, later in neighbours:
            if pairs := same_moment_links(seen[earlier], seen[later]):
                links[later][earlier] = pairs
        repeats = [(a, b) for a, b in neighbours if a not in links[b]]
        twins = [(a, b) for a, b in neighbours if show_the_same_ground(seen[a], seen[b])]
        # Where a site was seen twice, two sheets of a corner in which nothing changed are one of each visit.
        if repeats or any(len({dated[a].view.times.taken, dated[b].view.times.taken} - {""}) > 1 for a, b in twins):
            repeats += twins
        paths = [path_of(sheet.image) for sheet in dated]
        yield from (_merged(sorted(mosaic), dated, seen, links) for mosaic in _kept_apart(paths, repeats))


def _kept_apart(paths: Sequence[PurePath], repeats: Iterable[tuple[int, int]]) -> list[set[int]]:
    """The sheets in mosaics that hold no pair of ``repeats``. Those of one folder, or named alike, stay together."""
    words = [set(re.findall(r"[^\W\d_]+|\d+", str(path))) for path in paths]
    rivals = defaultdict(set)
    for first, second in repeats:
        rivals[first].add(second)
        rivals[second].add(first)

    def joined(parts: Iterable[set[int]]) -> list[set[int]]:
        mosaics: dict[int, set[int]] = {}  # by their first sheets
        for part in parts:
            own, barred = min(part), set().union(*(rivals[sheet] for sheet in part))
            likeness = {first: len(words[first] & words[own]) for first in mosaics if mosaics[first].isdisjoint(barred)}
            mosaics.setdefault(max(likeness, key=likeness.__getitem__, default=own), set()).update(part)
        return list(mosaics.values())

    folders = _grouped(range(len(paths)), lambda sheet: paths[sheet].parent)
    return joined(part for folder in folders for part in joined({sheet} for sheet in folder))


def _merged(
    members: Sequence[int],
    images: Sequence[Surveyed],
    seen: Mapping[int, Sightings],
    links: EarlierLinks,
) -> Group:
    group = [images[member] for member in members]
    if len(group) > 1:
        numbers = {member: number for number, member in enumerate(members)}
        within = {(numbers[a], numbers[b]): pairs for b in members for a, pairs in links[b].items() if a in numbers}
        identities = identify([seen[member] for member in members], within, Doubts())
        for image, (vehicles, is_best) in zip(group, identities, strict=True):
            image.vehicles, image.is_best = vehicles + 1, is_best
    return group


def _named(groups: Sequence[Group]) -> Iterator[Group]:
    """Groups of one place. Those of one date are told apart by the first of these that does it."""
    marks: Sequence[Callable[[Surveyed], str]] = (
        lambda image: image.time[11:16],
        lambda image: f"({image.image.name})",
        lambda image: f"({image.image})",
    )
    for rivals in _grouped(filter(None, groups), lambda group: group[0].date):
        if len(rivals) > 1:
            tried = ([mark(group[0]) for group in rivals] for mark in marks)
            names = next((names for names in tried if len({*names} - {""}) == len(rivals)), range(1, len(rivals) + 1))
            for group, name in zip(rivals, names, strict=True):
                for image in group:
                    image.visit = f"{image.date or 'undated'} {name}"
        yield from rivals
