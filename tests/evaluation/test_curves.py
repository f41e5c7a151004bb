import numpy as np
import pytest
import shapely

from mmaerial import Detections
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison
from tests.helpers import as_detections, polygon_iou, rectangle, scattered

CARS = [rectangle(50 * x, 30 * y, 40, 16, 0.1) for x in range(25) for y in range(20)]


def curve(found, truth, oriented=True, **options):
    return Curve.of([Comparison.of(found, truth, oriented)], **options)


@pytest.mark.parametrize("form", ["area", "11point"])
def test_five_hundred_objects_all_found_score_one(form):
    assert curve(as_detections(CARS), as_detections(CARS)).average_precision(form) == pytest.approx(1)


def test_a_detection_on_a_difficult_object_is_neither_right_nor_wrong():
    truth = as_detections(CARS[:2], ignored=[True, False])
    figures = curve(as_detections([CARS[0], CARS[0], CARS[1]], [0.9, 0.8, 0.7]), truth).figures()
    assert (figures["objects"], figures["ap_area"], figures["precision"]) == (1, 1, 1)


def test_empty_scenes_are_counted_and_give_no_nan():
    car, nothing = as_detections(CARS[:1], 0.5), Detections()
    pairs = [(car, car), (nothing, car), (as_detections(CARS[:1], 0.9), nothing), (nothing, nothing)]
    assert Curve.of([Comparison.of(*pair, True) for pair in pairs]).average_precision() == 0.25
    for pair in pairs:
        assert np.isfinite(list(curve(*pair).figures().values())).all()


def test_the_two_forms_of_ap_differ_as_worked_by_hand():
    # Hit, false alarm, hit, out of four objects.
    figures = curve(as_detections([CARS[0], CARS[9], CARS[1]], [0.9, 0.8, 0.7]), as_detections(CARS[:4])).figures()
    assert figures["ap_area"] == pytest.approx(0.25 + 0.25 * 2 / 3)
    assert figures["ap_11point"] == pytest.approx((3 + 3 * 2 / 3) / 11)
    assert (figures["f1"], figures["threshold"]) == (pytest.approx(4 / 7), 0.7)


def test_oriented_matching_is_by_exact_polygon_overlap():
    car, crossed = rectangle(0, 0, 40, 10, np.pi / 4), rectangle(0, 0, 40, 10, -np.pi / 4)
    found, truth = as_detections([crossed]), as_detections([car])
    assert Comparison.of(found, truth, True).iou[0] == pytest.approx(polygon_iou(car, crossed))
    assert (curve(found, truth).average_precision(), curve(found, truth, False).average_precision()) == (0, 1)


def test_a_size_range_counts_only_its_own_objects():
    small, large = rectangle(0, 0, 10, 4), rectangle(100, 0, 80, 30)
    found, truth = as_detections([large]), as_detections([small, large])
    assert [curve(found, truth, lengths=lengths).average_precision() for lengths in ((0, 16), (64, 99))] == [0, 1]


@pytest.mark.parametrize("form", ["area", "11point"])
@pytest.mark.parametrize("oriented", [False, True])
def test_ap_matches_mmdetection_and_mmrotate(form, oriented):
    theirs = pytest.importorskip("mmrotate.evaluation" if oriented else "mmdet.evaluation")
    random = np.random.default_rng(0)
    comparisons, results, annotations = [], [], []
    for _ in range(5):
        shapes = scattered(random, 500, 500, 60)
        shaken = [
            shapely.affinity.translate(shape, *random.normal(0, 2, 2)) for shape in shapes * 2 if random.random() < 0.7
        ]
        truth = as_detections(shapes, ignored=random.random(len(shapes)) < 0.1)
        found = as_detections(shaken, random.random(len(shaken)))
        comparisons.append(Comparison.of(found, truth, oriented))
        boxes, true_boxes = (part.rects if oriented else part.boxes for part in (found, truth))
        results.append([np.column_stack([boxes, found.scores])])
        counted, ignored = ~truth.ignored, truth.ignored
        annotations.append(
            {
                "bboxes": true_boxes[counted],
                "labels": truth.labels[counted],
                "bboxes_ignore": true_boxes[ignored],
                "labels_ignore": truth.labels[ignored],
            }
        )
    if oriented:
        expected, _ = theirs.eval_rbbox_map(
            results, annotations, use_07_metric=form != "area", logger="silent", nproc=1
        )
    else:
        mode = "area" if form == "area" else "11points"
        expected, _ = theirs.eval_map(results, annotations, eval_mode=mode, logger="silent", nproc=1)
    assert 0.2 < expected < 0.9
    assert Curve.of(comparisons).average_precision(form) == pytest.approx(expected, abs=1e-5)
