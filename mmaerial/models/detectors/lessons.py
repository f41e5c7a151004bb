"""What a teacher made of crops, kept to be taught again in other mirror images."""

from typing import NamedTuple

import torch
from torch import Tensor


class Lessons(NamedTuple):
    images: Tensor
    scores: Tensor  # the teacher's logits
    boxes: Tensor  # the rest of its map: see :mod:`mmaerial.inference.decoding`
    scout_targets: Tensor

    def flipped(self, axis: int) -> "Lessons":
        """Along x, which is 0, or along y."""
        images, scores, boxes, scout_targets = (part.flip(3 - axis) for part in self)
        boxes[:, axis] *= -1
        boxes[:, 5:] *= -1  # the sine of twice the angle
        return Lessons(images, scores, boxes, scout_targets)

    def transposed(self) -> "Lessons":
        """Rows and columns change places."""
        images, scores, boxes, scout_targets = (part.mT for part in self)
        x, y, length, width, *axis = boxes.unbind(1)
        channels = [y, x, length, width, -axis[0], axis[1]] if axis else [y, x, width, length]
        return Lessons(images, scores, torch.stack(channels, 1), scout_targets)

    def followed_by(self, other: "Lessons") -> "Lessons":
        return Lessons(*(torch.cat([ours, theirs.to(ours)]) for ours, theirs in zip(self, other, strict=True)))


class ReplayBuffer:
    """A ring of the latest lessons on square crops, in half precision, on their own device."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._ring: list[Tensor] = []

    def add(self, lessons: Lessons) -> None:
        # Channels last, as crops arrive and as the network wants them.
        parts = [part.permute(0, 2, 3, 1).half() for part in lessons]
        self._ring = self._ring or [part.new_empty(self._capacity, *part.shape[1:]) for part in parts]
        places = torch.arange(self._added, self._added + len(parts[0]), device=parts[0].device) % self._capacity
        for ring, part in zip(self._ring, parts, strict=True):
            ring[places] = part
        self._added += len(places)

    def draw(self, count: int) -> Lessons:
        """All in the same one of a square's eight mirror images and turns."""
        places = torch.randint(min(self._added, self._capacity), (count,), device=self._ring[0].device)
        lessons = Lessons(*(ring[places].permute(0, 3, 1, 2) for ring in self._ring))
        for axis in range(2):
            lessons = lessons.flipped(axis) if torch.rand(()) < 0.5 else lessons
        return lessons.transposed() if torch.rand(()) < 0.5 else lessons
