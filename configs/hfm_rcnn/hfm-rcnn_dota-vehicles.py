_base_ = [
    "../_base_/models/hfm_rcnn_model.py",
    "../_base_/datasets/dota_vehicles.py",
    "../_base_/schedules/cpu_steps.py",
    "../_base_/aerial_runtime.py",
]

# Doubled, these cars are about as long as those for which the paper chose its anchors.
train_dataloader = dict(batch_size=4, dataset=dict(scale=2.0, crop=dict(size=256, zoom=(0.8, 1.25))))
val_dataloader = dict(dataset=dict(scale=2.0, tiling=dict(size=1024, overlap=128)))
test_dataloader = val_dataloader
model = dict(train_cfg=dict(rcnn=dict(sampler=dict(num=32))))
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type="SGD", lr=0.004, momentum=0.9, weight_decay=0.0005, fused=True),
    clip_grad=dict(max_norm=10),
)
train_cfg = dict(max_iters=1500)
auto_scale_lr = dict(base_batch_size=4)
