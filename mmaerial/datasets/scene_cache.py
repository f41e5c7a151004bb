"""Decoded scenes, kept within a memory budget."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from mmaerial.formats import LabelledScene
from mmaerial.rasters.raster import Raster

_CROPS_FOR_EACH_DECODING = 32


class SceneCache:
    def __init__(self, scenes: Sequence[LabelledScene], bands: Sequence[int] | None, budget_bytes: float) -> None:
        self._scenes, self._bands, self._budget = scenes, bands, budget_bytes
        self._held: OrderedDict[int, Raster] = OrderedDict()
        self._is_full = False
        self._requests_since_decoding = 0

    def __getitem__(self, scene: int) -> Raster:
        if scene not in self._held:
            self._held[scene] = self._scenes[scene].open(self._bands)
            self._requests_since_decoding = 0
            while len(self._held) > 1 and sum(raster.nbytes for raster in self._held.values()) > self._budget:
                self._held.popitem(last=False)
                self._is_full = True
        return self._held[scene]

    def affordable(self, scene: int) -> int:
        """This scene or, if the set does not fit and another was decoded just now, one that is held."""
        self._requests_since_decoding += 1
        if scene in self._held or not self._is_full or self._requests_since_decoding > _CROPS_FOR_EACH_DECODING:
            return scene
        return int(np.random.choice(list(self._held)))
