"""The peer, Ultralytics YOLO26n under SAHI. Run it with the peers' own Python.

peer.py train DATA.yaml FOLDER MINUTES      leave FOLDER/weights/last.pt
peer.py export FOLDER IMAGES                leave an untrained YOLO26n-obb as peer.pt, and its OpenVINO forms in FOLDER
peer.py cold|warm MODEL OUT.csv IMAGE...    detect, and print each image's seconds
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

TILE, CROP = 1024, 192


def train(data: str, folder: str, minutes: str) -> None:
    """From scratch on one thread. Its own recipe, but for a step at every batch, which suits a short run."""
    import torch
    from ultralytics import YOLO
    from ultralytics.engine import trainer

    trainer.time = SimpleNamespace(time=time.process_time, sleep=time.sleep)  # so that its time limit is in CPU time
    model, place = YOLO("yolo26n.yaml"), {"project": Path(folder).absolute().parent, "name": Path(folder).name}
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(1))
    short_run = {"time": float(minutes) / 60, "nbs": 16, "warmup_epochs": 0.5, "flipud": 0.5}
    quiet = {"val": False, "plots": False, "exist_ok": True}
    model.train(data=data, imgsz=CROP, batch=16, workers=0, cache=True, device="cpu", **short_run, **place, **quiet)


def export(folder: str, images: str) -> None:
    from ultralytics import YOLO

    checkpoint, data = Path(folder, "peer.pt"), Path(folder, "calibration.yaml")
    YOLO("yolo26n-obb.yaml").save(checkpoint)
    data.write_text(f"train: {images}\nval: {images}\nnc: {len(YOLO(checkpoint).names)}\n")
    YOLO(checkpoint).export(format="openvino", imgsz=TILE)
    YOLO(checkpoint).export(format="openvino", imgsz=TILE, int8=True, data=str(data))


def detect(warm_up: bool, model: str, out: str, *images: str) -> None:
    from sahi import AutoDetectionModel
    from sahi_run import predict_all

    loaded = AutoDetectionModel.from_pretrained(
        "ultralytics", model, confidence_threshold=0.05, device="cpu", image_size=TILE
    )
    predict_all(loaded, list(map(Path, images)), TILE, Path(out), warm_up)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as settings_folder:
        # No usage reports from any of the peers.
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=settings_folder, NNCF_CI="1")
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        verb, *arguments = sys.argv[1:]
        if verb in ("cold", "warm"):
            detect(verb == "warm", *arguments)
        elif verb == "train":
            train(*arguments)
        else:
            export(*arguments)
