"""The files that `mmaerial init` leaves."""

from pathlib import Path

from mmaerial.formats.listings import Part, listing_text
from mmaerial.utils.atomic_writes import staging_folder
from mmaerial.utils.errors import InputError
from mmaerial.visualization.drawing import encoded_drawing
from mmaerial.workflows.init.config_text import config_text
from mmaerial.workflows.init.plan import Plan
from mmaerial.workflows.init.sheet import sample_sheet


def write_project(plan: Plan, config: Path) -> Path:
    """Write the config, the sheet of crops and any lists of images. Returns the sheet."""
    if config.suffix != ".py":
        raise InputError(f"{config}: a config must end in .py")
    survey, sheet = plan.survey, config.with_name(f"{config.stem}_samples.jpg")
    files = {sheet: encoded_drawing(sample_sheet(survey.train, plan.sizing, plan.bands), ".jpg")}

    def listed(end: str, parts: list[Part]) -> Path | None:
        path = config.with_name(f"{config.stem}_{end}.txt")
        if parts:
            files[path] = listing_text(parts, survey.train.root).encode(errors="backslashreplace")
        return path if parts else None

    lists = listed("left_out", survey.left_out), listed("val", survey.held_out.validation if survey.held_out else [])
    files[config] = config_text(plan, *lists).encode()
    for path in reversed(files):
        if path.exists():
            raise InputError(f"{path}: exists already, and may have been edited; remove it, or choose another --out")
    with staging_folder(config) as folder:
        for path, content in files.items():
            (folder / path.name).write_bytes(content)
        for path in files:
            (folder / path.name).replace(path)
    return sheet
