"""VGG16 (Simonyan and Zisserman), tapped where the hyper feature map needs it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from mmcv.cnn import build_norm_layer
from torch import nn

from mmaerial.models.backbones.stages import StagedBackbone
from mmaerial.registry import MODELS

_STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels and convolutions


@MODELS.register_module()
class VGG16(StagedBackbone):
    """Layers are numbered as in torchvision and timm, so their ImageNet weights load by name.

    Args:
        out_indices: 0 to 3 are pool1 to pool4 (strides 2 to 16), and 4 is conv5_3 (stride 16).
        frozen_stages: Faster R-CNN freezes two.
        width: a factor on every layer's channels. Only 1 fits the ImageNet weights.
        in_channels, norm_cfg: as in MMDetection. With a norm, layers are numbered as in ``vgg16_bn``.
        **options: those of :class:`StagedBackbone`.
    """

    def __init__(
        self,
        out_indices: Sequence[int] = (2, 3, 4),
        frozen_stages: int = 2,
        width: float = 1.0,
        init_cfg: dict | None = None,
        in_channels: int = 3,
        norm_cfg: dict | None = None,
        **options: Any,
    ) -> None:
        stages = [nn.Sequential() for _ in _STAGES]
        for stage, (full_width, depth) in zip(stages, _STAGES, strict=True):
            channels = round(full_width * width)
            for _ in range(depth):
                norm = [build_norm_layer(norm_cfg, channels)[1]] if norm_cfg else []
                stage.extend([nn.Conv2d(in_channels, channels, 3, padding=1), *norm, nn.ReLU(inplace=True)])
                in_channels = channels
            if stage is not stages[-1]:
                stage.append(nn.MaxPool2d(2))
        super().__init__(stages, out_indices, init_cfg, frozen_stages, **options)

    @property
    def stages(self) -> list[nn.Module]:  # type: ignore[override]
        return [self.features[start:stop] for start, stop in pairwise(self._starts)]

    def _hold(self, stages: Iterable[Any]) -> None:
        self.features = nn.Sequential(*chain(*stages))
        self._starts = list(accumulate(map(len, stages), initial=0))
