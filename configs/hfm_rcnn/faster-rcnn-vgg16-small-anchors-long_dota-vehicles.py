_base_ = "hfm-rcnn-long_dota-vehicles.py"

model = dict(backbone=dict(out_indices=(4,)), neck=None)
