# A few minutes of CPU from the bundled weights. `mmaerial init` writes configs that inherit this one.
_base_ = "kestrel_any-imagery.py"

load_from = str(__import__("mmaerial").WEIGHTS_ROOT / "kestrel.pth")
train_cfg = dict(max_iters=3000)
optim_wrapper = dict(
    optimizer=dict(lr=0.0005),
    # At a rate that spares the backbone, the head would hardly learn to tell a rare class from its neighbours.
    constructor="mmaerial.LeastRateConstructor",
    paramwise_cfg=dict(least_lr={"bbox_head.classifier": 0.005, "bbox_head.tower": 0.002}),
)
weights_terms = "academic use only"
