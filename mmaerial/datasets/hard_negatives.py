"""Places where the model lately raised a false alarm, to be shown to it again."""

import numpy as np
import torch

from mmaerial.tiling.cropping import Spot

_CAPACITY, _LEAST_TO_DRAW = 4096, 256


class HardNegatives:
    """A ring of ``scene, x, y, scale`` in shared memory: the trainer writes, and loader processes read."""

    def __init__(self) -> None:
        self._spots = torch.zeros(_CAPACITY, 4, dtype=torch.float64).share_memory_()
        self._count = torch.zeros((), dtype=torch.int64).share_memory_()

    def add(self, scene: int, spot: Spot) -> None:
        self._spots.numpy()[int(self._count) % _CAPACITY] = scene, *spot.point, spot.scale
        self._count += 1

    def draw(self) -> tuple[int, Spot] | None:
        count = min(int(self._count), _CAPACITY)
        if count < _LEAST_TO_DRAW:
            return None
        scene, x, y, scale = self._spots.numpy()[np.random.randint(count)].tolist()
        return int(scene), Spot(np.array([x, y]), scale)
