"""GeoTIFF and the other formats that GDAL reads, by windows."""

import copy
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags, Resampling

from mmaerial.rasters.channels import Stretch, as_patch, checked_bands, picture_values
from mmaerial.rasters.decoded import gathered
from mmaerial.rasters.gdal_files import CACHE_BYTES, SEQUENTIAL_DRIVERS, open_dataset, reading
from mmaerial.rasters.jpeg_blocks import JpegBlocks
from mmaerial.rasters.locations import Location
from mmaerial.rasters.placing import georeference_in
from mmaerial.rasters.raster import Patch, Raster, Window, reduced_side

_COLOURS = ("red", "green", "blue")
_STRETCH_WINDOWS_A_SIDE, _STRETCH_WINDOW = 8, 256
_REMOTE_WINDOWS_A_SIDE = 3
_STRIP_CACHE_BYTES = 96 * 2**20  # a row of tiles is kept here instead
_BUFFER_BYTES = 16 * 2**20  # a guess, which keeps caches from holding too many files open


class GdalRaster(Raster):
    """The pixels as they are stored."""

    def __init__(self, location: Location, bands: Sequence[int] | None) -> None:
        self._location = location
        self._dataset = dataset = open_dataset(location)
        self.width, self.height = dataset.width, dataset.height
        self.georeference = georeference_in(dataset, location)
        self.is_windowed = dataset.driver not in SEQUENTIAL_DRIVERS
        self.in_strips = dataset.block_shapes[0][1] >= dataset.width

        self._step = 1
        # Shared with the reduced levels, so that one band of strips is held at a time.
        self._last_band: dict[tuple[int, int, int], Patch] = {}
        with reading(location):
            self._bands = checked_bands(location, bands, dataset.count) if bands else _picture_bands(dataset)
            first = self._bands[0]
            # GDAL calls the fourth of four bands alpha by default. One picked as a colour is not.
            self._alpha = next((band for band in _alpha_bands(dataset) if band not in self._bands), None)
            flags = dataset.mask_flag_enums[first - 1]
            self._has_mask = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags
            self._nodata = dataset.nodatavals[first - 1]
            self._dtype = np.dtype(dataset.dtypes[first - 1])
            self._palette = _palette(dataset, first)
            self._bits = int(dataset.tags(first, "IMAGE_STRUCTURE").get("NBITS", 8 * self._dtype.itemsize))
            self._is_negative = self._palette is None and "MINISWHITE" in dataset.tags(ns="IMAGE_STRUCTURE")
            is_turbo = self._bands == [1, 2, 3] and JpegBlocks.suit(dataset)
            self._blocks = JpegBlocks(location, dataset) if is_turbo and isinstance(location, Path) else None
            self.metadata = dataset.tags() | dataset.tags(ns="IMAGERY")
        declares_voids = self._has_mask or self._alpha is not None or self._nodata is not None
        self.may_have_voids = declares_voids or self._dtype.kind == "f"
        self.nbytes = _BUFFER_BYTES + (self._blocks.nbytes if self._blocks else 0)

    @property
    def xmp(self) -> str:
        with reading(self._location):
            return "".join(self._dataset.tags(ns="xml:XMP").values())

    def reduced(self, step: int) -> Raster:
        return self._level(step, self._stretch)

    def read(self, window: Window) -> Patch:
        if not self.in_strips:
            return gathered(window, self._read_piece)
        # A strip is decoded across its whole width, so keep that for the other tiles of the row.
        key = (self._step, window.y, window.height)
        if key not in self._last_band:
            self._last_band.clear()
            self._last_band[key] = gathered(Window(0, window.y, self.width, window.height), self._read_piece)
        pixels, valid = self._last_band[key]
        if window.width == self.width:
            return Patch(pixels, valid)
        columns = window.slices[1]
        return Patch(pixels[:, columns].copy(), None if valid is None else valid[:, columns].copy())

    def glimpse(self, step: int) -> np.ndarray:
        """Of strips, only every ``step``-th row is read."""
        if not self.in_strips or step > min(self.width, self.height):
            return super().glimpse(step)
        rows = (Window(0, y, self.width, 1) for y in range(step // 2, self.height // step * step, step))
        return np.vstack(
            [self.read(row).pixels[:, step // 2 : self.width // step * step : step].copy() for row in rows]
        )

    def valid_mask(self, step: int) -> np.ndarray | None:
        if not (self._has_mask or self._alpha):
            return super().valid_mask(step)
        level = self._level(step, None)
        return level._read_mask(Window(0, 0, level.width, level.height))

    def _level(self, step: int, stretch: Stretch | None) -> "GdalRaster":
        if step == 1:
            return self
        level = copy.copy(self)
        level._step, level._stretch = self._step * step, stretch
        level.width, level.height = reduced_side(self.width, step), reduced_side(self.height, step)
        return level

    def _read_piece(self, window: Window) -> Patch:
        stretch = self._stretch
        values, valid = self._read_values(window)
        if self._palette is not None:
            values = self._palette[values[..., 0]]
        return as_patch(values, valid, stretch)

    def _read_values(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        values = np.zeros((window.height, window.width, len(self._bands)), self._dtype)
        valid = self._read_mask(window)
        if valid is not None and not valid.any():
            return values, valid
        with reading(self._location, _STRIP_CACHE_BYTES if self.in_strips else CACHE_BYTES):
            if not (self._blocks and self._blocks.fill(values, window, self._step)):
                resampling = Resampling.average if self._palette is None else Resampling.nearest
                self._dataset.read(
                    self._bands, out=values.transpose(2, 0, 1), window=self._source(window), resampling=resampling
                )
        if valid is None and self._nodata is not None:
            # Void only where every channel says so: a shadow may well be 0 in one.
            valid = np.logical_or.reduce([channel != self._nodata for channel in values.transpose(2, 0, 1)])
        if self._is_negative:
            values = (2**self._bits - 1 if self._dtype.kind == "u" else 0) - values
        return values, valid

    def _read_mask(self, window: Window) -> np.ndarray | None:
        """GDAL's own heeds alpha only in two or four bands of integers, and only where there is no nodata value."""
        dataset, valid = self._dataset, None
        area = {"window": self._source(window), "out_shape": (window.height, window.width)}
        if self._has_mask:
            with reading(self._location):
                valid = dataset.read_masks(self._bands[0], **area) > 0
        if self._alpha:
            with reading(self._location):
                opaque = dataset.read(self._alpha, **area) > 0
            valid = opaque if valid is None else valid & opaque
        return valid

    def _source(self, window: Window) -> rasterio.windows.Window:
        whole = rasterio.windows.Window(*(side * self._step for side in window))
        return whole.crop(self._dataset.height, self._dataset.width)

    @cached_property
    def _stretch(self) -> Stretch | None:
        if self._palette is not None or (self._dtype == np.uint8 and self._bits == 8):
            return None
        if self._dtype == np.uint8:
            return Stretch(0, 2**self._bits - 1)
        if isinstance(self._location, Path):
            return Stretch.fitted(self._sample_values(_STRETCH_WINDOWS_A_SIDE))
        # Windows all over a remote file would fetch much of it.
        with reading(self._location):
            overviews = self._dataset.overviews(self._bands[0])
        steps = [step for step in overviews if max(self.width, self.height) >= step * _STRETCH_WINDOW]
        level = self._level(2 ** round(np.log2(max(steps, default=1))), None)
        return Stretch.fitted(level._sample_values(_REMOTE_WINDOWS_A_SIDE))

    def _sample_values(self, windows_a_side: int) -> np.ndarray:
        """Valid values from windows spread over the scene, and from more of them if it is nearly all void."""
        width, height = min(_STRETCH_WINDOW, self.width), min(_STRETCH_WINDOW, self.height)
        samples = []
        for count in (windows_a_side, 8 * windows_a_side):
            for y in _spread(self.height, height, count):
                for x in _spread(self.width, width, count):
                    values, valid = self._read_values(Window(x, y, width, height))
                    samples.append(picture_values(values if valid is None else values[valid]))
            # A flat window is a collar, and says nothing about the picture.
            if sum(len(sample) for sample in samples if len(sample) and np.ptp(sample)) >= width * height:
                break
        return np.concatenate(samples)


def _spread(side: int, window: int, most: int) -> list[int]:
    return np.linspace(0, side - window, min(most, -(-side // window))).astype(int).tolist()


def _band_names(dataset: rasterio.DatasetReader) -> tuple[list[str], list[str]]:
    """As the bands are described, and as they are declared."""
    described = [(name or "").strip().lower() for name in dataset.descriptions]
    return described, [colour.name for colour in dataset.colorinterp]


def _alpha_bands(dataset: rasterio.DatasetReader) -> list[int]:
    return [band for band, names in enumerate(zip(*_band_names(dataset), strict=True), 1) if "alpha" in names]


def _picture_bands(dataset: rasterio.DatasetReader) -> list[int]:
    """The bands named or declared as red, green and blue; failing that the first three, or the first."""
    for names in _band_names(dataset):
        if all(colour in names for colour in _COLOURS):
            return [names.index(colour) + 1 for colour in _COLOURS]
    alphas = _alpha_bands(dataset)
    opaque = [band for band in dataset.indexes if band not in alphas] or [1]
    return opaque[:3] if len(opaque) >= 3 else opaque[:1]


def _palette(dataset: rasterio.DatasetReader, band: int) -> np.ndarray | None:
    if dataset.colorinterp[band - 1] != ColorInterp.palette:
        return None
    table = np.zeros((2**16, 3), np.uint8)
    for index, colour in dataset.colormap(band).items():
        table[index] = colour[:3]
    return table
