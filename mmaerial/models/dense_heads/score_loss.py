"""MMDetection's losses on scores, each with the targets that it expects."""

import torch
from mmdet.models.losses import QualityFocalLoss, VarifocalLoss
from torch import Tensor, nn
from torch.nn import functional as F


def score_loss(loss: nn.Module, logits: Tensor, labels: Tensor, ious: Tensor, is_taught: Tensor, count: int) -> Tensor:
    """A row for each cell. Background has the label after the last class. Losses that can are taught the IoU."""
    target: Tensor | tuple[Tensor, Tensor] = labels
    weights = is_taught.to(torch.float32)
    if isinstance(loss, QualityFocalLoss):
        target = labels, ious
    elif isinstance(loss, VarifocalLoss):
        target, weights = F.one_hot(labels, logits.shape[1] + 1)[:, :-1] * ious[:, None], weights[:, None]
    return loss(logits, target, weights, avg_factor=count)
