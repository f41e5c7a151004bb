"""Long distillation from a trained teacher, after Beyer et al. 2022, "A good teacher is patient and consistent"."""

from typing import Any

import torch
from mmdet.models.utils import unpack_gt_instances
from mmdet.registry import MODELS as MMDET_MODELS
from torch import Tensor

from mmaerial.models.detectors.distilled import imitation_loss
from mmaerial.models.detectors.lessons import Lessons, ReplayBuffer
from mmaerial.models.detectors.scouted import ScoutedDetector
from mmaerial.registry import MODELS


@MODELS.register_module()
class TaughtDetector(ScoutedDetector):
    """Learns from the labels and a frozen teacher's map of each batch, and from its maps of earlier crops.

    Cutting a crop and running the teacher on it cost many times the student's step, so each is taught several times.

    Args:
        teacher: a detector, whose ``init_cfg`` loads its weights. Both have a ``CentreCellHead`` on one level, with
            the same stride, classes and kind of box.
        replays: earlier crops in a step, for each new one. Crops must be square.
        remembered: how many crops are kept for that. Each pixel takes 6 bytes.
        **student: as for ``ScoutedDetector``.
    """

    def __init__(self, teacher: dict, replays: int = 9, remembered: int = 32768, **student: Any) -> None:
        super().__init__(**student)
        self.teacher = MMDET_MODELS.build(teacher).requires_grad_(False)
        self._replays, self._buffer = replays, ReplayBuffer(remembered)

    def loss(self, batch_inputs: Tensor, batch_data_samples: list) -> dict[str, Tensor]:
        count, class_count = len(batch_inputs), self.bbox_head.num_classes
        scout_targets = self.scout_targets(batch_inputs, batch_data_samples)
        taught = _map_of(self.teacher.eval(), batch_inputs)
        new = Lessons(batch_inputs, taught[:, :class_count], taught[:, class_count:], scout_targets)
        self._buffer.add(new)
        lessons = new.followed_by(self._buffer.draw(self._replays * count))

        images = lessons.images.contiguous(memory_format=torch.channels_last)
        output = _map_of(self, images)
        instances, ignored, metas = unpack_gt_instances(batch_data_samples)
        wanted = torch.cat([lessons.scores, lessons.boxes], 1)
        return {
            "loss_imitation": imitation_loss(output, wanted, class_count, box_weight=1.5),
            **self.scout.loss(images, lessons.scout_targets),
            **self.bbox_head.loss_by_feat([output[:count]], instances, metas, ignored),
        }


def _map_of(detector: Any, images: Tensor) -> Tensor:
    """MMDetection's ``_forward`` would skip the head's hooks, which set its precision."""
    ((output,),) = detector.bbox_head(detector.extract_feat(images))
    return output
