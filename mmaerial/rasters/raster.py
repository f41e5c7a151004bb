"""What inference needs from an image, and the version that lives in memory."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference

BLANK = 114  # the grey of padding and of pixels that hold no data


class Window(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


class Patch(NamedTuple):
    pixels: np.ndarray  # (H, W, 3) uint8 RGB
    valid: np.ndarray | None = None  # (H, W) bool, or None where every pixel holds data

    @property
    def is_void(self) -> bool:
        return self.valid is not None and not self.valid.any()


class Raster(ABC):
    """An image that is read by windows, from one thread."""

    width: int
    height: int
    georeference: "Georeference | None" = None
    nbytes: int = 0  # memory that it holds while open
    is_windowed: bool = False  # whether a window can be read without decoding all the rest
    may_have_voids: bool = True
    metadata: Mapping[str, str] = MappingProxyType({})  # GDAL's default and IMAGERY domains

    def read_all(self) -> Patch:
        return self.read(Window(0, 0, self.width, self.height))

    def valid_mask(self, step: int) -> np.ndarray | None:
        """Where the image reduced by ``step`` holds data, or None if it does everywhere."""
        if not self.may_have_voids:
            return None
        return self.reduced(step).read_all().valid

    def glimpse(self, step: int) -> np.ndarray:
        """The whole image reduced by ``step``, by whatever means is quickest."""
        return self.reduced(step).read_all().pixels

    def preload(self) -> None:  # noqa: B027 (most have nothing to do)
        """Do now whatever decoding the first read would. This alone may be called from another thread."""

    @abstractmethod
    def read(self, window: Window) -> Patch:
        """The pixels of a window that lies inside the image. The caller must not change them."""

    @abstractmethod
    def reduced(self, step: int) -> "Raster":
        """The image with each ``step`` x ``step`` block averaged; ``step`` is a power of two."""


def reduced_side(side: int, step: int) -> int:
    return max(1, side // step)


def reduction_step(scale: float) -> int:
    """The power of two that leaves a reduction of less than two, which bilinear sampling does cleanly."""
    return 2 ** max(0, int(np.floor(-np.log2(scale))))


def halved(pixels: np.ndarray) -> np.ndarray:
    width, height = reduced_side(pixels.shape[1], 2), reduced_side(pixels.shape[0], 2)
    return cv2.resize(pixels[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


def padded(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Filled out to the right and below, so coordinates stay as they are."""
    right, below = max(0, width - pixels.shape[1]), max(0, height - pixels.shape[0])
    if not right and not below:
        return pixels
    return cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(BLANK,) * 3)


def filled_out(pixels: np.ndarray, step: int) -> np.ndarray:
    """Padded until its sides are multiples of ``step``."""
    height, width = (side + -side % step for side in pixels.shape[:2])
    return padded(pixels, width, height)


class MemoryRaster(Raster):
    def __init__(self, patch: Patch, georeference: "Georeference | None" = None) -> None:
        self._patch = patch
        self._half: MemoryRaster | None = None
        self.height, self.width = patch.pixels.shape[:2]
        self.georeference = georeference
        self.nbytes = patch.pixels.nbytes * 4 // 3  # with its reductions

    def read(self, window: Window) -> Patch:
        pixels, valid = self._patch
        return Patch(pixels[window.slices], None if valid is None else valid[window.slices])

    def reduced(self, step: int) -> Raster:
        if step == 1:
            return self
        if self._half is None:
            pixels, valid = self._patch
            half_valid = None if valid is None else halved(valid.view(np.uint8)) > 0
            self._half = MemoryRaster(Patch(halved(pixels), half_valid))
        return self._half.reduced(step // 2)
