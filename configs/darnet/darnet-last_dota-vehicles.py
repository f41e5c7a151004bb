# The third stage of the bundled `darnet`: the second again, on other crops.
_base_ = "darnet-further_dota-vehicles.py"

train_cfg = dict(max_iters=7500)
randomness = dict(seed=2)
