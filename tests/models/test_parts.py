import numpy as np
import pytest
import torch
from mmdet.structures.bbox import bbox_overlaps
from mmengine.structures import InstanceData
from torch.nn import functional as F

from mmaerial.engine import ConvMuon
from mmaerial.models import VGG16, CentreCellHead, ChunkedOverlaps, HyperFeatureMap
from mmaerial.models.dense_heads.assignment import assign_cells
from mmaerial.models.dense_heads.box_loss import BoxPairs
from tests.helpers import rectangle


def head_losses(boxes, ignored=(), oriented=False, output=None):
    head = CentreCellHead(1, 4, oriented=oriented)
    boxes, ignored = (torch.tensor(part, dtype=torch.float32).view(-1, 4) for part in (boxes, ignored))
    truth = InstanceData(bboxes=boxes, labels=torch.zeros(len(boxes), dtype=torch.long))
    output = torch.zeros(1, 7 if oriented else 5, 16, 16) if output is None else output
    output.requires_grad_()
    sum(head.loss_by_feat([output], [truth], [{}], [InstanceData(bboxes=ignored)]).values()).backward()
    return output.grad


@pytest.mark.parametrize("oriented", [False, True])
@pytest.mark.parametrize(
    "boxes", [[], [[20, 20, 20, 20]], [[20, 20, 50, 20]], [[-15, 100, 25, 150]], [[500, 500, 530, 510]]]
)
def test_odd_crops_give_finite_gradients(boxes, oriented):
    assert head_losses(boxes, oriented=oriented).isfinite().all()


def test_an_ignored_sliver_is_taught_neither_as_background_nor_as_a_car():
    pushed = head_losses([], ignored=[[-30, 40, 10, 56]])[0].abs().sum(0) > 0
    assert not pushed[5:7, :2].any()
    assert pushed.sum() == 16 * 16 - 4


def test_cells_go_to_the_nearest_of_three_thousand_objects():
    random = np.random.default_rng(0)
    rects = np.column_stack([random.uniform(-1, 81, (3000, 2)), random.uniform(1, 6, (3000, 2)), np.zeros(3000)])
    with torch.profiler.profile(profile_memory=True) as profile:
        cells, objects = assign_cells(torch.tensor(rects), torch.zeros(3000, dtype=torch.long), 80, 80)
    assert max(event.cpu_memory_usage for event in profile.events()) < 5 * 2**20

    y, x = np.divmod(np.arange(80 * 80), 80)
    distances = np.hypot(x[:, None] + 0.5 - rects[:, 0], y[:, None] + 0.5 - rects[:, 1])
    distances[distances > np.clip(0.3 * rects[:, 2:4].max(1), 0.8, 1.5)] = np.inf
    taken = np.flatnonzero(np.isfinite(distances.min(1)))
    assert (cells.tolist(), objects.tolist()) == (taken.tolist(), distances[taken].argmin(1).tolist())


def test_anchor_overlaps_match_the_stock_ones_without_their_temporaries():
    corners = torch.rand(7000, 2, generator=torch.Generator().manual_seed(0)) * 600
    boxes, anchors = torch.cat([corners, corners + 30], 1).split([3000, 4000])
    with torch.profiler.profile(profile_memory=True) as profile:
        overlaps = ChunkedOverlaps()(boxes, anchors)
    assert sum(event.self_cpu_memory_usage > 10 * 2**20 for event in profile.events()) == 1
    assert torch.equal(overlaps, bbox_overlaps(boxes, anchors))


@pytest.mark.parametrize("turn", [0.0, 0.4, 2.0, -1.1])
def test_only_the_true_angle_fits_an_upright_label_at_every_turn(turn):
    in_source = 0.5
    x1, y1, x2, y2 = rectangle(0, 0, 4, 1.5, in_source).bounds
    label = torch.tensor([[0, 0, x2 - x1, y2 - y1, turn]], dtype=torch.float32)

    def losses(angle):
        axis = (16 - 2.25) / (16 + 2.25) * np.array([np.cos(2 * angle), np.sin(2 * angle)])
        output = torch.tensor([[0, 0, np.log(4), np.log(1.5), *axis]], dtype=torch.float32)
        pairs = BoxPairs.of(output, label, torch.tensor([False]))
        return 1 - pairs.ious() + pairs.axis_errors.abs()

    assert losses(in_source + turn) == pytest.approx(0, abs=1e-4)
    assert losses(in_source + turn + 0.3) > 0.2


