"""Fine-tuning gently, except where a layer has something new to learn."""

from collections import defaultdict

from mmengine.optim import DefaultOptimWrapperConstructor
from torch import nn

from mmaerial.registry import OPTIM_WRAPPER_CONSTRUCTORS


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class LeastRateConstructor(DefaultOptimWrapperConstructor):
    """Adds ``least_lr`` to ``paramwise_cfg``: for each prefix of parameter names, a floor on the learning rate.

    Unlike ``lr_mult``, a floor suits a gentle base rate and a bold one alike.
    """

    def add_params(self, params: list[dict], module: nn.Module, *_: object, **__: object) -> None:
        singles: list[dict] = []
        DefaultOptimWrapperConstructor(
            {**self.optim_wrapper_cfg, "optimizer": self.optimizer_cfg}, self.paramwise_cfg
        ).add_params(singles, module)
        names = {weight: name for name, weight in module.named_parameters()}
        floors = self.paramwise_cfg.get("least_lr", {})
        groups = defaultdict(list)  # few and long, as optimisers work on whole lists
        for single in singles:
            (weight,) = single.pop("params")
            rates = [rate for prefix, rate in floors.items() if names[weight].startswith(prefix)]
            single["lr"] = max([single.setdefault("lr", self.base_lr), *rates])
            groups[tuple(single.items())].append(weight)
        params += [{"params": weights, **dict(settings)} for settings, weights in groups.items()]
