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
from mmaerial.engine import read_checkpoint
from mmaerial.models import CentreCellHead
from mmaerial.models.layers import DenseWaterfall
from mmaerial.scenes.tile_detector import ModelSpec
from mmaerial.utils.errors import InputError, blame

_UNCAPPED = 100_000
_TRIAL_SHAPE = (128, 128)


def read_config(path: Path) -> Config:
    with blame(path, "is not a readable config", Exception):
        config = Config.fromfile(path)
    if "model" not in config or "test_dataloader" not in config:
        raise InputError(f"{path}: a config needs a `model` and a `test_dataloader`")
    return config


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
    for name, block in model.named_modules():
        if isinstance(block, DenseWaterfall):
            block.fit_to(state, f"{name}.")
    needed = {name: value for name, value in model.state_dict().items() if "num_batches_tracked" not in name}
    for name, value in needed.items():
        if getattr(state.get(name), "shape", None) != value.shape:
            raise InputError(f"{checkpoint_path}: does not fit {config_path}: {name} is missing or of another shape")
    model.load_state_dict({name: state[name] for name in needed}, strict=False)
    model.eval()
    if isinstance(head := getattr(model, "bbox_head", None), CentreCellHead):
        with torch.no_grad(), blame(config_path, "its model cannot run", RuntimeError):
            head.measure_strides(model.extract_feat(torch.zeros(1, 3, *_TRIAL_SHAPE)), _TRIAL_SHAPE)
    return model, config, _spec(config, checkpoint.get("meta", {}), checkpoint_path)


def test_dataset(config: Config) -> Any:
    """The settings of the test dataset, inside any wrappers."""
    return _inner_dataset(config.test_dataloader.dataset)


def _inner_dataset(dataset: Any) -> Any:
    while dataset and (inner := dataset.get("dataset") or dataset.get("datasets")):
        dataset = inner[0] if isinstance(inner, list | tuple) else inner
    return dataset


def _lift_caps(test_cfg: Any) -> None:
    """Stock configs keep 100 boxes an image, and a car park has thousands."""
    final = test_cfg.get("rcnn", test_cfg)
    if isinstance(final, Mapping) and "nms" in final:
        final.update({key: _UNCAPPED for key in ("max_per_img", "nms_pre") if key in final})  # type: ignore[attr-defined]


def _spec(config: Config, meta: dict, checkpoint_path: Path) -> ModelSpec:
    dataset = test_dataset(config)
    training = _inner_dataset((config.get("train_dataloader") or {}).get("dataset")) or {}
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
        score=meta.get("score_threshold", ModelSpec.score),
        scale=dataset.get("scale", 1.0),
        object_length=dataset.get("object_length"),
        object_metres=dataset.get("object_metres"),
        gsd=dataset.get("gsd"),
        bands=tuple(dataset.get("bands") or training.get("bands") or ()) or None,
        terms=config.get("weights_terms", ""),
        even_exposure=bool(config.get("even_exposure")),
    )
