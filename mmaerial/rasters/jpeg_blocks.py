"""The blocks of a JPEG-compressed GeoTIFF, decoded by libjpeg-turbo from where GDAL says that they lie."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import rasterio
import simplejpeg

from mmaerial.rasters.raster import Window, halved, reduced_side

_ROWS_KEPT = 2048  # a row of tiles and the blocks that it cuts, which the next row needs again
_MOST_BYTES = 256 * 2**20
_MOST_DCT_STEP = 8


class JpegBlocks:
    def __init__(self, path: Path, dataset: rasterio.DatasetReader) -> None:
        self._height, self._width = dataset.block_shapes[0]
        self._is_tiled, self._has_overviews = self._width < dataset.width, bool(dataset.overviews(1))
        block_bytes = 3 * self._height * self._width
        # Strips are kept by the reader as whole rows of tiles.
        rows = _ROWS_KEPT if self._is_tiled else 0
        count = min(_MOST_BYTES, 3 * dataset.width * min(rows, dataset.height)) // block_bytes + 1
        tables = bytes.fromhex(dataset.get_tag_item("JPEGTABLES", "TIFF", 1) or "")
        self._block = lru_cache(count)(partial(_decode_block, path, dataset, tables))
        self.nbytes = count * block_bytes

    @staticmethod
    def suit(dataset: rasterio.DatasetReader) -> bool:
        is_ycbcr = dataset.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION") == "YCbCr JPEG"
        return is_ycbcr and dataset.driver == "GTiff" and dataset.dtypes == ("uint8",) * 3

    def fill(self, pixels: np.ndarray, window: Window, step: int) -> bool:
        """Read a window of the image reduced by ``step``.

        False where GDAL must read it, or refuse it: there are overviews, or a block is absent or odd.
        """
        if step > 1 and (self._has_overviews or self._height % step or (self._is_tiled and self._width % step)):
            return False
        width, height = reduced_side(self._width, step), self._height // step
        right, bottom = window.x + window.width, window.y + window.height
        try:
            for top in range(window.y - window.y % height, bottom, height):
                for left in range(window.x - window.x % width, right, width):
                    x, y = max(left, window.x), max(top, window.y)
                    part = Window(x, y, min(left + width, right) - x, min(top + height, bottom) - y)
                    block = self._block(left // width, top // height, step)
                    target = part._replace(x=x - window.x, y=y - window.y)
                    pixels[target.slices] = block[part._replace(x=x - left, y=y - top).slices]
        except (ValueError, OSError):
            return False
        return True


def _decode_block(
    path: Path, dataset: rasterio.DatasetReader, tables: bytes, column: int, row: int, step: int
) -> np.ndarray:
    offset, size = (
        int(dataset.get_tag_item(f"BLOCK_{key}_{column}_{row}", "TIFF", 1) or 0) for key in ("OFFSET", "SIZE")
    )
    with path.open("rb") as file:
        file.seek(offset)
        content = file.read(size)
    # The tables that all blocks share are a JPEG of their own, whose end and the block's start are dropped.
    content = tables[:-2] + content[2:] if tables else content
    first_step = min(step, _MOST_DCT_STEP)
    height, width = (-(-side // first_step) for side in dataset.block_shapes[0])
    room = np.empty((height, width, 3), np.uint8)  # which refuses a block that claims to be larger
    block = simplejpeg.decode_jpeg(content, min_width=width, buffer=room, strict=True)
    for _ in range((step // first_step).bit_length() - 1):
        block = halved(block)
    return block
