"""A detection job, as a stream: sources, detection in each scene, the count over all scenes, sinks."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mmaerial import __version__
from mmaerial.detector import load_model
from mmaerial.formats import shapefile
from mmaerial.inference.scene_detector import SceneDetector, open_scene
from mmaerial.inference.settings import Settings
from mmaerial.predictors.catalogue import ModelFiles
from mmaerial.rasters import Location, Skipped
from mmaerial.utils.errors import InputError, JobError, blame, reason_of
from mmaerial.visualization.backdrops import backdrop_side
from mmaerial.workflows.detect import sinks
from mmaerial.workflows.detect.counting import Count, count
from mmaerial.workflows.detect.detecting import Detecting
from mmaerial.workflows.detect.journal import Journal, fingerprint, journal_in
from mmaerial.workflows.detect.outputs import Outputs
from mmaerial.workflows.detect.progress import Progress
from mmaerial.workflows.detect.searching import Needs, ReadAhead, Searcher, Searches, Task, local_searches
from mmaerial.workflows.detect.sources import list_sources

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference
    from mmaerial.surveys.zones import Zones


class ZoneChoice(NamedTuple):
    path: Path
    layer: str | None = None
    field: str | None = None

    @property
    def files(self) -> list[Path]:
        """With a shapefile's companions."""
        return [self.path, *(shapefile.companions(self.path) if self.path.suffix.lower() == ".shp" else ())]


@dataclass
class Outcome:
    """``faults`` are the pictures and further files that could not be made."""

    count: Count
    skipped: list[Skipped]
    terms: str
    faults: list[str]
    written: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class DetectionJob:
    """Work goes to a journal beside the output as it finishes, which is deleted once nothing is left to do."""

    sources: Sequence[str]
    outputs: Outputs
    model: ModelFiles
    settings: Settings = field(default_factory=Settings)
    zones: ZoneChoice | None = None
    device: str | None = None
    scheduler: str | None = None

    def run(self) -> Outcome:
        outputs, zone_files = self.outputs, self.zones.files if self.zones else []
        images, skipped = list_sources(self.sources, [*outputs.files(with_zones=True), *zone_files], outputs.preview)
        outputs.check(images, self.model.paths, zone_files)

        with ExitStack() as stack:
            progress = stack.enter_context(closing(Progress(len(images))))
            needs = self._needs(images, progress)
            is_fresh = not outputs.work_folder.exists()  # or else the first image may be what killed the last run
            journal, faults = stack.enter_context(journal_in(outputs.work_folder)), list[str]()
            reader = stack.enter_context(closing(ReadAhead(needs)))
            if is_fresh and not self.scheduler:
                reader.start(images[0], self.settings)
            model = load_model(self.model, self.device, self.settings.tile)
            searcher = Searcher(SceneDetector(model, self.settings), needs)
            searched_for = (
                needs.zones and needs.zones.digest,
                needs.alone,
                needs.footprint,
                getattr(model, "config_text", None),
            )
            key = fingerprint(self.model.paths, self.settings, self.device, searched_for)

            searches = self._searches(stack, searcher, reader, key, progress)
            results = Detecting(searcher, journal, key, outputs.previews(images), progress, faults).run(
                images, searches
            )
            try:
                outcome = Outcome(count(results, model.spec.classes, needs), skipped, model.spec.terms, faults)
            except InputError as error:
                journal.is_needed = isinstance(error, JobError)  # any other is a fault in the zones
                raise
            for scene in outcome.count.scenes:
                if scene.left_out:
                    progress.say(f"{scene.image}: is not in the count, as it {scene.left_out}")
                elif scene.surveyed.view.tags.plane and scene.surveyed.lacks and not needs.alone:
                    progress.say(f"{scene.image}: has no place, as {scene.surveyed.lacks}")
            self._deliver(outcome, needs, journal, partial(self._provenance, searcher.detector))
            journal.is_needed = bool(faults) or any(one.may_pass for one in outcome.count.uncounted)
        return outcome

    def _searches(
        self, stack: ExitStack, searcher: Searcher, reader: ReadAhead, key: str, progress: Progress
    ) -> Callable[[list[Task]], Searches]:
        if self.scheduler is None:
            return partial(local_searches, searcher, reader=reader)
        from mmaerial.workflows.detect.cluster import Cluster, Recipe

        files = ModelFiles(self.model.weights.absolute(), self.model.config and self.model.config.absolute())
        recipe = Recipe(files, self.settings, self.device, searcher.needs, key)
        cluster = stack.enter_context(closing(Cluster(self.scheduler, recipe, progress.say)))
        return partial(cluster.searches, searcher.detector)

    def _needs(self, images: Sequence[Location], progress: Progress) -> Needs:
        outputs, zones = self.outputs, self._read_zones(images)
        for note in zones.notes if zones else ():
            progress.say(note)
        return Needs(
            zones,
            place=outputs.is_map or zones is not None,
            place_on_earth=(outputs.is_map and outputs.format != ".gpkg") or bool(zones and zones.is_on_earth),
            footprint=bool(zones or outputs.report or outputs.format == ".gpkg"),
            preview_suffix=outputs.preview.suffix if outputs.preview else None,
            backdrop_side=backdrop_side(len(images)) if outputs.report else None,
            alone=len(images) == 1,
        )

    def _read_zones(self, images: Sequence[Location]) -> "Zones | None":
        if self.zones is None:
            return None
        from mmaerial.surveys.zones import Zones

        def first_georeference() -> "Georeference | None":
            for image in images:
                with suppress(Exception):  # it is reported in its turn
                    if georeference := open_scene(image, self.settings).georeference:
                        return georeference
            return None

        return Zones.read(*self.zones, first_georeference)

    def _deliver(
        self, outcome: Outcome, needs: Needs, journal: Journal, provenance: Callable[[], dict[str, str]]
    ) -> None:
        """The results come first, so that no lesser file's failure can cost them."""
        outputs, whole = self.outputs, outcome.count
        if not whole.scenes:
            return
        if whole.counted:
            sinks.write_results(whole, outputs, provenance)
            outcome.written.append(outputs.results)

        further: dict[Path, Callable[[Count, Path], None] | None] = {
            outputs.unplaced: sinks.write_unplaced if whole.left_out and needs.place else None,
            outputs.uncounted: sinks.write_uncounted if whole.not_in_count else None,
        }
        if whole.zone_table:
            further = {outputs.zone_table: sinks.write_zone_table, **further}
        if outputs.report and whole.counted:
            from mmaerial.workflows.detect.report import write_report

            further[outputs.report] = partial(write_report, journal, provenance())
        for path, write in further.items():
            try:
                with blame(path, "cannot be written", Exception):
                    if write is None:
                        path.unlink(missing_ok=True)  # an earlier run's, which is no longer true
                    else:
                        write(whole, path)
                        outcome.written.append(path)
            except (InputError, MemoryError) as error:
                outcome.faults.append(reason_of(error))

    def _provenance(self, detector: SceneDetector) -> dict[str, str]:
        settings = replace(detector.settings, score=detector.score, tile=detector.tile, overlap=detector.overlap)
        with self.model.weights.open("rb") as weights:
            checksum = hashlib.file_digest(weights, "sha256").hexdigest()
        return {
            "version": f"mmaerial {__version__}",
            "model": ", ".join(path.name for path in self.model.paths),
            "weights_sha256": checksum,
            "terms": detector.model.spec.terms,
            "settings": json.dumps({name: value for name, value in asdict(settings).items() if value is not None}),
            "zones": self.zones.path.name if self.zones else "",
        }
