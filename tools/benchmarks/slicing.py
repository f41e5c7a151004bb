"""Our engine against SAHI, with the same config, checkpoint and tile size, on the three large scenes"""

import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from mmaerial import Detector
from mmaerial.formats import read_labels
from tools.benchmarks.inputs import large_scenes
from tools.benchmarks.measure import MMAERIAL, car_ap, header, row, run_process


def run(options: Namespace, scratch: Path) -> None:
    if not (options.config and options.checkpoint):
        sys.exit("slicing needs --config and --checkpoint")
    scenes, labels, out = large_scenes(options.data), read_labels(options.data / "large-scenes"), scratch / "out.csv"
    detector = Detector(options.config, options.checkpoint, score=0.05, device="cpu")
    model: Any = detector.model

    # From the backbone's first layer to the head's last. Decoding boxes counts as outside.
    marks: list[float] = []
    model.network.backbone.register_forward_pre_hook(lambda *_: marks.append(-time.perf_counter()))
    model.network.bbox_head.register_forward_hook(lambda *_: marks.append(time.perf_counter()))
    start = time.perf_counter()
    for scene in scenes:
        detector.detect(scene)
    seconds = time.perf_counter() - start

    header("Slicer", "Process, s", "Detection, s", "Peak MB", "Car AP50")
    model_options = ("--model", options.config, "--weights", options.checkpoint, "--device", "cpu")
    ours = run_process(MMAERIAL, "detect", *scenes, *model_options, "--score", 0.05, "--out", out)
    row("mmaerial", ours.seconds, seconds, ours.megabytes, car_ap(out, labels))
    script = Path(__file__).with_name("sahi_run.py")
    sahi = run_process(sys.executable, script, options.config, options.checkpoint, model.spec.tile, out, *scenes)
    row("SAHI", sahi.seconds, sum(sahi.report), sahi.megabytes, car_ap(out, labels))
    print(f"\nOur detection time outside the network: {1 - sum(marks) / seconds:.1%}")
