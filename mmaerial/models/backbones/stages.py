"""What all our backbones share."""

from collections.abc import Iterable, Sequence

from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.utils.checkpoint import checkpoint


class StagedBackbone(BaseModule):
    """Runs stages in turn, and returns the maps of those in ``out_indices``.

    Args:
        frozen_stages: how many stages keep their weights and their norms' statistics.
        norm_eval: all batch norms keep their statistics.
        with_cp: recompute each stage in the backward pass, to save memory.
    """

    stems = 0  # stages that `frozen_stages` does not count

    def __init__(
        self,
        stages: Iterable[nn.Module],
        out_indices: Sequence[int],
        init_cfg: dict | None,
        frozen_stages: int = -1,
        norm_eval: bool = False,
        with_cp: bool = False,
    ) -> None:
        super().__init__(init_cfg)
        self._hold(stages)
        if frozen_stages + self.stems > len(self.stages):
            raise ValueError(f"frozen_stages is {frozen_stages}, and there are {len(self.stages) - self.stems} stages")
        self.out_indices, self.norm_eval, self.with_cp = out_indices, norm_eval, with_cp
        self._frozen = slice(max(0, frozen_stages + self.stems))
        for stage in self.stages[self._frozen]:
            stage.requires_grad_(False)
        self.train()

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        maps = []
        for stage in self.stages:
            x = checkpoint(stage, x, use_reentrant=False) if self.with_cp and self.training else stage(x)
            maps.append(x)
        return tuple(maps[index] for index in self.out_indices)

    def train(self, mode: bool = True) -> "StagedBackbone":
        super().train(mode)
        for stage in self.stages if self.norm_eval else self.stages[self._frozen]:
            for norm in (module for module in stage.modules() if isinstance(module, _BatchNorm)):
                norm.eval()
        return self

    def _hold(self, stages: Iterable[nn.Module]) -> None:
        self.stages = nn.ModuleList(stages)
