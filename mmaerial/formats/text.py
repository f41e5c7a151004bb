"""Label text files, as people save them."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from mmaerial.utils import limits
from mmaerial.utils.errors import InputError, blame

_SNIFF_BYTES = 2**16
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_NUMBERS_APART = re.compile(r"\d\"?[\s;]+\"?[-+]?\d")
_FIELD = re.compile(r'[^\s,;"]+')
_SETTING = re.compile(r"\s*[A-Za-z_ ]+:")  # such as DOTA's `gsd:0.13`
_COLUMN_NAME = re.compile(r"(?i)(class|c?x|center)(?![a-z])")
_NUMBER = re.compile(r"[-+]?\.?\d")


class Row(NamedTuple):
    path: Path
    line: int
    fields: list[str]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}:{self.line}: {problem}")

    def expect(self, counts: tuple[int, ...], layout: str) -> None:
        if len(self.fields) not in counts:
            raise self.error(f"expected {layout}, but found {len(self.fields)} columns")

    def numbers(self, start: int = 0, stop: int | None = None) -> list[float]:
        return [self._number(field) for field in self.fields[start:stop]]

    def whole_number(self, column: int) -> int:
        value = self._number(self.fields[column])
        if value != int(value) or value < 0:
            raise self.error(f"{self.fields[column]!r} is not a whole number of 0 or more")
        return int(value)

    def looked_up(self, column: int, names: Mapping[int, str]) -> str:
        """The class's name. The published files hold a few numbers that their own lists lack."""
        number = self.whole_number(column)
        return names.get(number, f"type-{number}")

    def _number(self, field: str) -> float:
        try:
            value = float(field)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{field!r} is not a number")
        return value


def read_text(path: Path) -> str:
    with blame(path, "cannot be read as UTF-8 text", OSError, UnicodeError):
        if path.stat().st_size > limits.MAX_LABEL_BYTES:
            raise InputError(f"{path}: past the limit of {limits.MAX_LABEL_BYTES:,} bytes for a label file")
        text = path.read_text(encoding="utf-8-sig")
    if "\0" in text:
        raise InputError(f"{path}: cannot be read as UTF-8 text (it holds zero bytes, as UTF-16 does)")
    return text


def tidy_name(name: str) -> str:
    """With plain spaces, as a user would type it."""
    return " ".join(name.split())


def start_of(path: Path) -> bytes:
    """Enough of a file to tell its format by."""
    with blame(path, "cannot be read", OSError), path.open("rb") as file:
        return file.read(_SNIFF_BYTES)


def read_xml(path: Path) -> ElementTree.Element:
    """With its tags free of namespaces."""
    with blame(path, "is not valid XML", ElementTree.ParseError):
        document = ElementTree.fromstring(read_text(path).lstrip())
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    return document


def read_rows(path: Path) -> list[Row]:
    """The data rows, split at spaces, tabs, commas or semicolons, without blank, comment and header lines."""
    rows: list[Row] = []
    prose: list[Row] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = line.partition("#")[0]
        if "," in line and _NUMBERS_APART.search(line):
            line = _DECIMAL_COMMA.sub(".", line)
        fields = _FIELD.findall(line)
        if not fields or fields[0][0] == "@" or (not rows and _SETTING.match(line)):
            continue
        is_header = not rows and not any(map(_NUMBER.match, fields))
        (prose if is_header else rows).append(Row(path, number, fields))
    if prose and not rows and not any(_COLUMN_NAME.match(field) for field in prose[-1].fields):
        raise prose[0].error("expected labels, but found only text")
    return rows
