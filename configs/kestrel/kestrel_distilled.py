# The first stage of the bundled weights: ten minutes of a GPU that is fed by 16 cores.
_base_ = "kestrel_dota-vehicles.py"

model = dict(
    type="mmaerial.DistilledDetector",
    teacher=dict(
        type="SingleStageDetector",
        backbone=dict(_base_.model.backbone, channels=(48, 128, 192), depths=(2, 3)),
        neck=dict(_base_.model.neck, in_channels=(128, 192), out_channels=128),
        bbox_head=dict(_base_.model.bbox_head, in_channels=128, channels=(128, 128)),
    ),
)

_dota = dict(_base_.train_dataloader.dataset, crop=dict(_base_.train_dataloader.dataset.crop, size=256))
_drone = dict(
    _dota,
    data_root="data/drone-cars",
    rename=dict(car="small-vehicle", truck="large-vehicle", bus="large-vehicle", minibus="large-vehicle"),
)
# Most cars in these tiles have no label, and would be taught as background.
_dota["options"] = dict(without=__import__("mmaerial").config_path("kestrel/under_labelled.txt"))
train_dataloader = dict(
    batch_size=448,
    num_workers=13,
    persistent_workers=True,
    pin_memory=True,
    collate_fn=dict(type="mmaerial.join_crops"),
    dataset=dict(_delete_=True, type="ConcatDataset", datasets=[_dota, _drone]),
)
env_cfg = dict(cudnn_benchmark=True)
optim_wrapper = dict(optimizer=dict(lr=0.005))
train_cfg = dict(max_iters=4500)
auto_scale_lr = dict(base_batch_size=448)
