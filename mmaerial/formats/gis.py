"""Polygons that were drawn or corrected in a GIS, laid on their georeferenced rasters."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from mmaerial.formats.corrections import Corrections
from mmaerial.formats.folders import ImageFinder
from mmaerial.formats.labels import LabelledScene, LabelSet
from mmaerial.formats.map_layers import map_files
from mmaerial.formats.shapes import Shape, polygon_shape, scenes_of
from mmaerial.formats.splits import MissingSplit
from mmaerial.rasters import find_images, open_raster
from mmaerial.rasters.raster import Window
from mmaerial.scenes.scene import Scene
from mmaerial.utils.errors import InputError, blame

_SEGMENTS = 64  # straight edges bend in another coordinate system
_REPEAT = 0.9  # of the smaller footprint: undated rasters that share more may be of different days
_SAME_OBJECT, _MIN_VISIBLE = 0.3, 0.5


def recognises(root: Path) -> bool:
    return bool(map_files(root))


def read(
    root: Path,
    split: str | None = None,
    images: Sequence[str] | None = None,
    layer: str | None = None,
    checked: str | None = None,
) -> LabelSet:
    """``images`` are rasters or their folders (by default, the map's own); ``checked`` is a file of polygons."""
    if split:
        raise MissingSplit(root, split, ())
    features = Corrections.read(root, layer, Path(checked) if checked else None)
    sheets, missing = _sheets(features, [Path(image) for image in images or ()])
    laying = _Laying(features, sheets)
    names, guessed = _class_names(features)

    scenes, unchecked = [], []
    laid = scenes_of((sheet.image, laying.shapes_on(sheet, names)) for sheet in sheets)
    for sheet, scene in zip(sheets, laid, strict=True):
        scene = replace(scene, objects=replace(scene.objects, scene=sheet.scene))
        if features.checked is not None:
            scene = scene.within(sheet.area_in_pixels(features.checked))
        if _was_checked(scene, sheet, features):
            scenes.append(scene)
        else:
            unchecked.append(sheet.image)
    if not scenes or (len(features.polygons) and not laying.placed.any()):
        raise InputError(
            f"{features.file}: its polygons{' or its checked area' * (features.checked is not None)} lie on none of "
            f"the rasters, such as {sheets[0].image}; are these the right ones, and is its coordinate system?"
        )
    remarks = {
        "Features with no class, given the one nearest in size": guessed,
        "Features that lie on no raster, left out": (~laying.placed).sum(),
        "Features on ground that was seen on several dates, with no `image` to say which, ignored": len(laying.undated),
        "Rasters of which nothing was checked, left out": len(unchecked),
    }
    notes = [f"{title}: {count}" for title, count in remarks.items() if count]
    return replace(LabelSet.gathered(root, scenes), orphans=missing, unchecked=unchecked, notes=notes)


@dataclass(frozen=True, eq=False)
class _Sheet:
    """A raster, with its footprint in the features' coordinate system, and the names by which they know it."""

    image: Path
    scene: Scene
    crs: str | None
    footprint: shapely.Polygon
    names: frozenset[str]
    visit: str | None

    @classmethod
    def of(cls, image: Path, names: Sequence[str], features: Corrections) -> "_Sheet | None":
        from rasterio import warp

        raster = open_raster(image)
        if (georeference := raster.georeference) is None:
            return None
        frame = shapely.box(0, 0, raster.width, raster.height)
        border = georeference.to_map(shapely.get_coordinates(frame.segmentize(frame.length / _SEGMENTS)))
        if georeference.crs and features.crs:
            with blame(image, f"cannot be placed in the coordinate system of {features.file}", Exception):
                border = np.transpose(warp.transform(georeference.crs, features.crs, *border.T))
        scene, visit = Scene(raster.width, raster.height, georeference), features.visit_of[names[0]] if names else None
        return cls(image, scene, features.crs, shapely.make_valid(shapely.Polygon(border)), frozenset(names), visit)

    def in_pixels(self, shapes: np.ndarray) -> np.ndarray:
        georeference = self.scene.georeference
        assert georeference is not None
        return shapely.transform(shapes, lambda points: georeference.to_pixels(points, self.crs))

    def area_in_pixels(self, area: shapely.Geometry) -> shapely.Geometry:
        step = self.footprint.length / _SEGMENTS
        return shapely.make_valid(self.in_pixels(area.intersection(self.footprint.buffer(step)).segmentize(step)))

    def may_be_of_another_day(self, other: "_Sheet") -> bool:
        if self.visit is not None and other.visit is not None:
            return self.visit != other.visit
        shared = self.footprint.intersection(other.footprint).area
        return other is not self and shared > _REPEAT * min(self.footprint.area, other.footprint.area)


class _Laying:
    """A map holds each vehicle once, so a feature belongs on every raster of its own day that shows it."""

    def __init__(self, features: Corrections, sheets: list[_Sheet]) -> None:
        self._features, self._sheets = features, sheets
        self._tree = shapely.STRtree(features.polygons)
        self._footprints = shapely.STRtree([sheet.footprint for sheet in sheets])
        self._sheet_of = {name: sheet for sheet in sheets for name in sheet.names}
        self.placed, self.undated = np.zeros(len(features.polygons), bool), set[int]()

    def shapes_on(self, sheet: _Sheet, names: np.ndarray) -> list[Shape]:
        numbers = np.sort(self._tree.query(sheet.footprint, "intersects"))
        numbers = (
            numbers[[not self._is_of_another_visit(number, sheet) for number in numbers]] if len(numbers) else numbers
        )
        sources, polygons = self._features.images[numbers], self._features.polygons[numbers]
        outlines = shapely.convex_hull(sheet.in_pixels(polygons))
        is_own = np.array([source in sheet.names for source in sources], bool)
        visible = shapely.intersection(outlines, shapely.box(0, 0, sheet.scene.width, sheet.scene.height))
        shown = shapely.area(visible) > 0
        shown[shown & ~is_own] = _hold_data(sheet, shapely.centroid(visible[shown & ~is_own]))
        self.placed[numbers[shown]] = True
        shown &= ~_are_copies(outlines, sources, is_own)

        neighbours = (self._sheets[number] for number in self._footprints.query(sheet.footprint, "intersects"))
        rivals = [other for other in neighbours if sheet.may_be_of_another_day(other)]
        if rivals and not self._sheet_of:
            raise InputError(
                f"{sheet.image} and {rivals[0].image} show the same ground; "
                f"say with --images which {self._features.file} was drawn on"
            )
        contested = shapely.intersects(shapely.union_all([other.footprint for other in rivals]), polygons)
        is_undated = contested & np.array([source not in self._sheet_of for source in sources], bool)
        self.undated.update(numbers[shown & is_undated].tolist())
        is_rivals = np.array([self._sheet_of.get(source) in rivals for source in sources], bool)
        ignored = is_undated | is_rivals | (shapely.area(visible) < _MIN_VISIBLE * shapely.area(outlines))
        return [
            polygon_shape(names[numbers[index]], shapely.get_coordinates(outlines[index]))._replace(
                ignored=ignored[index]
            )
            for index in np.flatnonzero(shown)
        ]

    def _is_of_another_visit(self, number: int, sheet: _Sheet) -> bool:
        visit = self._features.visit_of.get(self._features.images[number])
        return None not in (visit, sheet.visit) and visit != sheet.visit


def _sheets(features: Corrections, places: list[Path]) -> tuple[list[_Sheet], list[Path]]:
    """The rasters that the map names and those that were drawn on besides, and the named ones that are missing."""
    if absent := [place for place in places if not place.exists()]:
        raise InputError(f"{absent[0]}: no such file or folder")
    folder = features.file.parent
    find = ImageFinder([] if places else [folder], places or [folder])
    names, missing = defaultdict(list), []
    for name in features.visit_of:
        if image := find(name) or (Path(name) if not places and os.path.isfile(name) else None):
            names[image].append(name)
        else:
            missing.append(Path(name))
    if missing and not names and not places:
        raise InputError(f"{features.file}: its rasters, such as {missing[0]}, are not in {folder}; give --images")

    sheets = []
    for image in names:
        if not (sheet := _Sheet.of(image, names[image], features)):
            raise InputError(f"{image}: has no georeferencing, so {features.file} cannot be laid on it")
        sheets.append(sheet)
    covered = shapely.union_all([sheet.footprint for sheet in sheets])
    elsewhere = shapely.STRtree(
        features.polygons[(features.images == "") & ~shapely.intersects(covered, features.polygons)]
    )
    if not sheets or len(elsewhere):
        unnamed = (Path(str(image)) for image in find_images(find.images).images if image not in names)
        others = (_Sheet.of(image, [], features) for image in unnamed)
        sheets += [s for s in others if s and (not names or len(elsewhere.query(s.footprint, "intersects")))]
    if not sheets:
        raise InputError(f"{features.file}: found no georeferenced raster in {(places or [folder])[0]}; give --images")
    return sheets, missing if names else []


def _was_checked(scene: LabelledScene, sheet: _Sheet, features: Corrections) -> bool:
    """With no area to say so, a raster that was neither searched nor drawn on was not looked at."""
    if features.checked is None:
        return bool(sheet.names or len(scene.objects))
    return scene.checked is None or not scene.checked.is_empty


def _class_names(features: Corrections) -> tuple[np.ndarray, int]:
    """Each feature's class, and for how many it had to be chosen among several."""
    names, is_blank = features.classes.copy(), features.classes == ""
    known = sorted(set(names[~is_blank]))
    if len({name.casefold() for name in known}) < 2:
        names[is_blank] = known[0] if known else "object"
        return names, 0
    sizes = np.log(np.maximum(shapely.area(shapely.convex_hull(features.polygons)), np.finfo(float).tiny))
    usual = np.array([np.median(sizes[names == name]) for name in known])
    names[is_blank] = np.array(known, object)[np.abs(sizes[is_blank, None] - usual).argmin(1)]
    return names, int(is_blank.sum())


def _hold_data(sheet: _Sheet, points: np.ndarray) -> np.ndarray:
    """A sheet's blank collar lies over its neighbours' vehicles."""
    raster, pixels = open_raster(sheet.image), shapely.get_coordinates(points).astype(int)
    has_data = np.zeros(len(pixels), bool)
    for index in np.argsort(pixels[:, 1]):
        x, y = pixels[index].tolist()
        has_data[index] = not raster.read(Window(x, y, 1, 1)).is_void
    return has_data


def _are_copies(outlines: np.ndarray, sources: np.ndarray, is_own: np.ndarray) -> np.ndarray:
    """Where a map holds a vehicle once for each sheet, this sheet's own stands, or else the first."""
    a, b = shapely.STRtree(outlines).query(outlines, "intersects")
    rank = np.arange(len(outlines)) + len(outlines) * ~is_own
    later = (rank[a] > rank[b]) & (sources[a] != sources[b]) & (sources[a] != "") & (sources[b] != "")
    a, b = a[later], b[later]
    shared, either = (shapely.area(join(outlines[a], outlines[b])) for join in (shapely.intersection, shapely.union))
    return np.isin(np.arange(len(outlines)), a[shared > _SAME_OBJECT * either])
