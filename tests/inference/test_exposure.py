import numpy as np
import pytest

from mmaerial import WEIGHTS_ROOT, Detector
from mmaerial.inference.exposure import evenly_exposed
from mmaerial.rasters.raster import BLANK

TONES = {
    "underexposed": lambda levels: levels * 0.12,
    "fog": lambda levels: levels * 0.12 + 0.7,
    "linear": lambda levels: (levels * 0.7) ** 3,
}


def toned(picture, name):
    return (255 * TONES[name](picture / 255)).round().astype(np.uint8)


def ground(low, high, shape=(200, 240)):
    return np.random.default_rng(0).integers(low, high, (*shape, 1), np.uint8, endpoint=True).repeat(3, 2)


@pytest.mark.parametrize("tone", TONES)
def test_cars_count_the_same_in_any_light(car_parks, tone):
    picture, cars = car_parks
    assert len(Detector().detect(toned(picture, tone))) == pytest.approx(len(cars), rel=0.03)


@pytest.mark.upstream
@pytest.mark.parametrize(
    ("model", "error"),
    [(("kestrel-open",), 0.1), (("kestrel_bundled", WEIGHTS_ROOT / "kestrel.pth"), 0.1), (("darnet",), 0.35)],
)
def test_the_other_bundled_models_see_through_fog(plot, model, error):
    detector = Detector(*model, scale=0.65)
    assert len(detector.detect(toned(plot[0], "fog"))) == pytest.approx(len(detector.detect(plot[0])), rel=error)


@pytest.mark.parametrize("pixels", [ground(20, 230), ground(0, 0), ground(255, 255), ground(40, 50, (1, 1))])
def test_ordinary_and_empty_pictures_are_left_alone(pixels):
    assert evenly_exposed(pixels) is pixels


@pytest.mark.parametrize("margin", [0, 2, BLANK, 255])
def test_a_margin_does_not_change_what_the_ground_becomes(margin):
    dark = ground(10, 50)
    framed = np.pad(dark, ((0, 400), (0, 240), (0, 0)), constant_values=margin)
    assert np.ptp(evenly_exposed(dark)) > 140
    assert (evenly_exposed(framed)[:200, :240] == evenly_exposed(dark)).all()


@pytest.mark.parametrize("paint", [(10, 30), (190, 210)])
def test_a_lone_car_on_flat_ground_is_not_clipped(paint):
    field = ground(100, 110, (1024, 1024))
    car = np.s_[500:504, 500:512]  # as small as the scout sees it
    field[car] = ground(*paint, (4, 12))
    assert len(np.unique(evenly_exposed(field)[car])) == len(np.unique(field[car]))
