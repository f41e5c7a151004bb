import multiprocessing
import pickle
import sys

import pytest

from mmaerial import Detector, InputError
from mmaerial.predictors.catalogue import BUNDLED_MODEL
from mmaerial.predictors.runtimes import OnnxRuntime


@pytest.mark.parametrize("was_used", [False, True])
def test_a_detector_works_after_a_fork(car_parks, was_used):
    picture = car_parks[0][:540, :640]
    count, detector = len(Detector().detect(picture)), Detector()
    if was_used:
        detector.detect(picture)
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(len(detector.detect(picture))))
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == count > 20


def test_a_detector_survives_pickling_with_its_settings(car_parks):
    detector, picture = Detector(score=0.2), car_parks[0][:540, :640]
    assert (pickle.loads(pickle.dumps(detector)).detect(picture).quads == detector.detect(picture).quads).all()


@pytest.mark.parametrize("device", ["cuda:99", "xpu:99", "abacus"])
def test_a_device_that_is_not_there_is_refused(device):
    with pytest.raises(InputError, match=device.partition(":")[0]):
        Detector(device=device)


@pytest.mark.parametrize("starts", [True, False])
def test_cuda_is_asked_for_and_a_silent_fall_back_is_refused(monkeypatch, starts):
    onnxruntime = pytest.importorskip("onnxruntime")
    asked, real = [], onnxruntime.InferenceSession

    def session(graph, options, providers):
        asked.extend(providers)
        on_cpu = real(graph, options, ["CPUExecutionProvider"])
        on_cpu.get_providers = lambda: ["CUDAExecutionProvider"] * starts + ["CPUExecutionProvider"]
        return on_cpu

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    if starts:
        OnnxRuntime(BUNDLED_MODEL, "cuda:1")
    else:
        with pytest.raises(InputError, match="could not start"):
            OnnxRuntime(BUNDLED_MODEL, "cuda:1")
    assert [(name, settings["device_id"]) for name, settings in asked] == [("CUDAExecutionProvider", "1")]
