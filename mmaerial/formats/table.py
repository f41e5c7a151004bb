"""Results as CSV: one row for each object, in pixels."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mmaerial.formats.labels import LabelledScene, named_objects
from mmaerial.formats.text import Row, read_text
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError, blame

COLUMNS = ("image", "label", "score", "x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def as_text(name: str) -> str:
    """With a leading apostrophe where a spreadsheet would take the name for a formula."""
    return f"'{name}" if _FORMULA.match(name) else name


@contextmanager
def csv_writer(path: Path) -> Iterator[Any]:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield csv.writer(file)


def write(
    path: Path,
    scenes: Iterable[LabelledScene],
    classes: Sequence[str],
    more: Sequence[Mapping[str, np.ndarray]] = (),
) -> None:
    """``more`` has further columns for each scene, under the same names for all."""
    labels = [as_text(name) for name in classes]
    with csv_writer(path) as writer:
        writer.writerow([*COLUMNS, *(more[0] if more else ())])
        for number, scene in enumerate(scenes):
            objects = scene.objects
            columns = [
                [as_text(str(scene.image))] * len(objects),
                [labels[label] for label in objects.labels.tolist()],
                objects.scores.round(4).tolist(),
                *objects.quads.reshape(-1, 8).T.round(2).tolist(),
                *(map(_cells, more[number].values()) if more else ()),
            ]
            writer.writerows(zip(*columns, strict=True))


def write_columns(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    """Any table. A masked value is an empty cell."""
    with csv_writer(path) as writer:
        writer.writerow(map(as_text, columns))
        writer.writerows(zip(*map(_cells, columns.values()), strict=True))


def _cells(column: np.ndarray) -> list:
    return list(map(as_text, column)) if column.dtype == object else column.tolist()


def read(path: Path) -> dict[str, Detections]:
    """Each image's detections, by the image's name as the file gives it."""
    with blame(path, "is not valid CSV", csv.Error):
        rows = list(_rows(path))
    try:
        numbers: np.ndarray = np.array([row.fields[2:] for row in rows], float).reshape(-1, 9)
    except ValueError:
        numbers = np.full((1, 9), np.nan)
    if not np.isfinite(numbers).all():
        # The slow way, which reads decimal commas and can name a bad line.
        numbers = np.array([row._replace(fields=[f.replace(",", ".") for f in row.fields]).numbers(2) for row in rows])
    for index in np.flatnonzero((numbers[:, 0] < 0) | (numbers[:, 0] > 1))[:1]:
        raise rows[index].error(f"the score {numbers[index, 0]:g} is not from 0 to 1")

    found = named_objects(geometry.quads_from_corners(numbers[:, 1:]), [row.fields[1].strip() for row in rows])
    found = replace(found, scores=numbers[:, 0], classes=tuple(map(_as_written, found.classes)))
    by_image = defaultdict(list)
    for index, row in enumerate(rows):
        by_image[row.fields[0].strip()].append(index)
    return {_as_written(image): found[indices] for image, indices in by_image.items()}


def _rows(path: Path) -> Iterator[Row]:
    """The rows below the header, with the columns in our order."""
    text = read_text(path)
    header = re.search(r'(?im)^.*\bscore"? *([,;\t]).*$', text)
    if header is None:
        raise InputError(f"{path}:1: expected a header with the columns {','.join(COLUMNS)}")
    above = text.count("\n", 0, header.start())
    reader = csv.reader(io.StringIO(text[header.start() :]), delimiter=header[1], skipinitialspace=True)
    names = [name.strip().lower() for name in next(reader)]
    if missing := [name for name in COLUMNS if name not in names]:
        raise InputError(f"{path}:{above + 1}: the header lacks the columns {','.join(missing)}")
    places = [names.index(name) for name in COLUMNS]
    needed = max(places) + 1
    for fields in reader:
        if any(map(str.strip, fields)):
            if len(fields) < needed or any(fields[len(names) :]):
                raise Row(path, above + reader.line_num, fields).error(
                    f"expected {len(names)} columns, not {len(fields)}"
                )
            row = Row(path, above + reader.line_num, [fields[place] for place in places])
            if not row.fields[0].strip() or not row.fields[1].strip():
                raise row.error("the image and the label cannot be empty")
            yield row


def _as_written(name: str) -> str:
    return name[1:] if name.startswith("'") and _FORMULA.match(name) else name
