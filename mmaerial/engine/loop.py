"""The training loop for random crops."""

import itertools

import torch
from mmengine.dist import get_rank
from mmengine.runner import IterBasedTrainLoop, set_random_seed

from mmaerial.engine.precision import prepare_for_speed
from mmaerial.registry import LOOPS


@LOOPS.register_module()
class CropTrainLoop(IterBasedTrainLoop):
    """Resumes at once. The stock loop first cuts and discards every batch that it has already seen."""

    def run(self) -> torch.nn.Module:
        prepare_for_speed(self.runner.model)
        if self.iter:
            set_random_seed((self.runner.seed + self.iter + get_rank()) % 2**32)  # or the first crops would recur
            self.dataloader_iterator = itertools.chain(itertools.repeat(None, self.iter), self._batches())
        return super().run()

    def _batches(self) -> map:
        return map(next, itertools.repeat(self.dataloader_iterator))
