"""Batches that are cheap to pass between processes."""

from collections.abc import Sequence

import torch
from mmdet.structures import DetDataSample
from mmdet.structures.bbox import get_box_tensor
from mmengine.dataset import default_collate
from mmengine.structures import InstanceData

from mmaerial.registry import FUNCTIONS


@FUNCTIONS.register_module()
def join_crops(crops: Sequence[dict]) -> dict:
    """A ``collate_fn`` that makes one tensor and one data sample of ``PackCropInputs``' crops.

    Each tensor from a loader process costs a shared-memory file, so a GPU would starve on separate crops.
    Each instance's ``images`` is the place of its crop. Only ``CentreCellHead`` reads such a batch.
    """
    samples = [crop["data_samples"] for crop in crops]
    sources = [source for sample in samples for source in sample.get("crop_sources", [None])]
    joined = DetDataSample()
    joined.set_field(sources, "crop_sources", field_type="metainfo")
    zooms = [zoom for sample in samples for zoom in sample.get("crop_zooms", [1.0])]
    joined.set_field(zooms, "crop_zooms", field_type="metainfo")
    for name in ("gt_instances", "ignored_instances"):
        parts = [sample.get(name) for sample in samples]
        fields = {key: torch.cat([get_box_tensor(part.get(key)) for part in parts]) for key in parts[0].keys()}  # noqa: SIM118
        images = torch.repeat_interleave(torch.tensor([len(part) for part in parts]))
        setattr(joined, name, InstanceData(**fields, images=images))
    pixels = default_collate([crop["inputs"].permute(1, 2, 0) for crop in crops])
    return {"inputs": pixels.permute(0, 3, 1, 2), "data_samples": [joined]}
