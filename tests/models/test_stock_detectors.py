"""Our parts in stock detectors, and stock configs on our datasets."""

from pathlib import Path

import pytest

from mmaerial import Detector
from mmaerial.scenes.geometry import are_upright
from tests.helpers import write_yolo_set
from tests.training import runner_for

STOCK = {
    "mmdet": ("retinanet/retinanet_r50_fpn_1x_coco.py", "bbox_head=dict(num_classes=2, in_channels=32, feat_channels=32, anchor_generator=dict(strides=[8], octave_base_scale=2)), test_cfg=dict(score_thr=0.001, nms_pre=10)"),
    "mmrotate": (
        "oriented_rcnn/oriented-rcnn-le90_r50_fpn_1x_dota.py",
        "rpn_head=dict(in_channels=32, anchor_generator=dict(strides=[8], scales=[3])), test_cfg=dict(rpn=dict(max_per_img=20)),"
        "roi_head=dict(bbox_roi_extractor=dict(out_channels=32, featmap_strides=[8]), bbox_head=dict(in_channels=32, num_classes=2))",
    ),
}  # fmt: skip


@pytest.mark.parametrize("package", [pytest.param("mmdet", marks=pytest.mark.upstream), "mmrotate"])
def test_a_stock_detector_trains_on_scenes_with_our_backbone_and_neck(tmp_path, package):
    base, heads = STOCK[package]
    base = Path(pytest.importorskip(package).__file__).parent / ".mim/configs" / base
    data = write_yolo_set(tmp_path / "set", [(200, 150)], oriented=True)
    (tmp_path / "mine.py").write_text(f"""
_base_ = [{str(base)!r}]
model = dict(
    backbone=dict(_delete_=True, type="mmaerial.KestrelNet"),
    neck=dict(_delete_=True, type="mmaerial.HyperFeatureMap", in_channels=(64, 128), out_channels=32, out_level=0),
    {heads},
)
_scenes = dict(_delete_=True, type="mmaerial.SceneDataset", data_root={str(data)!r})
_train, _test = ([dict(s, scale=(128, 128)) if "scale" in s else s for s in p] for p in (_base_.train_pipeline, _base_.test_pipeline))
train_dataloader = dict(
    num_workers=0, persistent_workers=False, batch_sampler=None,
    dataset=dict(_scenes, split="train", crop=dict(size=128), pipeline=_train),
)
val_dataloader = test_dataloader = dict(
    num_workers=0, persistent_workers=False,
    dataset=dict(_scenes, split="val", test_mode=True, tiling=dict(size=128, overlap=32), pipeline=_test),
)
val_evaluator = test_evaluator = dict(_delete_=True, type="mmaerial.SceneMetric")
train_cfg = dict(max_epochs=1)
""")
    runner = runner_for(tmp_path / "mine.py")
    runner.train()
    assert "scene/red/AP50_area" in runner.val()

    found = Detector(tmp_path / "work", score=0.001).detect(data / "images/val/0.png")
    assert found.classes == ("red", "blue")
    assert found.boxes[:, 2].max() > 150  # from the second column of tiles
    assert are_upright(found.quads) == (package == "mmdet")
    if package == "mmdet":
        assert len(found) > 4 * 100  # its config caps each tile at 100
