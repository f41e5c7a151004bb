"""Test-time augmentation for pictures that have no way up."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from mmengine.model import BaseTTAModel

from mmaerial.registry import MODELS
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.structures import as_detections, as_instances, box_type_of

_SAME_OBJECT_IOU = 0.5
_SIZED_KEYS = ("img_shape", "ori_shape", "scale_factor")


@MODELS.register_module()
class TurnsAndFlips(BaseTTAModel):
    """A ``tta_model`` that averages any detector's boxes over all eight quarter turns and mirror images, with no cap.

    It turns the images itself, so ``tta_pipeline`` is an ordinary test pipeline.
    """

    def test_step(self, data: dict) -> list:
        views = [self._view(data, *changes) for changes in product((False, True), repeat=3)]
        return self.merge_preds(list(zip(*views, strict=True)))

    def merge_preds(self, data_samples_list: Sequence[Sequence[Any]]) -> list:
        for views in data_samples_list:
            _set_predictions(views[0], _averaged([as_detections(view.pred_instances) for view in views]))
        return [views[0] for views in data_samples_list]

    def _view(self, data: dict, transposed: bool, mirrored: bool, upended: bool) -> list:
        """Predictions on changed images, moved back."""
        images, samples = [], []
        for image, original in zip(data["inputs"], data["data_samples"], strict=True):
            sample = original.new()
            if transposed:
                sample.set_metainfo({key: tuple(sample.get(key))[1::-1] for key in _SIZED_KEYS if key in sample})
            image = image.transpose(1, 2) if transposed else image
            height, width = sample.img_shape[:2]
            images.append(image[:, :height, :width].flip([2] * mirrored + [1] * upended))
            samples.append(sample)

        samples = self.module.test_step({"inputs": images, "data_samples": samples})
        for sample in samples:
            found = as_detections(sample.pred_instances)
            # That of the whole input, which a `Pad` may have made larger than the picture.
            size = np.divide(sample.img_shape[1::-1], sample.get("scale_factor", (1, 1)))
            quads = np.where([mirrored, upended], size - found.quads, found.quads)
            quads = geometry.quads_from_corners(quads[..., ::-1] if transposed else quads)
            _set_predictions(sample, replace(found, quads=quads))
        return samples


def _set_predictions(sample: Any, found: Detections) -> None:
    boxes = sample.pred_instances.bboxes
    sample.pred_instances = as_instances(found, box_type_of(boxes)).to(boxes.device)


def _averaged(views: Sequence[Detections]) -> Detections:
    """An object's score is its mean over the views, and its corners are weighted by their scores."""
    merged = views[0]
    for view in views[1:]:
        new, old = _same_objects(view, merged)
        rolls = np.stack([np.roll(view.quads[new], shift, 1) for shift in range(4)])
        aligned = rolls[np.abs(rolls - merged.quads[old]).sum((2, 3)).argmin(0), np.arange(len(new))]
        merged.scores[old] += view.scores[new]
        merged.quads[old] += (aligned - merged.quads[old]) * (view.scores[new] / merged.scores[old])[:, None, None]
        merged = Detections.concatenate([merged, view[np.setdiff1d(np.arange(len(view)), new)]])
    return replace(merged, scores=merged.scores / len(views))[np.argsort(-merged.scores, kind="stable")]


def _same_objects(view: Detections, merged: Detections) -> np.ndarray:
    """Indices ``(2, P)`` into each, one to one."""
    pairs = geometry.touching_pairs(view.boxes, merged.boxes)
    pairs = pairs[:, view.labels[pairs[0]] == merged.labels[pairs[1]]]
    ious = geometry.ious(view.quads[pairs[0]], merged.quads[pairs[1]])
    pairs = pairs[:, np.argsort(-ious, kind="stable")[: (ious > _SAME_OBJECT_IOU).sum()]]
    for side in (0, 1):
        pairs = pairs[:, np.sort(np.unique(pairs[side], return_index=True)[1])]
    return pairs
