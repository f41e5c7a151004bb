"""GeoTIFF and every other format that GDAL reads."""

import copy
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from mmaerial.geo.georeference import Georeference
from mmaerial.rasters.channels import Stretch, as_patch, checked_bands, picture_values
from mmaerial.rasters.raster import MemoryRaster, Patch, Raster, Window, reduced_side
from mmaerial.rasters.sizes import check_size
from mmaerial.utils.errors import InputError, blame

_SEQUENTIAL_DRIVERS = ("JPEG", "PNG", "WEBP", "GIF")
_COLOURS = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
_STRETCH_WINDOWS_A_SIDE, _STRETCH_WINDOW = 8, 256
_PIXELS_AT_ONCE = 2**23
_SETTINGS = {
    "GDAL_CACHEMAX": 128 * 2**20,  # the default is a twentieth of the machine's memory
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,  # or a truncated file is grey
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # which does not notice truncation
    "GDAL_VRT_ENABLE_PYTHON": "NO",
}


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    with blame(path, "is truncated, damaged or not an image", RasterioError), rasterio.Env(**_SETTINGS):
        yield


def open_dataset(path: Path) -> rasterio.DatasetReader:
    with _reading(path), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        dataset = rasterio.open(path.absolute())
    if not dataset.count or dataset.dtypes[0].startswith("complex"):
        raise InputError(f"{path}: holds no picture")
    block_height, block_width = dataset.block_shapes[0]
    check_size(path, dataset.width, dataset.height, read_whole=dataset.driver in _SEQUENTIAL_DRIVERS)
    check_size(path, block_width, block_height, read_whole=True)
    return dataset


def open_file(path: Path, bands: Sequence[int] | None) -> Raster:
    raster = GdalRaster(path, bands)
    if raster.dataset.driver in _SEQUENTIAL_DRIVERS:
        return MemoryRaster(raster.read(Window(0, 0, raster.width, raster.height)), raster.georeference)
    return raster


