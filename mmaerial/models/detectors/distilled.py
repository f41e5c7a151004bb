"""Training a small detector beside a large one, on the same crops."""

from typing import Any

from mmdet.models import SingleStageDetector
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS as MMDET_MODELS
from torch import Tensor

from mmaerial.models.dense_heads.score_loss import quality_focal_errors
from mmaerial.registry import MODELS


@MODELS.register_module()
class DistilledDetector(SingleStageDetector):
    """Learns from the labels and from a teacher's map, while the teacher learns from the labels.

    The teacher runs only in training, so the checkpoint also fits the same config without one.

    Args:
        teacher: a detector. Both have a ``CentreCellHead``, of one stride and one set of classes.
        **student: as for ``SingleStageDetector``.
    """

    def __init__(self, teacher: dict, **student: Any) -> None:
        super().__init__(**student)
        self.teacher = MMDET_MODELS.build(teacher)

    def loss(self, batch_inputs: Tensor, batch_data_samples: list) -> dict[str, Tensor]:
        instances, ignored, metas = unpack_gt_instances(batch_data_samples)
        (output,), (lesson,) = self._forward(batch_inputs)[0], self.teacher._forward(batch_inputs)[0]
        teachers_losses = self.teacher.bbox_head.loss_by_feat([lesson], instances, metas, ignored)
        return {
            **self.bbox_head.loss_by_feat([output], instances, metas, ignored),
            "loss_teacher": sum(teachers_losses.values()),
            "loss_imitation": _imitation_loss(output, lesson.detach(), self.bbox_head.num_classes),
        }


def _imitation_loss(output: Tensor, lesson: Tensor, class_count: int) -> Tensor:
    """Scores everywhere, and boxes where the teacher sees an object."""
    logits, wanted = output[:, :class_count], lesson[:, :class_count].sigmoid()
    scores = quality_focal_errors(logits, wanted)
    weights = wanted.amax(1, keepdim=True).square()
    boxes = weights * (output[:, class_count:] - lesson[:, class_count:]).abs()
    return (2 * scores.sum() + 0.5 * boxes.sum()) / weights.sum().clamp(min=len(output))
