"""Starting from weights on the Hugging Face hub."""

from collections.abc import Sequence

import torch
from torch import nn

from mmaerial.registry import WEIGHT_INITIALIZERS


@WEIGHT_INITIALIZERS.register_module()
class HubWeights:
    """An ``init_cfg`` that fills layers from a repository's ``model.safetensors``, which can hold no code.

    Args:
        repository: such as ``'timm/vgg16.tv_in1k'``.
        layers: pairs of one of our layers and its name in the file, which is empty for the whole network.
    """

    def __init__(self, repository: str, layers: Sequence[tuple[str, str]]) -> None:
        self.repository, self.layers = repository, layers

    @torch.no_grad()
    def __call__(self, module: nn.Module) -> None:
        from huggingface_hub import constants, hf_hub_download
        from safetensors import safe_open

        constants.HF_HUB_DISABLE_TELEMETRY = True
        with safe_open(hf_hub_download(self.repository, "model.safetensors"), "pt") as weights:
            for ours, theirs in self.layers:
                for name, parameter in module.get_submodule(ours).named_parameters():
                    # timm keeps VGG's fully connected layers as convolutions.
                    parameter.copy_(weights.get_tensor(f"{theirs}.{name}".lstrip(".")).view(parameter.shape))
