# What `--model darnet-oriented` runs. Its training starts from the upright weights.
_base_ = "darnet-oriented_dota-vehicles.py"

load_from = "mmaerial://darnet"
optim_wrapper = dict(optimizer=dict(lr=0.002))
train_cfg = dict(max_iters=2500)
test_dataloader = dict(dataset=dict(object_length=26, object_metres=4.6))
even_exposure = True
weights_terms = "academic use only"
