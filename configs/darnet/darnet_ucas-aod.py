_base_ = ["../_base_/darnet_paper.py", "../_base_/datasets/ucas_aod_cars.py"]

model = dict(bbox_head=dict(num_classes=1))
train_dataloader = _base_.paper_loader