class GdalRaster(Raster):
    nbytes = 16 * 2**20  # a guess at its buffers, which keeps caches from holding too many files open

    def __init__(self, path: Path, bands: Sequence[int] | None) -> None:
        self.path = path
        self.dataset = dataset = open_dataset(path)
        self.width, self.height = dataset.width, dataset.height
        if not dataset.transform.is_identity:
            self.georeference = Georeference(dataset.transform, dataset.crs or _crs_beside(path))

        self._step = 1
        self._levels: dict[int, GdalRaster] = {}
        self._bands = checked_bands(path, bands, dataset.count) if bands else _picture_bands(dataset)
        self._palette = _palette(dataset, self._bands[0])
        self._in_strips = dataset.block_shapes[0][1] >= dataset.width
        # Shared with the reduced levels, so that one band of strips is held at a time.
        self._last_band: dict[tuple[int, int, int], Patch] = {}
        is_8_bit = dataset.dtypes[self._bands[0] - 1] == "uint8" or self._palette is not None
        self._stretch = None if is_8_bit else Stretch.fitted(self._sample_values())

    def reduced(self, step: int) -> Raster:
        if step == 1:
            return self
        if step not in self._levels:
            level = self._levels[step] = copy.copy(self)
            level._levels, level._step = {}, self._step * step
            level.width, level.height = reduced_side(self.width, step), reduced_side(self.height, step)
        return self._levels[step]

    def read(self, window: Window) -> Patch:
        if not self._in_strips:
            return self._read_patch(window)
        # A strip is decoded across its whole width, so keep that for the other tiles of the row.
        key = (self._step, window.y, window.height)
        if key not in self._last_band:
            self._last_band.clear()
            self._last_band[key] = self._read_patch(Window(0, window.y, self.width, window.height))
        pixels, valid = self._last_band[key]
        if window.width == self.width:
            return Patch(pixels, valid)
        columns = window.slices[1]
        return Patch(pixels[:, columns].copy(), None if valid is None else valid[:, columns].copy())

    def _read_patch(self, window: Window) -> Patch:
        """In pieces, as a wide band of deep pixels needs many times its own size while it is stretched."""
        rows = max(1, _PIXELS_AT_ONCE // window.width)
        if window.height <= rows:
            return self._read_piece(window)
        pixels, valid = np.empty((window.height, window.width, 3), np.uint8), None
        for top in range(0, window.height, rows):
            piece = self._read_piece(window._replace(y=window.y + top, height=min(rows, window.height - top)))
            pixels[top : top + rows] = piece.pixels
            if piece.valid is not None:
                valid = np.ones(pixels.shape[:2], bool) if valid is None else valid
                valid[top : top + rows] = piece.valid
        return Patch(pixels, valid)

    def _read_piece(self, window: Window) -> Patch:
        values, valid = self._read_values(window)
        if self._palette is not None:
            values = self._palette[values[..., 0]]
        return as_patch(values, valid, self._stretch)

    def _read_values(self, window: Window) -> tuple[np.ndarray, np.ndarray | None]:
        dataset, band = self.dataset, self._bands[0]
        source = rasterio.windows.Window(*(side * self._step for side in window)).crop(dataset.height, dataset.width)
        values = np.zeros((window.height, window.width, len(self._bands)), dataset.dtypes[band - 1])
        flags = dataset.mask_flag_enums[band - 1]
        valid = None
        with _reading(self.path):
            if MaskFlags.per_dataset in flags and not self._alpha_is_picture():
                valid = dataset.read_masks(band, window=source, out_shape=values.shape[:2]) > 0
                if not valid.any():
                    return values, valid
            resampling = Resampling.average if self._palette is None else Resampling.nearest
            dataset.read(self._bands, window=source, out=values.transpose(2, 0, 1), resampling=resampling)
        if MaskFlags.nodata in flags and valid is None:
            # Void only where every channel says so: a shadow may well be 0 in one.
            nodata = dataset.nodatavals[band - 1]
            valid = np.logical_or.reduce([channel != nodata for channel in values.transpose(2, 0, 1)])
        return values, valid

    def _alpha_is_picture(self) -> bool:
        """GDAL calls the fourth of four bands alpha by default. One picked as a colour is not."""
        return any(self.dataset.colorinterp[band - 1] == ColorInterp.alpha for band in self._bands)

    def _sample_values(self) -> np.ndarray:
        """Valid values from windows spread over the scene."""
        width, height = min(_STRETCH_WINDOW, self.width), min(_STRETCH_WINDOW, self.height)
        samples = []
        for count in (_STRETCH_WINDOWS_A_SIDE, 8 * _STRETCH_WINDOWS_A_SIDE):
            for y in _spread(self.height, height, count):
                for x in _spread(self.width, width, count):
                    values, valid = self._read_values(Window(x, y, width, height))
                    samples.append(picture_values(values if valid is None else values[valid]))
            if sum(map(len, samples)) >= width * height:
                break
        return np.concatenate(samples)


def _crs_beside(path: Path) -> CRS | None:
    """GIS programs put a ``.prj`` beside a world file, which GDAL passes over."""
    projection = path.with_suffix(".prj")
    if not projection.is_file():
        return None
    with blame(projection, "holds no coordinate system", ValueError), rasterio.Env():
        return CRS.from_wkt(projection.read_text(encoding="utf-8-sig"))


def _spread(side: int, window: int, most: int) -> list[int]:
    return np.linspace(0, side - window, min(most, -(-side // window))).astype(int).tolist()


def _picture_bands(dataset: rasterio.DatasetReader) -> list[int]:
    """The bands declared or named as red, green and blue; failing that the first three, or the first."""
    for declared in (
        [(name or "").strip().lower() for name in dataset.descriptions],
        [colour.name for colour in dataset.colorinterp],
    ):
        if all(colour.name in declared for colour in _COLOURS):
            return [declared.index(colour.name) + 1 for colour in _COLOURS]
    opaque = [band for band, colour in enumerate(dataset.colorinterp, 1) if colour != ColorInterp.alpha] or [1]
    return opaque[:3] if len(opaque) >= 3 else opaque[:1]


def _palette(dataset: rasterio.DatasetReader, band: int) -> np.ndarray | None:
    if dataset.colorinterp[band - 1] != ColorInterp.palette:
        return None
    table = np.zeros((2**16, 3), np.uint8)
    for index, colour in dataset.colormap(band).items():
        table[index] = colour[:3]
    return table
