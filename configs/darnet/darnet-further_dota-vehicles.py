# The second stage of the bundled `darnet`: more scenes, and more augmentation.
_base_ = "darnet_dota-vehicles.py"

_scenes = dict(
    _base_.train_dataloader.dataset,
    crop=dict(size=128, zoom=(0.75, 1.35), stretch=1.15),
    pipeline=[
        dict(type="LoadImageFromFile"),
        dict(type="LoadAnnotations"),
        dict(type="mmaerial.ColourJitter"),
        dict(type="mmaerial.RandomOptics", sharpen=0.15, noise=0.05, jpeg=0.05),
        dict(type="mmaerial.PackCropInputs"),
    ],
)
_list = __import__("mmaerial").config_path
_sources = [
    dict(_scenes, options=dict(without=_list("kestrel/under_labelled.txt"))),
    dict(_scenes, options=dict(without=_list("kestrel/held_out.txt")), data_root="data/dota-vehicles-more"),
]
train_dataloader = dict(dataset=dict(_delete_=True, type="ConcatDataset", datasets=_sources))
optim_wrapper = dict(optimizer=dict(lr=0.002))
train_cfg = dict(max_iters=10000)
randomness = dict(seed=1)
