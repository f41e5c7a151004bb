# What `--model darnet` runs: the same model, with each image scaled to suit it.
_base_ = "darnet_dota-vehicles.py"

test_dataloader = dict(dataset=dict(object_length=26, object_metres=4.6))
even_exposure = True
weights_terms = "academic use only"
