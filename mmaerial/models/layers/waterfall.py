"""The residual mapping of DAR-Net's dense waterfall block (section 3.1)."""

from typing import Any

import torch
from torch import Tensor, nn

from mmaerial.models.layers.conv import conv_norm


class DenseWaterfall(nn.Module):
    """Each layer reads a subset of what the layers before it made. A subset has ``ratio * channels``.

    Args:
        joined: the subsets that the last layer reads: the paper's 4, or 5 with the reduced input too.
            Loading a checkpoint of the other kind changes the block to fit it.
    """

    def __init__(self, channels: int, ratio: float, norm_cfg: dict | None, joined: int = 4) -> None:
        super().__init__()
        self.subset = subset = max(1, round(channels * ratio))
        self.reduce = conv_norm(channels, subset, 1, norm_cfg)
        self.first = conv_norm(subset, 2 * subset, 3, norm_cfg)
        self.second = conv_norm(2 * subset, 3 * subset, 3, norm_cfg)
        self.third = conv_norm(3 * subset, subset, 3, norm_cfg)
        self.restore = conv_norm(joined * subset, channels, 1, norm_cfg)

    def forward(self, x: Tensor) -> Tensor:
        reduced = self.reduce(x)
        first_a, first_b = self.first(reduced).chunk(2, 1)
        second_a, second_b, second_c = self.second(torch.cat([reduced, first_a], 1)).chunk(3, 1)
        third = self.third(torch.cat([reduced, first_b, second_a], 1))
        subsets = [reduced, first_b, second_b, second_c, third]
        return self.restore(torch.cat(subsets[-self.restore.conv.in_channels // self.subset :], 1))

    def fit_to(self, state: dict, prefix: str) -> None:
        conv = self.restore.conv
        stored = state.get(f"{prefix}restore.conv.weight", conv.weight)
        if len(stored) == len(conv.weight) and {stored.shape[1], conv.in_channels} == {
            4 * self.subset,
            5 * self.subset,
        }:
            # The same parameter, as an optimiser may hold it already.
            conv.weight.data, conv.in_channels = conv.weight.new_zeros(stored.shape), stored.shape[1]

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self.fit_to(*args[:2])
        super()._load_from_state_dict(*args, **kwargs)
