from pathlib import Path

import numpy as np
import pytest
import shapely

from mmaerial import Detections
from mmaerial.evaluation.coco_ap import coco_figures
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import compare
from mmaerial.formats import LabelledScene
from tests.helpers import as_detections, rectangle, save

CARS = [rectangle(50 + 60 * number, 50, 40, 12, np.pi / 4) for number in range(5)]
SCENE = LabelledScene(Path("a.png"), as_detections(CARS))


def ap(results, scenes, oriented=None):
    return Curve.of(compare(results, scenes, oriented)).average_precision()


def test_a_perfect_upright_detector_scores_one_on_oriented_labels():
    upright = as_detections([car.envelope for car in CARS])
    assert (ap([upright], [SCENE]), ap([upright], [SCENE], oriented=True)) == (1, 0)
    figures = coco_figures(compare([upright], [SCENE]), ["car"])
    assert (figures["ap"], figures["ap_large"]) == (1, None)


def test_an_oriented_detector_answers_for_its_angles_in_every_scene():
    crossed = as_detections([shapely.affinity.rotate(car, 90) for car in CARS])
    assert ap([SCENE.objects], [SCENE]) == 1
    assert ap([crossed, SCENE.objects.upright()], [SCENE, SCENE]) == 0
    assert ap([crossed], [LabelledScene(SCENE.image, SCENE.objects.upright(), oriented=False)]) == 1


@pytest.mark.parametrize(("crowds", "expected"), [(True, 1), (False, 1 / 5)])
def test_detections_inside_a_crowd_are_neither_right_nor_wrong(crowds, expected):
    truth = as_detections([CARS[0], shapely.box(0, 0, 400, 100)], ignored=[False, True])
    found = as_detections(CARS, [0.5, 0.9, 0.9, 0.9, 0.9])
    assert ap([found], [LabelledScene(SCENE.image, truth, crowds=crowds)]) == pytest.approx(expected)


def test_only_the_checked_area_is_scored(tmp_path):
    image = save(tmp_path / "a.png", np.zeros((100, 400, 3), np.uint8))
    scene = LabelledScene(image, SCENE.objects[:3]).within(shapely.box(0, 0, 170, 100))
    stray = rectangle(20, 85, 20, 8)
    (comparison,) = compare([as_detections([*CARS, stray])], [scene])
    assert list(map(len, comparison.outcomes(0.5, 0))) == [2, 0, 1]


def test_nothing_at_all_gives_no_coco_figures():
    assert coco_figures([], ["car"])["ap"] is None
    assert coco_figures(compare([Detections()], [SCENE]), ["car"])["ap"] == 0
