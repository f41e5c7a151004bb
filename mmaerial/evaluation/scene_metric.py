"""The metric: merge tiles as the detector does, then score whole scenes."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from mmaerial.evaluation.coco_ap import coco_figures
from mmaerial.evaluation.curves import AP_FORMS, class_figures, mean_figures
from mmaerial.evaluation.matching import compare
from mmaerial.evaluation.tile_results import TileResult, merged_scenes
from mmaerial.formats import LabelledScene
from mmaerial.formats.writing import writer_for
from mmaerial.registry import METRICS
from mmaerial.scenes.detections import Detections
from mmaerial.structures import as_detections, box_type_of
from mmaerial.utils.atomic_writes import staged
from mmaerial.utils.errors import InputError

_COCO_TITLES = {"ap": "mAP", "ap75": "mAP_75", "ap_small": "mAP_s", "ap_medium": "mAP_m", "ap_large": "mAP_l"}


@METRICS.register_module()
class SceneMetric(BaseMetric):
    """AP in its area and 11-point forms and the best F1, by class and as the mean of labelled classes; and COCO's AP.

    It takes a ``SceneDataset``, or any other dataset whose test pipeline loads annotations.

    Args:
        iou_thr: the overlap that makes a true positive.
        oriented: match outlines, or upright envelopes. By default, outlines if labels and detections both have them.
        outfile_prefix: write ``PREFIX.csv``, for ``mmaerial evaluate``, and ``PREFIX.submission``, for DOTA's server.
        format_only: write those files, and score nothing.
    """

    default_prefix = "scene"

    def __init__(
        self,
        iou_thr: float = 0.5,
        oriented: bool | None = None,
        format_only: bool = False,
        outfile_prefix: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if format_only and not outfile_prefix:
            raise InputError("SceneMetric's format_only needs an outfile_prefix to write to")
        self.iou_thr, self.oriented = iou_thr, oriented
        self.format_only, self.outfile_prefix = format_only, outfile_prefix

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            if "tiling" in sample:
                self.results.append(TileResult.of(sample))
            else:
                self.results.append((as_detections(sample["pred_instances"]), _ground_truth(sample)))

    def compute_metrics(self, results: list) -> dict[str, float]:
        pairs = [result for result in results if not isinstance(result, TileResult)]
        pairs += merged_scenes(result for result in results if isinstance(result, TileResult))
        found, scenes = zip(*pairs, strict=True)
        classes = tuple(self.dataset_meta["classes"])
        if self.outfile_prefix:
            self._write([LabelledScene(scene.image, replace(each, classes=classes)) for each, scene in pairs], classes)
        if self.format_only:
            return {}
        if not any(len(scene.objects) for scene in scenes):
            raise InputError(
                "there is no ground truth to score against: add LoadAnnotations to the test pipeline, or, for images "
                "without labels, set format_only=True and an outfile_prefix in the evaluator"
            )

        comparisons = compare(found, scenes, self.oriented)
        by_class, coco = class_figures(comparisons, classes, self.iou_thr), coco_figures(comparisons, classes)
        rows = {"m": mean_figures(by_class), **{f"{name}/": figures for name, figures in by_class.items()}}
        titles = {f"ap_{form}": f"AP{round(self.iou_thr * 100)}_{form}" for form in AP_FORMS} | {"f1": "F1"}
        return {
            **{f"{prefix}{title}": figures[key] for prefix, figures in rows.items() for key, title in titles.items()},
            **{f"coco_{title}": coco[key] for key, title in _COCO_TITLES.items() if coco[key] is not None},
        }

    def _write(self, scenes: list[LabelledScene], classes: Sequence[str]) -> None:
        for out in (Path(f"{self.outfile_prefix}{suffix}") for suffix in (".csv", ".submission")):
            with staged(out) as path:
                writer_for(out)(path, scenes, classes)
                if out.is_dir():
                    shutil.rmtree(out)  # from the last validation
            print_log(f"Wrote {out}", "current")


def _ground_truth(sample: dict) -> LabelledScene:
    if sample.get("scene_labels"):
        return sample["scene_labels"]
    parts = {name: sample[name] for name in ("gt_instances", "ignored_instances") if "labels" in sample.get(name, ())}
    objects = [as_detections(part) for part in parts.values()]
    for name, part in zip(parts, objects, strict=True):
        part.ignored[:] = name == "ignored_instances"
    oriented = any(box_type_of(part["bboxes"]) != "hbox" for part in parts.values())
    # Stock datasets with upright boxes flag COCO's crowds; those with oriented ones, DOTA's difficult objects.
    return LabelledScene(Path(sample["img_path"]), Detections.concatenate(objects), oriented, crowds=not oriented)
