# Wider crops and more boxes, for a GPU. Only the convolutions start from ImageNet.
_base_ = "hfm-rcnn_dota-vehicles.py"

train_dataloader = dict(batch_size=6, num_workers=2, persistent_workers=True, dataset=dict(crop=dict(size=512)))
val_dataloader = test_dataloader = dict(num_workers=3)
val_cfg = test_cfg = dict(fp16=False)
model = dict(
    roi_head=dict(bbox_head=dict(init_cfg=[dict(type="Normal", layer="Linear", std=0.01)])),
    train_cfg=dict(rpn_proposal=dict(nms_pre=1500, max_per_img=256), rcnn=dict(sampler=dict(num=128))),
)
optim_wrapper = dict(constructor="mmaerial.LeastRateConstructor")  # which joins like weights into few groups
train_cfg = dict(max_iters=2000)
auto_scale_lr = dict(base_batch_size=6)
