# The hyper feature map paper gives the 80,000 steps. The rest is Faster R-CNN's usual recipe.
train_cfg = dict(type="mmaerial.CropTrainLoop", max_iters=80000, val_interval=20000)
optim_wrapper = dict(
    type="mmaerial.AutoPrecisionOptimWrapper",
    optimizer=dict(type="SGD", lr=0.001, momentum=0.9, weight_decay=0.0005),
    clip_grad=dict(max_norm=10),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=100),
    dict(type="MultiStepLR", milestones=[60000], by_epoch=False),
]
auto_scale_lr = dict(enable=False, base_batch_size=1)
