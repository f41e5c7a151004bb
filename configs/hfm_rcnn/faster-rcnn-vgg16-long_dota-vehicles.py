_base_ = "faster-rcnn-vgg16-small-anchors-long_dota-vehicles.py"

model = dict(rpn_head=dict(anchor_generator=dict(base_sizes=[16], scales=[8, 16, 32])))
