import numpy as np
import pytest

from mmaerial.datasets import ColourJitter, RandomCoarsen, RandomLight, RandomOptics, RandomSensor

pytestmark = pytest.mark.upstream
SWATCHES = np.array([[[70, 70, 70], [150, 150, 150], [80, 100, 140]]], np.uint8)  # dark, light and orange, in BGR


def draws(transform, image=SWATCHES, count=300):
    np.random.seed(0)
    return np.array([transform({"img": image.copy()})["img"] for _ in range(count)], float)


def test_colour_jitter_without_strength_changes_nothing():
    assert (draws(ColourJitter(0, grey=0), count=3) == SWATCHES).all()


def test_colour_jitter_varies_light_and_colour_but_keeps_them_recognisable():
    dark, light, orange = draws(ColourJitter(grey=0))[:, 0].transpose(1, 0, 2)
    contrast = (light - dark).mean(1) / 80
    assert 0.45 < contrast.min() < 0.65 and 1.6 < contrast.max() < 2.1
    assert 0.03 < np.max(np.ptp(light, axis=1) / light.mean(1)) < 0.15  # greys stay nearly grey
    assert (orange[:, 2] > orange[:, 0]).all() and np.ptp(orange[:, 2] - orange[:, 0]) > 60


def test_its_share_of_crops_turns_grey():
    assert (np.ptp(draws(ColourJitter(grey=0.3))[:, 0, 2], axis=1) == 0).mean() == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize(
    "transform",
    [RandomCoarsen(1), RandomLight(1, 1), RandomOptics(0.5, 0.5, 1, 1), RandomSensor(0, 0.5, 0.5)],
    ids=lambda transform: type(transform).__name__,
)
def test_other_cameras_change_the_pixels_and_leave_edges_in_place(transform):
    image = np.full((48, 64, 3), (30, 40, 50), np.uint8)
    image[:, 20:] = 200, 210, 230
    changed = draws(transform, image, 30)
    assert (changed != image).any((1, 2, 3)).all()
    assert np.median(np.abs(np.diff(changed.mean((1, 3)))).argmax(1)) == 19


def test_the_deepest_shadows_leave_a_fifth_of_the_contrast_and_some_light():
    stripes = np.zeros((48, 48, 3), np.uint8)
    stripes[:, ::2] = 200
    shaded = draws(RandomLight(shadow=1, tone=0), stripes, 200)
    contrast = np.median(shaded[:, :, ::2] - shaded[:, :, 1::2], axis=(2, 3))
    assert 25 < contrast.min() < 50 and contrast.max() == 200
    assert 30 < shaded[:, :, 1::2].max() < 55
