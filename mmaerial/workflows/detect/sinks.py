"""The last stage: a count as files."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np

from mmaerial.formats import geopackage, table
from mmaerial.formats.features import Columns, text_column
from mmaerial.formats.labels import LabelledScene
from mmaerial.formats.writing import map_writer_for, writer_for
from mmaerial.utils.atomic_writes import staged
from mmaerial.utils.errors import blame
from mmaerial.workflows.detect.counting import Count, CountedScene
from mmaerial.workflows.detect.layers import context_layers, vehicle_layers
from mmaerial.workflows.detect.outputs import Outputs

_DECIMALS = 8  # of a degree: a millimetre


def write_results(count: Count, outputs: Outputs, provenance: Callable[[], Mapping[str, str]]) -> None:
    """The file that ``--out`` names. It gets that name only when whole."""
    out, drafts = outputs.results, outputs.work_folder / "draft"
    draft = drafts / f"results{out.suffix}"
    with blame(out, "cannot be written", Exception):
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir()
        if outputs.format == ".gpkg":
            geopackage.update(out, draft, [*vehicle_layers(count), *context_layers(count, provenance())])
            return
        if outputs.is_map:
            own = vehicle_layers(count) if outputs.format == ".shp" else []
            map_writer_for(out)(draft, own if len(own) == 1 else vehicle_layers(count, in_degrees=True))
        else:
            _write_by_image(draft, count)

        for companion in outputs.companions:
            companion.unlink(missing_ok=True)
        # GDAL names a shapefile's parts in lower case. The one that makes the others a layer comes last.
        for part in sorted(drafts.iterdir(), key=lambda part: part.suffix.lower() == outputs.format):
            part.replace(out if part.suffix.lower() == outputs.format else out.with_suffix(part.suffix))


def write_zone_table(count: Count, path: Path) -> None:
    assert count.zone_table is not None
    with staged(path) as draft:
        table.write_columns(draft, count.zone_table.columns())


def write_unplaced(count: Count, path: Path) -> None:
    with staged(path) as draft:
        table.write(draft, map(_labelled, count.left_out), count.classes)


def write_uncounted(count: Count, path: Path) -> None:
    images, reasons = zip(*count.not_in_count, strict=True)
    with staged(path) as draft:
        table.write_columns(draft, {"image": text_column(images), "reason": text_column(reasons)})


def _write_by_image(path: Path, count: Count) -> None:
    scenes = count.counted if count.zones else count.scenes
    if path.suffix.lower() == ".csv":
        table.write(path, map(_labelled, scenes), count.classes, _further_columns(scenes))
    else:
        named = [LabelledScene(Path(str(scene.image)), scene.found) for scene in scenes]
        writer_for(path)(path, named, count.classes)


def _labelled(scene: CountedScene) -> LabelledScene:
    return LabelledScene(
        cast(Path, scene.image), scene.found
    )  # the table only prints it, and a Path would mangle a URL


def _further_columns(scenes: Sequence[CountedScene]) -> list[Columns]:
    """The zone, where there are zones; and the vehicle, where any image has a place or repeats another."""
    by_vehicle = any(scene.scene.georeference or not scene.is_best.all() for scene in scenes)

    def columns(scene: CountedScene) -> Columns:
        zones = {} if scene.zones is None else {"zone": scene.zones}
        if not by_vehicle:
            return zones
        degrees = scene.positions if scene.is_on_earth else np.full_like(scene.positions, np.nan)
        return {
            **zones,
            "vehicle": np.ma.masked_equal(scene.vehicles, 0),
            "longitude": np.ma.masked_invalid(((degrees[:, 0] + 180) % 360 - 180).round(_DECIMALS)),
            "latitude": np.ma.masked_invalid(degrees[:, 1].round(_DECIMALS)),
            "time": text_column([scene.surveyed.time]).repeat(len(degrees)),
        }

    return list(map(columns, scenes))
