"""`init`, `mim train` and `detect`, with nothing edited"""

import contextlib
import resource
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np

from mmaerial import Detections
from mmaerial.evaluation.results import Evaluation
from mmaerial.formats import read_labels, table, voc
from mmaerial.formats.labels import LabelledScene
from mmaerial.scenes import geometry
from tools.benchmarks.measure import MMAERIAL, header, row, run_process

_SHAPES = {"pond": 24, "tent": 3, "silo": 6}  # by their number of corners
_CELL, _CELLS = 300, (4, 5)


def run(options: Namespace, scratch: Path) -> None:
    drone_cars = (options.data / "drone-cars").absolute()
    cases = (
        (drone_cars, read_labels(drone_cars, split="val")),
        (_write_shapes(scratch / "shapes", 30, seed=0), read_labels(_write_shapes(scratch / "unseen", 10, seed=1))),
    )
    header("Data", "Minutes", "CPU minutes", "AP50 by class")
    with contextlib.chdir(scratch):
        for data, labels in cases:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            images, name = [scene.image for scene in labels.scenes], f"kestrel_{data.name}"
            steps = (
                (MMAERIAL, "init", data),
                (MMAERIAL.with_name("mim"), "train", "mmaerial", f"{name}.py", "--gpus", 0),
                (MMAERIAL, "detect", *images, "--model", f"work_dirs/{name}", "--score", 0.05, "--out", "out.csv"),
            )
            seconds = sum(run_process(*step).seconds for step in steps)
            cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            classes = Evaluation.of(name, table.read(Path("out.csv")), labels).figures["classes"]
            row(data.name, seconds / 60, cpu / 60, ", ".join(f"{c} {f['ap_area']:.3f}" for c, f in classes.items()))


def _write_shapes(root: Path, count: int, seed: int) -> Path:
    """A Pascal VOC set of polygons, 110 to 220 pixels wide and of any colour, among unlabelled streaks."""
    random, scenes = np.random.default_rng(seed), []
    for number in range(count):
        ground = random.integers(70, 150, (8, 10, 3), np.uint8)
        image = cv2.resize(ground, (_CELL * _CELLS[1], _CELL * _CELLS[0]), interpolation=cv2.INTER_CUBIC)
        for ends in random.integers(0, image.shape[1], (12, 2, 2)).tolist():
            cv2.line(image, ends[0], ends[1], random.integers(0, 255, 3).tolist(), 9)
        boxes, labels = [], []
        for cell in np.argwhere(random.random(_CELLS) < 0.5):
            labels.append(int(random.integers(len(_SHAPES))))
            turns = np.linspace(0, 2 * np.pi, list(_SHAPES.values())[labels[-1]], endpoint=False) + random.uniform(0, 7)
            centre = (cell[::-1] + random.uniform(0.4, 0.6, 2)) * _CELL
            corners = (centre + random.uniform(55, 110) * np.stack([np.cos(turns), np.sin(turns)], 1)).astype(np.int32)
            colour = random.permutation([random.integers(0, 40), random.integers(0, 255), random.integers(190, 255)])
            cv2.fillConvexPoly(image, corners, colour.tolist(), cv2.LINE_AA)
            boxes.append([*corners.min(0), *corners.max(0) + 1])
        path = root.with_name(f"{root.name}{number}.jpg")
        cv2.imwrite(str(path), image)
        scenes.append(
            LabelledScene(path, Detections.of(geometry.quads_from_boxes(boxes), 1, labels, classes=list(_SHAPES)))
        )
    voc.write(root, scenes, list(_SHAPES))
    return root
