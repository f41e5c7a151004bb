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

_COARSE_ZOOM, _FINE_ZOOM = 0.45, 0.6  # between them, nothing is taught
_OBJECT_WEIGHT, _COARSE_WEIGHT = 4.0, 0.3


@MODELS.register_module()
class Scout(BaseModule):
    """Sees the detector's input at half size, and gives two logits for each 16 x 16 pixels of that input.

    The first says that an object lies there, and the second that the picture is too coarse for the detector.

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

    def loss(
        self, images: Tensor, objects: tuple[Tensor, Tensor], ignored: tuple[Tensor, Tensor], zooms: Tensor
    ) -> dict[str, Tensor]:
        """Args:
        images: the detector's batch.
        objects, ignored: upright boxes ``(N, 4)``, and the place of each one's image in the batch.
        zooms: each image's scale, as a multiple of the right one.
        """
        presence, coarseness = self(F.avg_pool2d(images, SCOUT_REDUCTION)).unbind(1)
        boxes = objects[0] / SCOUT_STRIDE
        inset = (boxes[:, 2:] - boxes[:, :2]) / 4
        cores = covered_cells(boxes + torch.cat([inset, -inset], 1), objects[1], presence.shape)
        rims = covered_cells(
            torch.cat([boxes, ignored[0] / SCOUT_STRIDE]), torch.cat([objects[1], ignored[1]]), presence.shape
        )
        weights = torch.where(cores, _OBJECT_WEIGHT, (~rims).float())

        is_coarse = (zooms < _COARSE_ZOOM)[:, None, None].expand_as(coarseness)
        is_taught = is_coarse | (zooms > _FINE_ZOOM)[:, None, None]
        return {
            "loss_scout": F.binary_cross_entropy_with_logits(presence, cores.float(), weights),
            "loss_coarse": F.binary_cross_entropy_with_logits(
                coarseness, is_coarse.float(), _COARSE_WEIGHT * is_taught
            ),
        }
