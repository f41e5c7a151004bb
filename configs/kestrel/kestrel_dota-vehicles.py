_base_ = [
    "../_base_/models/kestrel_model.py",
    "../_base_/datasets/dota_vehicles.py",
    "../_base_/schedules/cpu_steps.py",
    "../_base_/aerial_runtime.py",
]

train_dataloader = dict(
    batch_size=16,
    dataset=dict(
        object_length=24,
        crop=dict(size=192, angles="any", zoom=(0.7, 1.45), near_object=0.75, far_zoom=0.12),
        revisit=0.15,
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadAnnotations"),
            dict(type="mmaerial.RandomCoarsen"),
            dict(type="mmaerial.ColourJitter"),
            dict(type="mmaerial.PackCropInputs"),
        ],
    ),
)
custom_hooks = [dict(type="mmaerial.FalseAlarmHook")]

_tiles = dict(object_length=24, object_metres=4.6, tiling=dict(size=1024, overlap=64))
val_dataloader = dict(dataset=_tiles)
test_dataloader = dict(dataset=_tiles)
