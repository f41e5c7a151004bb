"""Pictures of results."""

import re
from collections.abc import Sequence
from pathlib import Path

from mmaerial.rasters.raster import Raster
from mmaerial.scenes.detections import Detections
from mmaerial.utils.atomic_writes import staged
from mmaerial.utils.errors import InputError
from mmaerial.visualization.drawing import class_layers, draw_scene, encoded

_MOST_SIDE = 6000


def preview_paths(preview: Path | None, images: Sequence[Path]) -> dict[Path, Path]:
    """Where each image's picture goes. With several images, their numbers and names are added."""
    if preview is None:
        return {}
    if preview.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"{preview}: a preview must end in .jpg or .png")
    if len(images) == 1:
        return {images[0]: preview}
    return {image: preview.with_stem(f"{preview.stem}_{number}_{image.stem}") for number, image in enumerate(images, 1)}


def without_previews(images: Sequence[Path], preview: Path | None) -> list[Path]:
    """Less the pictures that an earlier run of the same command drew into the folder being searched."""
    if preview is None:
        return list(images)
    stems, pattern = {image.stem for image in images}, re.compile(rf"{re.escape(preview.stem)}_\d+_(.*)")
    return [image for image in images if not ((match := pattern.fullmatch(image.stem)) and match[1] in stems)]


def write_preview(path: Path, raster: Raster, found: Detections) -> None:
    with staged(path) as draft:
        draft.write_bytes(encoded(draw_scene(raster, class_layers(found), _MOST_SIDE), path.suffix))
