import numpy as np
import pytest
import rasterio
import shapely

from mmaerial import Detector, InputError
from tests.helpers import UTM, BlobDetector, assert_same_objects, painted, scattered, write_raster


def with_boxes(width, height, boxes):
    image = np.zeros((height, width, 3), np.uint8)
    for x1, y1, x2, y2 in boxes:
        image[y1:y2, x1:x2] = 255
    return image


@pytest.mark.parametrize(("width", "height"), [(100, 80), (900, 1), (1, 1), (641, 640), (640, 641)])
def test_awkward_sizes_are_covered_with_boxes_in_place(width, height):
    boxes = sorted({(0, 0, 1, 1), (width - 1, height - 1, width, height)})
    model = BlobDetector(tile=640, overlap=100)
    assert sorted(map(tuple, Detector(model).detect(with_boxes(width, height, boxes)).boxes)) == boxes
    assert sum(tile.shape[0] * tile.shape[1] for tile in model.tiles_seen) >= width * height


def test_three_thousand_cars_in_one_tile():
    boxes = [(x * 10, y * 12, x * 10 + 4, y * 12 + 9) for x in range(60) for y in range(50)]
    assert len(Detector(BlobDetector(tile=640)).detect(with_boxes(640, 640, boxes))) == 3000


def test_empty_tiles_give_an_empty_result():
    found = Detector(BlobDetector()).detect(np.zeros((700, 900, 3), np.uint8))
    assert found.quads.shape == (0, 4, 2)
    assert found.counts() == {"car": 0}


@pytest.mark.parametrize("scale", [0.2, 0.25, 0.37, 0.7, 1, 1.6, 2.5])
def test_boxes_come_back_in_scene_pixels_at_any_scale(scale):
    cars = scattered(np.random.default_rng(1), 1501, 1203, 25, (100, 140), oriented=False)
    cars = [car for car in cars if sum(car.distance(other) < 20 for other in cars) == 1]
    assert_same_objects(Detector(BlobDetector(), scale=scale).detect(painted(1501, 1203, cars)), cars, 0.8)


@pytest.mark.parametrize(
    "place",
    [
        UTM,
        {"crs": "EPSG:2263", "transform": rasterio.Affine(0.125 / 0.3048, 0, 1e6, 0, -0.125 / 0.3048, 2e5)},
        {"crs": "EPSG:3857", "transform": rasterio.Affine(0.25, 0, 0, 0, -0.25, 8399738)},  # 60 degrees north
        {**UTM, "transform": UTM["transform"] * rasterio.Affine.rotation(33)},
    ],
)
def test_the_scale_comes_from_the_ground_resolution_in_metres(tmp_path, place):
    path = write_raster(tmp_path / "a.tif", np.zeros((64, 64, 3), np.uint8), **place)
    found = Detector(BlobDetector(object_length=24, object_metres=4.5)).detect(path)
    assert found.scene.scale == pytest.approx(24 / 36, rel=0.01)


def test_pixels_that_are_oblong_on_the_ground_are_made_square(tmp_path):
    degrees = 0.125 / 111_400
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(degrees, 0, 10, 0, -degrees, 60)}
    path = write_raster(tmp_path / "a.tif", with_boxes(200, 200, [(40, 60, 120, 100)]), **place)
    model = BlobDetector(object_length=36, object_metres=4.5)
    assert_same_objects(Detector(model).detect(path), [shapely.box(40, 60, 120, 100)], 0.95)
    assert model.tiles_seen[0].shape == (200, 100, 3)


def test_imagery_too_coarse_for_cars_is_refused():
    with pytest.raises(InputError, match="too coarse to count"):
        Detector(BlobDetector(object_length=24, object_metres=4.5), gsd=10).detect(np.zeros((9, 9), np.uint8))
