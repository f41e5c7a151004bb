"""Pillow refuses even the header of the large photos that we exist for. Our own limits guard their pixels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from PIL import Image

_LIFTING = Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_LIFTING.acquire, after_in_parent=_LIFTING.release, after_in_child=_LIFTING.release)


@contextmanager
def any_size() -> Iterator[None]:
    """Only for opening a file: the limit is the whole program's, and its other threads may rely on it."""
    with _LIFTING:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit
