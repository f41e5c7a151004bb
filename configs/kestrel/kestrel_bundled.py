# The long stage of the default model; `python -m tools.recipe kestrel` runs all of it, and makes the data.
_base_ = "kestrel_any-imagery.py"

_scenes = dict(_base_.train_dataloader.dataset, partial=True)
_kept = dict(without=__import__("mmaerial").config_path("kestrel/held_out.txt"))
_names = dict(car="small-vehicle", truck="large-vehicle", bus="large-vehicle", minibus="large-vehicle")
_often_far = dict(_scenes["crop"], far_zoom=0.35)  # enlarged, bicycles in infrared pass for cars
_made = "work_dirs/kestrel_data"
_sources = [  # with the crops that each gives to a batch
    (15, dict(_scenes, data_root=f"{_made}/dota")),
    (2, dict(_scenes, data_root="data/drone-cars", rename=_names)),
    (4, dict(_scenes, data_root="data/thermal-cars", options=_kept, crop=_often_far)),
    (1, dict(_scenes, data_root="data/lake-cars")),
    (2, dict(_scenes, data_root="data/no-vehicles", options=_kept, object_length=None, scale=1.4)),
    (5, dict(_scenes, data_root=f"{_made}/towns", object_length=None, scale=1.4)),
    (2, dict(_scenes, data_root=f"{_made}/pasted", object_length=None, scale=0.9)),
    (1, dict(_scenes, data_root=f"{_made}/lookalikes", object_length=None, scale=1.3)),
]
train_dataloader = dict(
    batch_size=32,
    sampler=dict(_delete_=True, type="MultiSourceSampler", batch_size=32, source_ratio=[s[0] for s in _sources]),
    dataset=dict(_delete_=True, type="ConcatDataset", datasets=[s[1] for s in _sources]),
)
optim_wrapper = dict(optimizer=dict(lr=0.002))
train_cfg = dict(max_iters=36000)
even_exposure = True
weights_terms = "academic use only"
auto_scale_lr = dict(base_batch_size=32)
