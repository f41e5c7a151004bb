from mmaerial.datasets.transforms.packing import PackCropInputs
from mmaerial.datasets.transforms.photometric import (
    ColourJitter,
    RandomCoarsen,
    RandomLight,
    RandomOptics,
    RandomSensor,
)

__all__ = ["ColourJitter", "PackCropInputs", "RandomCoarsen", "RandomLight", "RandomOptics", "RandomSensor"]
