"""The box type that lets an oriented head learn angles from upright labels."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch
from mmdet.structures.bbox import BaseBoxes, HorizontalBoxes, get_box_type, register_box
from torch import Tensor
from torch.nn import functional as F

from mmaerial.scenes import geometry

_OWN_COLUMNS = 9


@register_box("tbox")
class TurnedBoxes(BaseBoxes):
    """Labels that turn with their image: ``x1 y1 ... x4 y4 is_oriented``.

    A turned ``hbox`` swells into a new upright box, and a turned ``rbox`` claims to outline its object. This keeps the
    label's corners, and whether it was an outline (1) or an upright box around an object at any angle (0).
    The constructor also takes the rows of an ``hbox``, ``rbox`` or ``qbox``.
    """

    box_dim = _OWN_COLUMNS
    tensor: Tensor

    def __init__(self, data: Any, dtype: Any = None, device: Any = None, clone: bool = True) -> None:
        rows = torch.as_tensor(data, dtype=dtype)
        if rows.numel() and rows.shape[-1] != _OWN_COLUMNS:
            rows = F.pad(_corners(rows).flatten(-2), (0, 1), value=float(rows.shape[-1] > 4))
        super().__init__(rows, dtype, device, clone)

    @property
    def corners(self) -> Tensor:
        return self.tensor[..., :8].unflatten(-1, (4, 2))

    @property
    def is_oriented(self) -> Tensor:
        return self.tensor[..., 8] > 0

    @property
    def envelopes(self) -> Tensor:
        return torch.cat(self.corners.aminmax(dim=-2), -1)

    @property
    def rects(self) -> Tensor:
        """As :func:`mmaerial.scenes.geometry.rects`, on the labels' device."""
        corners = self.corners
        centres = corners.mean(1)
        edges = corners.roll(-1, 1) - corners
        angles = torch.atan2(edges[..., 1], edges[..., 0])
        cos, sin = angles.cos(), angles.sin()
        x, y = (corners - centres[:, None]).permute(2, 1, 0)[..., None]  # corner, box, trial edge
        (back, front), (left, right) = (x * cos + y * sin).aminmax(dim=0), (y * cos - x * sin).aminmax(dim=0)
        u, v, length, width = (front + back) / 2, (right + left) / 2, front - back, right - left
        angles = (angles + torch.where(width > length, torch.pi, torch.pi / 2)) % torch.pi - torch.pi / 2
        sides = length.maximum(width), length.minimum(width)
        trials = torch.stack([u * cos - v * sin, u * sin + v * cos, *sides, angles], -1)
        smallest = trials.take_along_dim((length * width).argmin(1)[:, None, None], 1)[:, 0]
        return smallest + F.pad(centres, (0, 3))

    def convert_to(self, dst_type: str | type) -> BaseBoxes:
        name, box_type = get_box_type(dst_type)
        rows = {"hbox": lambda: self.envelopes, "rbox": lambda: self.rects, "qbox": lambda: self.tensor[..., :8]}
        return self if name == "tbox" else box_type(rows[name]())

    # What stock transforms ask of a box is answered by its envelope.

    @property
    def centers(self) -> Tensor:
        return self.convert_to("hbox").centers

    @property
    def areas(self) -> Tensor:
        return self.convert_to("hbox").areas

    @property
    def widths(self) -> Tensor:
        return self.convert_to("hbox").widths

    @property
    def heights(self) -> Tensor:
        return self.convert_to("hbox").heights

    def is_inside(self, *args: Any, **kwargs: Any) -> Tensor:
        return self.convert_to("hbox").is_inside(*args, **kwargs)

    def find_inside_points(self, *args: Any, **kwargs: Any) -> Tensor:
        return self.convert_to("hbox").find_inside_points(*args, **kwargs)

    overlaps = staticmethod(HorizontalBoxes.overlaps)

    @staticmethod
    def from_instance_masks(masks: Any) -> "TurnedBoxes":
        return TurnedBoxes(HorizontalBoxes.from_instance_masks(masks).tensor)

    def flip_(self, img_shape: Sequence[int], direction: str = "horizontal") -> None:
        across, down = direction != "vertical", direction != "horizontal"
        self.rescale_((1 - 2 * across, 1 - 2 * down))
        self.translate_((img_shape[1] * across, img_shape[0] * down))

    def translate_(self, distances: Sequence[float]) -> None:
        self._move_to(self.corners + self.new_tensor(distances))

    def rescale_(self, scale_factor: Sequence[float]) -> None:
        self._move_to(self.corners * self.new_tensor(scale_factor))

    def resize_(self, scale_factor: Sequence[float]) -> None:
        centres = self.centers[..., None, :]
        self._move_to(centres + (self.corners - centres) * self.new_tensor(scale_factor))

    def rotate_(self, center: Sequence[float], angle: float) -> None:
        self.project_(np.vstack([cv2.getRotationMatrix2D(center, -angle, 1), [0, 0, 1]]))

    def project_(self, homography_matrix: Any) -> None:
        points = F.pad(self.corners, (0, 1), value=1) @ torch.as_tensor(homography_matrix).to(self.tensor).T
        self._move_to(points[..., :2] / points[..., 2:])

    def clip_(self, img_shape: Sequence[int]) -> None:
        """Leaves boxes whole, as ``rbox`` does: a cut box has lost its angle and its length."""

    def _move_to(self, corners: Tensor) -> None:
        self.tensor = torch.cat([corners.flatten(-2), self.tensor[..., 8:]], -1)

    # A packed sample has upright `bboxes`, which every head reads, and `turns` beside them.

    def split_turns(self) -> tuple[np.ndarray, np.ndarray]:
        """Envelopes, and rows whose corners are fractions of them, so that they follow when a batch is resized."""
        turns = self.numpy().copy()  # a crop has few boxes, on which numpy is several times as fast
        corners = turns[:, :8].reshape(-1, 4, 2)
        envelopes = geometry.envelopes(corners)
        low, high = envelopes[:, None, :2], envelopes[:, None, 2:]
        turns[:, :8] = ((corners - low) / np.maximum(high - low, 1e-6)).reshape(-1, 8)
        return envelopes, turns

    @classmethod
    def from_turns(cls, envelopes: Tensor, turns: Tensor) -> "TurnedBoxes":
        boxes = cls(turns, clone=False)
        boxes._move_to(torch.lerp(envelopes[:, None, :2], envelopes[:, None, 2:], boxes.corners))
        return boxes


def _corners(rows: Tensor) -> Tensor:
    if rows.shape[-1] != 5:
        return (rows[..., [0, 1, 2, 1, 2, 3, 0, 3]] if rows.shape[-1] == 4 else rows).unflatten(-1, (4, 2))
    x, y, length, width, angle = rows[..., None].unbind(-2)
    along, across = length * rows.new_tensor([-0.5, 0.5, 0.5, -0.5]), width * rows.new_tensor([-0.5, -0.5, 0.5, 0.5])
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([x + along * cos - across * sin, y + along * sin + across * cos], -1)
