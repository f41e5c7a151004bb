# A narrower network, with no bundled weights: less work at fine strides, and a cheap stage at stride 32 for context.
_base_ = "kestrel_distilled.py"

model = dict(
    data_preprocessor=dict(pad_size_divisor=32),
    backbone=dict(channels=(32, 48, 96, 128), depths=(1, 1, 1), out_indices=(1, 2, 3), stem_depth=0),
    neck=dict(in_channels=(48, 96, 128), out_channels=48),
    bbox_head=dict(in_channels=48, channels=(48,)),
)
