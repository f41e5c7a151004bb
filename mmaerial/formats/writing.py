"""Choosing a writer by the output's extension. Each is imported when it is chosen."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from pkgutil import resolve_name

from mmaerial.formats.features import Layer
from mmaerial.formats.labels import LabelledScene
from mmaerial.utils.errors import InputError
from mmaerial.utils.own_outputs import IMAGE_FOLDER_FORMATS, mark_folder

Writer = Callable[[Path, Iterable[LabelledScene], Sequence[str]], None]
MapWriter = Callable[[Path, Sequence[Layer]], None]

# Objects by image, in pixels.
WRITERS = {
    ".csv": "table:write",
    ".json": "coco:write",
    ".yolo": "yolo:write",
    ".dota": "dota:write",
    ".voc": "voc:write",
    ".submission": "dota:write_submission",
}
# Each vehicle once, on the Earth.
MAP_WRITERS = {
    ".gpkg": "geopackage:write",
    ".geojson": "geojson:write",
    ".kml": "kml:write",
    ".shp": "shapefile:write",
}
FOLDER_FORMATS = (*IMAGE_FOLDER_FORMATS, ".submission")


def check_suffix(out: Path) -> None:
    if out.suffix.lower() not in (known := [*WRITERS, *MAP_WRITERS]):
        raise InputError(f"{out}: the extension chooses the format, and must be one of {' '.join(known)}")


def writer_for(out: Path) -> Writer:
    def write(path: Path, scenes: Iterable[LabelledScene], classes: Sequence[str]) -> None:
        resolve_name(f"{__package__}.{WRITERS[out.suffix.lower()]}")(path, scenes, classes)
        if out.suffix.lower() in IMAGE_FOLDER_FORMATS:
            mark_folder(path)

    return write


def map_writer_for(out: Path) -> MapWriter:
    return resolve_name(f"{__package__}.{MAP_WRITERS[out.suffix.lower()]}")
