"""Training a small detector beside a large one, on the same crops."""

from typing import Any

import torch
from mmdet.models import SingleStageDetector
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS as MMDET_MODELS
from torch import Tensor
from torch.nn import functional as F

from mmaerial.registry import MODELS


@MODELS.register_module()
class DistilledDetector(SingleStageDetector):
    """Learns from the labels and from a teacher's map, while the teacher learns from the labels.

    The teacher runs only in training, so the checkpoint also fits the same config without one.

    Args:
        teacher: a detector. Both have a ``CentreCellHead``, with the same strides and one set of classes.
        **student: as for ``SingleStageDetector``.
    """

    def __init__(self, teacher: dict, **student: Any) -> None:
        super().__init__(**student)
        self.teacher = MMDET_MODELS.build(teacher)

    def loss(self, batch_inputs: Tensor, batch_data_samples: list) -> dict[str, Tensor]:
        instances, ignored, metas = unpack_gt_instances(batch_data_samples)
        outputs, lessons = self._forward(batch_inputs)[0], self.teacher._forward(batch_inputs)[0]
        teachers_losses = self.teacher.bbox_head.loss_by_feat(lessons, instances, metas, ignored)
        return {
            **self.bbox_head.loss_by_feat(outputs, instances, metas, ignored),
            "loss_teacher": sum(teachers_losses.values()),
            "loss_imitation": imitation_loss(_cells(outputs), _cells(lessons).detach(), self.bbox_head.num_classes),
        }


def _cells(levels: list[Tensor]) -> Tensor:
    return torch.cat([level.flatten(2) for level in levels], 2)


def imitation_loss(output: Tensor, lesson: Tensor, class_count: int, box_weight: float = 0.5) -> Tensor:
    """Scores everywhere, and boxes where the teacher sees an object."""
    logits, wanted = output[:, :class_count], lesson[:, :class_count].sigmoid()
    scores = F.binary_cross_entropy_with_logits(logits, wanted, reduction="none") * (logits.sigmoid() - wanted).square()
    weights = wanted.amax(1, keepdim=True).square()
    boxes = weights * (output[:, class_count:] - lesson[:, class_count:]).abs()
    return (2 * scores.sum() + box_weight * boxes.sum()) / weights.sum().clamp(min=len(output))
