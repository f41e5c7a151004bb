"""The metric: merge tiles as the detector does, then score whole scenes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from mmengine.evaluator import BaseMetric

from mmaerial.evaluation.curves import AP_FORMS, class_figures, mean_figures
from mmaerial.evaluation.matching import Comparison
from mmaerial.evaluation.predictions import as_detections
from mmaerial.registry import METRICS
from mmaerial.scenes.detections import Detections


@METRICS.register_module()
class SceneMetric(BaseMetric):
    """AP in its area and 11-point forms, and the best F1, for each class and as the mean of labelled classes.

    Args:
        iou_thr: the overlap that makes a hit.
        oriented: match outlines, or upright envelopes. By default, whichever the labels are.
    """

    default_prefix = "scene"

    def __init__(self, iou_thr: float = 0.5, oriented: bool | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.iou_thr, self.oriented = iou_thr, oriented

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            placed = sample["tiling"].place(sample["tile"], as_detections(sample["pred_instances"]), sample["valid"])
            kept = {key: sample[key] for key in ("img_path", "scene", "tile", "tiling", "scene_labels")}
            self.results.append({**kept, "found": placed})

    def compute_metrics(self, results: list[dict]) -> dict[str, float]:
        # One scene's tiles land on several ranks, so they can only be merged here, after the gather.
        scenes: dict[tuple, dict[int, dict]] = defaultdict(dict)
        for result in results:
            scenes[result["img_path"], result["scene"]][result["tile"]] = result
        comparisons = [self._compare(tiles) for tiles in scenes.values()]

        by_class = class_figures(comparisons, self.dataset_meta["classes"], self.iou_thr)
        rows = {"m": mean_figures(by_class), **{f"{name}/": figures for name, figures in by_class.items()}}
        titles = {f"ap_{form}": f"AP{round(self.iou_thr * 100)}_{form}" for form in AP_FORMS} | {"f1": "F1"}
        return {f"{prefix}{title}": figures[key] for prefix, figures in rows.items() for key, title in titles.items()}

    def _compare(self, tiles: dict[int, dict]) -> Comparison:
        tiling, labels = tiles[0]["tiling"], tiles[0]["scene_labels"]
        rows = ([tiles[tile]["found"] for tile in tiling.grid.tiles_in_row(row)] for row in range(tiling.grid.rows))
        found = Detections.concatenate(list(tiling.merge(rows)))
        return Comparison.of(found, labels.objects, labels.oriented if self.oriented is None else self.oriented)
