# The last round of `kestrel-open`: more empty ground, mostly at other scales, where boats and road paint pass for cars.
_base_ = "kestrel-open_bundled.py"

_sources = [dict(source, crop=dict(source["crop"])) for source in _base_.train_dataloader.dataset.datasets]
_, _, _thermal, _lake, _empty, _, _ = _sources
_thermal["crop"]["far_zoom"] = _lake["crop"]["far_zoom"] = 0.35
_empty["crop"]["far_zoom"], _empty["revisit"] = 0.6, 0.3
train_dataloader = dict(sampler=dict(source_ratio=[7, 4, 5, 1, 4, 10, 1]), dataset=dict(datasets=_sources))
optim_wrapper = dict(optimizer=dict(lr=0.002))
train_cfg = dict(max_iters=6000)
