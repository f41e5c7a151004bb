_base_ = "darnet_dota-vehicles.py"

# Oriented boxes from upright labels, as Kestrel learns them. Needs no MMRotate.
model = dict(bbox_head=dict(oriented=True))
train_dataloader = dict(
    dataset=dict(
        crop=dict(angles="any"),
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadAnnotations"),
            dict(type="mmaerial.ColourJitter"),
            dict(type="mmaerial.PackCropInputs"),
        ],
    )
)
