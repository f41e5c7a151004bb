"""Datasets that keep whole scenes, and cut crops and tiles on the fly."""

from mmaerial.datasets.joining import join_crops
from mmaerial.datasets.scene_dataset import SceneDataset
from mmaerial.datasets.transforms import (
    ColourJitter,
    PackCropInputs,
    RandomCoarsen,
    RandomLight,
    RandomOptics,
    RandomSensor,
)

__all__ = [
    "ColourJitter",
    "PackCropInputs",
    "RandomCoarsen",
    "RandomLight",
    "RandomOptics",
    "RandomSensor",
    "SceneDataset",
    "join_crops",
]
