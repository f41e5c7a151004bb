import numpy as np
import pytest
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine import Config, init_default_scope
from mmengine.structures import InstanceData
from safetensors.torch import save_file

from mmaerial import Detector
from mmaerial.inference.decoding import decode_map
from mmaerial.models import DINOv2
from mmaerial.models.detectors.lessons import Lessons, ReplayBuffer
from mmaerial.predictors.catalogue import find_config

SIDE = 32


def numbered(numbers):
    """Lessons in which every value is the crop's number."""
    return Lessons(*(torch.tensor(numbers).float().view(-1, 1, 1, 1).repeat(1, size, 2, 2) for size in (3, 2, 6, 4)))


def corners_of(lessons):
    (quad,) = decode_map(torch.cat([lessons.scores, lessons.boxes], 1)[0].numpy(), 2, 8).quads
    return quad


@pytest.mark.parametrize("channels", [4, 6])
@pytest.mark.parametrize(
    ("change", "moved"),
    [
        (lambda lessons: lessons.flipped(0), lambda x, y: (SIDE - x, y)),
        (lambda lessons: lessons.flipped(1), lambda x, y: (x, SIDE - y)),
        (Lessons.transposed, lambda x, y: (y, x)),
    ],
)
def test_the_teachers_boxes_follow_their_picture(channels, change, moved):
    images, scores = torch.zeros(1, 3, SIDE, SIDE), torch.full((1, 2, 4, 4), -9.0)
    images[..., 11, 5], scores[0, 0, 1, 0] = 1, 2
    boxes = torch.tensor([0.2, -0.3, 1.1, 0.2, 0.3, 0.5][:channels]).view(1, -1, 1, 1).repeat(1, 1, 4, 4)
    lessons = Lessons(images, scores, boxes, images[:, :1])
    changed = change(lessons)

    x, y = map(int, moved(5.5, 11.5))
    assert changed.images[0, 0, y, x] == changed.scout_targets[0, 0, y, x] == 1
    wanted = np.array([moved(*corner) for corner in corners_of(lessons)])
    assert np.linalg.norm(wanted[:, None] - corners_of(changed), axis=2).min(1).max() < 1e-3


def test_the_buffer_gives_only_the_latest_crops_each_with_its_own_maps():
    buffer = ReplayBuffer(5)
    for added, kept in (([1, 2], {1, 2}), ([3, 4], {1, 2, 3, 4}), ([5, 6, 7], {3, 4, 5, 6, 7})):
        buffer.add(numbered(added))
        drawn = [part[:, 0, 0, 0].abs().tolist() for part in buffer.draw(300)]
        assert set(drawn[0]) == kept and drawn == [drawn[0]] * 4


def test_replays_come_in_all_eight_mirror_images_and_turns():
    buffer = ReplayBuffer(1)
    buffer.add(numbered([1])._replace(images=torch.arange(12.0).view(1, 3, 2, 2)))
    assert len({tuple(buffer.draw(1).images.flatten().tolist()) for _ in range(200)}) == 8


def test_a_student_learns_its_teachers_map_and_needs_no_teacher_afterwards(tmp_path):
    init_default_scope("mmdet")
    torch.manual_seed(0)
    teacher = Config.fromfile(find_config("kestrel_dota-vehicles")).model
    model = MODELS.build({**Config.fromfile(find_config("kestrel_taught")).model, "teacher": teacher, "replays": 1})
    model.teacher.bbox_head.regressor.bias.data[2:4] = 1
    images, teachers = torch.randn(2, 3, SIDE, SIDE), {k: v.clone() for k, v in model.teacher.state_dict().items()}
    lesson = model.teacher.eval()(images)[0][0]
    nothing = DetDataSample(gt_instances=InstanceData(bboxes=torch.zeros(0, 4), labels=torch.zeros(0).long()))

    before = (model.train()(images)[0][0] - lesson).abs().mean()
    optimiser = torch.optim.Adam(model.parameters(), 0.002)
    for _ in range(40):
        optimiser.zero_grad()
        model.train().loss(images, [nothing] * 2)["loss_imitation"].backward()
        optimiser.step()
    assert (model(images)[0][0] - lesson).abs().mean() < before / 2
    assert all(torch.equal(value, teachers[key]) for key, value in model.teacher.state_dict().items())

    torch.save({"state_dict": model.state_dict()}, tmp_path / "both.pth")
    student = Detector("kestrel_bundled", tmp_path / "both.pth", device="cpu").model.network
    assert torch.allclose(student(images)[0][0], model.eval()(images)[0][0], atol=1e-4)


def test_dinov2_keeps_its_pretrained_weights_and_gives_maps_at_stride_8(tmp_path, monkeypatch):
    weights = {key: torch.randn_like(value) / 50 for key, value in DINOv2().transformer.state_dict().items()}
    save_file(weights, tmp_path / "model.safetensors")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, name: tmp_path / name)
    backbone = MODELS.build(Config.fromfile(find_config("kestrel-open_teacher")).model.backbone)
    backbone.init_weights()
    assert all(torch.equal(value, weights[key]) for key, value in backbone.transformer.state_dict().items())
    assert [x.shape[1:] for x in backbone(torch.zeros(1, 3, 32, 48))] == [(128, 4, 6), (384, 4, 6), (384, 4, 6)]
