"""The part of a job that looks at pixels, on this machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mmaerial.inference.scene_detector import SceneDetector, open_scene
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.zones import Zones
from mmaerial.utils.errors import InputError
from mmaerial.utils.threads import map_ahead

_PREFETCH_BYTES = 2**26  # larger files are not decoded while another is held


class Task(NamedTuple):
    """An image, with what an earlier run already did of it."""

    image: Path
    scene: Scene | None = None
    first_row: int = 0


class Search(NamedTuple):
    scene: Scene
    rows: Iterator[Sequence[Detections]]  # from the task's first row on


@dataclass(frozen=True)
class Searcher:
    detector: SceneDetector
    zones: Zones | None

    def searches(self, tasks: Sequence[Task]) -> Iterator[Search | InputError]:
        """One for each task. The next photo is decoded while this one is searched."""
        is_small = all(task.image.stat().st_size < _PREFETCH_BYTES for task in tasks if task.image.exists())
        opened = map_ahead(self._opened, tasks, threads=1, ahead=int(is_small))
        for task, raster in zip(tasks, opened, strict=True):
            try:
                yield raster if isinstance(raster, InputError) else self.search(raster, task)
            except InputError as error:
                yield error

    def search(self, raster: Raster, task: Task, stop_row: int | None = None) -> Search:
        scene = task.scene or self.detector.plan(raster)
        wanted = self.zones.wanted_tiles(scene, self.detector.tiling(scene)) if self.zones else None
        return Search(scene, self.detector.search(raster, scene, slice(task.first_row, stop_row), wanted))

    def _opened(self, task: Task) -> Raster | InputError:
        try:
            return open_scene(task.image, self.detector.settings)
        except InputError as error:
            return error
