"""Kestrel's backbone: only dense 3x3 convolutions and ReLU, which CPUs run near their peak in int8."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from mmdet.models.backbones.resnet import BasicBlock
from torch import nn

from mmaerial.models.backbones.stages import StagedBackbone
from mmaerial.models.layers import BATCH_NORM, conv_norm
from mmaerial.registry import MODELS


@MODELS.register_module()
class KestrelNet(StagedBackbone):
    """A stem at stride 4, then residual stages at strides 8, 16 and so on.

    Args:
        channels: of the stem and of each stage.
        depths: residual blocks in each stage.
        out_indices: the maps to return; 0 is the stem's.
        stem_depth: 3x3 layers after the stem's first.
        in_channels, norm_cfg: as in MMDetection.
        **options: those of :class:`StagedBackbone`. As in ResNet, ``frozen_stages=0`` freezes the stem.
    """

    stems = 1

    def __init__(
        self,
        channels: Sequence[int] = (32, 64, 128),
        depths: Sequence[int] = (1, 2),
        out_indices: Sequence[int] = (1, 2),
        init_cfg: dict | None = None,
        stem_depth: int = 1,
        in_channels: int = 3,
        norm_cfg: dict = BATCH_NORM,
        **options: Any,
    ) -> None:
        stem = [conv_norm(channels[0], channels[0], 3, norm_cfg) for _ in range(stem_depth)]
        stages = [nn.Sequential(conv_norm(in_channels, channels[0], 6, norm_cfg, stride=4), *stem)]
        for (narrow, wide), depth in zip(pairwise(channels), depths, strict=True):
            blocks = [BasicBlock(wide, wide, norm_cfg=norm_cfg) for _ in range(depth)]
            stages.append(nn.Sequential(conv_norm(narrow, wide, 3, norm_cfg, stride=2), *blocks))
        super().__init__(stages, out_indices, init_cfg, **options)
