"""The papers' detectors and Kestrel, trained alike, on the dota-vehicles validation split"""

from argparse import Namespace
from functools import partial
from pathlib import Path

from mmaerial import Detector
from mmaerial.evaluation.results import Evaluation
from mmaerial.formats import read_labels, table
from tools.benchmarks import trained
from tools.benchmarks.measure import MMAERIAL, header, megapixels, row, run_process, warm_seconds

_ROWS = {
    "Faster R-CNN, VGG16": "faster-rcnn-vgg16",
    "with small anchors": "faster-rcnn-vgg16-small-anchors",
    "HFM Faster R-CNN": "hfm-rcnn",
    "DAR-Net's baseline": "darnet-baseline",
    "DAR-Net": "darnet",
    "Kestrel": "kestrel",
}


def run(options: Namespace, scratch: Path) -> None:
    labels = read_labels(options.data / "dota-vehicles", split="val")
    images = [scene.image for scene in labels.scenes]
    timed = min(images, key=lambda image: abs(megapixels(image) - 1))
    header("Detector", "Steps", "Car AP50", "Car F1", "Large-vehicle AP50", "Weights, M", "MP/s")
    for title, name in _ROWS.items():
        model = trained.ours(options, name)
        tile = 2048 if "rcnn" in name else None  # fewer overlaps, as they are slow
        results = model.checkpoint.with_suffix(".csv")  # kept, as a Faster R-CNN takes 20 minutes of a core over it
        if not results.exists():
            files = ("--model", model.config, "--weights", model.checkpoint, *(("--tile", tile) if tile else ()))
            run_process(MMAERIAL, "detect", *images, *files, "--score", 0.05, "--out", results)
        cars, large = Evaluation.of(name, table.read(results), labels).figures["classes"].values()
        detect = Detector(model.config, model.checkpoint, score=0.05, tile=tile).detect
        speed = megapixels(timed) / warm_seconds(partial(detect, timed), repeats=1)
        figures = (f"{value:.3f}" for value in (cars["ap_area"], cars["f1"], large["ap_area"]))
        row(title, f"{model.steps:,}", *figures, model.weights / 1e6, speed)
