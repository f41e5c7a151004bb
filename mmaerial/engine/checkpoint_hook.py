"""Checkpoints that hold tensors and plain data only."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mmengine import Config
from mmengine.hooks import CheckpointHook
from mmengine.runner import Runner

from mmaerial.registry import HOOKS


@HOOKS.register_module()
class PlainCheckpointHook(CheckpointHook):
    """Stock checkpoints pickle the log's history, so torch 2.6 and later refuse them. Ours leave it out.

    It also starts a run from ``load_from`` when ``--resume`` finds nothing to resume.
    """

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        # The stock script clears `load_from` for `--resume`.
        if runner._resume and not runner._has_loaded:
            written = Config.fromfile(runner.cfg.filename) if runner.cfg.filename else {}
            if start := runner.cfg.get("start_from", written.get("load_from")):
                runner.load_checkpoint(start)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        hub = checkpoint["message_hub"]
        hub["log_scalars"] = {}
        hub["resumed_keys"] = {key: kept for key, kept in hub["resumed_keys"].items() if key in hub["runtime_info"]}
        for key in checkpoint.keys() - {"state_dict"}:
            checkpoint[key] = _plain(checkpoint[key])


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
