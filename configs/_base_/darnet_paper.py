# What the paper's experiments share, apart from the data set.
_base_ = ["models/darnet_model.py", "schedules/adam_100e.py", "aerial_runtime.py"]

model = dict(backbone=dict(channels=(64, 128, 256), depths=(2, 4, 8)), bbox_head=dict(in_channels=256, channels=(256,)))
default_hooks = dict(checkpoint=dict(by_epoch=True, interval=1, save_best=None))  # it would choose on the test split
log_processor = dict(by_epoch=True)

# Windows of 640 pixels, with no augmentation.
paper_loader = dict(
    batch_size=4,
    num_workers=2,
    sampler=dict(type="DefaultSampler"),
    dataset=dict(
        crop=dict(size=640, angles=(0,), mirror=False, near_object=0.0),
        pipeline=[dict(type="LoadImageFromFile"), dict(type="LoadAnnotations"), dict(type="PackDetInputs")],
    ),
)
