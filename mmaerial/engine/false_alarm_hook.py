"""Training against false alarms."""

import math
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmaerial.datasets.scene_dataset import scene_datasets
from mmaerial.registry import HOOKS
from mmaerial.tiling.cropping import Spot


@HOOKS.register_module()
class FalseAlarmHook(Hook):
    """Tells scene datasets where ``CentreCellHead`` scored background highly, for their ``revisit`` crops."""

    def __init__(self, min_score: float = 0.25) -> None:
        self.min_score = min_score

    def before_train(self, runner: Runner) -> None:
        if _alarms(runner) is None:
            runner.logger.info("Only CentreCellHead reports false alarms, so no crop will revisit one")

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if (alarms := _alarms(runner)) is None:
            return
        datasets = list(scene_datasets(runner.train_dataloader.dataset))
        sources = [source for sample in data_batch["data_samples"] for source in sample.get("crop_sources", [None])]
        for source, (x, y, score) in zip(sources, alarms.tolist(), strict=True):
            if score >= self.min_score and source:
                image, to_scene = source
                spot = Spot(to_scene @ (x, y, 1), 1 / math.hypot(*to_scene[:, 0]))
                for dataset in datasets:
                    dataset.note_false_alarm(image, spot)


def _alarms(runner: Runner) -> Any:
    head = getattr(getattr(runner.model, "module", runner.model), "bbox_head", None)
    return getattr(head, "worst_background", None)
