"""A detection job: many images to one output, resumably."""

import shutil
import sys
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mmaerial.detector import load_model
from mmaerial.formats.labels import LabelledScene
from mmaerial.formats.writing import writer_for
from mmaerial.inference.scene_detector import SceneDetector, open_scene
from mmaerial.inference.settings import Settings
from mmaerial.predictors.catalogue import ModelFiles
from mmaerial.rasters import files_of, images_in
from mmaerial.scenes.detections import Detections, georeference_of
from mmaerial.surveys.zones import Zones
from mmaerial.utils.atomic_writes import check_outputs, staged
from mmaerial.utils.errors import InputError, blame
from mmaerial.workflows.detect.journal import Journal, fingerprint
from mmaerial.workflows.detect.previews import preview_paths, without_previews, write_preview
from mmaerial.workflows.detect.searching import Search, Searcher, Task

_MAP_FORMATS = {".geojson": True, ".gpkg": False}  # whether each needs a coordinate system


class _NothingDone(Exception):
    """Every image failed, so there is no output to write."""


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)
    zone_counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    finished: int = 0
    failed: int = 0


def list_images(sources: Sequence[Path]) -> list[Path]:
    images: dict[Path, Path] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder")
        found = images_in(source) if source.is_dir() else [source]
        if not found:
            raise InputError(f"{source}: holds no images")
        for image in found:
            images.setdefault(image.resolve(), image)
    return list(images.values())


class DetectionJob:
    """Rows go to a journal beside the output as they finish; it is deleted once the output is whole."""

    def __init__(
        self,
        sources: Sequence[Path],
        out: Path,
        model: ModelFiles,
        settings: Settings,
        *,
        preview: Path | None = None,
        zones: Path | None = None,
        device: str | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.out, self.summary = out, Summary()
        self._write = writer_for(out)
        self._images = without_previews(list_images(sources), preview)
        self._previews = preview_paths(preview, self._images)
        self.zones = Zones.read(zones) if zones else None
        self.zone_table = out.with_name(f"{out.stem}_zones.csv")

        shared_inputs = [*model.paths, *(self.zones.files if self.zones else [])]
        self._parts = {image: _parts_of(image) for image in self._images}
        outputs = [out, *self._previews.values(), *([self.zone_table] if zones else [])]
        check_outputs(outputs, chain(shared_inputs, *self._parts.values()))

        self.detector = SceneDetector(load_model(model, device, settings.tile), settings)
        self._key = fingerprint(shared_inputs, settings, device, getattr(self.detector.model, "config_text", None))
        self._searcher = Searcher(self.detector, self.zones)
        self._remote = (scheduler, model, device)

    def run(self) -> Summary:
        folder = self.out.with_name(f".{self.out.name}.partial")
        draft = folder / "draft" / self.out.name
        with blame(self.out, "cannot be written", OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with closing(Journal(folder / "journal.sqlite")) as journal, suppress(_NothingDone):
                shutil.rmtree(draft.parent, ignore_errors=True)
                draft.parent.mkdir()
                with closing(self._results(journal)) as results:
                    self._write(draft, results, self.detector.model.spec.classes)
                if self.zones:
                    with staged(self.zone_table) as path:
                        self.zones.write_counts(path, self.summary.zone_counts, self.detector.model.spec.classes)
                draft.replace(self.out)
            shutil.rmtree(folder)
        return self.summary

    def _results(self, journal: Journal) -> Generator[LabelledScene, None, None]:
        keys = {image: fingerprint(self._parts[image], self._key) for image in self._images}
        tasks = [Task(image, journal.scene(key), journal.row_count(key)) for image, key in keys.items()]
        done = [bool(task.scene and task.first_row == self.detector.tiling(task.scene).grid.rows) for task in tasks]
        if rows := sum(task.first_row for task in tasks):
            _say(f"Resuming: {rows} rows of tiles were already done")
        searches = self._searches([task for task, is_done in zip(tasks, done, strict=True) if not is_done])

        layout = "{percentage:3.0f}%|{bar}| {n:.1f}/{total} images [{elapsed}<{remaining}]"
        with tqdm(total=len(tasks), bar_format=layout, disable=None, leave=False) as bar:
            for number, (task, is_done) in enumerate(zip(tasks, done, strict=True)):
                search = Search(task.scene, iter(())) if task.scene and is_done else next(searches)
                try:
                    if isinstance(search, InputError):
                        raise search
                    yield self._delivered(task.image, self._merged(task, search, journal, keys[task.image], bar))
                except InputError as error:
                    self.summary.failed += 1
                    _say(f"mmaerial: {error if task.image.name in str(error) else f'{task.image}: {error}'}")
                bar.update(number + 1 - bar.n)
        if not self.summary.finished:
            raise _NothingDone

    def _searches(self, tasks: list[Task]) -> Iterator[Search | InputError]:
        scheduler, model, device = self._remote
        if scheduler is None:
            return self._searcher.searches(tasks)
        from mmaerial.workflows.detect.cluster import Recipe, cluster_searches

        files = ModelFiles(model.weights.absolute(), model.config and model.config.absolute())
        return cluster_searches(
            scheduler, Recipe(files, self.detector.settings, device, self._key), self._searcher, tasks
        )

    def _merged(self, task: Task, search: Search, journal: Journal, key: str, bar: Any) -> Detections:
        if (needs_crs := _MAP_FORMATS.get(self.out.suffix.lower())) is not None:
            georeference_of(Detections(scene=search.scene), task.image, on_earth=needs_crs)
        journal.add_scene(key, search.scene)
        grid = self.detector.tiling(search.scene).grid

        def new_rows() -> Iterator[Sequence[Detections]]:
            bar.update(0.999 * task.first_row / grid.rows)
            for number, row in enumerate(search.rows, task.first_row):
                journal.add_row(key, number, row)
                bar.update(0.999 / grid.rows)
                yield row

        return self.detector.merge(search.scene, chain(journal.rows(key, grid.columns), new_rows()))

    def _delivered(self, image: Path, found: Detections) -> LabelledScene:
        scene, zones = found.scene, None
        assert scene is not None
        if self.zones:
            found, zones = self.zones.sort(found, self.summary.zone_counts)
        if image in self._previews:
            write_preview(self._previews[image], open_scene(image, self.detector.settings), found)
        self.summary.counts.update(found.counts())
        self.summary.finished += 1
        _say(f"{image}: {len(found)} found at scale {scene.scale:.2f} ({scene.scale_reason})")
        return LabelledScene(image, found, zones=zones)


def _parts_of(image: Path) -> list[Path]:
    try:
        return files_of(image)
    except InputError:
        return [image] if image.exists() else []  # it is reported in its turn


def _say(message: str) -> None:
    tqdm.write(message, sys.stderr)
