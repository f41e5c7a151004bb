"""A config and a checkpoint as a model, with one clear line for each way in which that fails."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmdet.registry import MODELS
from mmengine import Config, init_default_scope
from mmengine.model import revert_sync_batchnorm

from mmaerial.datasets.pixel_pipeline import fixed_input_size
from mmaerial.datasets.scene_dataset import DEFAULT_TILING
from mmaerial.scenes.tile_detector import ModelSpec
from mmaerial.utils.errors import InputError, blame

_UNCAPPED = 100_000


class _Inert:
    """Stands in for whatever else a checkpoint pickles, such as MMEngine's log history."""

    def __init__(self, *args: Any) -> None: ...

    def __setstate__(self, state: Any) -> None: ...


def read_config(path: Path) -> Config:
    with blame(path, "is not a readable config", Exception):
        config = Config.fromfile(path)
    if "model" not in config or "test_dataloader" not in config:
        raise InputError(f"{path}: a config needs a `model` and a `test_dataloader`")
    return config


def read_checkpoint(path: Path) -> dict:
    """Its tensors and plain data. No code from the file runs, yet stock checkpoints open."""
    with blame(path, "is not a readable checkpoint", Exception):
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if _is_zip(path) else []
        stand_ins: list[Any] = [(type("Inert", (_Inert,), {}), name) for name in names]
        with torch.serialization.safe_globals(stand_ins), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return dict(torch.load(path, "cpu", weights_only=True))


def load_model(config_path: Path, checkpoint_path: Path) -> tuple[Any, Config, ModelSpec]:
    config, checkpoint = read_config(config_path), read_checkpoint(checkpoint_path)
    with blame(config_path, "its model cannot be built", Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        init_default_scope(config.get("default_scope", "mmdet"))
        _lift_caps(config.model.get("test_cfg") or {})
        model = revert_sync_batchnorm(MODELS.build(config.model))

    state = {name.removeprefix("module."): value for name, value in checkpoint.get("state_dict", checkpoint).items()}
    if hasattr(model, "scout") and not any(name.startswith("scout.") for name in state):
        model.scout = None  # trained without one, so it searches everywhere
    needed = {name: value for name, value in model.state_dict().items() if "num_batches_tracked" not in name}
    for name, value in needed.items():
        if getattr(state.get(name), "shape", None) != value.shape:
            raise InputError(f"{checkpoint_path}: does not fit {config_path}: {name} is missing or of another shape")
    model.load_state_dict({name: state[name] for name in needed}, strict=False)
    return model.eval(), config, _spec(config, checkpoint.get("meta", {}), checkpoint_path)


def test_dataset(config: Config) -> Any:
    """The settings of the test dataset, inside any wrappers."""
    dataset = config.test_dataloader.dataset
    while "pipeline" not in dataset:
        dataset = dataset.get("dataset") or dataset["datasets"][0]
    return dataset


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _lift_caps(test_cfg: Any) -> None:
    """Stock configs keep 100 boxes an image, and a car park has thousands."""
    final = test_cfg.get("rcnn", test_cfg)
    if isinstance(final, Mapping) and "nms" in final:
        final.update({key: _UNCAPPED for key in ("max_per_img", "nms_pre") if key in final})  # type: ignore[attr-defined]


def _spec(config: Config, meta: dict, checkpoint_path: Path) -> ModelSpec:
    dataset = test_dataset(config)
    metainfo = dataset.get("metainfo") or {}
    trained = {key.lower(): value for key, value in meta.get("dataset_meta", meta).items()}
    classes = trained.get("classes") or metainfo.get("classes")
    if not isinstance(classes, list | tuple):
        raise InputError(f"{checkpoint_path}: names no classes, and neither does the config's `metainfo`")
    size = fixed_input_size(dataset.pipeline)
    tiling = {
        **({"size": size, "overlap": size // 8} if size else DEFAULT_TILING),
        **dataset.get("tiling", {}),
    }
    return ModelSpec(
        tuple(map(str, classes)),
        tiling["size"],
        tiling["overlap"],
        scale=dataset.get("scale", 1.0),
        object_length=dataset.get("object_length"),
        object_metres=dataset.get("object_metres"),
        bands=tuple(dataset.get("bands") or ()) or None,
    )
