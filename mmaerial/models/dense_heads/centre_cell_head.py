"""A dense head for small objects, used by DAR-Net, whose paper describes none, and by Kestrel."""

import math
from collections.abc import Sequence
from dataclasses import fields
from logging import WARNING
from typing import Any

import torch
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import MODELS as MMDET_MODELS
from mmengine import DefaultScope
from mmengine.logging import print_log
from mmengine.model import bias_init_with_prob
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn import functional as F

from mmaerial.models.dense_heads.assignment import assign_cells, assign_levels, covered_cells
from mmaerial.models.dense_heads.box_loss import BoxPairs
from mmaerial.models.dense_heads.score_loss import score_loss
from mmaerial.models.dense_heads.suppression import Suppression
from mmaerial.models.dense_heads.targets import Objects, upright_boxes
from mmaerial.models.layers import BATCH_NORM, conv_norm
from mmaerial.registry import MODELS
from mmaerial.structures.instances import BOX_TYPES, as_instances, box_type_of
from mmaerial.utils.errors import InputError

_PRIOR_SCORE, _USUAL_STRIDE = 0.01, 8


@MODELS.register_module()
class CentreCellHead(BaseDenseHead):
    """The cells nearest to an object's centre each predict its box, and that box's IoU as their score.

    There are no anchors. :mod:`mmaerial.inference.decoding` describes the maps. Labels may have any box type, and
    nothing here needs MMRotate.

    Args:
        channels: of the 3x3 layers before the output, which all levels share.
        strides: of the levels; ``stride`` is short for one. By default they are measured from the maps.
        oriented: predict angles. They can be learnt from upright labels, if those are ``tbox`` and turned at random.
        loss_cls: any with ``use_sigmoid=True``. By default, the quality focal loss.
        loss_bbox: MMDetection's get upright boxes in the label's frame, MMRotate's rotated ones. By default, 1 - IoU.
        loss_centre, loss_axis: on the centre's offset, and on the vector that gives the angle.
            A loss without a ``type`` changes settings of the default one.
        predict_box_type: ``'hbox'``, ``'rbox'`` or ``'qbox'``. By default, that of the test pipeline's labels; with
            none, ``'rbox'`` under MMRotate's scope and ``'hbox'`` elsewhere. Beside ``'hbox'``, ``quads`` keeps angles.
        test_cfg: see :class:`Suppression`.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        channels: Sequence[int] = (64,),
        stride: int | None = None,
        oriented: bool = False,
        train_cfg: dict | None = None,
        test_cfg: dict | None = None,
        init_cfg: dict | None = None,
        strides: Sequence[int] | None = None,
        norm_cfg: dict | None = BATCH_NORM,
        loss_cls: dict | None = None,
        loss_bbox: dict | None = None,
        loss_centre: dict | None = None,
        loss_axis: dict | None = None,
        predict_box_type: str | None = None,
    ) -> None:
        super().__init__(init_cfg)
        _check_settings(train_cfg, test_cfg, predict_box_type)
        self.num_classes, self.oriented, self.predict_box_type = num_classes, oriented, predict_box_type
        self._declared_strides = tuple(strides or ([stride] if stride else ()))
        self.strides = self._declared_strides or (_USUAL_STRIDE,)
        self.suppression = Suppression(**(test_cfg or {}))
        scope = DefaultScope.get_current_instance()
        self._usual_box_type = "rbox" if scope and scope.scope_name == "mmrotate" else "hbox"

        self.loss_cls = _built(loss_cls, type="mmdet.QualityFocalLoss")
        self.loss_bbox = _built(loss_bbox, type="mmdet.IoULoss", mode="linear", loss_weight=2.0)
        self.loss_centre = _built(loss_centre, type="mmdet.L1Loss", loss_weight=0.5)
        self.loss_axis = _built(loss_axis, type="mmdet.SmoothL1Loss", beta=0.2)
        if not getattr(self.loss_cls, "use_sigmoid", False):
            raise InputError("CentreCellHead has no background class, so its loss_cls needs use_sigmoid=True")

        widths = (in_channels, *channels)
        self.tower = nn.Sequential(*(conv_norm(a, b, 3, norm_cfg) for a, b in zip(widths, channels, strict=False)))
        # Apart, so that a model fine-tuned for other classes keeps its box weights.
        self.classifier = nn.Conv2d(widths[-1], num_classes, 1)
        self.regressor = nn.Conv2d(widths[-1], 6 if oriented else 4, 1)
        self.worst_background = torch.zeros(0, 3)  # each crop's x, y and score, from the last step

    @property
    def stride(self) -> int:
        if len(self.strides) > 1:
            raise InputError(f"this needs a head with one level, and the model's has strides {list(self.strides)}")
        return self.strides[0]

    @torch.no_grad()
    def init_weights(self) -> None:
        for layer in (self.classifier, self.regressor):
            nn.init.normal_(layer.weight, std=0.01)
        super().init_weights()
        settings = self.init_cfg if isinstance(self.init_cfg, list) else [self.init_cfg or {}]
        if not any(setting.get("type") == "Pretrained" for setting in settings):
            assert self.classifier.bias is not None and self.regressor.bias is not None
            self.classifier.bias.fill_(bias_init_with_prob(_PRIOR_SCORE))
            # Starting longer than wide settles which side is the length.
            self.regressor.bias.copy_(torch.tensor([0, 0, 1.1, 0.3, 0, 0] if self.oriented else [0, 0, 1.0, 1.0]))

    def forward(self, maps: Sequence[Tensor]) -> tuple[list[Tensor]]:
        for layer in self.tower:
            maps = [layer(maps[0])] if len(maps) == 1 else _normalised_together(layer, maps)
        weight = torch.cat([self.classifier.weight, self.regressor.weight])
        bias = torch.cat([self.classifier.bias, self.regressor.bias])  # type: ignore[list-item]
        with torch.autocast(weight.device.type, enabled=False):  # half precision would round boxes and scores
            return ([F.conv2d(x.float(), weight, bias) for x in maps],)

    def measure_strides(self, maps: Sequence[Tensor], input_shape: Sequence[int] | None) -> None:
        """Set ``strides`` from the maps of an input of this height and width, or check those that the config gives."""
        measured = _strides(maps, input_shape) if input_shape else self.strides
        if len(measured) != len(maps) or self._declared_strides not in ((), measured):
            actual = f"strides {list(measured)}" if input_shape else f"{len(maps)} levels"
            raise InputError(f"CentreCellHead is set for strides {list(self.strides)}, and its input has {actual}")
        self.strides = measured

    def loss_by_feat(
        self,
        outputs: list[Tensor],
        batch_gt_instances: list[InstanceData],
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: list[InstanceData | None] | None = None,
    ) -> dict[str, Tensor]:
        self.measure_strides(outputs, batch_img_metas[0].get("batch_input_shape"))
        device = outputs[0].device
        objects = Objects.of(batch_gt_instances, self.oriented, device)
        ignored = upright_boxes(batch_gt_instances_ignore or [None], device)
        levels = assign_levels(objects.rects, self.strides)
        parts = [
            self._assigned(output, stride, objects.where(levels == level), ignored)
            for level, (output, stride) in enumerate(zip(outputs, self.strides, strict=True))
        ]
        logits, labels, is_taught, regressions, rects, is_oriented, alarms = map(torch.cat, zip(*parts, strict=True))
        self.worst_background = alarms.take_along_dim(alarms[..., 2:].argmax(0, keepdim=True), 0)[0]

        pairs, count = BoxPairs.of(regressions, rects, is_oriented), max(len(rects), len(outputs[0]))
        ious = logits.new_zeros(len(logits)).masked_scatter_(labels < self.num_classes, pairs.ious())
        losses = {
            "loss_cls": score_loss(self.loss_cls, logits, labels, ious, is_taught, count),
            "loss_bbox": pairs.box_loss(self.loss_bbox, count),
            "loss_centre": pairs.centre_loss(self.loss_centre, count),
        }
        return losses | ({"loss_axis": pairs.axis_loss(self.loss_axis, count)} if self.oriented else {})

    def predict(self, x: Sequence[Tensor], batch_data_samples: list, rescale: bool = False) -> list[InstanceData]:
        boxes = batch_data_samples[0].get("gt_instances", {}).get("bboxes")
        box_type = None if boxes is None else box_type_of(boxes)
        metas = [sample.metainfo for sample in batch_data_samples]
        return self.predict_by_feat(self(x)[0], metas, rescale=rescale, box_type=box_type)

    def predict_by_feat(
        self,
        outputs: list[Tensor],
        batch_img_metas: list[dict],
        cfg: dict | None = None,
        rescale: bool = False,
        box_type: str | None = None,
    ) -> list[InstanceData]:
        self.measure_strides(outputs, batch_img_metas[0].get("batch_input_shape"))
        suppression = Suppression(**cfg) if cfg else self.suppression
        levels = [output.detach().float().cpu().numpy() for output in outputs]
        results = []
        for meta, *maps in zip(batch_img_metas, *levels, strict=True):
            found = suppression(maps, self.num_classes, self.strides)
            if rescale:
                found = found.moved([1 / factor for factor in meta.get("scale_factor", (1, 1))])
            instances = as_instances(found, self.predict_box_type or box_type or self._usual_box_type)
            results.append(instances.to(outputs[0].device))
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
        for name, ours in self.regressor.state_dict().items():
            theirs = state.get(key := f"{prefix}regressor.{name}", ours)
            if len(theirs) > len(ours):  # an upright head starts with squares of the old length
                state[key] = theirs[[0, 1, 2, 2]]
            elif len(theirs) < len(ours):  # and an oriented one with the old centres alone
                state[key] = torch.cat([theirs[:2].to(ours), ours[2:]])
        super()._load_from_state_dict(state, prefix, *args, **kwargs)

    def _assigned(
        self, output: Tensor, stride: int, objects: Objects, ignored: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, ...]:
        """For one level: each cell's logits, label and whether it is taught; each taken cell's box, rect and whether
        that is oriented; and each image's worst background."""
        batch, channels, height, width = output.shape
        flat = output.permute(0, 2, 3, 1).reshape(-1, channels)
        logits, regressions = flat[:, : self.num_classes], flat[:, self.num_classes :]

        rects = objects.rects / objects.rects.new_tensor([stride] * 4 + [1])
        cells, owners = assign_cells(rects, objects.images, height, width)
        rects = rects[owners]
        rects[:, :2] -= torch.stack([cells % width, cells // width % height], 1) + 0.5
        labels = cells.new_full((len(flat),), self.num_classes).index_put_((cells,), objects.labels[owners])
        is_taught = ~covered_cells(ignored[0] / stride, ignored[1], (batch, height, width)).flatten()
        is_taught[cells] = True

        scores = (logits.detach().amax(1).sigmoid() * is_taught).view(batch, 1, height, width)
        on_object = (labels < self.num_classes).view_as(scores).float()
        score, cell = (scores * (1 - F.max_pool2d(on_object, 3, 1, 1))).flatten(1).max(1)
        alarms = torch.stack([(cell % width + 0.5) * stride, (cell // width + 0.5) * stride, score], 1)
        return logits, labels, is_taught, regressions[cells], rects, objects.is_oriented[owners], alarms[None]


def _check_settings(train_cfg: dict | None, test_cfg: dict | None, predict_box_type: str | None) -> None:
    if train_cfg:
        raise InputError(
            f"CentreCellHead assigns cells itself, and cannot use {list(train_cfg)}: set model.train_cfg=None"
        )
    known = [field.name for field in fields(Suppression)]
    if unknown := [key for key in test_cfg or () if key not in known]:
        raise InputError(f"CentreCellHead cannot use {unknown} in model.test_cfg, which may hold {known}")
    if predict_box_type not in (None, *BOX_TYPES):
        raise InputError(f"predict_box_type must be one of {BOX_TYPES}, not {predict_box_type!r}")


def _built(loss: dict | None, **default: Any) -> nn.Module:
    return MMDET_MODELS.build(loss if loss and "type" in loss else {**default, **(loss or {})})


def _strides(maps: Sequence[Tensor], input_shape: Sequence[int]) -> tuple[int, ...]:
    strides: list[int] = []
    for finer, level in zip([None, *maps], maps, strict=False):
        side = max(level.shape[2:])
        stride = 2 ** round(math.log2(max(input_shape) / side))
        # A map of a cell or two is rounded up too far to tell its stride.
        is_halved = finer is not None and (side == 1 or side < max(finer.shape[2:]))
        strides.append(max(stride, 2 * strides[-1]) if is_halved else stride)
    return tuple(strides)


def _normalised_together(layer: Any, maps: Sequence[Tensor]) -> list[Tensor]:
    """A batch norm keeps one set of statistics, so in training too it must see all levels as one."""
    maps = [layer.conv(x) for x in maps]
    cells = torch.cat([x.flatten(2) for x in maps], 2)[..., None]
    cells = (layer.norm(cells) if layer.with_norm else cells).relu()
    parts = cells.split([x.shape[2:].numel() for x in maps], 2)
    return [part.reshape(x.shape) for part, x in zip(parts, maps, strict=True)]
