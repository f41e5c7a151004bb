import numpy as np
import pytest
import torch

from mmaerial import Detector
from tests.helpers import write_yolo_set
from tests.training import small_config, trained_metrics

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def test_a_checkpoint_runs_on_cuda_by_default_and_finds_what_the_cpu_finds(car_parks):
    image, cars = car_parks
    detector = Detector("kestrel_bundled", score=0.5, tile=256)
    assert next(detector.model.network.parameters()).is_cuda
    on_gpu, on_cpu = detector.detect(image), Detector("kestrel_bundled", score=0.3, device="cpu").detect(image)
    assert len(on_gpu) >= 0.9 * len(cars)
    gaps = np.linalg.norm(on_gpu.rects[:, None, :2] - on_cpu.rects[:, :2], axis=2)
    assert gaps.min(1).max() < 2


@pytest.mark.parametrize("base", ["darnet/darnet_dota-vehicles.py", "kestrel/kestrel_dota-vehicles.py"])
def test_dense_models_learn_on_cuda(tmp_path, base):
    data = write_yolo_set(tmp_path / "set", count=16, lengths=(26, 36))
    config = small_config(tmp_path, base, data, 500, batch=8, crop="size=64, far_zoom=0")
    assert trained_metrics(config)["scene/mAP50_area"] > 0.8
