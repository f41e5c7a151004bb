"""Images that are decoded whole: at first use, and into a temporary file if they are too large for memory."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import IO

import numpy as np

from mmaerial.rasters.orientation import UPRIGHT, shown, shown_size, stored_window
from mmaerial.rasters.raster import MemoryRaster, Patch, Raster, Window, reduced_side
from mmaerial.utils import limits
from mmaerial.utils.errors import blame

_PIXELS_AT_ONCE = 2**22
_ON_DISK = "/var/tmp"  # /tmp is often held in memory


class LazyRaster(Raster):
    """Calls ``decode`` once, when its pixels are first needed."""

    def __init__(self, width: int, height: int, decode: Callable[[], Raster]) -> None:
        self.width, self.height = width, height
        self.nbytes = 4 * min(width * height, limits.MAX_PIXELS_IN_MEMORY)  # with its reductions
        self._decode, self._lock = decode, threading.Lock()
        self._decoded: Raster | None = None

    def preload(self) -> None:
        self._pixels()

    def read(self, window: Window) -> Patch:
        return self._pixels().read(window)

    def reduced(self, step: int) -> Raster:
        return self if step == 1 else self._pixels().reduced(step)

    def _pixels(self) -> Raster:
        with self._lock:
            if self._decoded is None:
                self._decoded = self._decode()
            return self._decoded


def decoded(source: Raster, orientation: int = UPRIGHT) -> Raster:
    """A copy of ``source`` as viewers show it, for which that is read once from top to bottom."""
    return _copied(source.width, source.height, source.read, orientation, limits.MAX_PIXELS_IN_MEMORY)


def gathered(window: Window, read: Callable[[Window], Patch]) -> Patch:
    """``read(window)`` in pieces, as reading may need many times the memory of what it gives."""
    pieces = list(_bands(window))
    if len(pieces) == 1:
        return read(window)
    pixels, valid = np.empty((window.height, window.width, 3), np.uint8), None
    for piece in pieces:
        patch, rows = read(piece), slice(piece.y - window.y, piece.y - window.y + piece.height)
        pixels[rows] = patch.pixels
        if patch.valid is not None:
            valid = np.ones(pixels.shape[:2], bool) if valid is None else valid
            valid[rows] = patch.valid
    return Patch(pixels, valid)


def temporary_folder() -> str | None:
    return _ON_DISK if "TMPDIR" not in os.environ and os.access(_ON_DISK, os.W_OK) else None


def _bands(window: Window) -> Iterator[Window]:
    rows, end = max(1, _PIXELS_AT_ONCE // window.width), window.y + window.height
    return (window._replace(y=top, height=min(rows, end - top)) for top in range(window.y, end, rows))


def _copied(width: int, height: int, read: Callable[[Window], Patch], orientation: int, most_pixels: int) -> Raster:
    if width * height * (1 if orientation == UPRIGHT else 2) > most_pixels:  # a turn makes a second copy
        return _DiskRaster(width, height, read, orientation)
    return MemoryRaster(shown(gathered(Window(0, 0, width, height), read), orientation))


class _DiskRaster(Raster):
    """Rows as they were decoded, in files that have no name and so cannot be left behind."""

    def __init__(self, width: int, height: int, read: Callable[[Window], Patch], orientation: int) -> None:
        self.width, self.height = shown_size(width, height, orientation)
        self._row_pixels, self._orientation = width, orientation
        self._half: Raster | None = None
        self._has_voids = False
        folder = temporary_folder() or tempfile.gettempdir()
        with blame(folder, "cannot hold the decoded image; set TMPDIR to a folder with room", OSError):
            self._pixels, self._voids = self._new_file(folder), self._new_file(folder)
            for band in _bands(Window(0, 0, width, height)):
                pixels, valid = read(band)
                self._pixels.write(np.ascontiguousarray(pixels).data)
                if valid is not None:
                    self._has_voids = True
                    self._voids.seek(band.y * width)
                    self._voids.write(np.ascontiguousarray(~valid).data)
            self._voids.truncate(width * height if self._has_voids else 0)
            self._pixels.flush()
            self._voids.flush()

    def read(self, window: Window) -> Patch:
        stored = stored_window(window, self.width, self.height, self._orientation)
        pixels = self._cut(self._pixels, stored, 3)
        valid = self._cut(self._voids, stored, 1)[..., 0] == 0 if self._has_voids else None
        return shown(Patch(pixels, valid), self._orientation)

    def reduced(self, step: int) -> Raster:
        if step == 1:
            return self
        if self._half is None:
            width, height = reduced_side(self.width, 2), reduced_side(self.height, 2)
            self._half = _copied(width, height, self._read_half, UPRIGHT, limits.MAX_PIXELS_IN_MEMORY // 4)
        return self._half.reduced(step // 2)

    def _read_half(self, band: Window) -> Patch:
        whole = self.read(Window(0, 2 * band.y, self.width, min(2 * band.height, self.height)))
        return MemoryRaster(whole).reduced(2).read(band._replace(y=0))

    def _cut(self, file: IO[bytes], window: Window, channels: int) -> np.ndarray:
        """Mapped a few rows at a time, since what is mapped counts as this process's memory."""
        values = np.empty((window.height, window.width, channels), np.uint8)
        for band in _bands(window._replace(x=0, width=self._row_pixels)):
            shape, top = (band.height, band.width, channels), band.y - window.y
            rows = np.memmap(file, np.uint8, "r", band.y * band.width * channels, shape)
            values[top : top + band.height] = rows[:, window.slices[1]]
        return values

    def _new_file(self, folder: str) -> IO[bytes]:
        file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lives as long as the raster)
        weakref.finalize(self, file.close)
        return file
