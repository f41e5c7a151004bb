import pickle

import numpy as np
import pytest
import torch
from mmdet.registry import MODELS
from mmengine import Config, init_default_scope

from mmaerial.predictors.checkpoints import load_model
from mmaerial.predictors.torch_detector import TorchDetector
from tests.training import small_config

pytestmark = pytest.mark.upstream
SCOUT = 'model.update(type="mmaerial.ScoutedDetector", scout=dict(type="mmaerial.Scout"))'


def untrained(folder, extra):
    config = small_config(folder, "kestrel/kestrel_dota-vehicles.py", "absent", 1, extra=extra)
    init_default_scope("mmdet")
    torch.manual_seed(0)
    model = MODELS.build(Config.fromfile(config).model).eval()
    torch.save({"state_dict": model.state_dict()}, folder / "a.pth")
    return model, config, folder / "a.pth"


def test_its_scout_sees_rgb_pictures_of_any_size_also_after_pickling(tmp_path):
    model, *files = untrained(tmp_path, SCOUT)
    picture = np.random.default_rng(0).integers(0, 256, (45, 72, 3), np.uint8)
    seen = pickle.loads(pickle.dumps(TorchDetector(*files, "cpu"))).scout(picture)
    normalised = (torch.from_numpy(picture[..., ::-1].copy()).permute(2, 0, 1)[None] - 114.0) / 64
    expected = model.scout(torch.nn.functional.pad(normalised, (0, 8, 0, 3)))[0, :, :, :9].detach().numpy()
    assert np.shape(seen) == (2, 6, 9)
    assert np.abs(seen - expected).max() < 0.1 * np.ptp(expected)


def test_a_model_carries_the_bands_that_it_was_trained_on(tmp_path):
    _, *files = untrained(tmp_path, 'train_dataloader["dataset"]["bands"] = (4, 1, 2)')
    detector = TorchDetector(*files, "cpu")
    assert (detector.spec.bands, detector.scout) == ((4, 1, 2), None)


def test_a_loaded_head_knows_its_stride(tmp_path):
    finer = 'model["backbone"]["out_indices"] = (0, 2)\nmodel["neck"]["in_channels"] = (16, 32)'
    assert load_model(*untrained(tmp_path, finer)[1:])[0].bbox_head.stride == 4
