"""DINOv2 (Oquab et al. 2024) as the backbone of a teacher. Training it needs a GPU."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn import functional as F

from mmaerial.models.layers import conv_norm
from mmaerial.registry import MODELS

_NETWORK, _PATCH, _STRIDE = "vit_small_patch14_dinov2", 14, 8


@MODELS.register_module()
class DINOv2(BaseModule):
    """ViT-S on a BGR picture, enlarged until a patch spans 8 pixels. All maps are at that stride.

    The first map is from a few convolutions, which place edges better than patches do. The rest have 384 channels.

    Args:
        out_indices: the transformer's blocks to return, of 12.
        channels: of the convolutions at strides 2, 4 and 8.
        drop_path_rate: as in timm.
        init_cfg: such as ``HubWeights``, for the layer ``transformer``.
    """

    def __init__(
        self,
        out_indices: Sequence[int] = (5, 11),
        channels: Sequence[int] = (32, 64, 128),
        drop_path_rate: float = 0.1,
        init_cfg: dict | None = None,
    ) -> None:
        import timm  # which takes a second that no other model should wait for

        super().__init__(init_cfg)
        self.out_indices = list(out_indices)
        network: Any = timm.create_model(_NETWORK, dynamic_img_size=True, drop_path_rate=drop_path_rate)
        network.is_init = True  # or MMEngine would run timm's initialisation after `init_cfg`
        self.transformer = network
        halvings = [conv_norm(narrow, wide, 4, stride=2) for narrow, wide in pairwise((3, *channels))]
        self.edges = nn.Sequential(*halvings, conv_norm(channels[-1], channels[-1], 3))

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        size = [side // _STRIDE * _PATCH for side in x.shape[2:]]
        enlarged = F.interpolate(x.flip(1), size, mode="bilinear")
        maps = self.transformer.forward_intermediates(enlarged, self.out_indices, norm=True, intermediates_only=True)
        return self.edges(x), *maps
