"""A dense head for one fine map, used by DAR-Net, whose paper describes none, and by Kestrel."""

import math
from collections.abc import Sequence
from logging import WARNING
from typing import Any

import torch
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.structures.bbox import bbox_xyxy_to_cxcywh, get_box_tensor
from mmengine.logging import print_log
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional as F

from mmaerial.inference.decoding import decode_map
from mmaerial.models.dense_heads.assignment import assign_cells, covered_cells
from mmaerial.models.dense_heads.box_loss import box_losses
from mmaerial.models.dense_heads.score_loss import quality_focal_errors
from mmaerial.models.layers import conv_norm
from mmaerial.registry import MODELS
from mmaerial.scenes.tile_detector import MIN_SCORE

_LOSS_WEIGHTS = {"box": 2.0, "centre": 0.5, "axis": 1.0}
_PRIOR_SCORE = 0.01


@MODELS.register_module()
class CentreCellHead(BaseDenseHead):
    """The cells nearest to an object's centre each predict its box, and that box's IoU as their score.

    There are no anchors and no cap on detections. :mod:`mmaerial.inference.decoding` describes the output.
    Results have upright ``bboxes``, as stock tools expect, and ``quads``; neither needs MMRotate.

    Args:
        channels: of the 3x3 layers before the output.
        oriented: predict angles. They can be learnt from upright labels, if crops are turned at random.
        test_cfg: may set ``score_thr``.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        channels: Sequence[int] = (64,),
        stride: int = 8,
        oriented: bool = False,
        train_cfg: dict | None = None,
        test_cfg: dict | None = None,
        init_cfg: dict | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.num_classes, self.stride, self.oriented = num_classes, stride, oriented
        self.min_score = (test_cfg or {}).get("score_thr", MIN_SCORE)
        widths = (in_channels, *channels)
        self.tower = nn.Sequential(*(conv_norm(a, b, 3) for a, b in zip(widths, channels, strict=False)))
        # Apart, so that a model fine-tuned for other classes keeps its box weights.
        self.classifier = nn.Conv2d(widths[-1], num_classes, 1)
        self.regressor = nn.Conv2d(widths[-1], 6 if oriented else 4, 1)
        self.worst_background = torch.zeros(0, 3)  # each crop's x, y and score, from the last step

    @torch.no_grad()
    def init_weights(self) -> None:
        super().init_weights()
        for layer in (self.classifier, self.regressor):
            nn.init.normal_(layer.weight, std=0.01)
        assert self.classifier.bias is not None and self.regressor.bias is not None
        self.classifier.bias.fill_(math.log(_PRIOR_SCORE / (1 - _PRIOR_SCORE)))
        # Starting longer than wide settles which side is the length.
        self.regressor.bias.copy_(torch.tensor([0, 0, 1.1, 0.3, 0, 0] if self.oriented else [0, 0, 1.0, 1.0]))

    def forward(self, maps: Sequence[Tensor]) -> tuple[list[Tensor]]:
        x = self.tower(maps[0])
        weight = torch.cat([self.classifier.weight, self.regressor.weight])
        bias = torch.cat([self.classifier.bias, self.regressor.bias])  # type: ignore[list-item]
        with torch.autocast(x.device.type, enabled=False):  # half precision would round boxes and scores
            return ([F.conv2d(x.float(), weight, bias)],)

    def loss_by_feat(
        self,
        outputs: list[Tensor],
        batch_gt_instances: list[InstanceData],
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: list[InstanceData | None],
    ) -> dict[str, Tensor]:
        batch, channels, height, width = outputs[0].shape
        device = outputs[0].device
        flat = outputs[0].permute(0, 2, 3, 1).reshape(-1, channels)
        logits, regressions = flat[:, : self.num_classes], flat[:, self.num_classes :]

        rects, is_oriented, labels, images = (part.to(device) for part in self._objects(batch_gt_instances))
        cells, objects = assign_cells(rects, images, height, width)
        targets = rects[objects]
        targets[:, :2] -= torch.stack([cells % width, cells // width % height], 1) + 0.5
        iou, losses = box_losses(regressions[cells], targets, is_oriented[objects])
        losses = {f"loss_{name}": _LOSS_WEIGHTS[name] * loss for name, loss in losses.items()}

        ignored = [get_box_tensor(gt.bboxes) if gt else torch.zeros(0, 4) for gt in batch_gt_instances_ignore]
        boxes, owners = (
            torch.cat(ignored).to(device) / self.stride,
            instance_images(batch_gt_instances_ignore).to(device),
        )
        taught = ~covered_cells(boxes, owners, (batch, height, width)).flatten()
        taught[cells] = True

        wanted = torch.zeros_like(logits).index_put_((cells, labels[objects]), iou)
        losses["loss_score"] = (quality_focal_errors(logits, wanted).sum(1) * taught).sum()

        scores = logits.detach().sigmoid()
        self._note_worst_background((scores.amax(1) * taught).view(batch, 1, height, width), cells)
        return {name: loss / max(len(cells), batch) for name, loss in losses.items()}

    def predict_by_feat(
        self, outputs: list[Tensor], batch_img_metas: list[dict], rescale: bool = False, **_: object
    ) -> list[InstanceData]:
        results = []
        for output, meta in zip(outputs[0].detach().float().cpu().numpy(), batch_img_metas, strict=True):
            found = decode_map(output, self.num_classes, self.stride, self.min_score)
            if rescale:
                found = found.moved([1 / factor for factor in meta.get("scale_factor", (1, 1))])
            result = InstanceData(
                bboxes=torch.from_numpy(found.boxes).float(),
                quads=torch.from_numpy(found.quads).float(),
                scores=torch.from_numpy(found.scores).float(),
                labels=torch.from_numpy(found.labels),
            )
            results.append(result.to(outputs[0].device))
        return results

    def _load_from_state_dict(self, state: dict, prefix: str, *args: Any, **kwargs: Any) -> None:
        """To fine-tune for other classes, the first starts as the old first, and the rest as a shy old last."""
        weight, bias = (state.get(f"{prefix}classifier.{name}") for name in ("weight", "bias"))
        if weight is not None and bias is not None and len(bias) != self.num_classes:
            print_log(
                f"The checkpoint has {len(bias)} classes, not {self.num_classes}: it needs training", "current", WARNING
            )
            rows = [0] + [-1] * (self.num_classes - 1)
            state[f"{prefix}classifier.weight"] = weight[rows]
            state[f"{prefix}classifier.bias"] = bias[rows] + bias.new_tensor(rows)
        for name, ours in self.regressor.state_dict().items():  # an upright head starts with squares of the old length
            if len(theirs := state.get(f"{prefix}regressor.{name}", ours)) > len(ours):
                state[f"{prefix}regressor.{name}"] = theirs[[0, 1, 2, 2]]
        super()._load_from_state_dict(state, prefix, *args, **kwargs)

    def _objects(self, batch: list[InstanceData]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The batch's objects that have a size: rects in cells, whether oriented, labels and images."""
        if self.oriented and "rects" in batch[0]:
            rects, is_oriented = (
                torch.cat([gt.rects for gt in batch]),
                torch.cat([gt.is_oriented for gt in batch]),
            )
        else:
            rects = F.pad(bbox_xyxy_to_cxcywh(torch.cat([get_box_tensor(gt.bboxes) for gt in batch])), (0, 1))
            is_oriented = rects.new_zeros(len(rects), dtype=torch.bool)
        rects[:, :4] /= self.stride
        real = rects[:, 2:4].amin(1) > 0
        return (
            rects[real],
            is_oriented[real],
            torch.cat([gt.labels for gt in batch])[real],
            instance_images(batch)[real.cpu()],
        )

    def _note_worst_background(self, scores: Tensor, taken: Tensor) -> None:
        on_object = torch.zeros_like(scores).flatten().index_fill_(0, taken, 1).view_as(scores)
        score, cell = (scores * (1 - F.max_pool2d(on_object, 3, 1, 1))).flatten(1).max(1)
        width = scores.shape[3]
        x, y = (cell % width + 0.5) * self.stride, (cell // width + 0.5) * self.stride
        self.worst_background = torch.stack([x, y, score], 1)


def instance_images(batch: Sequence[InstanceData | None]) -> Tensor:
    """For each instance of the batch, the place of its image, which ``join_crops`` may have noted already."""
    if batch[0] is not None and "images" in batch[0]:
        return batch[0].images
    return torch.repeat_interleave(torch.tensor([len(instances or ()) for instances in batch]))
