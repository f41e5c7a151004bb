"""The training loop for random crops."""

import itertools

import torch
from mmengine.device import get_device
from mmengine.dist import get_rank
from mmengine.runner import IterBasedTrainLoop, set_random_seed

from mmaerial.engine.allocator import keep_freed_memory
from mmaerial.engine.precision import use_channels_last
from mmaerial.registry import LOOPS


@LOOPS.register_module()
class CropTrainLoop(IterBasedTrainLoop):
    """Resumes at once. The stock loop first cuts and discards every batch that it has already seen."""

    def run(self) -> torch.nn.Module:
        use_channels_last(getattr(self.runner.model, "module", self.runner.model))
        if get_device() == "cpu":
            keep_freed_memory()
        if self.iter:
            set_random_seed((self.runner.seed + self.iter + get_rank()) % 2**32)  # or the first crops would recur
            self.dataloader_iterator = itertools.chain(itertools.repeat(None, self.iter), self._batches())
        return super().run()

    def _batches(self) -> map:
        return map(next, itertools.repeat(self.dataloader_iterator))
