# DAR-Net's schedule, on 640-pixel crops. The rate and the batch size are our choices.
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=100, val_interval=10)
optim_wrapper = dict(type="mmaerial.AutoPrecisionOptimWrapper", optimizer=dict(type="Adam", lr=0.001))
param_scheduler = [dict(type="CosineAnnealingLR", by_epoch=True, convert_to_iter_based=True)]
auto_scale_lr = dict(enable=False, base_batch_size=4)
