"""Running an ordinary MMDetection pipeline on pixels and labels that are already in memory."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import cv2
import numpy as np
import torch
from mmdet.structures.bbox import get_box_type

from mmaerial.rasters.raster import padded
from mmaerial.structures import TurnedBoxes, box_tensor
from mmaerial.utils.errors import InputError, blame

_LOADERS = ("LoadImageFromFile", "LoadAnnotations")


def _kind(step: Any) -> str:
    kind = step["type"] if isinstance(step, dict) else type(step)
    return getattr(kind, "__name__", kind).rpartition(".")[2]


def fixed_input_size(steps: Sequence[dict]) -> int | None:
    """The side of the square that passes through the pipeline's ``Resize`` unchanged, if it has a fixed one."""
    scales = [step["scale"] for step in steps if _kind(step).endswith("Resize") and step.get("scale")]
    return int(np.min(scales[0])) if scales else None


def loaded_image(rgb: np.ndarray, least_side: int = 0) -> dict:
    """What ``LoadImageFromFile`` adds. Short tiles need ``least_side`` where a fixed ``Resize`` would stretch them."""
    image = cv2.cvtColor(padded(rgb, least_side, least_side), cv2.COLOR_RGB2BGR)
    return {"img": image, "img_shape": image.shape[:2], "ori_shape": image.shape[:2]}


def without_loaders(steps: Sequence[dict]) -> list[dict]:
    return [step for step in steps if _kind(step) not in _LOADERS]


def with_labels_from_memory(steps: Sequence[dict], training: bool) -> list[Any]:
    """The steps less ``LoadImageFromFile``, and with :class:`LoadObjects` in place of ``LoadAnnotations``."""
    kinds = [_kind(step) for step in steps]
    if "LoadAnnotations" not in kinds:
        loader = LoadObjects("hbox" if "PackDetInputs" in kinds else "tbox")
        return [*[loader] * training, *without_loaders(steps)]
    place = kinds.index("LoadAnnotations")
    if training and (steps[place].get("with_mask") or steps[place].get("with_seg")):
        raise InputError("SceneDataset has boxes only, and LoadAnnotations asks for masks")
    loader = LoadObjects(steps[place].get("box_type") or ("tbox" if "PackCropInputs" in kinds else "hbox"))
    return [*without_loaders(steps[:place]), loader, *without_loaders(steps[place:])]


class LoadObjects:
    """Turns ``objects`` into the keys that ``LoadAnnotations`` adds, without a dict for each."""

    def __init__(self, box_type: str) -> None:
        if box_type in ("rbox", "qbox"):
            with blame(f"box_type {box_type!r}", "needs MMRotate", ImportError):
                import_module("mmrotate.structures")
        self.box_type, self._boxes_class = get_box_type(box_type)

    def __call__(self, results: dict) -> dict:
        objects = results.pop("objects")
        if self._boxes_class is TurnedBoxes:
            rows = np.full((len(objects), TurnedBoxes.box_dim), results["is_oriented"], np.float32)
            rows[:, :8] = objects.quads.reshape(-1, 8)
            boxes = TurnedBoxes(torch.from_numpy(rows), clone=False)
        else:
            boxes = self._boxes_class(box_tensor(objects, self.box_type), clone=False)
        if self.box_type == "hbox":
            boxes.clip_(results["ori_shape"])
        results.update(gt_bboxes=boxes, gt_bboxes_labels=objects.labels, gt_ignore_flags=objects.ignored)
        return results
