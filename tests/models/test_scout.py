import pytest
import torch

from mmaerial.models import Scout

pytestmark = pytest.mark.upstream


def test_it_learns_where_objects_are_and_which_are_too_small():
    torch.manual_seed(0)
    images = torch.zeros(2, 3, 96, 96)
    images[0, :, 36:46, 12:36], images[1, :, 70:73, 68:75] = 2, 2
    objects = torch.tensor([[12.0, 36, 36, 46], [68, 70, 75, 73]]), torch.tensor([0, 1])
    nothing = torch.zeros(0, 4), torch.zeros(0, dtype=torch.long)
    scout = Scout((16, 16))
    scout.init_weights()
    optimiser = torch.optim.Adam(scout.parameters(), 0.02)
    for _ in range(150):
        optimiser.zero_grad()
        sum(scout.loss(images, scout.targets(images, objects, nothing, torch.tensor([1.0, 0.3]))).values()).backward()
        optimiser.step()

    (presence, tiny), (coarse_presence, coarse_tiny) = scout(torch.nn.functional.avg_pool2d(images, 2)) > 0
    assert presence[2, 1] and presence.sum() == presence[2, :3].sum() and not tiny.any()
    assert coarse_tiny[4, 4] and not coarse_presence.any()
