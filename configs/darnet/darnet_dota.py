_base_ = ["../_base_/darnet_paper.py", "../_base_/datasets/dota_small_vehicles.py"]

model = dict(bbox_head=dict(num_classes=1))
train_dataloader = _base_.paper_loader
