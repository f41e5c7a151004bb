"""ZF (Zeiler and Fergus), as Faster R-CNN uses it: the hyper feature map paper's lighter baseline."""

from collections.abc import Sequence
from typing import Any

from mmcv.cnn import build_norm_layer
from torch import nn

from mmaerial.models.backbones.stages import StagedBackbone
from mmaerial.registry import MODELS


def _pooled(conv: nn.Module) -> nn.Module:
    return nn.Sequential(conv, nn.LocalResponseNorm(3, alpha=5e-5), nn.MaxPool2d(3, 2, 1))


@MODELS.register_module()
class ZFNet(StagedBackbone):
    """Five convolutions, in stages of 96, 256 and 256 channels at strides 4, 16 and 16.

    Args:
        out_indices, in_channels, norm_cfg: as in MMDetection.
        **options: those of :class:`StagedBackbone`.
    """

    def __init__(
        self,
        init_cfg: dict | None = None,
        out_indices: Sequence[int] = (2,),
        in_channels: int = 3,
        norm_cfg: dict | None = None,
        **options: Any,
    ) -> None:
        def conv(narrow: int, wide: int, size: int, stride: int = 1) -> nn.Module:
            norm = [build_norm_layer(norm_cfg, wide)[1]] if norm_cfg else []
            return nn.Sequential(nn.Conv2d(narrow, wide, size, stride, size // 2), *norm, nn.ReLU(inplace=True))

        stages = [
            _pooled(conv(in_channels, 96, 7, 2)),
            _pooled(conv(96, 256, 5, 2)),
            nn.Sequential(conv(256, 384, 3), conv(384, 384, 3), conv(384, 256, 3)),
        ]
        super().__init__(stages, out_indices, init_cfg, **options)
