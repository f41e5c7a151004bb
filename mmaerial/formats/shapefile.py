"""Shapefile: one layer, in several files."""

from collections.abc import Sequence
from pathlib import Path

from mmaerial.formats.features import Layer, write_layer


def write(path: Path, layers: Sequence[Layer]) -> None:
    (layer,) = layers
    write_layer(path, layer, "ESRI Shapefile", encoding="UTF-8")


def companions(path: Path) -> list[Path]:
    """The files that go with a ``.shp``, with the indexes that other programs add, which a new one outdates."""
    return [path.with_suffix(suffix) for suffix in (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx")]
