"""Each setting of the head has its effect, or is refused."""

import numpy as np
import pytest
import torch
from mmdet.structures import DetDataSample
from mmengine import init_default_scope
from mmengine.structures import InstanceData

from mmaerial import InputError
from mmaerial.models import CentreCellHead
from mmaerial.structures import as_detections
from tests.helpers import assert_same_objects, rectangle
from tests.training import needs_mmrotate

pytestmark = pytest.mark.upstream
META = [{"batch_input_shape": (256, 256)}]
STRIDES = (4, 8, 16, 32, 64)


@pytest.fixture(autouse=True)
def scope():
    init_default_scope("mmdet")
    torch.manual_seed(0)


def levels(strides=STRIDES):
    maps = [torch.zeros(1, 7, 256 // stride, 256 // stride) for stride in strides]
    for level in maps:
        level[:, 0] = -9
    return maps


def mark(level, row, column, logit=3.0, offset=0.0, angle=0.0):
    """A box of 3 by 1 cells."""
    level[0, :, row, column] = torch.tensor([logit, offset, 0, np.log(3), 0, np.cos(2 * angle), np.sin(2 * angle)])


def truth(*rects):
    return [InstanceData(bboxes=torch.tensor(rects), labels=torch.zeros(len(rects), dtype=torch.long))]


def test_each_level_is_read_at_its_own_stride():
    maps = levels()
    mark(maps[0], 5, 5), mark(maps[3], 4, 4, angle=0.5)
    mark(maps[1], 2, 2, logit=1)
    maps[1][0, 1:5, 2, 2] = torch.tensor([0.25, 0.25, np.log(1.5), np.log(0.5)])  # the first box again
    found = as_detections(CentreCellHead(1, 4, oriented=True).predict_by_feat(maps, META)[0])
    assert_same_objects(found, [rectangle(22, 22, 12, 4), rectangle(144, 144, 96, 32, 0.5)])


def test_each_object_is_taught_on_the_level_that_suits_its_length():
    maps = [level.requires_grad_() for level in levels()]
    labels = truth([22.0, 22, 12, 5, 0], [144.0, 144, 100, 30, 0.5])
    CentreCellHead(1, 4, oriented=True).loss_by_feat(maps, labels, META)["loss_bbox"].backward()
    assert [bool(level.grad.any()) for level in maps] == [True, False, False, True, False]
    assert maps[0].grad[0, :, 5, 5].any() and maps[3].grad[0, :, 4, 4].any()


def test_levels_are_normalised_in_testing_as_in_training():
    head = CentreCellHead(1, 4, norm_cfg={"type": "BN", "momentum": 1.0})
    maps = [torch.randn(4, 4, 16, 16), 5 * torch.randn(4, 4, 8, 8) + 3]
    for trained, tested in zip(head(maps)[0], head.eval()(maps)[0], strict=True):
        assert torch.allclose(trained, tested, atol=0.02)


@pytest.mark.parametrize(
    "settings",
    [
        {"stride": 8},
        {"strides": (8, 16, 32, 64, 128)},
        {"train_cfg": {"assigner": {}}},
        {"test_cfg": {"mask_thr_binary": 0.5}},
        {"loss_cls": {"type": "CrossEntropyLoss"}},
        {"predict_box_type": "circle"},
    ],
)
def test_what_it_cannot_honour_is_refused(settings):
    with pytest.raises(InputError):
        CentreCellHead(1, 4, oriented=True, **settings).predict_by_feat(levels(), META)


@pytest.mark.parametrize(
    ("test_cfg", "count"),
    [
        ({}, 160),
        ({"max_per_img": 10}, 10),
        ({"nms_pre": 6}, 6),
        ({"score_thr": 0.99}, 0),
        ({"min_bbox_size": 9}, 0),
        ({"nms": {"type": "nms", "iou_threshold": 0.5}}, 160),
        ({"nms": {"type": "nms", "iou_threshold": 0.9}}, 320),
        ({"nms": {"type": "nms_rotated", "iou_threshold": 0.9}, "max_per_img": 200}, 200),
    ],
)
def test_test_cfg_is_honoured(test_cfg, count):
    (level,) = levels([8])
    for number, (row, column) in enumerate(np.ndindex(16, 10)):  # two cells for each box, with an IoU of 0.82
        mark(level, 2 * row, 3 * column, 3 + number / 200), mark(level, 2 * row, 3 * column + 1, 1, offset=-0.7)
    (found,) = CentreCellHead(1, 4, oriented=True, test_cfg=test_cfg).predict_by_feat([level], META)
    assert len(found) == count
    assert not count or found.scores[0] == level[0, 0].max().sigmoid()


@pytest.mark.parametrize(
    ("settings", "scope_name", "label_columns", "columns"),
    [
        ({}, "mmdet", None, 4),
        ({}, "mmdet", 5, 5),
        ({}, "mmdet", 8, 8),
        ({"predict_box_type": "rbox"}, "mmdet", 4, 5),
        pytest.param({}, "mmrotate", None, 5, marks=needs_mmrotate),
        pytest.param({}, "mmrotate", 4, 4, marks=needs_mmrotate),
    ],
)
def test_predictions_have_the_box_type_of_the_labels_and_keep_their_angle(settings, scope_name, label_columns, columns):
    init_default_scope(scope_name)
    head, (level,), sample = CentreCellHead(1, 4, oriented=True, **settings), levels([8]), DetDataSample()
    mark(level, 9, 4, angle=0.6)
    head.forward = lambda maps: (maps,)
    sample.set_metainfo({"scale_factor": (2, 2)})
    if label_columns:
        sample.gt_instances = InstanceData(bboxes=torch.zeros(0, label_columns))
    (found,) = head.predict([level], [sample], rescale=True)
    assert found.bboxes.shape == (1, columns)
    assert_same_objects(as_detections(found), [rectangle(18, 38, 12, 4, 0.6)])


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("loss_cls", {"type": "FocalLoss"}),
        ("loss_cls", {"type": "VarifocalLoss"}),
        ("loss_cls", {"type": "CrossEntropyLoss", "use_sigmoid": True}),
        ("loss_bbox", {"type": "GIoULoss"}),
        ("loss_bbox", {"type": "SmoothL1Loss"}),
        ("loss_bbox", {"loss_weight": 5.0}),
        pytest.param("loss_bbox", {"type": "mmrotate.GDLoss", "loss_type": "gwd"}, marks=needs_mmrotate),
        ("loss_centre", {"type": "MSELoss"}),
        ("loss_axis", {"type": "L1Loss"}),
    ],
)
def test_a_loss_from_the_config_is_used_and_teaches(name, loss):
    head, (level,) = CentreCellHead(1, 4, oriented=True, **{name: loss}), levels([8])
    level[:, 0], level[:, 5] = -4, 0.3
    labels = truth([101.0, 102, 26, 10, 0.7])
    usual = CentreCellHead(1, 4, oriented=True).loss_by_feat([level], labels, META)
    assert {key for key, value in head.loss_by_feat([level], labels, META).items() if value != usual[key]} == {name}
    nothing = [InstanceData(bboxes=torch.zeros(0, 5), labels=torch.zeros(0, dtype=torch.long))]
    assert sum(head.loss_by_feat([level], nothing, META).values()).isfinite()

    optimiser = torch.optim.Adam([level.requires_grad_()], 0.1, betas=(0.5, 0.9))
    for step in range(70):
        optimiser.zero_grad()
        optimiser.param_groups[0]["lr"] = 0.2 * (1 - step / 70)
        sum(head.loss_by_feat([level], labels, META).values()).backward()
        optimiser.step()
    found = as_detections(head.predict_by_feat([level], META)[0])
    assert_same_objects(found[found.scores > 0.3], [rectangle(101, 102, 26, 10, 0.7)], 0.8)
