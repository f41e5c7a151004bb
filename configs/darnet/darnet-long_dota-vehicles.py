# Wider crops in larger batches, for a GPU.
_base_ = ["darnet-further_dota-vehicles.py", "../_base_/gpu_parts.py"]

_wide = [dict(source, crop=dict(source["crop"], size=160)) for source in _base_.train_dataloader.dataset.datasets]
train_dataloader = dict(_base_.gpu_loader, batch_size=192, dataset=dict(datasets=_wide))
auto_scale_lr = dict(base_batch_size=192)
env_cfg = dict(cudnn_benchmark=True)
optim_wrapper = dict(optimizer=dict(lr=0.006))
train_cfg = dict(max_iters=4800)
