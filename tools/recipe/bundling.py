"""From a checkpoint to the files in the package, with the threshold that counts best on scenes kept out of training."""

from pathlib import Path

import numpy as np
import torch

from mmaerial import WEIGHTS_ROOT, Detector
from mmaerial.evaluation.curves import Curve
from mmaerial.evaluation.matching import compare
from mmaerial.formats import read_labels
from mmaerial.predictors.catalogue import EXPORTED, find_config
from mmaerial.predictors.checkpoints import read_checkpoint
from mmaerial.workflows.export.exporting import export
from tools.benchmarks.validation import detect, pixels_of
from tools.recipe.data import CLASSES, DATA, HELD_OUT

_TRIALS = np.arange(25, 66) / 100
# DOTA must not touch the open model, and infrared alone sets a threshold far too low, so it keeps its export's.
_HELD_OUT_SOURCES = {
    "kestrel": ("dota-vehicles-more", "thermal-cars"),
    "darnet": ("dota-vehicles-more",),
    "darnet-oriented": ("dota-vehicles-more",),
}


def bundle(name: str, checkpoint: Path) -> None:
    """Kernels are kept in half precision, and nothing that names this machine's folders."""
    config, target = find_config(f"{name}_bundled"), WEIGHTS_ROOT / f"{name}.pth"
    state = read_checkpoint(checkpoint)["state_dict"]
    state = {key: value.half() if value.ndim > 1 else value for key, value in state.items()}
    meta: dict = {"dataset_meta": {"classes": CLASSES}}
    torch.save({"meta": meta, "state_dict": state}, target)
    if name in EXPORTED:
        export(config, target, target.with_suffix(".onnx"))
    detector, sources = Detector(name), _HELD_OUT_SOURCES.get(name)
    meta["score_threshold"] = score = _counting_threshold(detector, sources) if sources else detector.model.spec.score
    torch.save({"meta": meta, "state_dict": state}, target)
    if name in EXPORTED and sources:
        export(config, target, target.with_suffix(".onnx"), score=score)


def _counting_threshold(detector: Detector, sources: tuple[str, ...]) -> float:
    """Least squares over the sources' relative errors in the count of cars, with no scale given."""
    errors = []
    for source in sources:
        scenes = read_labels(DATA / source, split="train", only=HELD_OUT).scenes
        cars = Curve.of(compare([detect(detector, pixels_of(scene.image)) for scene in scenes], scenes), label=0)
        errors.append((cars.scores >= _TRIALS[:, None]).sum(1) / cars.ground_truth_count - 1)
    best = np.square(errors).sum(0).argmin()
    print(f"At {_TRIALS[best]}, the counts are off by {', '.join(f'{error[best]:+.1%}' for error in errors)}")
    return float(_TRIALS[best])
