"""The first stage: which images a job searches."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path

from mmaerial.rasters import Listing, find_images, location_of
from mmaerial.utils.errors import InputError
from mmaerial.utils.own_outputs import is_own_folder, is_own_picture


def list_sources(sources: Sequence[str], own_files: Iterable[Path], preview: Path | None) -> Listing:
    """Never anything that we drew or wrote. ``own_files`` are this job's other files, which need no mention."""
    named = set(map(location_of, sources))
    own_names = set(map(os.path.abspath, own_files))
    is_output_folder = cache(is_own_folder)

    def is_ours(path: Path) -> bool:
        folders_found = takewhile(lambda folder: folder not in named, path.parents)
        return os.path.abspath(path) in own_names or any(map(is_output_folder, folders_found)) or is_own_picture(path)

    images, skipped = find_images(sources, is_ours)
    # A shell's `*.jpg` names previews too.
    kept = [image for image in images if not (image in named and isinstance(image, Path) and is_own_picture(image))]
    if not kept:
        raise InputError(f"{images[0]}: is a picture of results that mmaerial drew; name the image itself")
    if preview:  # an editor may have stripped the mark
        stems, pattern = {image.stem for image in kept}, re.compile(rf"{re.escape(preview.stem)}_\d+_(.*)")
        kept = [image for image in kept if not ((match := pattern.fullmatch(image.stem)) and match[1] in stems)]
    return Listing(kept, skipped)
