# The teacher of the default model, which starts as that of `kestrel-open`.
_base_ = "kestrel_taught.py"

model = dict(_base_.teacher, _delete_=True)
load_from = "work_dirs/kestrel-open_teacher.pth"
train_dataloader = dict(batch_size=64, sampler=dict(batch_size=64))
auto_scale_lr = dict(base_batch_size=64)
optim_wrapper = dict(_base_.teacher_optim_wrapper, _delete_=True)
train_cfg = dict(max_iters=5500)
