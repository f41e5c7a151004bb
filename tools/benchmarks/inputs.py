"""Large inputs, built from the real scenes."""

from pathlib import Path

import cv2
import numpy as np
import rasterio

from mmaerial.rasters import images_in
from mmaerial.visualization.demo import draw_demo_scene

# 0.2 m a pixel makes the scenes' cars 4.5 m long.
_PLACE = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.2, 0, 500_000, 0, -0.2, 5_300_000)}
_BLOCK = 512


def large_scenes(data: Path) -> list[Path]:
    return images_in(data / "large-scenes/images")


def patchwork(data: Path) -> np.ndarray:
    """The three large scenes side by side, in BGR."""
    return np.hstack([np.asarray(cv2.imread(str(path)))[:4096] for path in large_scenes(data)])


def repeated(pattern: np.ndarray, top: int, height: int, width: int) -> np.ndarray:
    return pattern.take(range(top, top + height), 0, mode="wrap").take(range(width), 1, mode="wrap")


def write_mosaic(path: Path, pattern: np.ndarray, side: int, tiled: bool, filled: float = 1.0) -> Path:
    """A JPEG-compressed GeoTIFF. Only its left ``filled`` share holds data, by an internal mask."""
    layout = {"tiled": True, "blockxsize": _BLOCK, "blockysize": _BLOCK} if tiled else {"blockysize": 16}
    profile = {"count": 3, "dtype": "uint8", "compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 90}
    with (
        rasterio.Env(GDAL_CACHEMAX=2**28),
        rasterio.open(
            path, "w", width=side, height=side, bigtiff="yes", num_threads=2, **profile, **layout, **_PLACE
        ) as file,
    ):
        for top in range(0, side, _BLOCK):
            window = rasterio.windows.Window(0, top, side, min(_BLOCK, side - top))
            band = repeated(pattern, top, window.height, side)
            band[:, round(side * filled) :] = 0
            file.write(band.transpose(2, 0, 1), [3, 2, 1], window)
            if filled < 1:
                file.write_mask(np.broadcast_to(np.arange(side) < round(side * filled), band.shape[:2]), window)
    return path


def write_car_park(folder: Path) -> Path:
    """A photo of 16 megapixels, tiled with the fullest part of a drawn car park."""
    picture, cars = draw_demo_scene(1, 1)
    x, y = np.median(cars.rects[:, :2], 0).astype(int)
    cv2.imwrite(str(folder / "park.jpg"), repeated(picture[y - 110 : y + 110, x - 150 : x + 150, ::-1], 0, 4000, 4000))
    return folder / "park.jpg"
