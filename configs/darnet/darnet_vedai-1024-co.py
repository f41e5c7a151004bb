_base_ = ["../_base_/darnet_paper.py", "../_base_/datasets/vedai_small_land.py"]

model = dict(bbox_head=dict(num_classes=4))
train_dataloader = _base_.paper_loader
