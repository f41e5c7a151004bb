"""The bundled model's choice of scale, on drawn cars that are 37 pixels long, at 0.125 m."""

import cv2
import numpy as np
import pytest
import rasterio

from mmaerial import Detector, UncountableError
from tests.helpers import UTM, write_raster


@pytest.fixture(scope="module")
def detector():
    return Detector()


@pytest.mark.parametrize(
    "transform",
    [
        rasterio.Affine(1.7e-6, 0, 9.1, 0, -1.1e-6, 47.8),  # degrees, labelled as UTM
        rasterio.Affine(1, 0, 500_000, 0, -1, 5_300_000),  # the grid that photogrammetry makes up
        rasterio.Affine(0.04, 0, 500_000, 0, -0.04, 5_300_000),
        rasterio.Affine(0.41, 0, 500_000, 0, -0.41, 5_300_000),  # feet
    ],
)
def test_georeferencing_that_the_picture_refutes_is_not_believed(detector, plot, tmp_path, transform):
    found = detector.detect(write_raster(tmp_path / "a.tif", plot[0], crs=UTM["crs"], transform=transform))
    assert len(found) == pytest.approx(len(plot[1]), rel=0.1)
    assert "rules out" in found.scene.scale_reason


def test_a_ground_sample_distance_holds_where_the_picture_agrees_or_is_silent(detector, plot):
    for picture in (plot[0], np.full((600, 600, 3), 100, np.uint8)):
        scene = detector.detect(picture, gsd=0.125).scene
        assert (scene.scale, scene.scale_reason) == (pytest.approx(24 / 36.8), "0.125 m a pixel, as given")


@pytest.mark.parametrize("gsd", [None, 1.0])
def test_a_car_park_that_is_too_coarse_has_no_count(detector, car_parks, gsd):
    coarse = cv2.resize(np.tile(car_parks[0], (2, 2, 1)), None, fx=0.125, fy=0.125, interpolation=cv2.INTER_AREA)
    with pytest.raises(UncountableError, match="too coarse"):
        detector.detect(coarse, gsd=gsd)


@pytest.mark.parametrize("factor", [0.5, 1, 3])
def test_a_few_cars_on_wide_tarmac_give_the_scale(detector, plot, factor):
    picture, cars = plot
    x, y = cars.rects[len(cars) // 2, :2].astype(int)
    field = np.full((1400, 1400, 3), (112, 112, 116), np.uint8)
    field[1100:1156, 200:256] = picture[y - 28 : y + 28, x - 28 : x + 28]
    found = detector.detect(cv2.resize(field, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
    assert 1 <= len(found) <= 4 and found.scene.scale * 37 * factor == pytest.approx(24, rel=0.3)


def test_a_page_of_text_holds_next_to_no_vehicles(detector):
    page = np.full((1100, 850, 3), 250, np.uint8)
    for row in range(36):
        text = f"{row}. The quick brown fox jumps over the lazy dog, [again] & again."
        cv2.putText(page, text, (30, 40 + 29 * row), cv2.FONT_HERSHEY_COMPLEX, 0.6, (20, 20, 20), 1, cv2.LINE_AA)
    assert len(detector.detect(page)) <= 1
