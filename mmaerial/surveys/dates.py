"""When an image was taken."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from pathlib import PurePath

_CAPTURE_KEYS = ("ACQUISITIONDATETIME", "ACQUISITION_DATE", "NITF_IDATIM", "EXIF_DATETIMEORIGINAL")
_DAY = r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<mark>[-_:./]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
_IN_NAME = re.compile(_DAY + r"(?=(?:\d{6})?(?!\d))")
_IN_TAG = re.compile(_DAY + r"(?:[ T]?(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d))?")


def capture_time(path: PurePath, photo_time: str, metadata: Mapping[str, str]) -> str:
    """In ISO form, as the camera's clock showed it; only the day where no more is known; or empty.

    TIFF's own date comes after the file's name, as it often says when the file was exported.
    """
    tags = {key.upper(): value for key, value in metadata.items()}
    sources = [
        *((_IN_TAG, text) for text in (photo_time, *(tags.get(key, "") for key in _CAPTURE_KEYS))),
        (_IN_NAME, path.stem),
        (_IN_TAG, tags.get("TIFFTAG_DATETIME", "")),
        (_IN_NAME, path.parent.name),
    ]
    for pattern, text in sources:
        for match in pattern.finditer(text):
            fields = {name: int(digits) for name, digits in match.groupdict().items() if digits and name != "mark"}
            with suppress(ValueError):
                return (datetime if "hour" in fields else date)(**fields).isoformat()  # type: ignore[arg-type]
    return ""
