"""The files of results that can be scored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from mmaerial.formats import coco, table
from mmaerial.formats.pickles import Record, as_array, load_inert
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.tiling.tiles import Tiling
from mmaerial.utils.errors import InputError, blame

_QUADS_BY_COLUMNS = {4: geometry.quads_from_boxes, 5: geometry.quads_from_rects, 8: geometry.quads_from_corners}


def read_results(path: Path, classes: Sequence[str], coco_file: Path | None = None) -> dict[str, Detections]:
    """Each image's detections, by the name that the file gives it.

    Args:
        classes: for a dump that names none.
        coco_file: the data set whose ids a list of COCO results uses.
    """
    if path.suffix.lower() == ".json":
        return coco.read_results(path, coco_file)
    if path.suffix.lower() in (".pkl", ".pickle"):
        with blame(path, "is not what MMDetection's test script dumps", Exception), path.open("rb") as file:
            return _merged_dump(path, load_inert(file), classes)
    return table.read(path)


def _merged_dump(path: Path, samples: list[dict], classes: Sequence[str]) -> dict[str, Detections]:
    """A scene dataset's samples are tiles, and any other's are whole images."""
    by_image = defaultdict(list)
    for sample in samples:
        by_image[sample["img_path"]].append(sample)
    results = {}
    for image, parts in by_image.items():
        names = tuple(map(str, parts[0].get("classes") or classes))
        found = _merged_tiles(parts) if "tiling" in parts[0] else _detections(parts[0]["pred_instances"])
        if not ((found.labels >= 0) & (found.labels < len(names))).all():
            raise InputError(f"{path}: has more classes than {list(names)}; give the model's, in order, with --classes")
        results[str(image)] = Detections.of(found.quads, found.scores, found.labels, classes=names)
    return results


def _merged_tiles(samples: list[dict]) -> Detections:
    state = samples[0]["tiling"].state
    tiling = Tiling(**{field.name: _plain(state[field.name]) for field in fields(Tiling) if field.name in state})
    placed = {}
    for sample in samples:
        tile, valid = _plain(sample["tile"]), sample["valid"] and as_array(sample["valid"])
        placed[tile] = tiling.place(tile, _detections(sample["pred_instances"]), valid)
    rows = (
        [placed.get(tile, Detections()) for tile in tiling.grid.tiles_in_row(row)] for row in range(tiling.grid.rows)
    )
    return Detections.concatenate(list(tiling.merge(rows)))


def _detections(instances: dict[str, Record]) -> Detections:
    boxes = as_array(instances.get("quads") or instances["bboxes"])
    quads = _QUADS_BY_COLUMNS[8 if boxes.ndim == 3 else boxes.shape[1]](boxes)
    return Detections.of(quads, as_array(instances["scores"]), as_array(instances["labels"]))


def _plain(value: Any) -> Any:
    return as_array(value).item() if isinstance(value, Record) else value
