"""Batching that keeps up with a small network."""

import torch
from mmdet.models.data_preprocessors import DetDataPreprocessor
from mmdet.models.utils import samplelist_boxtype2tensor

from mmaerial.registry import MODELS


@MODELS.register_module()
class CropPreprocessor(DetDataPreprocessor):
    """Normalises a training batch of equal crops in one step, channels last, and changes its samples in place.

    The stock preprocessor copies every data sample, which costs a small network a tenth of its step.
    """

    def forward(self, data: dict, training: bool = False) -> dict:
        crops, samples = data["inputs"], data.get("data_samples")
        is_joined = isinstance(crops, torch.Tensor)
        is_even = is_joined or len({crop.shape for crop in crops}) == 1
        shape = tuple(crops[0].shape[1:])
        is_regular = is_even and not any(side % self.pad_size_divisor for side in shape)
        is_plain = self._enable_normalize and not (self.batch_augments or self.pad_mask or self.pad_seg)
        if not training or not samples or not is_regular or not is_plain or self._channel_conversion:
            return super().forward(data, training)

        batch = crops.permute(0, 2, 3, 1) if is_joined else torch.stack([crop.permute(1, 2, 0) for crop in crops])
        batch = batch.to(self.device, non_blocking=True).contiguous().to(torch.float32, copy=True)
        rows = batch.flatten(2)  # long rows vectorise; an axis of three channels does not
        mean, std = (part.flatten().expand(batch.shape[3]).repeat(shape[1]) for part in (self.mean, self.std))
        rows.sub_(mean).div_(std)

        if self.boxtype2tensor:
            samplelist_boxtype2tensor(samples)
        for sample in samples:
            for name in ("batch_input_shape", "pad_shape"):
                sample.set_field(shape, name, field_type="metainfo")
        if batch.device.type != "cpu":
            samples = self.cast_data(samples)
        return {"inputs": batch.permute(0, 3, 1, 2), "data_samples": samples}
