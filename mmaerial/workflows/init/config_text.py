"""Writing the config, in which users' names stay text."""

from collections.abc import Mapping
from pathlib import Path

from mmaerial.workflows.init.plan import Plan

BASES = {
    "kestrel": "kestrel/kestrel_finetune.py",
    "kestrel-open": "kestrel/kestrel-open_finetune.py",
    "darnet": "darnet/darnet_dota-vehicles.py",
    "hfm-rcnn": "hfm_rcnn/hfm-rcnn_dota-vehicles.py",
}
_TRUE_COLOURS = """# Colour may be what tells these objects apart, so the channels are not shuffled.
_steps = _base_.train_dataloader.dataset.pipeline
train_dataloader["dataset"]["pipeline"] = [step for step in _steps if "RandomSensor" not in step["type"]]
"""


def config_text(plan: Plan, left_out: Path | None, held_out: Path | None) -> str:
    """``left_out`` lists images not to train on, and ``held_out`` those to validate on."""
    survey, sizing, schedule, model = plan.survey, plan.sizing, plan.schedule, plan.model
    classes = survey.train.classes
    data: dict[str, object] = {
        "data_root": str(survey.train.root.absolute()),
        "format": survey.format,
        "metainfo": {"classes": classes},
        "scale": sizing.scale,
        "object_length": sizing.object_length,
        "object_metres": plan.ground_size and plan.ground_size.object_metres,
    }
    if plan.ground_size and not sizing.object_length:
        data["gsd"] = plan.ground_size.gsd
    if plan.bands:
        data["bands"] = plan.bands
    crop: dict[str, object] = {"size": sizing.crop}
    head: dict[str, object] = {"num_classes": len(classes)}
    if model.startswith("kestrel") and not (sizing.is_elongated or survey.train.is_oriented):
        # Round and square things show no angle in an upright label.
        head["oriented"], crop["angles"] = False, (0, 90, 180, 270)
    if sizing.object_length is None:
        crop["far_zoom"] = 0
    network: dict[str, object] = {"bbox_head": head}
    if model == "hfm-rcnn":
        anchors = {"base_sizes": [1], "scales": sizing.anchor_sides, "ratios": sizing.anchor_ratios}
        network = {"rpn_head": {"anchor_generator": anchors}, "roi_head": network}

    train: dict[str, object] = {"split": survey.splits[0], "crop": crop}
    val: dict[str, object] = {"split": survey.splits[1], "tiling": {"overlap": sizing.overlap}}
    for part, key, listing in ((train, "without", left_out), (val, "only", held_out)):
        if options := {**survey.options, **({key: str(listing.absolute())} if listing else {})}:
            part["options"] = options
    tuning = ""
    if schedule:
        tuning = (
            f"# The bundled model {'already finds' if schedule.is_familiar else 'does not know'} these objects.\n"
            f"train_cfg = dict(max_iters={schedule.steps})\n"
            f"optim_wrapper = dict(optimizer=dict(lr={schedule.learning_rate}))\n"
        )
    if schedule and not (schedule.is_familiar and len(classes) == 1):
        tuning += _TRUE_COLOURS
    settings = "".join(f"    {key}={_literal(value)},\n" for key, value in data.items())
    return f"""_base_ = [__import__("mmaerial").config_path("{BASES[model]}")]

_data = dict(
{settings})
train_dataloader = dict(dataset=dict(_data, {_arguments(train)}))
val_dataloader = dict(dataset=dict(_data, {_arguments(val)}))
test_dataloader = val_dataloader
model = {_literal(network)}
{tuning}"""


def _arguments(values: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={_literal(value)}" for key, value in values.items())


def _literal(value: object) -> str:
    if isinstance(value, Mapping):
        return f"dict({_arguments(value)})"
    return ascii(value).replace("{", r"\x7b")  # MMEngine fills in {{...}} even inside strings