@pytest.mark.parametrize("fusions", [("sum",), ("concat",), ("sum", "concat")])
def test_the_neck_computes_the_papers_fusions(fusions):
    pool3, pool4, conv5 = torch.randn(1, 4, 8, 8), torch.randn(1, 8, 4, 4), torch.randn(1, 8, 4, 4)
    neck = HyperFeatureMap((4, 8, 8), 8, fusions)
    maps = [neck.align[0].conv(F.max_pool2d(pool3, 2)), pool4, conv5]
    eltwise = sum(maps).relu() if "sum" in fusions else 0
    concat = neck.concat.conv(torch.cat(maps, 1)).relu() if "concat" in fusions else 0
    assert torch.allclose(neck([pool3, pool4, conv5])[0], eltwise + concat, atol=1e-6)


def test_hub_weights_fill_vgg16_by_name(tmp_path, monkeypatch):
    import huggingface_hub
    from safetensors.torch import save_file
    from torchvision.models.vgg import cfgs, make_layers

    reference = torch.nn.ModuleDict({"features": make_layers(cfgs["D"])})
    save_file(reference.state_dict(), tmp_path / "model.safetensors")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, name: tmp_path / name)
    backbone = VGG16(
        init_cfg={"type": "mmaerial.HubWeights", "repository": "any", "layers": [("features", "features")]}
    )
    backbone.init_weights()
    image = torch.randn(1, 3, 32, 32)
    pool3, pool4, conv5 = backbone(image)
    assert (pool3.shape, pool4.shape) == ((1, 256, 4, 4), (1, 512, 2, 2))
    assert torch.allclose(conv5, reference["features"][:-1](image))


def test_muon_steps_along_the_gradients_polar_factor_and_as_adam_elsewhere():
    torch.manual_seed(0)
    kernel, bias, twin = (torch.zeros(shape, requires_grad=True) for shape in ((16, 8, 3, 3), 16, 16))
    kernel.grad, bias.grad = torch.randn_like(kernel) * torch.rand(16, 1, 1, 1), torch.randn(16)
    twin.grad = bias.grad.clone()
    ConvMuon([kernel, bias], lr=0.1).step()
    torch.optim.Adam([twin], lr=0.1, betas=(0.9, 0.99)).step()
    left, _, right = torch.linalg.svd(kernel.grad.flatten(1), full_matrices=False)
    assert F.cosine_similarity(-kernel.flatten(), (left @ right).flatten(), 0) > 0.97
    assert torch.allclose(bias, twin, atol=1e-6)


def test_a_head_for_other_classes_starts_from_the_old_first_class():
    old, new = CentreCellHead(2, 4, oriented=True).eval(), CentreCellHead(5, 4).eval()
    new.load_state_dict(old.state_dict())
    maps = [torch.randn(1, 4, 8, 8)]
    before, after = old(maps)[0][0], new(maps)[0][0]
    assert torch.allclose(after[:, [0, 5, 6]], before[:, [0, 2, 3]], atol=1e-6)


def test_the_necks_init_cfg_reaches_both_projections():
    neck = HyperFeatureMap((64, 128, 128), 128, init_cfg={"type": "Normal", "layer": "Conv2d", "std": 0.01})
    neck.init_weights()
    assert [layer.conv.weight.std().item() for layer in (neck.align[0], neck.concat)] == pytest.approx([0.01] * 2, 0.1)


def test_an_oriented_head_starts_from_an_upright_ones_scores_and_centres():
    old, new = CentreCellHead(2, 4).eval(), CentreCellHead(2, 4, oriented=True).eval()
    new.load_state_dict(old.state_dict())
    maps = [torch.randn(1, 4, 8, 8)]
    assert torch.allclose(new(maps)[0][0][:, :4], old(maps)[0][0][:, :4], atol=1e-6)
