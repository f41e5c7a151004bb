"""One comparison for upright and oriented labels, whose losses also teach angles from upright ones.

An upright label is the envelope of its object in the source image. The crop turned both by an angle that
the network never sees. So we turn the predicted box back into the label's frame, and compare its envelope
there with the label: over many turns, only the true angle fits.
"""

from typing import NamedTuple

import torch
from mmdet.structures.bbox import bbox_cxcywh_to_xyxy, bbox_overlaps
from torch import Tensor, nn
from torch.nn import functional as F

_STEADY_AXIS_LENGTH = 0.3


class BoxPairs(NamedTuple):
    """Predictions beside their labels, row by row, with each label at the origin and along the x axis."""

    predicted: Tensor  # (P, 5) rects; where the label is upright, the prediction's envelope
    labelled: Tensor
    axis_errors: Tensor  # none, for an upright head

    @classmethod
    def of(cls, outputs: Tensor, labels: Tensor, is_oriented: Tensor) -> "BoxPairs":
        """Args:
        outputs: ``(P, 4 or 6)``: centre, log length, log width and, for oriented boxes, the axis vector.
        labels: ``(P, 5)`` rects, in the same units and about the same origin.
        is_oriented: ``(P,)`` whether a label outlines its object, rather than being its envelope.
        """
        offset = outputs[:, :2] - labels[:, :2]
        size, label_size = outputs[:, 2:4].clamp(max=8).exp(), labels[:, 2:4]
        angle, axis_errors = outputs.new_zeros(len(outputs)), outputs.new_zeros(0)
        if outputs.shape[1] > 4:
            offset = _turned_back(offset, labels[:, 4])
            axis = _turned_back(outputs[:, 4:], 2 * labels[:, 4])
            angle = _angle(axis)
            axis_errors = _axis_errors(axis, angle.detach(), size.detach(), label_size, is_oriented)
            cos, sin = angle.cos().abs()[:, None], angle.sin().abs()[:, None]
            size = torch.where(is_oriented[:, None], size, size * cos + size.flip(1) * sin)
        predicted = torch.cat([offset, size, (angle * is_oriented)[:, None]], 1)
        return cls(predicted, F.pad(label_size, (2, 1)), axis_errors)

    @property
    def boxes(self) -> tuple[Tensor, Tensor]:
        """Both as ``x1, y1, x2, y2``, as if the angle were right."""
        return bbox_cxcywh_to_xyxy(self.predicted[:, :4]), bbox_cxcywh_to_xyxy(self.labelled[:, :4])

    @torch.no_grad()
    def ious(self) -> Tensor:
        return bbox_overlaps(*self.boxes, is_aligned=True)

    def box_loss(self, loss: nn.Module, count: int) -> Tensor:
        takes_angles = type(loss).__module__.startswith("mmrotate")
        return loss(*((self.predicted, self.labelled) if takes_angles else self.boxes), avg_factor=count)

    def centre_loss(self, loss: nn.Module, count: int) -> Tensor:
        offset = self.predicted[:, :2] / self.labelled[:, 2:4].prod(1, keepdim=True).sqrt().clamp(min=1)
        return loss(offset, torch.zeros_like(offset), avg_factor=count)

    def axis_loss(self, loss: nn.Module, count: int) -> Tensor:
        return loss(self.axis_errors, torch.zeros_like(self.axis_errors), avg_factor=count)


def _turned_back(vectors: Tensor, angle: Tensor) -> Tensor:
    x, y = vectors.unbind(1)
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([x * cos + y * sin, y * cos - x * sin], 1)


def _angle(axis: Tensor) -> Tensor:
    """Half the vector's angle, with the gradient of short vectors damped, as it grows without bound."""
    angle = torch.atan2(axis[:, 1], axis[:, 0] + 1e-6) / 2
    damping = (axis.detach().norm(dim=1) / _STEADY_AXIS_LENGTH).clamp(max=1)
    return torch.lerp(angle.detach(), angle, damping)


def _axis_errors(axis: Tensor, angle: Tensor, size: Tensor, label_size: Tensor, is_oriented: Tensor) -> Tensor:
    """Teach ``axis = e (cos 2a, sin 2a)``, where ``e = (l² - w²) / (l² + w²)`` says how long the object is.

    An envelope W x H gives the first component outright, as ``W² - H² = (l² - w²) cos 2a`` and
    ``W² + H² = l² + w² + 2 l w |sin 2a|``. Unlike the IoU, this has no false minimum.
    """
    along, across = label_size.square().unbind(1)
    swelling = 1 + 2 * size.prod(1) * (2 * angle).sin().abs() / size.square().sum(1)
    target = (along - across) / (along + across) * torch.where(is_oriented, 1, swelling)
    return torch.cat([axis[:, 0] - target, axis[is_oriented, 1]])
