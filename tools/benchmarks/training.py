"""Training steps on dota-vehicles, once its scenes are decoded"""

from argparse import Namespace
from pathlib import Path

from mmengine import Config
from mmengine.runner import Runner

from mmaerial.engine.precision import prepare_for_speed
from mmaerial.predictors.catalogue import find_config
from tools.benchmarks.measure import header, row, warm_seconds


def run(options: Namespace, scratch: Path) -> None:
    header("Model", "Batch", "Steps/s", "Crops/s", "Loading, share of a step", "Times as fast as plain fp32")
    for name in ("kestrel", "darnet", "hfm-rcnn"):
        config = Config.fromfile(find_config(name))
        config.merge_from_dict({"work_dir": str(scratch), "log_level": "ERROR"})
        config.train_dataloader.dataset.data_root = str(options.data / "dota-vehicles")
        _measure(name, Runner.from_cfg(config), config)


def _measure(name: str, runner: Runner, config: Config) -> None:
    runner.model.init_weights()
    batches = iter(runner.train_dataloader)
    for _ in range(3000 // config.train_dataloader.batch_size):
        next(batches)
    loading = warm_seconds(lambda: next(batches), 30)

    def step_seconds(wrapper: str) -> float:
        optimiser = runner.build_optim_wrapper({**config.optim_wrapper.copy(), "type": wrapper})
        return warm_seconds(lambda: runner.model.train_step(next(batches), optimiser), 7)

    plain = step_seconds("OptimWrapper")
    prepare_for_speed(runner.model)
    tuned, batch = step_seconds(config.optim_wrapper.type), config.train_dataloader.batch_size
    row(name, batch, 1 / tuned, batch / tuned, f"{loading / tuned:.0%}", plain / tuned)
