# Kestrel with its scout, and the augmentation that carries it to other cameras. The bundled models inherit this.
_base_ = "kestrel_dota-vehicles.py"

model = dict(type="mmaerial.ScoutedDetector", scout=dict(type="mmaerial.Scout"))
train_dataloader = dict(
    dataset=dict(
        crop=dict(size=160, zoom=(0.68, 1.48), stretch=1.2, far_zoom=0.15),
        revisit=0.12,
        pipeline=[
            dict(type="LoadImageFromFile"),
            dict(type="LoadAnnotations"),
            dict(type="mmaerial.RandomSensor"),
            dict(type="mmaerial.RandomLight"),
            dict(type="mmaerial.ColourJitter", strength=0.75, grey=0),
            dict(type="mmaerial.RandomCoarsen", prob=0.15),
            dict(type="mmaerial.RandomOptics"),
            dict(type="mmaerial.PackCropInputs"),
        ],
    )
)
