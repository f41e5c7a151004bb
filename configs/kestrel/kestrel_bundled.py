# The network and data of the bundled weights, with a schedule for a CPU. For your own data, see kestrel_finetune.py.
_base_ = "kestrel_dota-vehicles.py"

_dota = _base_.train_dataloader.dataset
_drone = dict(
    _dota,
    data_root="data/drone-cars",
    rename=dict(car="small-vehicle", truck="large-vehicle", bus="large-vehicle", minibus="large-vehicle"),
)
train_dataloader = dict(dataset=dict(_delete_=True, type="ConcatDataset", datasets=[_dota, _drone]))
train_cfg = dict(max_iters=54000)
