# Loaders for any scene dataset. A data set's own file adds its folder, format, splits and classes.
train_dataloader = dict(
    batch_size=16,
    num_workers=0,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(
        type="mmaerial.SceneDataset",
        split="train",
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadAnnotations"),
            dict(type="mmaerial.ColourJitter"),
            dict(type="PackDetInputs"),
        ],
    ),
)
val_dataloader = dict(
    batch_size=1,
    num_workers=0,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(
        type="mmaerial.SceneDataset",
        split="val",
        test_mode=True,
        whole_scenes=True,
        tiling=dict(size=640, overlap=96),
        # DetInferencer and SAHI look for the first two steps by name.
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="Resize", scale_factor=1.0, keep_ratio=True),
            dict(type="PackDetInputs"),
        ],
    ),
)
test_dataloader = val_dataloader
tta_pipeline = val_dataloader["dataset"]["pipeline"]
val_evaluator = dict(type="mmaerial.SceneMetric")
test_evaluator = val_evaluator
