# How the bundled `darnet-oriented` is made from `darnet`.
_base_ = "darnet-further_dota-vehicles.py"

model = dict(bbox_head=dict(oriented=True))
load_from = "mmaerial://darnet"
_turned = [dict(source, crop=dict(source["crop"], angles="any")) for source in _base_.train_dataloader.dataset.datasets]
train_dataloader = dict(dataset=dict(datasets=_turned))
optim_wrapper = dict(optimizer=dict(lr=0.0015))
train_cfg = dict(max_iters=2500)
