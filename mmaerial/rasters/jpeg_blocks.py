"""The blocks of a JPEG-compressed GeoTIFF, decoded by libjpeg-turbo from where GDAL says that they lie."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import rasterio
import simplejpeg

from mmaerial.rasters.raster import Window

_ROWS_KEPT = 2048  # a row of tiles and the blocks that it cuts, which the next row needs again
_MOST_BYTES = 256 * 2**20


class JpegBlocks:
    def __init__(self, path: Path, dataset: rasterio.DatasetReader) -> None:
        self._height, self._width = dataset.block_shapes[0]
        block_bytes = 3 * self._height * self._width
        # Strips are kept by the reader as whole rows of tiles.
        rows = _ROWS_KEPT if self._width < dataset.width else 0
        count = min(_MOST_BYTES, 3 * dataset.width * min(rows, dataset.height)) // block_bytes + 1
        tables = bytes.fromhex(dataset.get_tag_item("JPEGTABLES", "TIFF", 1) or "")
        self._block = lru_cache(count)(partial(_decode_block, path, dataset, tables))
        self.nbytes = count * block_bytes

    @staticmethod
    def suit(dataset: rasterio.DatasetReader) -> bool:
        is_ycbcr = dataset.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION") == "YCbCr JPEG"
        return is_ycbcr and dataset.driver == "GTiff" and dataset.dtypes == ("uint8",) * 3

    def fill(self, pixels: np.ndarray, window: Window) -> bool:
        """False where a block is absent or odd, so that GDAL must read the window, or refuse it."""
        right, bottom = window.x + window.width, window.y + window.height
        try:
            for top in range(window.y - window.y % self._height, bottom, self._height):
                for left in range(window.x - window.x % self._width, right, self._width):
                    x, y = max(left, window.x), max(top, window.y)
                    part = Window(x, y, min(left + self._width, right) - x, min(top + self._height, bottom) - y)
                    block = self._block(left // self._width, top // self._height)
                    target = part._replace(x=x - window.x, y=y - window.y)
                    pixels[target.slices] = block[part._replace(x=x - left, y=y - top).slices]
        except (ValueError, OSError):
            return False
        return True


def _decode_block(path: Path, dataset: rasterio.DatasetReader, tables: bytes, column: int, row: int) -> np.ndarray:
    offset, size = (
        int(dataset.get_tag_item(f"BLOCK_{key}_{column}_{row}", "TIFF", 1) or 0) for key in ("OFFSET", "SIZE")
    )
    with path.open("rb") as file:
        file.seek(offset)
        content = file.read(size)
    # The tables that all blocks share are a JPEG of their own, whose end and the block's start are dropped.
    content = tables[:-2] + content[2:] if tables else content
    return simplejpeg.decode_jpeg(content, buffer=np.empty((*dataset.block_shapes[0], 3), np.uint8), strict=True)
