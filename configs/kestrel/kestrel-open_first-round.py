# Before there is a model to label the towns, made-up scenes take their place.
_base_ = "kestrel-open_bundled.py"

train_dataloader = dict(
    sampler=dict(source_ratio=[14, 7, 5, 3, 3]),
    dataset=dict(datasets=_base_.train_dataloader.dataset.datasets[:5]),
)
train_cfg = dict(max_iters=2500)
