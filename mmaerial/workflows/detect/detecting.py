"""Takes each image through its search, by way of the journal. Whatever goes wrong with one stays with it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from mmaerial.rasters import Location, Url, identity_of
from mmaerial.scenes.detections import Detections
from mmaerial.surveys.views import View
from mmaerial.utils.atomic_writes import staged
from mmaerial.utils.errors import InputError, JobError, UncountableError, reason_of
from mmaerial.workflows.detect.journal import Journal, fingerprint
from mmaerial.workflows.detect.progress import Progress
from mmaerial.workflows.detect.searching import Pictures, Search, Searcher, Searches, Task

Result = TypeVar("Result")

_MOST_DEATHS = 2


class Searched(NamedTuple):
    image: Location
    found: Detections
    view: View
    key: str  # in the journal


class Uncounted(NamedTuple):
    """An image that failed, or cannot be counted. ``may_pass`` where the fault may not be the image's own."""

    image: Location
    reason: str
    may_pass: bool = False

    @classmethod
    def of(cls, image: Location, error: Exception) -> "Uncounted":
        reason = reason_of(error).removeprefix(f"{image}: ").removeprefix(f"{image.absolute()}: ")
        if isinstance(error, InputError):
            return cls(image, reason, isinstance(image, Url))
        return cls(image, f"could not be searched ({reason})", True)


class _Resumed(NamedTuple):
    task: Task
    key: str
    purpose: str
    is_done: bool


@dataclass
class Detecting:
    """``job_key`` stands for the model and the settings. ``faults`` gathers the previews that could not be written."""

    searcher: Searcher
    journal: Journal
    job_key: str
    previews: Mapping[Location, Path]
    progress: Progress
    faults: list[str]

    def run(
        self, images: Sequence[Location], searches_for: Callable[[list[Task]], Searches]
    ) -> Iterator[Searched | Uncounted]:
        entries = [self._confined(image, self._resumed, image) for image in images]
        resumed = [entry for entry in entries if isinstance(entry, _Resumed)]
        if rows := sum(entry.task.first_row for entry in resumed):
            self.progress.say(f"Resuming: {rows} rows of tiles were already done")
        searches = searches_for([entry.task for entry in resumed if not entry.is_done])

        for number, (image, entry) in enumerate(zip(images, entries, strict=True)):
            result: Searched | Uncounted = (
                self._confined(image, self._watched, entry, None if entry.is_done else next(searches), number)
                if isinstance(entry, _Resumed)
                else entry
            )
            if isinstance(result, Uncounted):
                self.progress.say(f"mmaerial: {image}: {result.reason}")
            elif scene := result.found.scene:
                found = f"{len(result.found)} found{' in and around the zones' if self.searcher.needs.zones else ''}"
                self.progress.say(f"{image}: {found} at scale {scene.scale:.2f} ({scene.scale_reason})")
            self.progress.reach(number + 1)
            yield result

    def _confined(self, image: Location, step: Callable[..., Result], *arguments: object) -> Result | Uncounted:
        try:
            return step(*arguments)
        except JobError:
            raise
        except Exception as error:
            return Uncounted.of(image, error)

    def _resumed(self, image: Location) -> _Resumed | Uncounted:
        key, preview = fingerprint([], self.job_key, identity_of(image)), self.previews.get(image)
        purpose = ascii((preview, self.searcher.needs.backdrop_side))
        is_done = self.journal.has_pictures(key, purpose) and (preview is None or preview.exists())
        task = Task(image, self.journal.plan(key), self.journal.row_count(key), self.journal.deaths(key))
        if task.deaths >= _MOST_DEATHS:
            self.journal.set_deaths(key, 0)  # a later run may have more memory
            return Uncounted(image, "was passed over, as two runs were killed on it, perhaps for want of memory", True)
        return _Resumed(task, key, purpose, is_done)

    def _watched(self, entry: _Resumed, start: Callable[[], Search] | None, number: int) -> Searched:
        """A process that is killed can write nothing, so its death is entered beforehand."""
        self.journal.set_deaths(entry.key, entry.task.deaths + 1)
        try:
            return self._searched(entry, start, number)
        finally:
            self.journal.set_deaths(entry.key, 0)

    def _searched(self, entry: _Resumed, start: Callable[[], Search] | None, number: int) -> Searched:
        task, key = entry.task, entry.key
        detector, journal = self.searcher.detector, self.journal
        search = start() if start else None
        plan = search.plan if search else task.plan
        assert plan is not None
        if plan.scene.uncountable:
            raise UncountableError(f"has no count: {plan.scene.uncountable}")
        journal.add_plan(key, plan)
        grid = detector.tiling(plan.scene).grid

        def new_rows() -> Iterator[Sequence[Detections]]:
            for row_number, row in enumerate(search.rows if search else (), task.first_row):
                if task.deaths:
                    journal.set_deaths(key, 1)
                journal.add_row(key, row_number, row)
                self.progress.reach(number + row_number / grid.rows)
                yield row

        found = detector.merge(plan.scene, chain(journal.rows(key, grid.columns), new_rows()))
        if search:
            self._keep_pictures(entry, search, found)
        return Searched(task.image, found, plan.view, key)

    def _keep_pictures(self, entry: _Resumed, search: Search, found: Detections) -> None:
        """A picture that fails costs no results."""
        image, purpose, pictures = entry.task.image, entry.purpose, Pictures()
        try:
            pictures = search.draw(found)
            if pictures.preview:
                with staged(self.previews[image]) as draft:
                    draft.write_bytes(pictures.preview)
        except JobError:
            raise
        except Exception as error:
            purpose = ""
            self.faults.append(f"{image}: has no picture ({reason_of(error)})")
        self.journal.add_pictures(entry.key, purpose, pictures.backdrop)
