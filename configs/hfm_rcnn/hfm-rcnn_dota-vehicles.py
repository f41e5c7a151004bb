_base_ = [
    "../_base_/models/hfm_rcnn_model.py",
    "../_base_/datasets/dota_vehicles.py",
    "../_base_/schedules/cpu_steps.py",
    "../_base_/aerial_runtime.py",
]

# Tripled, these cars fit the paper's anchors, and span four cells of its one map.
train_dataloader = dict(batch_size=5, dataset=dict(scale=3.0, crop=dict(size=224, zoom=(0.8, 1.25))))
val_dataloader = dict(dataset=dict(scale=3.0, tiling=dict(size=1536, overlap=128)))
test_dataloader = val_dataloader
val_cfg = test_cfg = dict(fp16=True)  # a third of the time, on a CPU with bfloat16
model = dict(
    # The RPN sees every cell, so it teaches the backbone more than the second stage's few boxes do.
    rpn_head=dict(
        loss_cls=dict(type="CrossEntropyLoss", use_sigmoid=True, loss_weight=4.0),
        loss_bbox=dict(beta=1 / 9, loss_weight=4.0),
    ),
    roi_head=dict(bbox_head=dict(loss_bbox=dict(loss_weight=1.0))),
    # Among a small crop's 1,000 best proposals, nearly every negative would be an easy one.
    train_cfg=dict(rpn_proposal=dict(nms_pre=300, max_per_img=48), rcnn=dict(sampler=dict(num=24, pos_fraction=0.5))),
)
_rates = {"shared_fcs.0": 0.2, "neck": 2, "rpn_head": 2, "fc_cls": 3, "fc_reg": 3}  # fc6 has 25,088 inputs
optim_wrapper = dict(
    optimizer=dict(_delete_=True, type="AdamW", lr=0.0001, betas=(0.9, 0.99), weight_decay=0.05, fused=True),
    paramwise_cfg=dict(custom_keys={name: dict(lr_mult=rate) for name, rate in _rates.items()}),
)
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, by_epoch=False, end=50),
    dict(type="PolyLR", power=1.0, eta_min=0, by_epoch=False),
]
train_cfg = dict(max_iters=2400)
auto_scale_lr = dict(base_batch_size=5)
