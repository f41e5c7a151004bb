"""Validation and testing tile by tile, in which every metric sees whole scenes."""

import copy
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mmengine.device import get_device
from mmengine.dist import collect_results
from mmengine.evaluator import Evaluator
from mmengine.runner import Runner, TestLoop, ValLoop

from mmaerial.datasets.scene_dataset import instance_dicts
from mmaerial.engine.precision import fast_precision, prepare_for_speed
from mmaerial.evaluation.scene_metric import SceneMetric
from mmaerial.evaluation.tile_results import TileResult, merged_scenes
from mmaerial.formats import LabelledScene
from mmaerial.registry import LOOPS
from mmaerial.scenes.detections import Detections
from mmaerial.structures import as_instances
from mmaerial.utils.errors import InputError


class _SceneEvaluator(Evaluator):
    """Merges tiles for the metrics, and gives each the box type that it expects."""

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator.metrics)
        self.dataset_meta = evaluator.dataset_meta
        self._tiles: list[TileResult] = []

    def process(self, data_samples: Sequence[Any], data_batch: Any = None) -> None:
        if "tiling" not in data_samples[0]:
            return super().process(data_samples, data_batch)
        self._tiles += (TileResult.of(sample.to_dict()) for sample in data_samples)

    def evaluate(self, size: int) -> dict:
        tiles, self._tiles = collect_results(self._tiles, size) or (), []
        for number, (found, scene) in enumerate(merged_scenes(tiles)):
            for metric in self.metrics:
                metric.process(None, [self._sample(found, scene, number, metric)])
        return super().evaluate(size)

    def _sample(self, found: Detections, scene: LabelledScene, number: int, metric: Any) -> dict:
        box_type, objects = getattr(metric, "predict_box_type", "hbox"), scene.objects
        sample = {
            "img_id": _image_id(metric, scene.image, number),
            "img_path": str(scene.image),
            "ori_shape": scene.size[::-1],
            "classes": tuple(self.dataset_meta["classes"]),
            "pred_instances": as_instances(found, box_type).to_dict(),
            "gt_instances": as_instances(objects[~objects.ignored], box_type).to_dict(),
            "ignored_instances": as_instances(objects[objects.ignored], box_type).to_dict(),
            "instances": instance_dicts(objects),
        }
        return sample | ({"scene_labels": scene} if isinstance(metric, SceneMetric) else {})


def _image_id(metric: Any, image: Path, number: int) -> Any:
    """``CocoMetric`` with an ``ann_file`` knows images by that file's numbers."""
    if (coco := getattr(metric, "_coco_api", None)) is None:
        return number
    ids = [key for key, entry in coco.imgs.items() if entry["file_name"] and image.match(entry["file_name"])]
    if not ids and any(entry["file_name"] for entry in coco.imgs.values()):
        raise InputError(f"{image}: is not in the metric's ann_file")
    return ids[0] if ids else number  # after one validation, it has made a file of its own, without names


def _tiled(dataset: dict) -> None:
    if dataset.get("whole_scenes"):
        dataset["whole_scenes"] = False
    for inner in [dataset["dataset"]] if "dataset" in dataset else dataset.get("datasets", ()):
        _tiled(inner)


class _OverTiles:
    evaluator: Evaluator
    runner: Runner

    def __init__(self, runner: Runner, dataloader: Any, evaluator: Any, fp16: bool = False) -> None:
        if isinstance(dataloader, dict):
            dataloader = copy.deepcopy(dataloader)
            _tiled(dataloader["dataset"])
        # On a CPU, MMEngine's `fp16` would round boxes to bfloat16 as well.
        self._casts_layers = fp16 and get_device() == "cpu"
        super().__init__(runner, dataloader, evaluator, fp16 and not self._casts_layers)  # type: ignore[call-arg]
        self.evaluator = _SceneEvaluator(self.evaluator)

    def run(self) -> dict:
        with ExitStack() as precision:
            if self._casts_layers:
                prepare_for_speed(self.runner.model)
                precision.enter_context(fast_precision(self.runner.model))
            return super().run()  # type: ignore[misc]


@LOOPS.register_module()
class SceneValLoop(_OverTiles, ValLoop):
    """Runs a ``SceneDataset`` by tiles, and gives the metrics merged scenes. Other datasets run as in ``ValLoop``.

    With ``fp16``, a CPU that has bfloat16 runs the layers in it, as training and ``mmaerial detect`` do.
    """


@LOOPS.register_module()
class SceneTestLoop(_OverTiles, TestLoop):
    """``SceneValLoop`` for testing, where ``--out`` gets merged scenes too."""
