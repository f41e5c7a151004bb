import numpy as np
import pytest

from mmaerial import Detections
from mmaerial.inference.probing import probe_object_length
from mmaerial.rasters import open_raster
from mmaerial.scenes.geometry import quads_from_boxes


class Suggestible:
    """Sees a doubtful, short car in any enlarged window and, in a depot, a bus at half size."""

    batch_size, threads = 1, 1

    def __init__(self, is_depot):
        self.is_depot = is_depot

    def __call__(self, tiles, min_score):
        return [self.found(tile) for tile in tiles]

    def found(self, tile):
        scale = 64 * len(tile[0]) / max(1, np.ptp(tile[0, :, 0].astype(int))) / 256  # from the ramp's slope
        if scale > 1.5:
            return Detections.of(quads_from_boxes([[100, 100, 117, 108]]), scores=0.45)
        if self.is_depot and 0.4 < scale < 0.6:
            return Detections.of(quads_from_boxes([[100, 100, 160, 115]]), scores=0.75, labels=[1])
        return Detections()


@pytest.mark.parametrize(("is_depot", "length"), [(False, 9), (True, 48)])
def test_doubtful_cars_neither_shrink_without_end_nor_outweigh_sure_buses(is_depot, length):
    ramp = np.broadcast_to((np.arange(1024) // 4).astype(np.uint8)[None, :, None], (512, 1024, 3))
    assert probe_object_length(open_raster(ramp.copy()), Suggestible(is_depot), 24) == pytest.approx(length)


class SeesTinyCars:
    """A car wherever a white dot of four pixels has been enlarged."""

    batch_size, threads = 1, 1

    def __call__(self, tiles, min_score):
        car = Detections.of(quads_from_boxes([[100, 100, 120, 108]]), scores=0.8)
        return [car if (tile[..., 0] > 127).sum() > 9 else Detections() for tile in tiles]


def test_one_small_car_park_in_a_coarse_scene_is_seldom_missed():
    lengths = []
    for x, y in np.random.default_rng(0).integers(0, 950, (20, 2)):
        image = np.zeros((960, 960, 3), np.uint8)
        image[y : y + 2, x : x + 2] = 255
        lengths.append(probe_object_length(open_raster(image), SeesTinyCars(), 24))
    assert sum(length is not None for length in lengths) >= 18
