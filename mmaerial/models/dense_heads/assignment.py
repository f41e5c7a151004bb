"""Which cells of a map answer for which objects. Time and memory grow with objects plus cells."""

from collections.abc import Sequence

import torch
from torch import Tensor

# In cells: how far from an object's centre a cell may lie, as a share of the object's length.
_REACH, _LEAST_REACH, _MOST_REACH = 0.3, 0.8, 1.5
_USUAL_LENGTH = 3  # in cells
_AROUND = torch.cartesian_prod(torch.arange(-1, 3), torch.arange(-1, 3))


def assign_levels(rects: Tensor, strides: Sequence[int]) -> Tensor:
    """Give each object, in pixels, to the level on which its length is nearest to a few cells."""
    lengths = rects[:, 2:4].amax(1, keepdim=True) / rects.new_tensor(strides)
    return (lengths / _USUAL_LENGTH).log().abs().argmin(1)


def assign_cells(rects: Tensor, images: Tensor, height: int, width: int) -> tuple[Tensor, Tensor]:
    """Give each cell near a centre to the nearest object.

    Args:
        rects: ``(N, 5)`` objects of the whole batch, in cells.
        images: ``(N,)`` each object's place in the batch.

    Returns:
        The taken cells, as indices into the flattened ``(batch, height, width)``, and the object of each.
    """
    centres = rects[:, None, :2] - 0.5
    cells = centres.floor().long() + _AROUND.to(rects.device)
    distances = (cells - centres).norm(dim=-1)
    x, y = cells.unbind(-1)
    reach = (rects[:, 2:4].amax(1, keepdim=True) * _REACH).clamp(_LEAST_REACH, _MOST_REACH)
    near = (distances <= reach) & (x >= 0) & (x < width) & (y >= 0) & (y < height)

    objects = near.nonzero()[:, 0]
    flat = ((images[:, None] * height + y) * width + x)[near]
    order = (flat * 2**22 + (distances[near] * 2**21).long()).argsort()  # by cell, then distance; `mps` has no float64
    flat, objects = flat[order], objects[order]
    nearest = flat.diff(prepend=flat.new_full((1,), -1)) > 0
    return flat[nearest], objects[nearest]


def covered_cells(boxes: Tensor, images: Tensor, shape: tuple[int, int, int]) -> Tensor:
    """A ``(batch, height, width)`` mask of the cells that upright ``boxes``, given in cells, touch."""
    batch, height, width = shape
    limit = boxes.new_tensor([width, height])
    x1, y1 = boxes[:, :2].floor().clamp(min=0).minimum(limit).long().T
    x2, y2 = boxes[:, 2:].ceil().clamp(min=0).minimum(limit).long().T
    corners = boxes.new_zeros(batch, height + 1, width + 1)
    for y, x, sign in ((y1, x1, 1), (y1, x2, -1), (y2, x1, -1), (y2, x2, 1)):
        corners.index_put_((images, y, x), boxes.new_tensor(sign), accumulate=True)
    return corners.cumsum(1).cumsum(2)[:, :-1, :-1] > 0
