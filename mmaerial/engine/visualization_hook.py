"""``--show-dir`` for tiles."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
from mmdet.engine.hooks import DetVisualizationHook
from mmengine.runner import Runner

from mmaerial.registry import HOOKS


@HOOKS.register_module()
class TileVisualizationHook(DetVisualizationHook):
    """Draws each tile's result on that tile. The stock hook would draw it on the corner of the whole scene."""

    def after_val_iter(self, runner: Runner, batch_idx: int, data_batch: dict, outputs: Sequence[Any]) -> None:
        if "tile" not in outputs[0]:
            super().after_val_iter(runner, batch_idx, data_batch, outputs)
        elif self.draw and batch_idx % self.interval == 0:
            self._draw(data_batch, outputs, runner.iter + batch_idx, None)

    def after_test_iter(self, runner: Runner, batch_idx: int, data_batch: dict, outputs: Sequence[Any]) -> None:
        if "tile" not in outputs[0]:
            super().after_test_iter(runner, batch_idx, data_batch, outputs)
        elif self.draw:
            folder = self.test_out_dir and Path(runner.work_dir, runner.timestamp, self.test_out_dir)
            self._draw(data_batch, outputs, batch_idx, folder)

    def _draw(self, data_batch: dict, outputs: Sequence[Any], step: int, folder: Path | None) -> None:
        for tile, sample in zip(data_batch["inputs"], outputs, strict=True):
            name = f"{sample.scene}_{Path(sample.img_path).stem}_{sample.tile}.jpg"
            self._visualizer.add_datasample(
                name,
                cv2.resize(tile.flip(0).permute(1, 2, 0).numpy(), sample.ori_shape[::-1]),
                sample,
                draw_gt=False,
                show=self.show,
                wait_time=self.wait_time,
                pred_score_thr=self.score_thr,
                out_file=folder and str(folder / name),
                step=step,
            )
