"""The bundled models on the validation sets, with no scale given"""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from mmaerial import Detections, Detector
from mmaerial.predictors.catalogue import BUNDLED_MODEL
from mmaerial.predictors.exported import ExportedDetector
from mmaerial.rasters import images_in
from mmaerial.rasters.raster import BLANK
from tools.benchmarks.measure import header, row
from tools.benchmarks.validation import SETS, detect, labels_of, pixels_of, score

_TURNS = (30, 45, 90, 180)


def run(options: Namespace, scratch: Path) -> None:
    models = {"kestrel": Detector(), "kestrel-open": Detector("kestrel-open")}
    dense = Detector(ExportedDetector(BUNDLED_MODEL, sparse=False))
    header("Data", "Car AP50", "Count", "Dense", "Open: car AP50", "Count")
    for name in SETS:
        labels = labels_of(options.data, name)
        default, free = (score(detector, labels) for detector in models.values())
        cells = [f"{value:.3f}" for value in (default.car_ap, score(dense, labels).car_ap, free.car_ap)]
        row(name, cells[0], f"{default.counted:.1%}", *cells[1:], f"{free.counted:.1%}")
        if name == "dota-vehicles":
            row("its large vehicles", f"{default.large_vehicle_ap:.3f}", "", "", f"{free.large_vehicle_ap:.3f}", "")

    empty, ucas = images_in(options.data / "no-vehicles/images/val"), labels_of(options.data, "ucas-cars")
    for name, detector in models.items():
        found = sum((detect(detector, pixels_of(image)).scores >= detector.model.spec.score).sum() for image in empty)
        turned = [f"{turn}° {score(detector, ucas, partial(_turned, degrees=turn)).car_ap:.3f}" for turn in _TURNS]
        print(f"\n{name}: {found} false vehicles in {len(empty)} empty tiles; ucas-cars turned by {', '.join(turned)}")
    for name, data in product(("darnet", "darnet-oriented"), ("drone-cars", "ucas-cars")):
        result = score(Detector(name), labels_of(options.data, data))
        print(f"\n{name} on {data}: car AP50 {result.car_ap:.3f}, count {result.counted:.1%}")


def _turned(detector: Detector, pixels: np.ndarray, degrees: int) -> Detections:
    """Detections on the turned scene, turned back."""
    size = np.array(pixels.shape[1::-1])
    turn = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2].round(12)
    new_size = np.ceil(np.abs(turn) @ size).astype(int)
    shift = new_size / 2 - turn @ size / 2
    between_centres = np.column_stack([turn, shift + turn.sum(1) / 2 - 0.5])
    turned = cv2.warpAffine(pixels, between_centres, new_size.tolist(), flags=cv2.INTER_CUBIC, borderValue=(BLANK,) * 3)
    found = detect(detector, turned)
    return replace(found, quads=(found.quads - shift) @ turn)
