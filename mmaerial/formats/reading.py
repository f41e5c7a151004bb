"""Reading labels in any format."""

import inspect
from pathlib import Path
from typing import Any

from mmaerial.formats import coco, cvat, dota, gis, munich, ucas_aod, vedai, voc, yolo
from mmaerial.formats.folders import child, source_images, split_folder
from mmaerial.formats.labels import LabelledScene, LabelSet, NoLabels
from mmaerial.formats.listings import read_listing, selected
from mmaerial.scenes.detections import Detections
from mmaerial.utils.errors import InputError, blame

READERS: dict[str, Any] = {
    "yolo": yolo, "dota": dota, "voc": voc, "coco": coco, "cvat": cvat, "gis": gis, "vedai": vedai, "munich": munich,
    "ucas-aod": ucas_aod,
}  # fmt: skip


def recognise_format(root: Path) -> str:
    if not root.exists():
        raise InputError(f"{root.absolute()}: no such folder; unpack the data set there, or change `data_root`")
    candidates = [name for name, reader in READERS.items() if reader.recognises(root)]
    candidates = [name for name in candidates if name != "gis"] or candidates  # any set may have a map beside it
    if not candidates:
        raise NoLabels(f"{root}: looks like none of {', '.join(READERS)}; name the format")
    if len(candidates) > 1:
        raise InputError(f"{root}: could be {' or '.join(candidates)}; name the format")
    return candidates[0]


def read_labels(
    root: str | Path,
    format: str | None = None,
    split: str | None = None,
    only: str | Path | None = None,
    without: str | Path | None = None,
    unlabelled: bool = False,
    **options: Any,
) -> LabelSet:
    """Read a data set as it unpacks.

    Args:
        format: a key of ``READERS``. By default it is recognised.
        split: such as ``'train'``. By default, everything.
        only, without: a file of images to keep, or to leave out, as :mod:`mmaerial.formats.listings` describes.
        unlabelled: a split that has no label files gives its images, rather than an error.
        **options: for the format's own ``read``.
    """
    root = Path(root)
    try:
        format = format if format and root.exists() else recognise_format(root)
        if format not in READERS:
            raise InputError(f"{format}: not a label format; there are {', '.join(READERS)}")
        if unknown := sorted(options.keys() - inspect.signature(READERS[format].read).parameters.keys()):
            raise InputError(f"{root}: is read as {format}, which has no option {unknown[0]!r}")
        with blame(root, "cannot be read", OSError):
            labels = READERS[format].read(root, split, **options)
    except NoLabels:
        if not unlabelled:
            raise
        folder = split_folder(root, split)
        images = source_images(child(folder, "images", "JPEGImages") or folder)
        labels = LabelSet(root, (), [LabelledScene(image, Detections()) for image in images])
    _check_labels_have_images(labels)
    for listing, keep in ((only, True), (without, False)):
        if listing:
            labels = selected(labels, read_listing(Path(listing), root), keep=keep)
    return labels


def _check_labels_have_images(labels: LabelSet) -> None:
    """Some images may be missing, or all. But images that are there and match no labels are not background."""
    present = labels.at_hand().scenes
    strays = [*labels.orphans, *(scene.image for scene in labels.scenes if len(scene.objects))]
    if strays and (present or labels.orphans) and not any(len(scene.objects) for scene in present):
        found = (
            f"{present[0].image.parent}, which holds others, such as {present[0].image.name}"
            if present
            else labels.root
        )
        raise InputError(
            f"{labels.root}: no labels match an image; for those of {strays[0].stem} in {strays[0].parent}, "
            f"looked in {found}"
        )
