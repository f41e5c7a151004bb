"""The second stage: all that needs an image's pixels, done while it is open."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import shapely

from mmaerial.inference.scene_detector import SceneDetector, open_scene
from mmaerial.inference.settings import Settings
from mmaerial.rasters import Location, Url
from mmaerial.rasters.raster import Raster, Window
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.views import View, view_of
from mmaerial.utils.errors import InputError
from mmaerial.visualization.backdrops import Backdrop
from mmaerial.visualization.drawing import class_layers, draw_scene, encoded_drawing
from mmaerial.workflows.detect.regions import Cropped, Masked, wanted_tiles, window_around

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference
    from mmaerial.surveys.zones import Zones

_PREVIEW_SIDE = 6000
_LEAST_SCALE_WINDOW = 512  # pixels around a small zone, in which its scale is checked
_MOST_BYTES_OF_TWO = 400 * 2**20  # past this, the next image waits until this one is done with


class Plan(NamedTuple):
    scene: Scene
    view: View


class Task(NamedTuple):
    """An image, with what an earlier run already did of it."""

    image: Location
    plan: Plan | None = None
    first_row: int = 0
    deaths: int = 0  # of runs that were at work on it


class Pictures(NamedTuple):
    preview: bytes | None = None
    backdrop: Backdrop | None = None


class Search(NamedTuple):
    plan: Plan
    rows: Iterator[Sequence[Detections]]  # from the task's first row on
    draw: Callable[[Detections], Pictures]


Searches = Iterator[Callable[[], Search]]  # one for each task, whose call raises whatever is wrong with its image


@dataclass(frozen=True)
class Needs:
    """What the later stages need of each image.

    Attributes:
        place, place_on_earth: map coordinates; and a coordinate system for them.
        footprint: the outline of its data, which may cost a reading of its own.
        alone: whether it is the job's only image.
    """

    zones: "Zones | None" = None
    place: bool = False
    place_on_earth: bool = False
    footprint: bool = False
    preview_suffix: str | None = None
    backdrop_side: int | None = None
    alone: bool = False

    def view(self, image: Location, raster: Raster) -> View:
        return view_of(image, raster, alone=self.alone, outlined=self.footprint)

    def lacking(self, georeference: "Georeference | None", reason: str) -> str:
        """Why an image falls short of that, or nothing. ``reason`` says why it has no georeference."""
        if georeference is None:
            return f"has no georeferencing{f', and {reason}' if reason else ''}" if self.place else ""
        if self.place_on_earth and not georeference.is_on_earth:
            return "has map coordinates, but no coordinate system that fits them; name it with --crs"
        if self.zones and georeference.is_on_earth and not self.zones.is_on_earth:
            return "has a coordinate system, which the zones and other images lack; name theirs with --crs"
        return ""


@dataclass(frozen=True)
class Searcher:
    detector: SceneDetector
    needs: Needs

    def search(self, raster: Raster, task: Task, stop_row: int | None = None, view: View | None = None) -> Search:
        zones = self._zones_on(raster)
        plan = task.plan or self._plan(raster, view or self.needs.view(task.image, raster), zones)
        searched, wanted = raster, None
        if zones is not None and not plan.scene.uncountable:
            tiling = self.detector.tiling(plan.scene)
            wanted = wanted_tiles(zones, tiling)
            if isinstance(task.image, Url):
                searched = Masked(raster, shapely.STRtree(zones), tiling.grid.overlap * tiling.step)
        rows = self.detector.search(searched, plan.scene, slice(task.first_row, stop_row), wanted)
        return Search(plan, rows, partial(self._draw, raster, zones))

    def _zones_on(self, raster: Raster) -> np.ndarray | None:
        """In pixels; or None where all must be searched, as in a photo, whose place is known only afterwards."""
        if self.needs.zones is None or self.needs.lacking(raster.georeference, ""):
            return None
        return self.needs.zones.in_pixels(Scene(raster.width, raster.height, raster.georeference))

    def _plan(self, raster: Raster, view: View, zones: np.ndarray | None) -> Plan:
        if self.needs.alone and view.camera is None and (lack := self.needs.lacking(raster.georeference, view.lacks)):
            raise InputError(lack)
        if zones is None:
            scene = self.detector.plan(raster, view.gsd)
        elif len(zones):
            largest = zones[[shapely.area(zones).argmax()]]
            scene = self.detector.plan(Cropped(raster, window_around(largest, raster, _LEAST_SCALE_WINDOW)))
            scene = replace(scene, width=raster.width, height=raster.height)
        else:
            scene = Scene(raster.width, raster.height, raster.georeference, scale_reason="no zone lies on it")
        if scene.georeference and scene.georeference.is_on_earth:
            # Coordinates that cannot be converted must fail here, with their image, and not in a later stage.
            scene.georeference.to_degrees(geometry.quads_from_boxes([0, 0, scene.width, scene.height]))
        return Plan(scene, view)

    def _draw(self, raster: Raster, zones: np.ndarray | None, found: Detections) -> Pictures:
        preview = backdrop = None
        if suffix := self.needs.preview_suffix:
            if zones is not None:
                centres = shapely.points(geometry.centres(found.quads))
                found = found[np.unique(shapely.STRtree(zones).query(centres, "intersects")[0])]
            preview = encoded_drawing(draw_scene(raster, class_layers(found), _PREVIEW_SIDE), suffix)
        if (side := self.needs.backdrop_side) and (zones is None or len(zones)):
            whole = Window(0, 0, raster.width, raster.height)
            window = whole if zones is None else window_around(zones, raster, _LEAST_SCALE_WINDOW)
            backdrop = Backdrop.of(Cropped(raster, window), window, side)
        return Pictures(preview, backdrop)


class ReadAhead:
    """Opens and decodes one image in a thread, view included, while the model loads or another is searched."""

    def __init__(self, needs: Needs) -> None:
        self._needs, self._thread = needs, ThreadPoolExecutor(1)
        self._started: dict[tuple[Location, Settings], Future[tuple[Raster, View | None]]] = {}

    def start(self, image: Location, settings: Settings, beside_bytes: int = 0) -> None:
        def opened() -> tuple[Raster, View | None]:
            raster = open_scene(image, settings)
            if beside_bytes + raster.nbytes > _MOST_BYTES_OF_TWO:
                return raster, None
            raster.preload()
            return raster, None if raster.is_windowed else self._needs.view(image, raster)

        self._started = {(image, settings): self._thread.submit(opened)}

    def take(self, image: Location, settings: Settings) -> tuple[Raster, View | None]:
        started, self._started = self._started.get((image, settings)), {}
        return started.result() if started else (open_scene(image, settings), None)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._started = {}


def local_searches(searcher: Searcher, tasks: Sequence[Task], reader: ReadAhead) -> Searches:
    settings = searcher.detector.settings

    def search(task: Task, following: Task | None) -> Search:
        raster, view = reader.take(task.image, settings)
        # An image that may have killed a run is searched alone, so that no other takes or gives the blame.
        if following and not (task.deaths or following.deaths):
            reader.start(following.image, settings, raster.nbytes)
        return searcher.search(raster, task, view=view)

    return (partial(search, *pair) for pair in zip_longest(tasks, tasks[1:]))
