"""When each image was taken."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from pathlib import PurePath
from typing import NamedTuple

_CAPTURE_KEYS = ("ACQUISITIONDATETIME", "ACQUISITION_DATE", "NITF_IDATIM", "EXIF_DATETIMEORIGINAL")
_DAY = r"(?<!\d)(?P<year>\d{4})(?P<mark>[-_:./]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
_IN_NAME = re.compile(_DAY + r"(?=(?:\d{6})?(?!\d))")
_IN_TAG = re.compile(_DAY + r"(?:[ T]?(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d))?")
_YEARS = range(1900, 2100)


class TaggedTimes(NamedTuple):
    """In ISO form, or empty. TIFF's own time often says when the file was ``saved``, and not when it was ``taken``."""

    taken: str = ""
    saved: str = ""

    @classmethod
    def of(cls, photo_time: str, metadata: Mapping[str, str]) -> "TaggedTimes":
        tags = {key.upper(): value for key, value in metadata.items()}
        taken = [photo_time, *(tags.get(key, "") for key in _CAPTURE_KEYS)]
        saved = [tags.get("TIFFTAG_DATETIME", "")]
        return cls(*(_first(map(_time, _IN_TAG.finditer("\n".join(texts)))) for texts in (taken, saved)))


def capture_times(paths: Sequence[PurePath], tagged: Sequence[TaggedTimes]) -> list[str]:
    """Of a job's images, in ISO form as the camera's clock showed it; only the day where no more is known; or empty.

    Beyond an image's own folder, those that hold the whole job say nothing of its date.
    """
    shared = len(os.path.commonprefix([path.parts for path in paths]))  # noqa: RUF071 (by part, and of URLs too)
    folders = [[path.parent.name, *reversed(path.parts[shared:-2])] for path in paths]
    by_name = _dates_in({path.stem for path in paths})
    by_folder = _dates_in({name for names in folders for name in names})
    return [
        _first([times.taken, by_name[path.stem], times.saved, *map(by_folder.__getitem__, names)])
        for path, times, names in zip(paths, tagged, folders, strict=True)
    ]


def _dates_in(names: set[str]) -> dict[str, str]:
    """Digits are a serial number or a grid reference where, in another name of that pattern, they are no date."""
    found = {
        name: {(re.sub(r"\d", "0", name), match.start()): _time(match) for match in _IN_NAME.finditer(name)}
        for name in names
    }
    numbers = {place for days in found.values() for place, day in days.items() if not day}
    return {name: _first(day for place, day in days.items() if place not in numbers) for name, days in found.items()}


def _time(match: re.Match[str]) -> str:
    fields = {name: int(digits) for name, digits in match.groupdict().items() if digits and name != "mark"}
    with suppress(ValueError):
        if fields["year"] in _YEARS:
            return (datetime if "hour" in fields else date)(**fields).isoformat()  # type: ignore[arg-type]
    return ""


def _first(times: Iterable[str]) -> str:
    return next(filter(None, times), "")
