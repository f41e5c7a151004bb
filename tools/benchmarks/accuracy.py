"""The bundled model through `mmaerial detect --score 0.05`, with no scale given"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mmaerial.formats import LabelSet, read_labels, table
from mmaerial.formats.labels import LabelledScene
from mmaerial.rasters.raster import BLANK
from tools.benchmarks.measure import MMAERIAL, car_ap, header, row, run_process

_SETS = (
    ("dota-vehicles", "val", 0.90),
    ("large-scenes", None, 0.93),
    ("dota-vehicles", "coarse", 0.65),
    ("drone-cars", "val", 0.95),
    ("ucas-cars", None, 0.95),
)


def run(options: Namespace, scratch: Path) -> None:
    header("Data", "Boxes", "Car AP50", "Target", "Turned 45°", "Turned 90°", "Slim")
    for name, split, target in _SETS:
        labels = read_labels(options.data / name, split=split)
        aps = [f"{_turned_ap(labels, degrees, scratch):.3f}" for degrees in (0, 45, 90)]
        aps.append(f"{_turned_ap(labels, 0, scratch, 'kestrel-slim'):.3f}")
        boxes = "oriented" if labels.scenes[0].oriented else "upright"
        row(f"{name} {split or ''}".strip(), boxes, aps[0], f"{target:.2f}", *aps[1:])


def _turned_ap(labels: LabelSet, degrees: int, scratch: Path, model: str = "kestrel") -> float:
    """Detections on turned scenes are turned back, as upright labels cannot be turned."""
    out, originals = scratch / "out.csv", [scene.image for scene in labels.scenes]
    images = [scratch / f"{number}.bmp" for number in range(len(originals))] if degrees else originals
    ways_back = [_write_turned(*pair, degrees) for pair in zip(originals, images, strict=True)] if degrees else []
    run_process(MMAERIAL, "detect", *images, "--model", model, "--score", 0.05, "--out", out)
    if degrees:
        results = table.read(out)
        turned_back = [
            LabelledScene(original, replace(found, quads=found.quads @ back[:, :2].T + back[:, 2]))
            for original, image, back in zip(originals, images, ways_back, strict=True)
            if (found := results.get(str(image)))
        ]
        table.write(out, turned_back, turned_back[0].objects.classes)
    return car_ap(out, labels, {"small-vehicle": labels.classes[0]})


def _write_turned(source: Path, target: Path, degrees: int) -> np.ndarray:
    """Returns the matrix from the turned image's pixels to the source's."""
    pixels = np.asarray(cv2.imread(str(source)))
    size = np.array(pixels.shape[1::-1])
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].round(12)
    new_size = np.ceil(np.abs(turn) @ size).astype(int)
    shift = new_size / 2 - turn @ size / 2
    between_centres = np.column_stack([turn, shift + turn.sum(1) / 2 - 0.5])
    turned = cv2.warpAffine(pixels, between_centres, new_size.tolist(), flags=cv2.INTER_CUBIC, borderValue=(BLANK,) * 3)
    cv2.imwrite(str(target), turned)
    return cv2.invertAffineTransform(np.column_stack([turn, shift]))
