"""The backbone of DAR-Net, the Dense Attentional Residual Network for vehicle detection in aerial images.

It halves the image only three times. Widths, depths and batch normalisation are our choices:
``configs/darnet/README.md`` sets each statement of the paper beside the code.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from mmaerial.models.backbones.stages import StagedBackbone
from mmaerial.models.layers import BATCH_NORM, DenseWaterfall, DownProjection, ReceptiveFieldAttention, conv_norm
from mmaerial.registry import MODELS


def _bottleneck(channels: int, ratio: float, norm_cfg: dict | None) -> nn.Module:
    inner = max(1, round(channels * ratio))
    layers = (channels, inner, 1), (inner, inner, 3), (inner, channels, 1)
    return nn.Sequential(*(conv_norm(*layer, norm_cfg) for layer in layers))


_MAPPINGS: dict[str, Callable[..., nn.Module]] = {
    "waterfall": DenseWaterfall,
    "wide-waterfall": partial(DenseWaterfall, joined=5),
    "bottleneck": _bottleneck,
}


class _Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class _Stage(nn.Module):
    """Down-projection and blocks, with a transition layer as the shortcut around them all."""

    def __init__(self, in_channels: int, channels: int, blocks: Sequence[nn.Module], norm_cfg: dict | None) -> None:
        super().__init__()
        self.down = DownProjection(in_channels, channels, norm_cfg)
        self.blocks = nn.Sequential(*blocks)
        self.transition = nn.Sequential(nn.AvgPool2d(2), conv_norm(in_channels, channels, 1, norm_cfg, relu=False))

    def forward(self, x: Tensor) -> Tensor:
        return self.blocks(self.down(x)) + self.transition(x)


@MODELS.register_module()
class DARNet(StagedBackbone):
    """Stages at strides 2, 4 and 8. The image's sides must be multiples of 8.

    Args:
        channels, depths: the width of each stage, and its number of residual blocks.
        block: ``'waterfall'``, or ``'bottleneck'`` for the paper's baseline. ``'wide-waterfall'`` joins five subsets.
        block_ratio: a block's inner width, as a share of the stage's.
        attention_ratio: the same for the attention module; ``None`` leaves it out.
        in_channels, norm_cfg: as in MMDetection.
        **options: those of :class:`StagedBackbone`.
    """

    def __init__(
        self,
        channels: Sequence[int] = (32, 64, 128),
        depths: Sequence[int] = (1, 1, 3),
        block: str = "waterfall",
        block_ratio: float = 1 / 4,
        attention_ratio: float | None = 1 / 16,
        out_indices: Sequence[int] = (2,),
        init_cfg: dict | None = None,
        in_channels: int = 3,
        norm_cfg: dict | None = BATCH_NORM,
        **options: Any,
    ) -> None:
        def residual(width: int) -> nn.Module:
            attention = [ReceptiveFieldAttention(width, attention_ratio, norm_cfg)] if attention_ratio else []
            return _Residual(_MAPPINGS[block](width, block_ratio, norm_cfg), *attention)

        stages = [
            _Stage(narrow, wide, [residual(wide) for _ in range(depth)], norm_cfg)
            for (narrow, wide), depth in zip(pairwise((in_channels, *channels)), depths, strict=True)
        ]
        super().__init__(stages, out_indices, init_cfg, **options)
