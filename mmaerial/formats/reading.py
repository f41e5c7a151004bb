"""Reading labels in any format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mmaerial.formats import coco, dota, munich, ucas_aod, vedai, voc, yolo
from mmaerial.formats.folders import listed_names
from mmaerial.formats.labels import LabelSet
from mmaerial.utils.errors import InputError

READERS: dict[str, Any] = {
    "yolo": yolo, "dota": dota, "voc": voc, "coco": coco, "vedai": vedai, "munich": munich, "ucas-aod": ucas_aod,
}  # fmt: skip


def recognise_format(root: Path) -> str:
    if not root.exists():
        raise InputError(f"{root.absolute()}: no such folder; unpack the data set there, or change `data_root`")
    candidates = [name for name, reader in READERS.items() if reader.recognises(root)]
    if len(candidates) != 1:
        problem = f"could be {' or '.join(candidates)}" if candidates else f"looks like none of {', '.join(READERS)}"
        raise InputError(f"{root}: {problem}; name the format")
    return candidates[0]


def read_labels(
    root: str | Path,
    format: str | None = None,
    split: str | None = None,
    only: str | Path | None = None,
    without: str | Path | None = None,
    **options: Any,
) -> LabelSet:
    """Read a data set as it unpacks.

    Args:
        format: a key of ``READERS``. By default it is recognised.
        split: such as ``'train'``. By default, everything.
        only, without: a file that lists images to keep, or to leave out, relative to ``root``.
        **options: for the format's own ``read``.
    """
    root = Path(root)
    format = format if format and root.exists() else recognise_format(root)
    if format not in READERS:
        raise InputError(f"{format}: not a label format; there are {', '.join(READERS)}")
    labels = READERS[format].read(root, split, **options)
    for listing, keep in ((only, True), (without, False)):
        if listing:
            listed = {(root / name).resolve() for name in listed_names(Path(listing))}
            labels = replace(labels, scenes=[s for s in labels.scenes if (s.image.resolve() in listed) == keep])
    return labels
