"""A very small network that says where a detector should look, in the manner of QueryDet and ESOD."""

from collections.abc import Sequence

import torch
from mmengine.model import BaseModule, bias_init_with_prob
from torch import Tensor, nn
from torch.nn import functional as F

from mmaerial.models.dense_heads.assignment import covered_cells
from mmaerial.models.layers import conv_norm
from mmaerial.registry import MODELS
from mmaerial.scenes.tile_detector import SCOUT_REDUCTION, SCOUT_STRIDE

_COARSE_ZOOM = 0.55  # below this, objects are too small for the detector
_OBJECT_WEIGHT, _TINY_WEIGHT = 4.0, 0.3


@MODELS.register_module()
class Scout(BaseModule):
    """Sees the detector's input at half size, and gives two logits for each 16 x 16 pixels of that input.

    The first says that an object lies there, and the second that objects too small for the detector do.

    Args:
        channels: at the first and at the second stride.
    """

    def __init__(self, channels: Sequence[int] = (32, 64), init_cfg: dict | None = None) -> None:
        output = {"type": "Normal", "name": "output", "std": 0.01, "bias": bias_init_with_prob(0.05)}
        super().__init__(init_cfg or {"type": "Kaiming", "layer": "Conv2d", "override": output})
        narrow, wide = channels
        self.layers = nn.Sequential(
            conv_norm(3, narrow, 6, stride=4),
            conv_norm(narrow, narrow, 3),
            conv_norm(narrow, wide, 3, stride=2),
            conv_norm(wide, wide, 3),
        )
        self.output = nn.Conv2d(wide, 2, 1)

    def forward(self, halved: Tensor) -> Tensor:
        return self.output(self.layers(halved))

    def loss(self, images: Tensor, targets: Tensor) -> dict[str, Tensor]:
        """The losses on the detector's batch of ``images``."""
        logits = self(F.avg_pool2d(images, SCOUT_REDUCTION))
        losses = F.binary_cross_entropy_with_logits(logits, targets[:, :2], targets[:, 2:], reduction="none")
        return dict(zip(("loss_scout", "loss_tiny"), losses.mean((0, 2, 3)), strict=True))

    @staticmethod
    def targets(
        images: Tensor, objects: tuple[Tensor, Tensor], ignored: tuple[Tensor, Tensor], zooms: Tensor
    ) -> Tensor:
        """Four maps for each image: what the two outputs should be, and their weights.

        Args:
            objects, ignored: upright boxes ``(N, 4)``, and the place of each one's image in the batch.
            zooms: each image's scale, as a multiple of the right one.
        """
        height, width = (-(-side // SCOUT_STRIDE) for side in images.shape[2:])
        shape, boxes = (len(images), height, width), objects[0] / SCOUT_STRIDE
        inset = (boxes[:, 2:] - boxes[:, :2]) / 4
        cores = covered_cells(boxes + torch.cat([inset, -inset], 1), objects[1], shape)
        rims = covered_cells(torch.cat([boxes, ignored[0] / SCOUT_STRIDE]), torch.cat([objects[1], ignored[1]]), shape)
        is_coarse = (zooms < _COARSE_ZOOM)[:, None, None]
        weights = torch.where(is_coarse, 1, torch.where(cores, _OBJECT_WEIGHT, (~rims).float()))
        # Crops at a far scale list no objects, so elsewhere in a coarse crop there may well be tiny ones.
        tiny_weights = _TINY_WEIGHT * (cores | ~is_coarse)
        return torch.stack([(cores & ~is_coarse).float(), (cores & is_coarse).float(), weights, tiny_weights], 1)
