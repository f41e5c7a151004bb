"""Small configs that inherit ours from another folder, as users' do."""

from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4

import pytest
from mmengine import Config
from mmengine.runner import Runner

needs_mmrotate = pytest.mark.skipif(not find_spec("mmrotate"), reason="needs MMRotate")

SMALL = {
    "darnet/darnet_dota-vehicles.py": """
model = dict(
    backbone=dict(channels=(16, 16, 32), depths=(1, 1, 1)),
    bbox_head=dict(num_classes=2, in_channels=32, channels=(32,)),
)
optim_wrapper = dict(optimizer=dict(lr=0.01))
""",
    "kestrel/kestrel_dota-vehicles.py": """
model = dict(backbone=dict(channels=(16, 32, 32), depths=(1, 1)), neck=dict(in_channels=(32, 32)))
optim_wrapper = dict(optimizer=dict(lr=0.01))
""",
    "hfm_rcnn/hfm-rcnn_dota-vehicles.py": """
_kaiming = dict(_delete_=True, type="Kaiming", layer="Conv2d")
model = dict(
    backbone=dict(width=0.125, frozen_stages=0, init_cfg=_kaiming),
    neck=dict(in_channels=(32, 64, 64), out_channels=64, init_cfg=_kaiming),
    rpn_head=dict(in_channels=64, feat_channels=64),
    roi_head=dict(
        bbox_roi_extractor=dict(out_channels=64),
        bbox_head=dict(in_channels=64, fc_out_channels=64, init_cfg=None),
    ),
    train_cfg=dict(rpn_proposal=dict(nms_pre=200, max_per_img=100), rcnn=dict(sampler=dict(num=24))),
)
optim_wrapper = dict(optimizer=dict(_delete_=True, type="AdamW", lr=0.001))
""",
}


def small_config(folder, base, data, steps, batch=4, crop="size=96", extra=""):
    path = Path(folder, "mine.py")
    path.write_text(f"""
_base_ = [__import__("mmaerial").config_path({base!r})]
_data = dict(data_root={str(data)!r}, metainfo=dict(classes=("blue", "red")), scale=1.0, object_length=None)
train_dataloader = dict(batch_size={batch}, dataset=dict(_data, crop=dict({crop}, zoom=(1, 1))))
val_dataloader = test_dataloader = dict(dataset=dict(_data, tiling=dict(size=112, overlap=56)))
train_cfg = dict(max_iters={steps})
{SMALL[base]}
{extra}
""")
    return path


def runner_for(config, folder=None, **changes):
    """``changes`` are as for ``--cfg-options``."""
    settings = Config.fromfile(config, format_python_code=False)
    settings.merge_from_dict({"work_dir": str((folder or config.parent) / "work"), "log_level": "ERROR", **changes})
    # MMEngine shares its scope and its log among runs of one name that start in the same second.
    settings.experiment_name = uuid4().hex
    return Runner.from_cfg(settings)


def in_process(monkeypatch, folder):
    """For running a stock script here. Tidying the config that it logs would take longer than the run."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setattr("mmengine.config.config.FormatCode", lambda text, **_: (text, False))


def trained_metrics(config, **changes):
    runner = runner_for(config, **changes)
    runner.train()
    return runner.val()


def logged(output, name):
    """The last value that a run printed for a metric."""
    return float(output.rpartition(f"{name}: ")[2].split()[0])
