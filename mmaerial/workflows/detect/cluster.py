"""The same searches, spread over a Dask cluster whose workers see the same files under the same paths.

All that passes through the scheduler is bytes and functions of the standard library, so it needs no mmaerial.
"""

import operator
import pickle
import pkgutil
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

from mmaerial import __version__
from mmaerial.detector import load_model
from mmaerial.inference.scene_detector import SceneDetector, open_scene
from mmaerial.inference.settings import Settings
from mmaerial.predictors.catalogue import ModelFiles
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError, JobError, blame, reason_of
from mmaerial.workflows.detect.searching import Needs, Pictures, Plan, Search, Searcher, Searches, Task

WORKER_OPTIONS = "--nworkers 1 --nthreads 2 --memory-limit 0.9"

_TILES_A_TASK = 32
_TASKS_AHEAD_A_THREAD = 3
_CONNECT_SECONDS, _PATIENCE_SECONDS = 10, 1
_loading = threading.Lock()


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs to make the client's searcher. ``fingerprint`` keeps it from reusing an old one."""

    files: ModelFiles
    settings: Settings
    device: str | None
    needs: Needs
    fingerprint: str
    version: str = __version__


class _Part(NamedTuple):
    """Rows up to ``stop_row``, or the pictures of ``found``. With neither, as much as one worker should do."""

    task: Task
    stop_row: int | None = None
    found: Detections | None = None


class _Done(NamedTuple):
    plan: Plan
    rows: list[Sequence[Detections]]
    pictures: Pictures | None = None


class Cluster:
    def __init__(self, address: str, recipe: Recipe, say: Callable[[str], None]) -> None:
        with blame("--scheduler", "needs Dask; run `pip install distributed`", ImportError):
            from distributed import Client
        with blame(address, "no Dask scheduler answers", OSError, ValueError):
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        self._address, self._needs, self._say, self._is_waiting = address, recipe.needs, say, False
        self._work = self._client.submit(pkgutil.resolve_name, f"{__name__}:work", pure=False)
        self._recipe = self._client.submit(bytes, pickle.dumps(recipe), pure=False)

    def close(self) -> None:
        self._client.close()

    def searches(self, detector: SceneDetector, tasks: Sequence[Task]) -> Searches:
        tasks = [task._replace(image=task.image.absolute()) for task in tasks]
        for task, future in zip(tasks, self._submitted(map(_Part, tasks)), strict=True):
            yield partial(self._search, detector, task, future)

    def _search(self, detector: SceneDetector, task: Task, future: Any) -> Search:
        plan, first_rows, pictures = self._result(future)

        def later_rows() -> Iterator[Sequence[Detections]]:
            rows = range(task.first_row + len(first_rows), detector.row_count(plan.scene))
            step = max(1, _TILES_A_TASK // detector.tiling(plan.scene).grid.columns) if rows else 1
            for part in self._submitted(_Part(Task(task.image, plan, row), row + step) for row in rows[::step]):
                yield from self._result(part).rows

        def draw(found: Detections) -> Pictures:
            if pictures or not (self._needs.preview_suffix or self._needs.backdrop_side):
                return pictures or Pictures()
            (part,) = self._submitted([_Part(Task(task.image, plan), found=found)])
            return self._result(part).pictures or Pictures()

        return Search(plan, chain(first_rows, later_rows()), draw)

    def _submitted(self, parts: Iterable[_Part]) -> Iterator[Any]:
        """Their futures in order, with enough submitted in advance to keep every worker busy."""
        submit = partial(self._client.submit, operator.call, self._work, self._recipe, pure=False)
        futures, running = map(submit, map(pickle.dumps, parts)), deque[Any]()
        while True:
            ahead = _TASKS_AHEAD_A_THREAD * max(1, self._threads())
            running.extend(islice(futures, max(0, ahead - len(running))))
            if not running:
                return
            yield running.popleft()

    def _threads(self) -> int:
        try:
            threads = sum(self._client.nthreads().values())
        except Exception as error:
            raise JobError(f"{self._address}: the scheduler is gone ({reason_of(error)})") from error
        if not threads and not self._is_waiting:
            self._say(f"Waiting for a worker; start one with `dask worker {self._address} {WORKER_OPTIONS}`")
        self._is_waiting = not threads
        return threads

    def _result(self, future: Any) -> _Done:
        from distributed import KilledWorker

        while True:
            try:
                done = pickle.loads(future.result(_PATIENCE_SECONDS))
                break
            except TimeoutError:
                self._threads()
            except KilledWorker as error:
                raise RuntimeError("every worker that tried it died, perhaps for want of memory") from error
            except Exception as error:
                problem = f"its workers cannot run this job; each needs mmaerial {__version__}, and the model's files"
                raise JobError(f"{self._address}: {problem} ({reason_of(error)})") from error
        if isinstance(done, Exception):
            raise done
        return done


def work(recipe: bytes, part: bytes) -> bytes:
    """What a worker runs. An image's failure is returned; only the worker's own is raised."""
    with _loading:
        searcher = _searcher(recipe)
    try:
        return pickle.dumps(_done(searcher, *pickle.loads(part)))
    except Exception as error:
        return pickle.dumps((InputError if isinstance(error, InputError) else RuntimeError)(reason_of(error)))


def _done(searcher: Searcher, task: Task, stop_row: int | None, found: Detections | None) -> _Done:
    detector = searcher.detector
    raster = open_scene(task.image, detector.settings)
    plan, rows, draw = searcher.search(raster, task, stop_row)
    if found is not None:
        return _Done(plan, [], draw(found))
    if stop_row is not None:
        return _Done(plan, list(rows))
    if raster.is_windowed and detector.row_count(plan.scene) and len(detector.tiling(plan.scene).grid) > _TILES_A_TASK:
        return _Done(plan, [])  # worth sharing out
    searched, pictures = list(rows), None
    if not task.first_row and not plan.scene.uncountable:
        with suppress(Exception):  # the client then asks for them apart, and hears why
            pictures = draw(detector.merge(plan.scene, searched))
    return _Done(plan, searched, pictures)


@lru_cache(1)
def _searcher(stored: bytes) -> Searcher:
    recipe: Recipe = pickle.loads(stored)
    if recipe.version != __version__:
        raise InputError(f"one has {__version__}")
    model = load_model(recipe.files, recipe.device, recipe.settings.tile)
    return Searcher(SceneDetector(model, recipe.settings), recipe.needs)
