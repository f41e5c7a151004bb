"""Choosing a writer by the output's extension."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from mmaerial.formats import coco, dota, geojson, geopackage, table, voc, yolo
from mmaerial.formats.labels import LabelledScene
from mmaerial.utils.errors import InputError

Writer = Callable[[Path, Iterable[LabelledScene], Sequence[str]], None]

WRITERS: dict[str, Writer] = {
    ".csv": table.write,
    ".geojson": geojson.write,
    ".gpkg": geopackage.write,
    ".json": coco.write,
    ".yolo": yolo.write,
    ".dota": dota.write,
    ".voc": voc.write,
    ".submission": dota.write_submission,
}


def writer_for(out: Path) -> Writer:
    if out.suffix.lower() not in WRITERS:
        raise InputError(f"{out}: the extension chooses the format, and must be one of {' '.join(WRITERS)}")
    return WRITERS[out.suffix.lower()]
