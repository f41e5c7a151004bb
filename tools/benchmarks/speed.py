"""Kestrel against YOLO26n under SAHI, on the three large scenes, decoding included"""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mmaerial import Detector
from mmaerial.formats import read_labels
from mmaerial.predictors.catalogue import BUNDLED_MODEL, SLIM_MODEL
from tools.benchmarks import trained
from tools.benchmarks.inputs import large_scenes
from tools.benchmarks.measure import MMAERIAL, Run, car_ap, header, megapixels, row, run_process, warm_seconds

_PEERS = {"torch": "peer.pt", "OpenVINO float": "peer_openvino_model", "OpenVINO int8": "peer_int8_openvino_model"}


class _Timing(NamedTuple):
    name: str
    process: Run
    warm: float
    results: Path | None


def run(options: Namespace, scratch: Path) -> None:
    scenes, labels = large_scenes(options.data), read_labels(options.data / "large-scenes")
    area = sum(map(megapixels, scenes))
    header("Detector", "Process, s", "Times ours", "Warm, s", "Times ours", "Warm, MP/s", "Peak MB", "AP50")
    first = None
    for timing in _timings(options, scenes, scratch):
        name, process, warm, results = timing
        first = first or timing
        times = (process.seconds, process.seconds / first.process.seconds, warm, warm / first.warm)
        row(name, *times, area / warm, process.megabytes, car_ap(results, labels) if results else "")


def _timings(options: Namespace, scenes: list[Path], scratch: Path) -> Iterator[_Timing]:
    out, alike, short_run = scratch / "out.csv", scratch / "alike.onnx", trained.ours(options, "kestrel")
    run_process(MMAERIAL, "export", short_run.config, short_run.checkpoint, "--out", alike)
    peers = {"YOLO26n, trained alike": trained.peer(options), "YOLO26n-obb, untrained": "yolo26n-obb.yaml"}

    ours = {"Kestrel, bundled": BUNDLED_MODEL, "Kestrel, slim": SLIM_MODEL, "Kestrel, trained alike": alike}
    for name, model in ours.items():
        process = run_process(MMAERIAL, "detect", *scenes, "--model", model, "--score", 0.05, "--out", out, repeats=5)
        yield _Timing(name, process, warm_seconds(partial(_detect_all, Detector(model, score=0.05), scenes)), out)

    peer, calibration = partial(run_process, options.peer_python, trained.PEER_SCRIPT), scratch / "images"
    calibration.mkdir()
    for image in sorted((options.data / "dota-vehicles/images/train").iterdir())[::25]:
        (calibration / image.name).symlink_to(image.resolve())
    for name, weights in peers.items():
        peer("export", weights, scratch, calibration)
        for runtime, file in _PEERS.items():
            process = peer("cold", scratch / file, out, *scenes)
            warm = sum(peer("warm", scratch / file, out, *scenes).report)
            yield _Timing(f"{name}, {runtime}", process, warm, out if isinstance(weights, Path) else None)


def _detect_all(detector: Detector, scenes: list[Path]) -> None:
    for scene in scenes:
        detector.detect(scene)
