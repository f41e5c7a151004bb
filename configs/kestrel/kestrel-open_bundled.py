# One round of `kestrel-open`, on openly licensed data alone; `python -m tools.recipe kestrel-open` runs them all.
_base_ = "kestrel_any-imagery.py"

_scenes = dict(_base_.train_dataloader.dataset, partial=True)
_kept = dict(without=__import__("mmaerial").config_path("kestrel/held_out.txt"))
_names = dict(car="small-vehicle", truck="large-vehicle", bus="large-vehicle", minibus="large-vehicle")
_made = "work_dirs/kestrel-open_data"
_sources = [  # with the crops that each gives to a batch
    (8, dict(_scenes, data_root=f"{_made}/pasted", object_length=None, scale=0.9)),
    (4, dict(_scenes, data_root="data/drone-cars", rename=_names)),
    (4, dict(_scenes, data_root="data/thermal-cars", options=_kept)),
    (1, dict(_scenes, data_root="data/lake-cars")),
    (2, dict(_scenes, data_root="data/no-vehicles", options=_kept, object_length=None, scale=1.4)),
    (12, dict(_scenes, data_root=f"{_made}/towns", object_length=None, scale=1.4)),
    (1, dict(_scenes, data_root=f"{_made}/lookalikes", object_length=None, scale=1.3)),
]
train_dataloader = dict(
    batch_size=32,
    sampler=dict(_delete_=True, type="MultiSourceSampler", batch_size=32, source_ratio=[s[0] for s in _sources]),
    dataset=dict(_delete_=True, type="ConcatDataset", datasets=[s[1] for s in _sources]),
)
train_cfg = dict(max_iters=12000)
even_exposure = True
weights_terms = "any use, with credit (CC BY-SA)"

_val = dict(data_root="data/drone-cars", rename=_names)
val_dataloader = dict(dataset=_val)
test_dataloader = dict(dataset=_val)
auto_scale_lr = dict(base_batch_size=32)
