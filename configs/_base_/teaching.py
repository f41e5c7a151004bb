# Parts for the configs that train Kestrel's teacher, and that teach Kestrel with it.
_base_ = "gpu_parts.py"

teacher = dict(
    type="SingleStageDetector",
    data_preprocessor=dict(type="mmaerial.CropPreprocessor", mean=[114.0] * 3, std=[64.0] * 3, pad_size_divisor=16),
    backbone=dict(type="mmaerial.DINOv2"),
    neck=dict(
        type="mmaerial.HyperFeatureMap",
        in_channels=(128, 384, 384),
        out_channels=192,
        fusions=("sum",),
        norm_cfg=dict(type="BN"),
    ),
    bbox_head=dict(type="mmaerial.CentreCellHead", num_classes=2, in_channels=192, channels=(192, 192), oriented=True),
)
teacher_optim_wrapper = dict(
    type="mmaerial.AutoPrecisionOptimWrapper",
    optimizer=dict(type="AdamW", lr=0.001, betas=(0.9, 0.99), weight_decay=0.05, fused=True),
    constructor="mmaerial.LeastRateConstructor",  # which joins like weights into few groups
    paramwise_cfg=dict(custom_keys={"transformer": dict(lr_mult=0.07)}),
    clip_grad=dict(max_norm=5),
)
