"""Models trained alike: on dota-vehicles, from one CPU budget. Each is trained once, and kept."""

import json
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mmaerial.formats import read_labels
from mmaerial.predictors.catalogue import find_config
from mmaerial.rasters import open_raster
from mmaerial.tiling.cropping import Cropper
from tools.benchmarks.measure import run_process
from tools.benchmarks.peer import CROP

PEER_SCRIPT = Path(__file__).with_name("peer.py")
_PEER_CROPS, _CAR_LENGTH = 6000, 24


class Trained(NamedTuple):
    config: Path
    checkpoint: Path
    steps: int
    weights: int


def ours(options: Namespace, name: str) -> Trained:
    config = find_config(name)
    folder, data = options.trained / config.stem, options.data / "dota-vehicles"
    if not (folder / "trained.json").exists():
        run_process(sys.executable, "-m", "tools.benchmarks.budget", config, folder, options.minutes, data)
    facts = json.loads((folder / "trained.json").read_text())
    return Trained(config, folder / f"iter_{facts['steps']}.pth", **facts)


def peer(options: Namespace) -> Path:
    folder = options.trained / "yolo26n"
    if not (folder / "done").exists():
        with tempfile.TemporaryDirectory() as crops:
            data = _write_crops(options.data / "dota-vehicles", Path(crops))
            run_process(options.peer_python, PEER_SCRIPT, "train", data, folder, options.minutes)
        (folder / "done").touch()
    return folder / "weights/last.pt"


def _write_crops(source: Path, folder: Path) -> Path:
    """Scaled and placed as Kestrel's are. Cutting them is not charged to the peer."""
    np.random.seed(0)
    labels, cropper = read_labels(source, split="train"), Cropper(CROP, near_object=0.75)
    shares = np.array([2 + len(scene.objects) ** 0.5 for scene in labels.scenes])
    counts = (shares * _PEER_CROPS / shares.sum()).round().astype(int)
    for part in ("images/train", "labels/train", "images/val"):
        (folder / part).mkdir(parents=True)
    for scene, scale, count in zip(labels.scenes, labels.scales(1, _CAR_LENGTH), counts, strict=True):
        raster = open_raster(scene.image)
        for number in range(count):
            pixels, objects, *_ = cropper(raster, scene.objects, scale)
            objects, name = objects[~objects.ignored], f"{scene.image.stem}_{number}"
            low, high = np.hsplit(objects.boxes.clip(0, CROP) / CROP, 2)
            rows = np.column_stack([objects.labels, (low + high) / 2, high - low])
            np.savetxt(folder / f"labels/train/{name}.txt", rows, "%.6g")
            cv2.imwrite(str(folder / f"images/train/{name}.bmp"), pixels[..., ::-1])
    cv2.imwrite(str(folder / "images/val/one.bmp"), pixels)  # it insists on validating, and must not see our split
    settings = {"path": str(folder), "train": "images/train", "val": "images/val", "names": labels.classes}
    (folder / "data.yaml").write_text(json.dumps(settings))
    return folder / "data.yaml"
