"""Opening and scoring a set of 2,000 scenes, through the command"""

from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np

from mmaerial import Detections
from mmaerial.formats import dota, table
from mmaerial.formats.labels import LabelledScene
from tools.benchmarks.measure import MMAERIAL, header, row, run_process, warm_seconds
from tools.benchmarks.merging import parked_cars

_SCENES, _OBJECTS, _DETECTIONS = 2000, 100, 250


def run(options: Namespace, scratch: Path) -> None:
    from mmaerial.datasets import SceneDataset

    random, cars = np.random.default_rng(0), parked_cars(_OBJECTS, oriented=True)
    images = [scratch / f"{number}.png" for number in range(_SCENES)]
    blank = cv2.imencode(".png", np.zeros((1024, 1024, 3), np.uint8))[1].tobytes()
    for image in images:
        image.write_bytes(blank)
    dota.write(scratch / "set", [LabelledScene(image, cars) for image in images], cars.classes)

    def guesses() -> Detections:
        quads = cars.quads[random.integers(_OBJECTS, size=_DETECTIONS)] + random.normal(0, 2, (_DETECTIONS, 1, 2))
        return Detections.of(quads, random.random(_DETECTIONS))

    table.write(scratch / "out.csv", [LabelledScene(image, guesses()) for image in images], cars.classes)
    header("Task", "Seconds")
    for purpose, test_mode in (("training", False), ("testing", True)):
        seconds = warm_seconds(lambda mode=test_mode: SceneDataset(str(scratch / "set"), test_mode=mode), 1)  # type: ignore[misc]
        row(f"Open {_SCENES * _OBJECTS:,} DOTA labels for {purpose}", seconds)
    for boxes in ("upright", "oriented"):
        done = run_process(
            MMAERIAL, "evaluate", scratch / "out.csv", scratch / "set", "--boxes", boxes, "--out", scratch / "report"
        )
        row(f"Evaluate {_SCENES * _DETECTIONS:,} detections, {boxes}, with the report", done.seconds)
