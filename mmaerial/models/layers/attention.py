"""DAR-Net's multi-scale receptive field attention (section 3.2)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmaerial.models.layers.conv import conv_norm


class ReceptiveFieldAttention(nn.Module):
    """Weights a map by channel and by place, then joins it with the dilated views that chose the places."""

    def __init__(
        self, channels: int, ratio: float, norm_cfg: dict | None, dilations: Sequence[int] = (1, 2, 4)
    ) -> None:
        super().__init__()
        inner = max(1, round(channels * ratio))
        self.channel_mlp = nn.Sequential(nn.Conv2d(channels, inner, 1), nn.ReLU(), nn.Conv2d(inner, channels, 1))
        self.views = nn.ModuleList(conv_norm(channels, inner, 3, norm_cfg, dilation=dilation) for dilation in dilations)
        self.spatial = nn.Conv2d(2 * len(dilations), 1, 3, padding=1)
        self.fuse = conv_norm(channels + inner * len(dilations), channels, 1, norm_cfg)

    def forward(self, x: Tensor) -> Tensor:
        # Pooling has the cheaper gradient; the plain reduction exports at any image size.
        peaks = F.adaptive_max_pool2d(x, 1) if self.training else x.amax((2, 3), keepdim=True)
        by_channel = (self.channel_mlp(F.adaptive_avg_pool2d(x, 1)) + self.channel_mlp(peaks)).sigmoid()
        views = [view(x) for view in self.views]
        pooled = [pool for view in views for pool in (view.amax(1, keepdim=True), view.mean(1, keepdim=True))]
        by_place = self.spatial(torch.cat(pooled, 1)).sigmoid()
        return self.fuse(torch.cat([x * by_channel * by_place, *views], 1))
