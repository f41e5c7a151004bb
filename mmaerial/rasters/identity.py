"""What an image is made of, and whether that has changed."""

import os
from contextlib import suppress
from pathlib import Path

from mmaerial.rasters.locations import Location, Url
from mmaerial.rasters.mosaics import all_parts_of
from mmaerial.rasters.sidecars import sidecars_of
from mmaerial.utils.errors import InputError


def files_of(image: Location) -> list[Path]:
    """The files on this machine that an image is made of: itself, a mosaic's parts, and the sidecars of each."""
    if isinstance(image, Url):
        return []
    images = [image]
    with suppress(InputError):  # which is raised again when the image is opened
        images += [part.path for part in all_parts_of(image)]
    files = (file for each in dict.fromkeys(images) for file in (each, *sidecars_of(each)))
    return list(filter(os.path.isfile, dict.fromkeys(files)))


def identity_of(image: Location) -> str:
    """Changes when the image does, and costs no decoding. The change time catches edits that restore the date."""
    if isinstance(image, Url):
        from mmaerial.rasters.remote import version_of

        return ascii((str(image), version_of(image)))
    stats = [(os.path.realpath(file), file.stat()) for file in files_of(image)]
    versions = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    return ascii((os.path.realpath(image), versions))
