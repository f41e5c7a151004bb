"""Muon (Jordan et al.) for convolutions. Torch's own takes only matrices, and has no rule for the rest."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

from mmaerial.engine.precision import has_fast_bfloat16
from mmaerial.registry import OPTIMIZERS

_NEWTON_SCHULZ, _ROUNDS = (3.4445, -4.7750, 2.0315), 5
_LEAST_FILTERS = 16  # output layers have fewer
_ADAM_STEP_SIZE = 0.2  # the typical root mean square of an Adam step, so that one rate suits both rules


@OPTIMIZERS.register_module()
class ConvMuon(torch.optim.Optimizer):
    """Hidden kernels follow their orthogonalised momentum, with weight decay. All else follows Adam, without."""

    def __init__(
        self, params: Iterable, lr: float, weight_decay: float = 0.0, betas: tuple[float, float] = (0.9, 0.99)
    ) -> None:
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay, "betas": betas})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            for weight in weights:
                if not (state := self.state[weight]):
                    state.update(step=0, mean=torch.zeros_like(weight))
                    state.update({} if _is_kernel(weight) else {"square": torch.zeros_like(weight)})
                state["step"] += 1
            if kernels := [weight for weight in weights if _is_kernel(weight)]:
                self._muon(kernels, group)
            if others := [weight for weight in weights if not _is_kernel(weight)]:
                self._adam(others, group)

    # Both work on whole lists, as a GPU spends more on launching a small operation than on running it.

    def _muon(self, kernels: list[Tensor], group: dict) -> None:
        rate, beta = group["lr"], group["betas"][0]
        gradients, means = _gradients(kernels), [self.state[kernel]["mean"] for kernel in kernels]
        torch._foreach_lerp_(means, gradients, 1 - beta)
        torch._foreach_mul_(kernels, 1 - rate * group["weight_decay"])
        alike = defaultdict(list)
        for kernel, ahead in zip(kernels, torch._foreach_lerp(gradients, means, beta), strict=True):
            alike[kernel.shape].append((kernel, ahead))
        for pairs in alike.values():
            same_kernels, aheads = zip(*pairs, strict=True)
            stack = torch.stack(aheads)
            updates = _orthogonalised(stack.flatten(2))
            step = -rate * _ADAM_STEP_SIZE * max(updates.shape[1:]) ** 0.5
            torch._foreach_add_(same_kernels, updates.reshape(stack.shape).unbind(), alpha=step)

    def _adam(self, weights: list[Tensor], group: dict) -> None:
        (beta, square_beta), gradients = group["betas"], _gradients(weights)
        steps, means, squares = ([self.state[weight][key] for weight in weights] for key in ("step", "mean", "square"))
        torch._foreach_lerp_(means, gradients, 1 - beta)
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - square_beta)
        spreads = torch._foreach_sqrt(torch._foreach_div(squares, [1 - square_beta**step for step in steps]))
        torch._foreach_add_(spreads, 1e-8)
        torch._foreach_addcdiv_(weights, means, spreads, [-group["lr"] / (1 - beta**step) for step in steps])


def _is_kernel(weight: Tensor) -> bool:
    return weight.ndim > 1 and len(weight) >= _LEAST_FILTERS


def _gradients(weights: list[Tensor]) -> list[Tensor]:
    return [weight.grad for weight in weights if weight.grad is not None]


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = x.to(torch.bfloat16 if has_fast_bfloat16(x.device) else torch.float32)
    for _ in range(_ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
