"""Starting, resuming and loading, and the false-alarm hook."""

import functools
import http.server
import os
import platform
import sys
import threading

import numpy as np
import pytest
import torch
from mmengine.logging import HistoryBuffer

from mmaerial.datasets import SceneDataset
from mmaerial.engine import FalseAlarmHook
from mmaerial.workflows.stock_tools import run_stock_tool
from tests.helpers import ROOT, run, save, write_yolo_set
from tests.training import in_process, runner_for

pytestmark = pytest.mark.upstream
STORED = ROOT / "tests/fixtures/071f42c"
CHECKPOINT = STORED / "kestrel_bars/iter_300.pth"
KERNEL = "backbone.stages.0.0.conv.weight"


@pytest.fixture
def train(tmp_path, monkeypatch):
    """`mim train`'s script on a stored config, in this process. Returns the last checkpoint."""
    in_process(monkeypatch, tmp_path)
    write_yolo_set(tmp_path / "bars", [(96, 96)], lengths=(22, 30), oriented=True)

    def call(*arguments, base="kestrel_from_init.py", steps=1, extra=""):
        text = f"_base_ = [{str(STORED / base)!r}]\ntrain_cfg = dict(max_iters={steps})\nwork_dir = 'work'\n{extra}"
        (tmp_path / "mine.py").write_text(text)
        monkeypatch.setattr(sys, "argv", ["train.py", "mine.py", *map(str, arguments)])
        run_stock_tool("train")
        return torch.load(f"work/iter_{steps}.pth")

    return call


def is_near_the_stored(checkpoint):
    return torch.allclose(checkpoint["state_dict"][KERNEL], torch.load(CHECKPOINT)["state_dict"][KERNEL], atol=0.01)


@pytest.mark.parametrize("in_file", [True, False])
def test_resume_starts_from_load_from_until_there_is_a_checkpoint(train, in_file):
    options, extra = (
        ([], f"load_from = {str(CHECKPOINT)!r}") if in_file else (["--cfg-options", f"load_from={CHECKPOINT}"], "")
    )
    assert is_near_the_stored(train("--resume", *options, extra=extra))
    assert train("--resume", *options, steps=3, extra=extra)["optimizer"]["state"][0]["step"] == 3


def test_a_stored_run_resumes_with_its_dumped_config(train):
    resumed = train("--resume", CHECKPOINT, base="kestrel_bars/kestrel_bars.py", steps=302)
    assert is_near_the_stored(resumed) and resumed["optimizer"]["state"][0]["step"] == 302


def test_auto_scale_lr_follows_the_batch(train):
    assert train("--auto-scale-lr")["optimizer"]["param_groups"][0]["initial_lr"] == pytest.approx(0.02 * 8 / 16)


class MakesAFolder:
    def __reduce__(self):
        return eval, ("__import__('os').mkdir('ran')",)


@pytest.mark.parametrize("how", ["load_from", "url", "resume"])
def test_a_stock_checkpoint_loads_and_runs_no_code(train, tmp_path, monkeypatch, how):
    stock = torch.load(CHECKPOINT)
    stock["message_hub"]["log_scalars"] = {"train/loss": HistoryBuffer([1.0], [1])}
    stock["message_hub"]["runtime_info"]["best"] = np.float64(1)
    stock["meta"] |= {"config": "__import__('os').mkdir('ran')", "extra": MakesAFolder()}
    torch.save(stock, tmp_path / "stock.pth")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        if how == "resume":
            trained = train("--resume", "stock.pth", base="kestrel_bars/kestrel_bars.py", steps=301)
        elif how == "url":
            threading.Thread(target=server.handle_request, daemon=True).start()
            trained = train(extra=f"load_from = 'http://127.0.0.1:{server.server_port}/stock.pth'")
        else:
            trained = train(extra="load_from = 'stock.pth'")
    assert is_near_the_stored(trained) and not os.path.exists("ran")


def test_the_hook_reports_where_in_the_scene_the_model_fired(tmp_path, monkeypatch):
    """The stored model knows red bars, and this one has no label."""
    data = write_yolo_set(tmp_path / "bars", [(400, 400)], count=3, lengths=(22, 30))
    image = np.full((400, 400, 3), 100, np.uint8)
    image[295:305, 107:133] = 230, 40, 40
    save(data / "images/train/0.png", image)
    (data / "labels/train/0.txt").write_text("0 0.9 0.1 0.06 0.03\n1 0.8 0.1 0.06 0.03")
    spots = []
    monkeypatch.setattr(SceneDataset, "note_false_alarm", lambda _, image, spot: spots.append(spot))
    pipeline = [{"type": "RandomFlip", "prob": 0.5}, {"type": "mmaerial.PackCropInputs"}]
    crop = {"size": 320, "near_object": 0, "zoom": (1, 1.1), "stretch": 1}
    changes = {"train_dataloader.dataset": {"data_root": str(data), "crop": crop, "pipeline": pipeline}}
    changes |= {"load_from": str(CHECKPOINT), "train_cfg.max_iters": 3, "model.backbone.norm_eval": True}
    runner = runner_for(
        STORED / "kestrel_from_init.py", tmp_path, **changes, val_cfg=None, val_dataloader=None, val_evaluator=None
    )
    assert any(isinstance(hook, FalseAlarmHook) for hook in runner.hooks)
    runner.train()
    assert len(spots) > 4
    assert np.median([np.linalg.norm(spot.point - (120, 300)) for spot in spots]) < 10
    assert all(0.95 <= spot.scale <= 0.951 * 1.1 + 0.01 for spot in spots)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
def test_freed_memory_is_kept_for_the_next_step():
    code = """
import resource, runpy, sys
def faults():
    before = resource.getrusage(0).ru_minflt
    for _ in range(10): bytearray(2**26)
    return resource.getrusage(0).ru_minflt - before
plain = faults()
runpy.run_path(sys.argv[1])["keep_freed_memory"]()
print(faults() / plain)
"""
    assert float(run("python", "-c", code, ROOT / "mmaerial/engine/allocator.py")) < 0.3


@pytest.mark.parametrize(("rate", "expected"), [(0.0002, (0.0002, 0.002, 0.005)), (0.003, (0.003, 0.003, 0.005))])
def test_fine_tuning_keeps_the_heads_learning_rate_up(tmp_path, rate, expected):
    runner = runner_for(STORED / "kestrel_from_init.py", tmp_path, **{"optim_wrapper.optimizer.lr": rate})
    groups = runner.build_optim_wrapper(runner.optim_wrapper).optimizer.param_groups
    rates = {weight: group["lr"] for group in groups for weight in group["params"]}
    parts = runner.model.backbone, runner.model.bbox_head.tower, runner.model.bbox_head.classifier
    assert [{rates[weight] for weight in part.parameters()} for part in parts] == [{each} for each in expected]
    assert len(rates) == len(list(runner.model.parameters())) and len(groups) <= 3


def test_kestrel_trains_on_mosaics_of_uneven_sizes(train):
    extra = """
_steps = [dict(type="Mosaic", img_scale=(48, 48)), dict(type="RandomResize", scale=[(80, 80), (112, 112)])]
_scenes = dict(_base_.train_dataloader.dataset, pipeline=[])
_pipeline = [*_steps, dict(type="mmaerial.PackCropInputs")]
train_dataloader = dict(dataset=dict(_delete_=True, type="MultiImageMixDataset", dataset=_scenes, pipeline=_pipeline))
"""
    assert all(weight.isfinite().all() for weight in train(steps=2, extra=extra)["state_dict"].values())
