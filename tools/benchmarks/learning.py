"""Kestrel and YOLO26n, each trained from scratch on one CPU budget, on the large scenes"""

from argparse import Namespace
from pathlib import Path

from mmaerial.formats import read_labels
from tools.benchmarks import trained
from tools.benchmarks.inputs import large_scenes
from tools.benchmarks.measure import MMAERIAL, car_ap, header, row, run_process


def run(options: Namespace, scratch: Path) -> None:
    scenes, labels = large_scenes(options.data), read_labels(options.data / "large-scenes")
    out, exported, ours = scratch / "out.csv", scratch / "alike.onnx", trained.ours(options, "kestrel")
    header("Detector", "Car AP50")
    run_process(MMAERIAL, "export", ours.config, ours.checkpoint, "--out", exported)
    run_process(MMAERIAL, "detect", *scenes, "--model", exported, "--score", 0.05, "--out", out)
    row("Kestrel", car_ap(out, labels))
    run_process(options.peer_python, trained.PEER_SCRIPT, "cold", trained.peer(options), out, *scenes)
    row("YOLO26n under SAHI", car_ap(out, labels))
