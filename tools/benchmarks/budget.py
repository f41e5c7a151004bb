"""Trains a config on one thread for a fixed CPU time: budget.py CONFIG WORK_DIR MINUTES DATA_ROOT"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

_WARM_UP_STEPS, _ENDLESS = 100, 10**9


class BudgetHook(Hook):
    """The schedule of ``cpu_steps.py``, with the rate falling by CPU time spent in place of steps taken."""

    def __init__(self, minutes: float, rate: float) -> None:
        self.seconds, self.rate = 60 * minutes, rate

    def before_train(self, runner: Runner) -> None:
        self.start = time.process_time()

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        left = max(0, 1 - (time.process_time() - self.start) / self.seconds)
        for group in runner.optim_wrapper.optimizer.param_groups:
            group["lr"] = self.rate * left * min(1, 0.05 + runner.iter / _WARM_UP_STEPS)
        if not left:
            runner.train_loop._max_iters = runner.iter + 1


def train(config_file: str, work_dir: str, minutes: str, data_root: str) -> None:
    torch.set_num_threads(1)
    config = Config.fromfile(config_file)
    config.update(work_dir=work_dir, param_scheduler=None, val_cfg=None, val_dataloader=None, val_evaluator=None)
    config.train_dataloader.dataset.data_root = data_root
    config.train_cfg.max_iters = _ENDLESS
    config.default_hooks.checkpoint.update(interval=_ENDLESS, save_best=None, save_optimizer=False)
    runner = Runner.from_cfg(config)
    runner.register_hook(BudgetHook(float(minutes), config.optim_wrapper.optimizer.lr))
    weights = sum(parameter.numel() for parameter in runner.train().parameters())
    Path(work_dir, "trained.json").write_text(json.dumps({"steps": runner.iter, "weights": weights}))


if __name__ == "__main__":
    train(*sys.argv[1:])
