"""A second opinion on doubtful detections: a linear probe of DINOv2 (Oquab et al. 2023; Apache 2.0).

A model that labels its own data repeats its own mistakes. These features have others, so the two correct each other.
"""

from collections.abc import Iterable
from itertools import islice

import cv2
import numpy as np
import timm
import torch
from huggingface_hub import constants
from torch.nn import functional as F

_MODEL = "vit_small_patch14_dinov2.lvd142m"
_PATCHES, _PATCH = 6, 14  # a side of a chip, and of a patch in pixels
_CONTEXT = 2.2  # a chip's side, in lengths of its object
_BATCH, _WEIGHT_DECAY = 64, 0.003


def chip(pixels: np.ndarray, rect: np.ndarray) -> np.ndarray:
    """The object in the middle, along the x axis."""
    x, y, length, _, angle = rect.tolist()
    side = _PATCHES * _PATCH
    matrix: np.ndarray = cv2.getRotationMatrix2D((x - 0.5, y - 0.5), np.degrees(angle), side / (_CONTEXT * length))
    matrix[:, 2] += (side / 2 - x, side / 2 - y)
    return cv2.warpAffine(pixels, matrix, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


@torch.no_grad()
def features(chips: Iterable[np.ndarray]) -> torch.Tensor:
    """Of each whole chip, and of its four middle patches."""
    constants.HF_HUB_DISABLE_TELEMETRY = True
    network = timm.create_model(_MODEL, pretrained=True, img_size=_PATCHES * _PATCH).eval().bfloat16()
    mean, std = (torch.tensor(network.pretrained_cfg[key]) * 255 for key in ("mean", "std"))
    chips, parts, middle = iter(chips), [], slice(_PATCHES // 2 - 1, _PATCHES // 2 + 1)
    while batch := list(islice(chips, _BATCH)):
        images = ((torch.from_numpy(np.stack(batch)) - mean) / std).permute(0, 3, 1, 2)
        tokens = network.forward_features(images.bfloat16()).float()
        patches = tokens[:, 1:].unflatten(1, (_PATCHES, _PATCHES))
        parts.append(torch.cat([tokens[:, 0], patches[:, middle, middle].mean((1, 2))], 1))
    return torch.cat(parts)


def chances(described: torch.Tensor, is_vehicle: np.ndarray, is_other: np.ndarray) -> np.ndarray:
    """That each row is a vehicle, by logistic regression on the rows that are known."""
    described = F.pad((described - described.mean(0)) / described.std(0), (0, 1), value=1)
    known, targets = described[is_vehicle | is_other], torch.tensor(is_vehicle[is_vehicle | is_other]).float()
    weights = torch.zeros(described.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        value = F.binary_cross_entropy_with_logits(known @ weights, targets) + _WEIGHT_DECAY * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return (described @ weights.detach()).sigmoid().numpy()
