"""The third stage, which sees all scenes together: each vehicle once, and the zones that it lies in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
import shapely

from mmaerial.rasters import Location
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.survey import Surveyed, survey
from mmaerial.surveys.totals import addable
from mmaerial.surveys.zone_table import ZoneTable
from mmaerial.workflows.detect.detecting import Searched, Uncounted
from mmaerial.workflows.detect.searching import Needs

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference
    from mmaerial.surveys.zones import Zones


@dataclass(frozen=True)
class CountedScene:
    """An image's detections, less those outside the zones. The arrays have a value for each.

    Attributes:
        found: its scene's georeference is the image's final place, a photo's included.
        vehicles, is_best, views: as in :class:`Surveyed`.
        positions: ``(N, 2)`` where each one's vehicle is, in degrees, or else in map units, or else NaN.
        zones: the first zone that each lies in.
        left_out: why the image is in no count, though it has boxes in pixels.
    """

    image: Location
    key: str
    found: Detections
    surveyed: Surveyed
    vehicles: np.ndarray
    is_best: np.ndarray
    views: np.ndarray
    positions: np.ndarray
    zones: np.ndarray | None = None
    left_out: str = ""

    @property
    def scene(self) -> Scene:
        assert self.found.scene is not None
        return self.found.scene

    @property
    def is_on_earth(self) -> bool:
        return bool(self.scene.georeference and self.scene.georeference.is_on_earth)

    def only(self, picks: np.ndarray) -> "CountedScene":
        names = ("found", "vehicles", "is_best", "views", "positions", "zones")
        return replace(self, **{name: getattr(self, name)[picks] for name in names if getattr(self, name) is not None})


@dataclass(frozen=True)
class Count:
    """All that a job found. ``scenes`` are in the order of the sources."""

    classes: tuple[str, ...]
    scenes: list[CountedScene]
    uncounted: list[Uncounted]
    zones: "Zones | None" = None
    zone_table: ZoneTable | None = None

    @cached_property
    def counted(self) -> list[CountedScene]:
        return [scene for scene in self.scenes if not scene.left_out]

    @cached_property
    def left_out(self) -> list[CountedScene]:
        return [scene for scene in self.scenes if scene.left_out]

    @cached_property
    def not_in_count(self) -> list[tuple[Location, str]]:
        """Each such image, and why."""
        return [(one.image, one.reason) for one in self.uncounted] + [(s.image, s.left_out) for s in self.left_out]

    @cached_property
    def by_visit(self) -> dict[str, list[CountedScene]]:
        """In order of date."""
        visits: dict[str, list[CountedScene]] = {}
        for scene in self.counted:
            visits.setdefault(scene.surveyed.visit, []).append(scene)
        return dict(sorted(visits.items()))

    @cached_property
    def in_total(self) -> list[CountedScene]:
        """Those whose counts may be added into one total, if any may."""
        kept = set(addable([scene.surveyed for scene in self.counted]))
        return [scene for scene in self.counted if scene.surveyed in kept]

    @property
    def notes(self) -> Iterator[str]:
        """What a reader of the counts must know."""
        visits = [self.in_total] if self.in_total else self.by_visit.values()
        unplaced = [(scene, len(scenes)) for scenes in visits for scene in scenes if not scene.surveyed.is_located]
        if any(summed > 1 for _, summed in unplaced):
            yield "This is a sum over images, which may overlap: those with no place on a map cannot be matched"
        if copies := sum(bool((scene.views > 1).any()) for scene, _ in unplaced):
            yield f"{copies} images are copies of one another, whose vehicles count once"

    def by_class(self, scenes: Sequence[CountedScene]) -> np.ndarray:
        return np.bincount(np.concatenate([s.found.labels[s.is_best] for s in scenes]), minlength=len(self.classes))

    @cached_property
    def totals(self) -> ZoneTable:
        """One row for each visit, in which a vehicle in several zones counts once."""
        counts = list(map(self.by_class, self.by_visit.values()))
        seen = self.zone_table.seen.max(0) if self.zone_table else np.ones(len(counts))
        return ZoneTable(["all"], list(self.by_visit), self.classes, np.array([counts]), seen[None], np.full(1, np.nan))


def count(results: Iterable[Searched | Uncounted], classes: tuple[str, ...], needs: Needs) -> Count:
    results = list(results)
    searched = [result for result in results if isinstance(result, Searched)]
    surveyed = survey([(one.image, one.found, one.view) for one in searched]) if searched else []
    # A photo of a flight that has no place would count again the vehicles that its neighbours saw.
    if any(one.view.camera and place.placement for one, place in zip(searched, surveyed, strict=True)):
        needs = replace(needs, place=True)
    scenes = _at_best_views([_placed(*pair, needs) for pair in zip(searched, surveyed, strict=True)])
    whole = Count(classes, scenes, [result for result in results if isinstance(result, Uncounted)])
    return _in_zones(whole, needs.zones) if needs.zones and whole.counted else whole


def _placed(searched: Searched, surveyed: Surveyed, needs: Needs) -> CountedScene:
    found = searched.found
    placement = cast("Georeference | None", surveyed.placement)  # a photo's has the members that maps need
    assert found.scene is not None
    positions = np.full((len(found), 2), np.nan)
    if placement is not None:
        positions = (placement.to_degrees if placement.is_on_earth else placement.to_map)(geometry.centres(found.quads))
    left_out = needs.lacking(placement, surveyed.lacks)
    return CountedScene(
        searched.image,
        searched.key,
        replace(found, scene=replace(found.scene, georeference=placement)),
        surveyed,
        surveyed.vehicles * (not left_out),
        surveyed.is_best & (not left_out),
        surveyed.views,
        positions,
        left_out=left_out,
    )


def _at_best_views(scenes: list[CountedScene]) -> list[CountedScene]:
    """Every view of a vehicle takes the position of its best one, so that all of them fall in the same zone."""
    best = np.full((1 + max((scene.vehicles.max(initial=0) for scene in scenes), default=0), 2), np.nan)
    for scene in scenes:
        best[scene.vehicles[scene.is_best]] = scene.positions[scene.is_best]
    return [replace(s, positions=np.where(s.vehicles[:, None] > 0, best[s.vehicles], s.positions)) for s in scenes]


def _in_zones(whole: Count, zones: "Zones") -> Count:
    visits, names = {visit: number for number, visit in enumerate(whole.by_visit)}, np.array(zones.names, object)
    counts = np.zeros((len(names), len(visits), len(whole.classes)), int)
    scenes = []
    for scene in whole.scenes:
        if not scene.left_out:
            objects, holders = zones.containing(scene.positions)
            is_best = scene.is_best[objects]
            np.add.at(counts, (holders[is_best], visits[scene.surveyed.visit], scene.found.labels[objects[is_best]]), 1)
            inside, firsts = np.unique(objects, return_index=True)
            scene = replace(scene.only(inside), zones=names[holders[firsts]])
        scenes.append(scene)

    footprints = [_footprints(members, zones) for members in whole.by_visit.values()]
    seen = np.stack([zones.shares_under(shapes) for shapes in footprints], 1)
    if not seen.any() and not whole.uncounted:
        zones.explain_missing([shape for shapes in footprints for shape in shapes])
    table = ZoneTable(zones.names, list(visits), whole.classes, counts, seen, zones.capacities)
    return replace(whole, scenes=_renumbered(scenes), zones=zones, zone_table=table)


def _renumbered(scenes: list[CountedScene]) -> list[CountedScene]:
    """Without the gaps that vehicles outside the zones leave."""
    kept = np.unique(np.concatenate([[0], *(scene.vehicles for scene in scenes)]))
    return [replace(scene, vehicles=np.searchsorted(kept, scene.vehicles)) for scene in scenes]


def _footprints(scenes: Sequence[CountedScene], zones: "Zones") -> list[shapely.Geometry]:
    return [scene.surveyed.footprint if zones.is_on_earth else zones.frame_of(scene.scene) for scene in scenes]
