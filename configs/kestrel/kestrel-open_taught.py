# `kestrel-open` learns from its teacher, on a GPU.
_base_ = ["kestrel-open_bundled.py", "../_base_/teaching.py"]

_weights = dict(type="Pretrained", checkpoint="work_dirs/kestrel-open_teacher.pth")
model = dict(type="mmaerial.TaughtDetector", teacher=dict(_base_.teacher, init_cfg=_weights))
_wide = [dict(source, crop=dict(source["crop"], size=224)) for source in _base_.train_dataloader.dataset.datasets]
train_dataloader = dict(_base_.gpu_loader, batch_size=96, sampler=dict(batch_size=96), dataset=dict(datasets=_wide))
auto_scale_lr = dict(base_batch_size=96)
env_cfg = dict(cudnn_benchmark=True)
optim_wrapper = dict(optimizer=dict(lr=0.004))
train_cfg = dict(max_iters=5000)
