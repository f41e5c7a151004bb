"""KML, for Google Earth."""

from collections.abc import Sequence
from pathlib import Path

from mmaerial.formats.features import Layer, write_layer


def write(path: Path, layers: Sequence[Layer]) -> None:
    (layer,) = layers
    write_layer(path, layer, "KML")
