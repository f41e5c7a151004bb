"""Makes a bundled model from the data sets in data/. After an interruption, the same command goes on."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from mmaerial import WEIGHTS_ROOT
from mmaerial.predictors.catalogue import BUNDLED, find_config
from mmaerial.workflows.export.exporting import export
from tools.recipe import data
from tools.recipe.bundling import bundle

_WORK = Path("work_dirs")
_FIRST_STAGES = {"kestrel": "kestrel_distilled", "kestrel-open": "kestrel-open_first-round"}
_ROUNDS = {  # configs and steps, each after new labels
    "kestrel": [("bundled", 36000), ("bundled", 49000)],
    "kestrel-open": [("bundled", 4000), ("bundled", 5000), ("bundled", 12000), ("last-round", 6000)],
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.recipe", description=__doc__)
    parser.add_argument("model", choices=BUNDLED)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--further", action="store_true", help="start from the bundled weights, with new model labels")
    start.add_argument("--gpu", action="store_true", help="start from them too, in the long stages that need a GPU")
    parser.add_argument("--steps", type=int, help="of the last long stage (default: as for the bundled weights)")
    options = parser.parse_args()
    name = options.model
    if options.gpu:
        checkpoint = _on_a_gpu(name, options.steps)
    elif name in _ROUNDS:
        checkpoint = _kestrel(name, options.further, options.steps)
    else:
        checkpoint = _darnet(name, options.further, options.steps)
    bundle(name, checkpoint)


def _darnet(name: str, further: bool, steps: int | None) -> Path:
    if name == "darnet" and not further:
        second = _trained("darnet-further", "darnet-further", _trained(name, name))
        return _trained("darnet-last", "darnet-last", second, steps)
    start = WEIGHTS_ROOT / f"{name}.pth" if further else None  # the oriented one's config names its start
    return _trained(f"{name}-further", f"{name}-further", start, steps)


def _kestrel(name: str, further: bool, last_steps: int | None) -> Path:
    first, rounds = _FIRST_STAGES[name], _ROUNDS[name]
    if further:
        checkpoint, labeller, rounds = WEIGHTS_ROOT / f"{name}.pth", WEIGHTS_ROOT / f"{name}.onnx", rounds[-1:]
    else:
        _make_data(name, first, None, is_last=False)
        checkpoint = _trained(first, first)
        labeller = _exported(first, checkpoint)

    for number, (config, steps) in enumerate(rounds, 1):
        stage, is_last = f"{name}_round-{number}", number == len(rounds)
        _make_data(name, stage, labeller, is_last)
        checkpoint = _trained(f"{name}_{config}", stage, checkpoint, (last_steps or steps) if is_last else steps)
        labeller = labeller if is_last else _exported(f"{name}_bundled", checkpoint)
    return _trained(f"{name}_scout", f"{name}_scout", checkpoint)


def _on_a_gpu(name: str, steps: int | None) -> Path:
    start = WEIGHTS_ROOT / f"{name}.pth"
    if name not in _ROUNDS:
        return _trained(f"{name}-long", f"{name}-long", start, steps)
    _train_teacher(name)
    checkpoint = _trained(f"{name}_taught", f"{name}_taught", start, steps)
    return _trained(f"{name}_scout", f"{name}_taught-scout", checkpoint)


def _train_teacher(name: str) -> None:
    """Leaves the weights where the later configs look for them."""
    if name == "kestrel":
        _train_teacher("kestrel-open")
    stage = f"{name}_teacher"
    _make_data(name, stage, WEIGHTS_ROOT / f"{name}.onnx", is_last=True)
    shutil.copyfile(_trained(stage, stage), _WORK / f"{stage}.pth")


def _make_data(model: str, stage: str, labeller: Path | None, is_last: bool) -> None:
    if not (_WORK / stage).exists():
        data.make(model, _WORK / f"{model}_data", labeller, is_last)


def _trained(config: str, stage: str, start: Path | None = None, steps: int | None = None) -> Path:
    folder = _WORK / stage
    if not (folder / "done").exists():
        changes = [f"{key}={value}" for key, value in (("load_from", start), ("train_cfg.max_iters", steps)) if value]
        command = ["tools/train.py", find_config(config), "--work-dir", folder, "--resume"]
        command += ["--cfg-options", *changes] if changes else []
        subprocess.run([sys.executable, *map(str, command)], check=True)
        (folder / "done").touch()
    return Path((folder / "last_checkpoint").read_text())


def _exported(config: str, checkpoint: Path) -> Path:
    if not (out := checkpoint.with_suffix(".onnx")).exists():
        export(find_config(config), checkpoint, out)
    return out


if __name__ == "__main__":
    main()
