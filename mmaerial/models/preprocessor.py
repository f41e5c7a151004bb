"""Batching that keeps up with a small network."""

import torch
from mmdet.models.data_preprocessors import DetDataPreprocessor

from mmaerial.registry import MODELS


@MODELS.register_module()
class CropPreprocessor(DetDataPreprocessor):
    """Normalises a training batch of equal crops in one step, channels last, and leaves its labels in place.

    The stock preprocessor copies every data sample, which costs a small network a tenth of its step.
    Only :class:`CentreCellHead`, which moves the labels to the device itself, can follow this one.
    """

    def forward(self, data: dict, training: bool = False) -> dict:
        crops = data["inputs"]
        is_joined = isinstance(crops, torch.Tensor)
        is_even = is_joined or len({crop.shape for crop in crops}) == 1
        is_regular = is_even and not any(side % self.pad_size_divisor for side in crops[0].shape[1:])
        if not training or not is_regular or self.batch_augments or self._channel_conversion:
            return super().forward(data, training)
        batch = crops.permute(0, 2, 3, 1) if is_joined else torch.stack([crop.permute(1, 2, 0) for crop in crops])
        batch = batch.to(self.device, non_blocking=True).contiguous().float()
        rows = batch.flatten(2)  # long rows vectorise; an axis of three channels does not
        width = batch.shape[2]
        rows.sub_(self.mean.flatten().repeat(width)).div_(self.std.flatten().repeat(width))
        return {"inputs": batch.permute(0, 3, 1, 2), "data_samples": data["data_samples"]}
