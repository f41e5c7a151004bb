import cv2
import numpy as np
import pytest

from mmaerial.tiling.sparse import Packing


def network(picture):
    """A map at stride 8 in which each cell depends on the pixels up to a cell away, as a convolution's does."""
    cells = cv2.resize(picture.astype(np.float32), None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    return cv2.blur(cells, (3, 3), borderType=cv2.BORDER_CONSTANT).transpose(2, 0, 1)


@pytest.mark.parametrize("seed", range(20))
def test_all_chosen_cells_report_and_every_report_is_that_of_dense_inference(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(10, 17, 2) * 4
    tile = random.integers(0, 256, (rows * 16, columns * 16, 3), np.uint8)
    chosen = np.zeros((rows, columns), bool)
    for y, x in random.integers(0, (rows, columns), (random.integers(1, 40), 2)):
        chosen[y : y + random.integers(1, 5), x : x + random.integers(1, 5)] = True

    packing = Packing.of(chosen)
    picture = packing.picture(tile)
    sparse, cells = packing.unpacked(network(picture)), chosen.repeat(2, 0).repeat(2, 1)
    reported = sparse[0] > -10
    assert picture.size < tile.size
    assert reported[cells].all() and reported.sum() < 3 * cells.sum()
    inner = np.pad(reported[1:-1, 1:-1], 1)  # past the tile's edge there is no context to keep
    assert sparse[:, inner] == pytest.approx(network(tile)[:, inner], abs=1e-3)


def test_a_tile_that_is_all_car_park_is_left_whole():
    assert Packing.of(np.ones((64, 64), bool)) is None
    assert Packing.of(np.indices((64, 64)).sum(0) % 5 == 0) is None
