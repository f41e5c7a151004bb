# The last stage: the scout alone, on wider crops with more bare ground, and on car parks too coarse to count.
_base_ = "kestrel-open_bundled.py"

_wide = [
    dict(source, revisit=0, crop=dict(source["crop"], size=224, near_object=0.5, far_zoom=0.1))
    for source in _base_.train_dataloader.dataset.datasets
]
_coarse = [dict(source, crop=dict(source["crop"], zoom=(0.17, 0.52), far_zoom=0)) for source in (_wide[0], _wide[5])]
train_dataloader = dict(
    batch_size=20,
    sampler=dict(batch_size=20, source_ratio=[3, 2, 2, 1, 1, 6, 1, 1, 3]),
    dataset=dict(datasets=_wide + _coarse),
)
auto_scale_lr = dict(base_batch_size=20)
model = dict(scout_only=True)
custom_hooks = []
optim_wrapper = dict(optimizer=dict(lr=0.002, weight_decay=0.02))
train_cfg = dict(max_iters=3000)
