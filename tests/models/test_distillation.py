import pytest
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine import Config, init_default_scope
from mmengine.structures import InstanceData

from mmaerial import Detector
from mmaerial.predictors.catalogue import find_config


@pytest.fixture
def model():
    init_default_scope("mmdet")
    torch.manual_seed(0)
    return MODELS.build(Config.fromfile(find_config("kestrel_distilled")).model)


def imitation_loss(model, images):
    nothing = InstanceData(bboxes=torch.zeros(0, 4), labels=torch.zeros(0, dtype=torch.long))
    return model.loss(images, [DetDataSample(gt_instances=nothing)] * len(images))["loss_imitation"]


def test_imitation_draws_the_student_to_the_teacher_and_leaves_the_teacher_alone(model):
    images = torch.randn(2, 3, 32, 32)
    lesson = model.teacher(images)[0][0].detach()
    before = (model(images)[0][0] - lesson).abs().mean()
    optimiser = torch.optim.Adam(model.parameters(), 0.001)
    for _ in range(15):
        optimiser.zero_grad()
        imitation_loss(model, images).backward()
        optimiser.step()
    assert torch.equal(model.teacher(images)[0][0], lesson)
    assert (model(images)[0][0] - lesson).abs().mean() < before / 2


def test_its_checkpoint_fits_the_config_without_a_teacher(model, tmp_path):
    torch.save({"state_dict": model.state_dict()}, tmp_path / "both.pth")
    student = Detector("kestrel_bundled", tmp_path / "both.pth", device="cpu").model.network
    images = torch.randn(1, 3, 32, 32)
    assert torch.allclose(student(images)[0][0], model.eval()(images)[0][0], atol=1e-4)
