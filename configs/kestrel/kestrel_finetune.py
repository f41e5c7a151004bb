# A few minutes of CPU from the bundled weights. `mmaerial init` writes configs that inherit this one.
_base_ = "kestrel_any-imagery.py"

load_from = str(__import__("mmaerial").WEIGHTS_ROOT / "kestrel.pth")
train_cfg = dict(max_iters=3000)
optim_wrapper = dict(optimizer=dict(lr=0.0005))
weights_terms = "academic use only"
