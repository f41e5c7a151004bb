# The teacher of `kestrel-open`: DINOv2 (Apache 2.0), fine-tuned on the same openly licensed data.
_base_ = "kestrel-open_taught.py"

_hub = dict(
    type="mmaerial.HubWeights", repository="timm/vit_small_patch14_dinov2.lvd142m", layers=[("transformer", "")]
)
model = dict(_base_.teacher, _delete_=True, backbone=dict(_base_.teacher.backbone, init_cfg=_hub))
train_dataloader = dict(batch_size=64, sampler=dict(batch_size=64))
auto_scale_lr = dict(base_batch_size=64)
optim_wrapper = dict(_base_.teacher_optim_wrapper, _delete_=True)
train_cfg = dict(max_iters=2500)
