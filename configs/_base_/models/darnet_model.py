_xavier = dict(type="Xavier", layer=["Conv2d", "ConvTranspose2d"], distribution="uniform")
model = dict(
    type="SingleStageDetector",
    data_preprocessor=dict(type="mmaerial.CropPreprocessor", mean=[114.0] * 3, std=[64.0] * 3, pad_size_divisor=8),
    backbone=dict(type="mmaerial.DARNet", channels=(32, 64, 128), depths=(1, 1, 3), init_cfg=_xavier),
    bbox_head=dict(type="mmaerial.CentreCellHead", num_classes=2, in_channels=128, channels=(128,), init_cfg=_xavier),
)
