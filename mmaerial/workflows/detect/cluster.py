"""The same searches, spread over a Dask cluster whose workers see the same files under the same paths."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from mmaerial.detector import load_model
from mmaerial.inference.scene_detector import SceneDetector, open_scene
from mmaerial.inference.settings import Settings
from mmaerial.predictors.catalogue import ModelFiles
from mmaerial.rasters.raster import MemoryRaster
from mmaerial.scenes.scene import Scene
from mmaerial.surveys.zones import Zones
from mmaerial.utils.errors import InputError, blame
from mmaerial.workflows.detect.searching import Search, Searcher, Task

_TILES_A_TASK = 32
_TASKS_AHEAD_A_THREAD = 3
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs to make the client's detector. ``fingerprint`` keeps it from reusing an old one."""

    files: ModelFiles
    settings: Settings
    device: str | None
    fingerprint: str


def cluster_searches(
    address: str, recipe: Recipe, searcher: Searcher, tasks: Sequence[Task]
) -> Iterator[Search | InputError]:
    with blame("--scheduler", "needs Dask; run `pip install distributed`", ImportError):
        from distributed import Client, KilledWorker
    with blame(address, "no Dask scheduler answers", OSError, ValueError):
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)

    def in_order(parts: Iterable[tuple[Task, int | None]]) -> Iterator[Any]:
        ahead = _TASKS_AHEAD_A_THREAD * max(1, sum(client.nthreads().values()))
        futures = (client.submit(_work, recipe, searcher.zones, *part, pure=False) for part in parts)
        running = deque(islice(futures, ahead))
        while running:
            running.extend(islice(futures, 1))
            try:
                yield running.popleft().result()
            except KilledWorker:
                yield InputError("every worker that tried this image died")

    def later_rows(task: Task, scene: Scene, start: int) -> Iterator[Any]:
        grid = searcher.detector.tiling(scene).grid
        step = max(1, _TILES_A_TASK // grid.columns)
        for part in in_order((Task(task.image, scene, row), row + step) for row in range(start, grid.rows, step)):
            if isinstance(part, InputError):
                raise part
            yield from part[1]

    with client:
        tasks = [task._replace(image=task.image.absolute()) for task in tasks]
        for task, start in zip(tasks, in_order((task, None) for task in tasks), strict=True):
            if isinstance(start, InputError):
                yield start
            else:
                scene, rows = start
                yield Search(scene, chain(rows, later_rows(task, scene, task.first_row + len(rows))))


def _work(recipe: Recipe, zones: Zones | None, task: Task, stop_row: int | None) -> tuple[Scene, list] | InputError:
    """Without ``stop_row``: all of a small or decoded image, and only the scale of one that is worth sharing out."""
    try:
        detector = _detector(recipe)
        raster = open_scene(task.image, detector.settings)
        scene = task.scene or detector.plan(raster)
        if (
            stop_row is None
            and not isinstance(raster, MemoryRaster)
            and len(detector.tiling(scene).grid) > _TILES_A_TASK
        ):
            return scene, []
        return scene, list(Searcher(detector, zones).search(raster, task._replace(scene=scene), stop_row).rows)
    except InputError as error:
        return error


@lru_cache(1)
def _detector(recipe: Recipe) -> SceneDetector:
    return SceneDetector(load_model(recipe.files, recipe.device, recipe.settings.tile), recipe.settings)
