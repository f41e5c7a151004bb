"""Choosing the precision and memory layout for the machine at hand."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from mmdet.models import BBoxHead, RPNHead
from mmengine.device import get_device
from mmengine.optim import OptimWrapper

from mmaerial.engine.allocator import keep_freed_memory
from mmaerial.models import CentreCellHead, Scout
from mmaerial.registry import OPTIM_WRAPPERS

_PLAIN_HEADS = (CentreCellHead, Scout, RPNHead, BBoxHead)  # whose forward is layers alone, with no box arithmetic


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@contextmanager
def fast_precision(model: torch.nn.Module) -> Iterator[None]:
    """Run the backbone, neck and heads in bfloat16 where the hardware has it.

    What lies between them stays in float32: bfloat16 would round boxes to several pixels, and MMCV's
    operators and MMRotate's losses refuse it.
    """
    device = next(model.parameters()).device
    with ExitStack() as hooks:
        for module in _castable_parts(model):
            _cast_inside(module, torch.autocast(device.type, torch.bfloat16), hooks)
        yield


def cast_box_heads(model: torch.nn.Module) -> None:
    """For detection under :func:`fast_precision`, which would cast VGG's 120 million weights anew for each tile."""
    for head in (part for part in _castable_parts(model) if isinstance(part, BBoxHead)):
        for layer in head.modules():
            if type(layer) is torch.nn.Linear:
                layer.bfloat16()


def _castable_parts(model: torch.nn.Module) -> Iterator[torch.nn.Module]:
    for name, module in model.named_modules() if has_fast_bfloat16(next(model.parameters()).device) else ():
        is_layers = name.rpartition(".")[2] in ("backbone", "neck") or isinstance(module, _PLAIN_HEADS)
        if is_layers and not _has_mmcv_operators(module):
            yield module


def prepare_for_speed(model: torch.nn.Module) -> None:
    """Before a loop of many steps. The model may be wrapped for several ranks."""
    use_channels_last(getattr(model, "module", model))
    if get_device() == "cpu":
        keep_freed_memory()


def use_channels_last(model: Any) -> None:
    """Lay kernels out as CPUs like them. MMCV's operators silently misread such maps, so none may reach them."""
    if isinstance(getattr(model, "bbox_head", None), CentreCellHead) and not _has_mmcv_operators(model):
        model.to(memory_format=torch.channels_last)
    elif hasattr(model, "backbone") and not _has_mmcv_operators(model.backbone):
        model.backbone.to(memory_format=torch.channels_last)
        model.backbone.register_forward_hook(lambda _, __, maps: _each_tensor(maps, torch.Tensor.contiguous))


def _has_mmcv_operators(module: torch.nn.Module) -> bool:
    return any(type(part).__module__.startswith("mmcv.ops") for part in module.modules())


def _cast_inside(module: torch.nn.Module, autocast: torch.autocast, hooks: ExitStack) -> None:
    def enter(*_: Any) -> None:
        autocast.__enter__()

    def leave(_: Any, __: Any, outputs: Any) -> Any:
        autocast.__exit__(None, None, None)
        return _each_tensor(outputs, torch.Tensor.float)

    hooks.enter_context(module.register_forward_pre_hook(enter))
    hooks.enter_context(module.register_forward_hook(leave, always_call=True))


def _each_tensor(value: Any, change: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_each_tensor(item, change) for item in value)
    return change(value) if isinstance(value, torch.Tensor) and value.is_floating_point() else value


@OPTIM_WRAPPERS.register_module()
class AutoPrecisionOptimWrapper(OptimWrapper):
    """Trains under :func:`fast_precision`, on a CPU too, which the stock ``AmpOptimWrapper`` refuses."""

    @contextmanager
    def optim_context(self, model: torch.nn.Module) -> Iterator[None]:
        with super().optim_context(model), fast_precision(model):
            yield
