"""The neck of "Vehicle Detection in Aerial Images Based on Hyper Feature Map in Deep Convolutional Network".

The paper pools finer maps down to the coarsest. We can also enlarge coarser ones, for a finer output.
"""

from collections.abc import Sequence

import torch
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional as F

from mmaerial.registry import MODELS


@MODELS.register_module()
class HyperFeatureMap(BaseModule):
    """Brings several maps to one size and width, and fuses them into one.

    Args:
        in_channels: of each input map.
        out_channels: of the result. Inputs of another width pass through a 1x1 convolution.
        fusions: ``'sum'`` (the paper's Eltwise), ``'concat'``, or both, whose results are added.
        out_level: the input whose size the result has.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: int,
        fusions: Sequence[str] = ("sum", "concat"),
        out_level: int = -1,
        norm_cfg: dict | None = None,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        if not fusions or not set(fusions) <= {"sum", "concat"}:
            raise ValueError(f"fusions must hold 'sum', 'concat' or both, not {fusions!r}")

        def projection(channels: int) -> ConvModule:
            return ConvModule(channels, out_channels, 1, norm_cfg=norm_cfg, act_cfg=None)

        self.out_level = out_level
        self.sums = "sum" in fusions
        self.align = nn.ModuleList(nn.Identity() if size == out_channels else projection(size) for size in in_channels)
        self.concat = projection(out_channels * len(in_channels)) if "concat" in fusions else None
        if self.concat is not None and init_cfg:
            self.concat.is_init = True  # or MMEngine would run its Kaiming initialisation after `init_cfg`

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor]:
        size = inputs[self.out_level].shape[2:]
        maps = []
        for x, align in zip(inputs, self.align, strict=True):
            # Project at the smaller of the two sizes, where it is cheaper.
            maps.append(_resized(align(x), size) if x.shape[2] < size[0] else align(_resized(x, size)))
        fused = [sum(maps[1:], maps[0]).relu()] if self.sums else []
        if self.concat is not None:
            fused.append(self.concat(torch.cat(maps, 1)).relu())
        return (sum(fused[1:], fused[0]),)


def _resized(x: Tensor, size: torch.Size) -> Tensor:
    """Max-pooled or repeated. Whole factors are spelt out, as they run faster and export at any size."""
    (height, width), (new_height, new_width) = map(int, x.shape[2:]), map(int, size)
    if (height, width) == (new_height, new_width):
        return x
    factor = max(height // new_height, new_height // height)
    if (height * factor, width * factor) == (new_height, new_width):
        return F.interpolate(x, scale_factor=factor)
    if (height, width) == (new_height * factor, new_width * factor):
        return F.max_pool2d(x, factor)
    return F.adaptive_max_pool2d(x, size) if height > new_height else F.interpolate(x, size)
