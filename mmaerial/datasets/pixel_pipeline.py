"""Running an ordinary MMDetection pipeline on pixels and labels that are already in memory."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from mmdet.structures.bbox import get_box_type
from mmengine.dataset import Compose

from mmaerial.rasters.raster import padded
from mmaerial.scenes.detections import Detections


def _kind(step: dict) -> str:
    return getattr(step["type"], "__name__", step["type"]).rpartition(".")[2]


def fixed_input_size(steps: Sequence[dict]) -> int | None:
    """The side of the square that passes through the pipeline's ``Resize`` unchanged, if it has a fixed one."""
    scales = [step["scale"] for step in steps if _kind(step).endswith("Resize") and step.get("scale")]
    return int(np.min(scales[0])) if scales else None


class PixelPipeline:
    """Stands in for the pipeline's ``LoadImageFromFile`` and ``LoadAnnotations``, and runs the other steps.

    Args:
        tile_size: short tiles are padded to this if the pipeline has a fixed size, which would stretch them.
    """

    def __init__(self, steps: Sequence[dict], tile_size: int = 0) -> None:
        box_types = [step.get("box_type", "hbox") for step in steps if _kind(step) == "LoadAnnotations"]
        self._box_type = box_types[0] if box_types else None
        self._least_side = tile_size if fixed_input_size(steps) else 0
        self._rest = Compose([step for step in steps if _kind(step) not in ("LoadImageFromFile", "LoadAnnotations")])

    def __call__(self, rgb: np.ndarray, objects: Detections | None = None, **extras: Any) -> dict | None:
        image = cv2.cvtColor(padded(rgb, self._least_side, self._least_side), cv2.COLOR_RGB2BGR)
        objects = Detections() if objects is None else objects
        shape = image.shape[:2]
        results = {
            "img": image,
            "img_shape": shape,
            "ori_shape": shape,
            "img_id": 0,
            "img_path": "",
            **extras,
        }
        results["objects"] = objects
        if self._box_type:
            results["gt_bboxes"] = self._boxes(objects, shape)
            results["gt_bboxes_labels"] = objects.labels
            results["gt_ignore_flags"] = objects.ignored
        return self._rest(results)

    def _boxes(self, objects: Detections, shape: tuple[int, ...]) -> Any:
        if self._box_type == "hbox":
            values = objects.boxes.clip(0, shape[::-1] * 2)
        else:
            values = objects.rects if self._box_type == "rbox" else objects.quads.reshape(-1, 8)
        return get_box_type(self._box_type)[1](torch.from_numpy(values).float())
