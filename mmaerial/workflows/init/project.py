"""The files that `mmaerial init` leaves."""

import os
from collections.abc import Iterable
from pathlib import Path

from mmaerial.utils.atomic_writes import staging_folder
from mmaerial.utils.errors import InputError
from mmaerial.visualization.drawing import encoded
from mmaerial.workflows.init.config_text import config_text
from mmaerial.workflows.init.schedule import Schedule
from mmaerial.workflows.init.sheet import sample_sheet
from mmaerial.workflows.init.sizing import Sizing
from mmaerial.workflows.init.splits import Survey


def write_project(survey: Survey, model: str, config: Path) -> tuple[Sizing, Path]:
    """Write the config, the sheet of crops and any lists of images. Returns the sizes chosen, and the sheet."""
    if config.suffix != ".py":
        raise InputError(f"{config}: a config must end in .py")
    sizing = Sizing.of(survey.train, stride=16 if model == "hfm-rcnn" else 8)
    sheet, left_out, held_out = (
        config.with_name(config.stem + end) for end in ("_samples.jpg", "_left_out.txt", "_val.txt")
    )
    validation = [scene.image for scene in survey.val.scenes] if survey.held_out else []
    untrained = validation + [image for image, _ in survey.twins]

    files = {sheet: encoded(sample_sheet(survey.train, sizing), ".jpg")}
    for path, images in ((left_out, untrained), (held_out, validation)):
        if images:
            files[path] = _listing(images, survey.train.root)
    schedule = Schedule.of(survey.train) if model == "kestrel" else None
    files[config] = config_text(
        survey, sizing, schedule, model, left_out if untrained else None, held_out if validation else None
    ).encode()
    for path in reversed(files):
        if path.exists():
            raise InputError(f"{path}: exists already, and may have been edited; remove it, or choose another --out")
    with staging_folder(config) as folder:
        for path, content in files.items():
            (folder / path.name).write_bytes(content)
        for path in files:
            (folder / path.name).replace(path)
    return sizing, sheet


def _listing(images: Iterable[Path], root: Path) -> bytes:
    return "".join(f"{os.path.relpath(image.resolve(), root.resolve())}\n" for image in images).encode()
