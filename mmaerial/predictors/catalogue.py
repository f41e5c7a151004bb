"""From what a user calls a model to its files."""

import os
from dataclasses import dataclass
from pathlib import Path

from mmaerial.utils.errors import InputError
from mmaerial.utils.paths import CONFIG_ROOT, WEIGHTS_ROOT

EXPORTED_SUFFIXES = (".onnx", ".xml")
BUNDLED_MODEL = WEIGHTS_ROOT / "kestrel.onnx"
EXPORTED = ("kestrel", "kestrel-open")  # each is also NAME.onnx, which runs without torch
BUNDLED = (*EXPORTED, "darnet", "darnet-oriented")  # each is NAME.pth, for the config NAME_bundled

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class ModelFiles:
    """An exported model alone, or a checkpoint with its config."""

    weights: Path
    config: Path | None = None

    @property
    def paths(self) -> list[Path]:
        companions = [
            self.config,
            self.weights.with_suffix(".bin") if self.weights.suffix == ".xml" else None,
        ]
        return [self.weights, *filter(None, companions)]


def named_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG_ROOT.glob("*/*.py")) if path.parent.name != "_base_"}


def find_config(model: PathLike) -> Path:
    """A config's path, its name, or a method's name, which stands for its ``dota-vehicles`` config."""
    if Path(model).is_file():
        return Path(model)
    name, configs = str(model).removesuffix(".py").replace("hfm_rcnn", "hfm-rcnn"), named_configs()
    config = configs.get(name) or configs.get(f"{name}_dota-vehicles")
    if config is None:
        raise InputError(f"{model}: no such file, and no config of that name; `mmaerial models` lists them")
    return config


def find_model(model: PathLike | None, weights: PathLike | None) -> ModelFiles:
    model = model or "kestrel"
    if not weights and model in EXPORTED:
        return ModelFiles(WEIGHTS_ROOT / f"{model}.onnx")
    if not weights and model in BUNDLED:
        model = f"{model}_bundled"
    if weights and not Path(weights).is_file():
        raise InputError(f"{weights}: no such file")
    for given in filter(None, (weights, model)):
        if Path(given).suffix.lower() in EXPORTED_SUFFIXES:
            if not Path(given).is_file():
                raise InputError(f"{given}: no such file")
            return ModelFiles(Path(given))

    if Path(model).suffix.lower() == ".pth":
        raise InputError(f"{model}: is a checkpoint; give it as the weights, and its config as the model")
    if Path(model).is_dir() and (configs := list(Path(model).glob("*.py"))):
        return ModelFiles(Path(weights) if weights else _best_checkpoint(Path(model)), _newest(configs))
    config = find_config(model)
    bundled = {named_configs()[f"{name}_bundled"]: WEIGHTS_ROOT / f"{name}.pth" for name in BUNDLED}
    if not weights and config not in bundled:
        raise InputError(f"{model}: is a config, so it needs weights too: a checkpoint from `mim train`")
    return ModelFiles(Path(weights or bundled[config]), config)


def _best_checkpoint(work_dir: Path) -> Path:
    checkpoints = list(work_dir.glob("best_*.pth")) or list(work_dir.glob("*.pth"))
    if not checkpoints:
        raise InputError(f"{work_dir}: holds no checkpoint yet")
    return _newest(checkpoints)


def _newest(paths: list[Path]) -> Path:
    return max(paths, key=lambda path: path.stat().st_mtime_ns)
