import pickle
from dataclasses import fields

import numpy as np
import pytest

from mmaerial import Detector, InputError, UncountableError
from mmaerial.inference import scene_detector
from mmaerial.inference.settings import SettingNames, Settings
from mmaerial.scenes.scene import Scene
from tests.helpers import BlobDetector


@pytest.fixture
def blob_in_fourth_band():
    image = np.zeros((64, 64, 5), np.uint8)
    image[10:20, 30:50, 3] = 255
    return image


def test_the_keywords_are_the_settings():
    assert SettingNames.__annotations__ == {field.name: field.type for field in fields(Settings)}


def test_imagery_with_no_count_is_not_an_empty_result(monkeypatch):
    monkeypatch.setattr(scene_detector, "choose_scale", lambda *_, **__: Scene(9, 9, uncountable="too coarse"))
    model = BlobDetector()
    with pytest.raises(UncountableError, match="too coarse") as caught:
        Detector(model).detect(np.zeros((9, 9, 3), np.uint8))
    assert isinstance(caught.value, InputError) and not model.tiles_seen


def test_a_model_reads_the_bands_that_it_was_trained_on(blob_in_fourth_band):
    detector = Detector(BlobDetector(bands=(4, 3, 2)))
    assert detector.detect(blob_in_fourth_band).boxes.tolist() == [[30, 10, 50, 20]]
    assert not len(detector.detect(blob_in_fourth_band, bands=[1, 2, 3]))


def test_a_pickled_detector_keeps_its_settings(blob_in_fourth_band):
    copy = pickle.loads(pickle.dumps(Detector(BlobDetector(), bands=[4])))
    assert copy.detect(blob_in_fourth_band).boxes.tolist() == [[30, 10, 50, 20]]
