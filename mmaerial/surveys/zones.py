"""Polygons that limit a search, and within which objects are counted."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio import Affine
from rasterio.crs import CRS

from mmaerial.geo.georeference import LONGITUDE_LATITUDE, Georeference
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.zone_files import ZoneLayer, capacities, read_layers, zone_names
from mmaerial.utils.errors import InputError, blame

_SEGMENTS = 64  # along an outline: straight edges bend in another CRS
_STRAIGHT_ENOUGH = 200  # metres or feet, over which they bend by a millimetre
_NEAR_ANTIMERIDIAN = 170


@dataclass(frozen=True, eq=False)
class Zones:
    """One for each feature of a file.

    Attributes:
        outlines: in longitude and latitude, running on past 180 degrees. Where neither the zones nor the images
            name a coordinate system, ``is_on_earth`` is false, and they are in the images' map units.
        capacities: NaN where a zone has none.
        guess: how coordinates that named no system were taken.
        notes: what the user should hear of the file.
    """

    path: Path
    names: list[str]
    outlines: np.ndarray
    capacities: np.ndarray
    is_on_earth: bool = True
    guess: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        path: Path,
        layer: str | None = None,
        field: str | None = None,
        first_georeference: Callable[[], Georeference | None] = lambda: None,
    ) -> "Zones":
        """``first_georeference`` is asked for the images' system, where the zones name none."""
        layers = read_layers(path, layer)
        readings = [_in_degrees(path, one, first_georeference) for one in layers]
        outlines, on_earth, guesses = zip(*readings, strict=True)
        guess, others = next(filter(None, guesses), ""), sum(one.others for one in layers)
        notes = [f"{path}: {guess}"] * bool(guess)
        notes += [f"{path}: {others} of its features are not polygons with an area, and are no zones"] * bool(others)
        return cls(
            path,
            zone_names(path, layers, field),
            _valid(np.concatenate(outlines)),
            np.concatenate([capacities(one) for one in layers]),
            all(on_earth),
            guess,
            tuple(notes),
        )

    @property
    def digest(self) -> str:
        """Changes with any outline. The file's date would not do, as results may be written into that file."""
        return hashlib.sha256(b"".join(shapely.to_wkb(self.outlines))).hexdigest()

    def containing(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of a point, of ``(N, 2)``, and a zone that it lies in; by point, then by zone."""
        tree, owners = self._index
        inside, copies = tree.query(shapely.points(points), "intersects")
        inside, zones = np.unique(np.stack([inside, owners[copies]]), axis=1)
        return inside, zones

    def touching(self, area: shapely.Geometry) -> np.ndarray:
        tree, owners = self._index
        return np.unique(owners[tree.query(area, "intersects")])

    def shares_under(self, footprints: Sequence[shapely.Geometry]) -> np.ndarray:
        """The share of each zone's area that these cover together."""
        tree, owners = self._index
        shapes = np.array(footprints, object)
        shapely.prepare(shapes)
        touching, copies = tree.query(shapes, "intersects")
        shares = np.zeros(len(self.names))
        shares[owners[copies[shapely.covers(shapes[touching], tree.geometries[copies])]]] = 1

        partly = np.flatnonzero(shares[owners[copies]] < 1)
        partly = partly[np.argsort(copies[partly], kind="stable")]
        groups, starts = np.unique(copies[partly], return_index=True)
        for copy, members in zip(groups, np.split(touching[partly], starts)[1:], strict=True):
            zone = tree.geometries[copy]
            shares[owners[copy]] += shapely.union_all(shapes[members]).intersection(zone).area / zone.area
        return shares.clip(0, 1)

    def frame_of(self, scene: Scene) -> shapely.Polygon:
        """A georeferenced scene's outline, in the zones' coordinates."""
        assert scene.georeference is not None
        frame = shapely.segmentize(shapely.box(0, 0, scene.width, scene.height), max(scene.width, scene.height) / 16)
        if not self.is_on_earth:
            return shapely.transform(frame, scene.georeference.to_map)
        return _unwrapped(np.array([shapely.transform(frame, scene.georeference.to_degrees)]))[0]

    def in_pixels(self, scene: Scene) -> np.ndarray:
        """The parts of zones that lie on a georeferenced scene."""
        georeference, frame, (tree, _) = scene.georeference, self.frame_of(scene), self._index
        assert georeference is not None
        parts = shapely.intersection(tree.geometries[tree.query(frame, "intersects")], frame)
        parts = shapely.segmentize(parts[shapely.area(parts) > 0], frame.length / _SEGMENTS)
        crs = LONGITUDE_LATITUDE if self.is_on_earth else None
        return shapely.transform(parts, lambda points: georeference.to_pixels(points, crs))

    def explain_missing(self, footprints: Sequence[shapely.Geometry]) -> None:
        """For when no zone lies on any image. Raises where the fault is in the file, and not in what was flown."""
        swapped = shapely.transform(self.outlines, np.fliplr)
        if shapely.STRtree(swapped).query(np.array(footprints, object), "intersects").size:
            raise InputError(
                f"{self.path}: has latitude and longitude swapped; x must be the longitude, or the easting"
            )
        if self.guess:
            raise InputError(
                f"{self.path}: no zone lies on the imagery. The file {self.guess}; "
                "save it with its coordinate system (for a shapefile, a .prj)"
            )

    @cached_property
    def _index(self) -> tuple[shapely.STRtree, np.ndarray]:
        """A tree of the outlines, and whose each is. Those near the antimeridian are there on both sides of it."""
        west, _, east, _ = shapely.bounds(self.outlines).T
        shapes = [self.outlines]
        owners: list[np.ndarray] = [np.arange(len(self.outlines))]
        for turn, is_near in ((-360, east > _NEAR_ANTIMERIDIAN), (360, west < -_NEAR_ANTIMERIDIAN)):
            near = np.flatnonzero(is_near & self.is_on_earth)
            shapes.append(shapely.transform(self.outlines[near], np.array([turn, 0]).__add__))
            owners.append(near)
        return shapely.STRtree(np.concatenate(shapes)), np.concatenate(owners)


def _in_degrees(
    path: Path, layer: ZoneLayer, first_georeference: Callable[[], Georeference | None]
) -> tuple[np.ndarray, bool, str]:
    """The layer's outlines; whether they could be put in degrees; and what had to be guessed."""
    polygons, guess = layer.polygons, ""
    with blame(path, "names an unknown coordinate system", ValueError), rasterio.Env():
        crs = CRS.from_user_input(layer.crs) if layer.crs else CRS()
    most_x, most_y = np.abs(shapely.get_coordinates(polygons)).max(0)
    could_be_degrees = (most_x <= 360 and most_y <= 90) or (most_x <= 90 and most_y <= 180)
    # GeoJSON is in degrees by definition, whatever numbers it was given.
    if not (crs.is_projected or (crs.is_geographic and could_be_degrees)):
        images = first_georeference()
        if images is not None and not images.is_on_earth:
            return polygons, False, "names no coordinate system, so it is taken to be in the images' map units"
        if could_be_degrees:
            crs, guess = CRS.from_user_input(LONGITUDE_LATITUDE), "longitude and latitude"
        elif images is not None and images.crs and images.crs.is_projected:
            crs, guess = images.crs, "the images' system"
        else:
            raise InputError(
                f"{path}: its coordinates are not degrees, and it names no coordinate system for them; "
                "save it with one (for a shapefile, a .prj)"
            )
        guess = f"names no coordinate system that fits its numbers, so it is taken to be in {guess}"

    if crs.is_projected:
        polygons = shapely.segmentize(polygons, np.maximum(shapely.length(polygons) / _SEGMENTS**2, _STRAIGHT_ENOUGH))
    elif most_y > 90:
        polygons, guess = shapely.transform(polygons, np.fliplr), "has latitude before longitude, so they are swapped"
    try:
        return _unwrapped(shapely.transform(polygons, Georeference(Affine.identity(), crs).to_degrees)), True, guess
    except InputError as error:
        raise InputError(f"{path}: its coordinates do not fit the coordinate system that it names") from error


def _unwrapped(shapes: np.ndarray) -> np.ndarray:
    """Shapes that hug the antimeridian from both sides run on past 180 degrees, rather than round the Earth."""
    degrees, owners = shapely.get_coordinates(shapes, return_index=True)
    longitudes, count = degrees[:, 0], len(shapes)
    has_east, has_west, has_far, has_off_line = (
        np.bincount(owners, flags, count) > 0
        for flags in (longitudes > 0, longitudes < 0, abs(longitudes) < _NEAR_ANTIMERIDIAN, abs(longitudes) != 180)
    )
    longitudes += 360 * ((has_east & has_west & ~has_far & has_off_line)[owners] & (longitudes < 0))
    return shapely.set_coordinates(shapes.copy(), degrees)


def _valid(outlines: np.ndarray) -> np.ndarray:
    """As polygons alone, with crossed edges untangled."""
    is_plain = shapely.is_valid(outlines) & (shapely.get_type_id(outlines) != shapely.GeometryType.GEOMETRYCOLLECTION)
    for number in np.flatnonzero(~is_plain):
        parts = shapely.make_valid(shapely.get_parts(outlines[number]))
        outlines[number] = shapely.union_all(parts).buffer(0)
    return outlines
