import socket

import pytest
import torch

from tests.helpers import run, write_yolo_set
from tests.training import logged, runner_for, small_config, trained_metrics


@pytest.mark.upstream
def test_hfm_faster_rcnn_overfits(tmp_path):
    data = write_yolo_set(tmp_path / "set", [(128, 128)] * 2, count=8, lengths=(44, 54))
    crop = "size=128, angles=(0,), mirror=False"
    config = small_config(tmp_path, "hfm_rcnn/hfm-rcnn_dota-vehicles.py", data, 400, batch=2, crop=crop)
    assert trained_metrics(config)["scene/mAP50_area"] > 0.9


def test_kestrel_learns_angles_from_upright_labels(tmp_path, cli):
    outlines = write_yolo_set(tmp_path / "outlines", count=16, lengths=(26, 36), oriented=True)
    cli("convert", outlines, tmp_path / "upright.voc", "--split", "train")
    config = small_config(
        tmp_path, "kestrel/kestrel_dota-vehicles.py", outlines, 300, batch=8, crop="size=64, far_zoom=0"
    )
    upright = {
        "train_dataloader.dataset.data_root": str(tmp_path / "upright.voc"),
        "train_dataloader.dataset.split": None,
    }
    assert trained_metrics(config, **upright, **{"val_evaluator.oriented": True})["scene/mAP50_area"] > 0.8


def test_two_cpu_ranks_validate_as_one_does(tmp_path):
    config = small_config(
        tmp_path, "darnet/darnet_dota-vehicles.py", write_yolo_set(tmp_path / "set", [(160, 160)] * 3), 70
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    two = run("mim", "train", "mmaerial", config, "--launcher", "pytorch", "--gpus", 2, "--port", port, cwd=tmp_path)
    one = runner_for(config, load_from=str(tmp_path / "work_dirs/mine/iter_70.pth")).test()["scene/mAP50_area"]
    assert "GPU number: 2" in two
    assert 0.05 < logged(two, "scene/mAP50_area") == round(one, 4) < 1


def test_the_papers_schedule_runs_by_epochs_with_loader_processes(tmp_path):
    data = write_yolo_set(tmp_path / "set", [(64, 64)], lengths=(20, 30))
    changes = {"model.backbone.depths": (1, 1, 1), "train_cfg.max_epochs": 2, "train_dataloader.dataset.crop.size": 64}
    changes |= {"model.backbone.channels": (16, 16, 16), "model.bbox_head": {"in_channels": 16, "channels": (16,)}}
    for loader in ("train_dataloader", "val_dataloader"):
        scenes = {"data_root": str(data), "format": "yolo", "rename": {"red": "small-vehicle"}}
        changes |= {f"{loader}.dataset.{key}": value for key, value in scenes.items()}
    (tmp_path / "mine.py").write_text('_base_ = [__import__("mmaerial").config_path("darnet/darnet_dota.py")]')
    trained_metrics(tmp_path / "mine.py", **changes, **{"train_dataloader.batch_size": 1})
    rate = torch.load(tmp_path / "work/epoch_2.pth")["optimizer"]["param_groups"][0]["lr"]
    assert 0 < rate < 0.001 / 10
