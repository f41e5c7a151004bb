_base_ = "scenes.py"

_data = dict(data_root="data/Munich", format="munich", metainfo=dict(classes=("car",)), rename=dict(van="car"))
train_dataloader = dict(dataset=dict(_data, split="Train"))
val_dataloader = dict(dataset=dict(_data, split="Test"))
test_dataloader = val_dataloader

# The paper's protocol: 702x624 blocks that hold a vehicle, turned by four angles.
train_dataloader["batch_size"] = 1
train_dataloader["dataset"].update(
    crop=dict(size=(702, 624), angles=(45, 135, 225, 315), mirror=False, near_object=1.0),
    pipeline=[dict(type="LoadImageFromFile"), dict(type="LoadAnnotations"), dict(type="PackDetInputs")],
)
val_dataloader["dataset"].update(tiling=dict(size=702, overlap=96))
