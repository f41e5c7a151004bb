"""The options that MMDetection's backbones have, and DAR-Net's blocks against its paper."""

from functools import partial

import pytest
import torch
from mmdet.registry import MODELS
from mmengine import Config, init_default_scope
from torch import nn
from torch.nn import functional as F

from mmaerial import config_path
from mmaerial.models import VGG16, DARNet, KestrelNet, ZFNet
from mmaerial.models.layers import DenseWaterfall, DownProjection, ReceptiveFieldAttention

pytestmark = pytest.mark.upstream
BACKBONES = [
    partial(KestrelNet, (8, 8, 8)),
    partial(DARNet, (16, 16, 16), (1, 1, 1), attention_ratio=1 / 8),
    partial(VGG16, frozen_stages=0, width=1 / 16),
    partial(ZFNet),
]
each_backbone = pytest.mark.parametrize("backbone", BACKBONES, ids=lambda backbone: backbone.func.__name__)


def stepped(network, channels=3):
    """The names of the weights that get a gradient, and of the statistics that change."""
    before = {name: value.clone() for name, value in network.named_buffers()}
    network.train()(torch.randn(2, channels, 32, 32))[-1].square().sum().backward()
    changed = {name for name, value in network.named_buffers() if not torch.equal(value, before[name])}
    return {name for name, weight in network.named_parameters() if weight.grad is not None}, changed


@each_backbone
def test_other_bands_and_another_norm(backbone):
    network = backbone(in_channels=5, norm_cfg={"type": "GN", "num_groups": 2})
    assert stepped(network, 5)[0] == set(dict(network.named_parameters()))
    assert {type(part) for part in network.modules()} & {nn.GroupNorm, nn.BatchNorm2d} == {nn.GroupNorm}


@each_backbone
def test_freezing(backbone):
    network = backbone(norm_cfg={"type": "BN"}, frozen_stages=1)
    frozen = network.stages[: 2 if isinstance(network, KestrelNet) else 1]  # its stem, too
    fixed = {id(value) for stage in frozen for value in (*stage.parameters(), *stage.buffers())}
    free = [
        {name for name, value in part if id(value) not in fixed}
        for part in (network.named_parameters(), network.named_buffers())
    ]
    assert list(stepped(network)) == free and all(free)
    assert stepped(backbone(norm_cfg={"type": "BN"}, norm_eval=True))[1] == set()


@each_backbone
def test_with_cp_keeps_fewer_tensors_for_the_same_gradients(backbone):
    def run(with_cp):
        torch.manual_seed(0)
        network, kept = backbone(with_cp=with_cp), []
        with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x) or x, lambda x: x):
            stepped(network)
        return next(network.parameters()).grad, len(kept)

    (plain, many), (recomputed, few) = run(False), run(True)
    assert torch.allclose(plain, recomputed) and few < many / 2


def test_the_waterfall_passes_on_subsets_as_the_paper_says():
    block, seen, x = DenseWaterfall(32, 1 / 4, None), {}, torch.randn(1, 32, 6, 6)
    for name, layer in block.named_children():
        layer.register_forward_hook(lambda _, inputs, output, name=name: seen.update({name: (inputs[0], output)}))
    assert block(x).shape == x.shape
    subsets = {f"{name}{n}": part for name, (_, output) in seen.items() for n, part in enumerate(output.split(8, 1))}

    def sources(name):
        return [
            next(key for key, made in subsets.items() if torch.equal(made, part)) for part in seen[name][0].split(8, 1)
        ]

    assert [layer.conv.kernel_size[0] for layer in block.children()] == [1, 3, 3, 3, 1]
    assert [output.shape[1] // 8 for _, output in seen.values()] == [1, 2, 3, 1, 4]
    assert sources("first") == ["reduce0"]
    assert sources("second") == ["reduce0", "first0"]
    assert sources("third") == ["reduce0", "first1", "second0"]
    assert sources("restore") == ["first1", "second1", "second2", "third0"]


def test_a_waterfall_takes_the_shape_of_its_checkpoint():
    wide, narrow, x = (
        DenseWaterfall(16, 1 / 4, None, joined=5),
        DenseWaterfall(16, 1 / 4, None),
        torch.randn(1, 16, 4, 4),
    )
    narrow.load_state_dict(wide.state_dict())
    assert torch.equal(narrow(x), wide(x))


def test_the_attention_weights_by_channel_and_place_and_joins_its_views():
    block, x = ReceptiveFieldAttention(32, 1 / 16, None), torch.randn(2, 32, 12, 12)
    squeeze, _, excite = block.channel_mlp
    assert squeeze.out_channels == 2 and [view.conv.dilation[0] for view in block.views] == [1, 2, 4]
    pooled = x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True)
    channel_weights = sum(excite(squeeze(part).relu()) for part in pooled).sigmoid()
    views = [view.conv(x).relu() for view in block.views]
    summary = torch.stack([pool(view, 1) for view in views for pool in (torch.amax, torch.mean)], 1)
    weighted = x * channel_weights * F.conv2d(summary, block.spatial.weight, block.spatial.bias, padding=1).sigmoid()
    assert torch.allclose(block(x), block.fuse.conv(torch.cat([weighted, *views], 1)).relu(), atol=1e-5)


def test_the_down_projection_corrects_by_what_a_round_trip_loses():
    unit, x = DownProjection(3, 8, None), torch.randn(1, 3, 8, 8)
    low = unit.down(x)
    assert low.shape == (1, 8, 4, 4) and torch.allclose(unit(x), low + unit.correct(unit.up(low) - x))


def test_darnet_halves_three_times_with_shortcuts_around_blocks_and_stages():
    network, x = DARNet((16, 16, 16), (1, 1, 1), out_indices=(0, 1, 2)).eval(), torch.randn(1, 3, 32, 32)
    assert [level.shape[2] for level in network(x)] == [16, 8, 4]
    stage = network.stages[0]
    (waterfall, attention), low = stage.blocks[0], stage.down(x)
    assert torch.allclose(network(x)[0], low + attention(waterfall(low)) + stage.transition(x), atol=1e-6)


def test_every_layer_of_darnet_starts_xavier_uniform():
    init_default_scope("mmdet")
    torch.manual_seed(0)
    model = MODELS.build(Config.fromfile(config_path("darnet/darnet_dota-vehicles.py")).model)
    model.init_weights()
    for name, weight in model.named_parameters():
        if weight.ndim == 4:
            limit = (6 / (weight[0].numel() + weight[:, 0].numel())) ** 0.5
            assert 0.75 * limit < weight.abs().max() <= limit, name
    assert model.bbox_head.classifier.bias.sigmoid().tolist() == pytest.approx([0.01] * 2)
