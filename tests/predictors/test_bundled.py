import cv2
import numpy as np
import pytest

from mmaerial import WEIGHTS_ROOT, Detector, InputError
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import Comparison
from mmaerial.inference.decoding import decode_map
from mmaerial.predictors.catalogue import BUNDLED_MODEL
from mmaerial.predictors.exported import ExportedDetector


@pytest.fixture(scope="module")
def detector():
    return Detector(score=0.05)


@pytest.mark.parametrize("length", [9, 14, 24, 37, 90, 250])
def test_cars_of_any_length_are_found_with_no_scale_given(detector, car_parks, length):
    picture, cars = car_parks
    factor = length / 37
    resized = cv2.resize(picture[:540], None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else 1)
    found = detector.detect(resized)
    assert found.scene.scale * length == pytest.approx(24, rel=0.25)
    truth = cars[cars.boxes[:, 3] < 540].moved(factor)
    assert Curve.of([Comparison.of(found, truth, oriented=True)]).average_precision() > 0.8


def test_the_open_model_finds_cars_and_each_model_names_its_terms(detector, car_parks):
    picture, cars = car_parks
    free = Detector("kestrel-open", score=0.05)
    assert Curve.of([Comparison.of(free.detect(picture), cars, oriented=True)]).average_precision() > 0.8
    assert "any use" in free.model.spec.terms and "academic" in detector.model.spec.terms


def test_sparse_inference_finds_the_same_cars_in_a_fraction_of_the_pixels(car_parks, monkeypatch):
    picture = np.pad(car_parks[0], ((0, 900), (700, 0), (0, 0)), "edge")
    results, searched = [], []
    for sparse in (True, False):
        model, sizes = ExportedDetector(BUNDLED_MODEL, sparse=sparse), []
        network = model._network
        monkeypatch.setattr(model, "_network", lambda batch, n=network, s=sizes: s.append(batch.size) or n(batch))
        results.append(Detector(model, scale=0.65).detect(picture))
        searched.append(sum(sizes))
    assert searched[0] < 0.6 * searched[1]
    assert len(results[0]) == pytest.approx(len(results[1]), abs=2) and len(results[1]) > 100
    assert np.mean(Comparison.of(*results, oriented=True).iou > 0.8) > 0.97


@pytest.mark.parametrize("name", ["kestrel", "kestrel-open"])
@pytest.mark.parametrize("ground", [0, 247])
def test_int8_keeps_the_darkest_and_the_brightest_pixels_apart(name, ground):
    network = Detector(name).model._network
    flat = np.full((64, 64, 3), ground, np.uint8)
    marked = flat.copy()
    marked[26:36, 20:44] += 8
    assert (network(flat) != network(marked)).any()


def test_a_blank_image_holds_nothing(detector):
    found = detector.detect(np.full((300, 300, 3), 90, np.uint8), score=0.3)
    assert len(found) == 0 and "found nothing" in found.scene.scale_reason


def test_the_weights_are_small():
    assert sum(file.stat().st_size for file in WEIGHTS_ROOT.iterdir()) < 15 * 10**6


def test_a_model_from_a_later_release_asks_for_an_upgrade(tmp_path):
    later = BUNDLED_MODEL.read_bytes().replace(b'"format_version": ', b'"format_version":9')
    (tmp_path / "later.onnx").write_bytes(later)
    with pytest.raises(InputError, match="upgrade mmaerial"):
        Detector(tmp_path / "later.onnx")


def test_decoding_has_no_cap_and_gives_one_box_an_object():
    # Pairs of cells side by side point at the same 14x6 car.
    output = np.zeros((7, 50, 120), np.float32)
    output[0], output[3], output[4], output[5] = 2, np.log(14 / 8), np.log(6 / 8), 1
    output[1, :, 0::2], output[1, :, 1::2] = 0.5, -0.5
    found = decode_map(output, class_count=1, stride=8)
    assert len(found) == 3000
    assert found.boxes.min(0) == pytest.approx([1, 1, 15, 7])


def test_results_convert_to_supervision(detector, car_parks):
    pytest.importorskip("supervision")
    found = detector.detect(car_parks[0])
    converted = found.to_supervision()
    assert (converted.xyxy == found.boxes).all() and list(converted["class_name"]) == found.names
