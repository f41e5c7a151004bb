"""Kestrel against YOLO26n-obb under SAHI, on the three large scenes, decoding included"""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mmaerial import Detector
from mmaerial.predictors.catalogue import BUNDLED_MODEL
from mmaerial.predictors.exported import ExportedDetector
from tools.benchmarks.inputs import large_scenes, write_car_park
from tools.benchmarks.measure import MMAERIAL, Run, header, megapixels, row, run_process, warm_seconds
from tools.benchmarks.trained import PEER_SCRIPT

_PEERS = {"OpenVINO int8": "peer_int8_openvino_model", "OpenVINO float": "peer_openvino_model", "torch": "peer.pt"}


class _Timing(NamedTuple):
    name: str
    process: Run
    warm: float


def run(options: Namespace, scratch: Path) -> None:
    scenes = large_scenes(options.data)
    area = sum(map(megapixels, scenes))
    header("Detector", "Process, s", "Times ours", "Warm, s", "Times ours", "Warm, MP/s", "Peak MB")
    first = None
    for timing in _timings(options, scenes, scratch):
        name, process, warm = timing
        first = first or timing
        times = (process.seconds, process.seconds / first.process.seconds, warm, warm / first.warm)
        row(name, *times, area / warm, process.megabytes)

    for name, images in (("these scenes", scenes), ("a scene that is all car park", [write_car_park(scratch)])):
        sparse, dense = (_warm(ExportedDetector(BUNDLED_MODEL, sparse=sparse), images) for sparse in (True, False))
        print(f"\nOn {name}: sparse {sparse:.3f} s, dense {dense:.3f} s")


def _timings(options: Namespace, scenes: list[Path], scratch: Path) -> Iterator[_Timing]:
    peer, folder, out = (
        partial(run_process, options.peer_python, PEER_SCRIPT),
        options.trained / "peer",
        scratch / "a.csv",
    )
    if not (folder / _PEERS["OpenVINO int8"]).exists():
        (folder / "images").mkdir(parents=True, exist_ok=True)
        for image in sorted((options.data / "dota-vehicles/images/train").iterdir())[::25]:
            (folder / "images" / image.name).write_bytes(image.read_bytes())
        peer("export", folder.absolute(), (folder / "images").absolute())

    process = run_process(MMAERIAL, "detect", *scenes, "--out", out, repeats=5)
    yield _Timing("Kestrel", process, _warm(ExportedDetector(BUNDLED_MODEL), scenes))
    for runtime, file in _PEERS.items():
        repeats = 1 if runtime == "torch" else 3
        warm = min(sum(peer("warm", folder / file, out, *scenes).report) for _ in range(repeats))
        yield _Timing(
            f"YOLO26n-obb, untrained, {runtime}", peer("cold", folder / file, out, *scenes, repeats=repeats), warm
        )


def _warm(model: ExportedDetector, scenes: list[Path]) -> float:
    detector = Detector(model)
    return warm_seconds(lambda: [detector.detect(scene) for scene in scenes])
