"""How large the objects are on the ground, with which a trained model suits itself to other imagery."""

import re
from typing import NamedTuple

import numpy as np

from mmaerial.formats import LabelSet
from mmaerial.rasters import open_raster

_CAR = re.compile(r"(?i)(small|light|passenger)?[-_ ]?(car|vehicle|auto|automobile|sedan)s?")
_CAR_METRES = 4.6
_SAMPLED_SCENES = 50


class GroundSize(NamedTuple):
    object_metres: float  # the usual length of the first class
    gsd: float  # the scenes' usual ground sample distance
    origin: str


def ground_size(labels: LabelSet, gsd: float | None) -> GroundSize | None:
    """From the first that applies: ``gsd``, the georeferencing, the class's being cars."""
    lengths = labels.usual_lengths()
    usual = float(np.median(lengths))
    if gsd:
        metres, origin = usual * gsd, "by --gsd"
    elif measured := _georeferenced_lengths(labels, lengths):
        metres, origin = float(np.median(measured)), "by the georeferencing"
    elif _CAR.fullmatch(labels.classes[0]):
        metres, origin = _CAR_METRES, "as cars usually are"
    else:
        return None
    return GroundSize(float(f"{metres:.3g}"), float(f"{metres / usual:.3g}"), origin)


def _georeferenced_lengths(labels: LabelSet, lengths: np.ndarray) -> list[float]:
    labelled = [pair for pair in zip(labels.scenes, lengths, strict=True) if (pair[0].objects.labels == 0).any()]
    metres = []
    for scene, length in labelled[:: 1 + len(labelled) // _SAMPLED_SCENES]:
        raster = open_raster(scene.image)
        if raster.georeference and raster.georeference.is_on_earth:
            metres.append(length * max(raster.georeference.pixel_metres(raster.width / 2, raster.height / 2)))
    return metres
