"""A sheet of sample crops, at the size at which the network will see them."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from mmaerial.formats import LabelSet
from mmaerial.rasters.raster import MemoryRaster, Patch
from mmaerial.tiling.cropping import Cropper
from mmaerial.visualization.drawing import class_layers, draw_scene
from mmaerial.workflows.init.sizing import Sizing

_ROWS, _COLUMNS, _ZOOM = 3, 4, 2


def sample_sheet(labels: LabelSet, sizing: Sizing, bands: Sequence[int] | None) -> np.ndarray:
    cropper = Cropper(sizing.crop, angles=(0,), mirror=False, near_object=1)
    labelled = [pair for pair in zip(labels.scenes, sizing.scales(labels), strict=True) if len(pair[0].objects)]
    opened = lru_cache(1)(lambda pick: labelled[pick][0].open(bands))
    cells = []
    for pick in np.linspace(0, len(labelled) - 1, _ROWS * _COLUMNS).round().astype(int):
        scene, scale = labelled[pick]
        pixels, objects, *_ = cropper(opened(pick), scene.objects, scale)
        enlarged = MemoryRaster(Patch(cv2.resize(pixels, None, fx=_ZOOM, fy=_ZOOM)))
        cell = draw_scene(enlarged, class_layers(objects.moved(_ZOOM)), enlarged.width)
        cells.append(np.pad(cell, ((2, 2), (2, 2), (0, 0)), constant_values=255))
    return np.vstack([np.hstack(cells[row * _COLUMNS : (row + 1) * _COLUMNS]) for row in range(_ROWS)])
