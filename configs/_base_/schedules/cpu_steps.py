# Many small crops. The rate follows `max_iters`, so that is the only thing to change for a longer run.
train_cfg = dict(type="mmaerial.CropTrainLoop", max_iters=9000, val_interval=10**6)
optim_wrapper = dict(
    type="mmaerial.AutoPrecisionOptimWrapper",
    optimizer=dict(type="mmaerial.ConvMuon", lr=0.004, weight_decay=0.05),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=100),
    dict(type="PolyLR", power=1.0, eta_min=1e-5, by_epoch=False),
]
auto_scale_lr = dict(enable=False, base_batch_size=16)
