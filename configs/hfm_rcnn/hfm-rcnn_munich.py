_base_ = [
    "../_base_/models/hfm_rcnn_model.py",
    "../_base_/datasets/munich_cars.py",
    "../_base_/schedules/sgd_80k.py",
    "../_base_/aerial_runtime.py",
]

model = dict(roi_head=dict(bbox_head=dict(num_classes=1)))
default_hooks = dict(checkpoint=dict(save_best=None))  # it would choose on the test split
