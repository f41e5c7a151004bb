"""Names for the images of a written data set."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from mmaerial.formats.labels import LabelledScene


def uniquely_named(scenes: Iterable[LabelledScene]) -> Iterator[tuple[str, LabelledScene]]:
    """Each scene with a stem of its own, as ``x.jpg`` and ``x.png`` cannot share a label file."""
    taken = set()
    for scene in scenes:
        stem, copy = scene.image.stem, 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{scene.image.stem}_{copy}"
        taken.add(stem.casefold())
        yield stem, scene


def linked_images(folder: Path, scenes: Iterable[LabelledScene]) -> list[tuple[Path, LabelledScene]]:
    """Link the images into a data set's folder, so that it is ready to train on, and return the links."""
    folder.mkdir(parents=True)
    linked = []
    for stem, scene in uniquely_named(scenes):
        link = folder / f"{stem}{scene.image.suffix}"
        if scene.image.is_file():
            link.symlink_to(scene.image.resolve())
        linked.append((link, scene))
    return linked
