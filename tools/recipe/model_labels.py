"""Labels made by a model: for tiles that have none, and for the vehicles that labellers missed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmaerial import Detections, Detector
from mmaerial.evaluation.matching import Comparison
from mmaerial.formats import LabelledScene, LabelSet
from mmaerial.scenes import geometry
from tools.benchmarks.validation import pixels_of

_SURE, _DOUBTFUL = 0.5, 0.22  # mean scores. Between them an object is neither taught nor taken for background
_STRICTLY_DOUBTFUL, _MISSED = 0.36, 0.45
_HOUSING = ("residential", "mobilehome", "buildings")  # in the names of UC Merced's tiles
_SCALES = (1.2, 1.6)  # for tiles of about 0.3 m


def labelled(detector: Detector, images: Sequence[Path], strict: bool = False) -> list[LabelledScene]:
    """Each object's score is its mean over the image turned and mirrored, at two scales, so flukes fall away.

    What is ignored is never unlearnt. So once a model finds most vehicles, ``strict`` leaves less in doubt, and takes
    large vehicles for background in tiles of housing, where they are nearly all roofs.
    """
    scenes = []
    for image in images:
        pixels = pixels_of(image)
        views = [_seen(detector, pixels, scale, turn) for turn, scale in enumerate(_SCALES * 2)]
        found = _agreed(views)
        is_roof = (found.labels == 1) & any(word in image.stem for word in _HOUSING)
        found = found[(found.scores >= _STRICTLY_DOUBTFUL) & ~is_roof if strict else found.scores >= _DOUBTFUL]
        scenes.append(LabelledScene(image, replace(found, ignored=found.scores < _SURE)))
    return scenes


def with_misses_ignored(detector: Detector, labels: LabelSet) -> list[LabelledScene]:
    """Confident detections that touch no label are added as ignored, so they are not taught as background."""
    scenes = []
    for scene, scale in zip(labels.scenes, labels.scales(1, detector.model.spec.object_length), strict=True):
        found = detector.detect(scene.image, scale=float(scale), score=_MISSED).upright()
        missed = found[Comparison.of(found.as_one_class(), scene.objects.as_one_class(), oriented=False).iou < 0.1]
        missed = replace(missed, ignored=np.ones(len(missed), bool))
        scenes.append(replace(scene, objects=Detections.concatenate([scene.objects, missed])))
    return scenes


def _seen(detector: Detector, pixels: np.ndarray, scale: float, turn: int) -> Detections:
    """Detections in one of four views, in the pixels of the image itself."""
    height, width = pixels.shape[:2]
    view = (pixels, pixels[::-1, ::-1], pixels[::-1, ::-1].swapaxes(0, 1), pixels.swapaxes(0, 1))[turn]
    found = detector.detect(np.ascontiguousarray(view), scale=scale, score=0.1)
    corners = found.quads[..., ::-1] if turn > 1 else found.quads
    corners = (width, height) - corners if turn in (1, 2) else corners
    return replace(found, quads=geometry.quads_from_corners(corners), scene=None)


def _agreed(views: list[Detections]) -> Detections:
    found = views[0]
    for view in views[1:]:
        found = Detections.concatenate([found, view[_nearest(view, found)[1] < 0.2]])
    totals = np.zeros(len(found))
    quads, labels, best = found.quads.copy(), found.labels.copy(), np.zeros(len(found))
    for view in filter(len, views):
        nearest, iou = _nearest(found, view)
        scores = np.where(iou >= 0.4, view.scores[nearest], 0)
        better = scores > best
        quads[better], labels[better], best[better] = (
            view.quads[nearest[better]], view.labels[nearest[better]], scores[better]
        )  # fmt: skip
        totals += scores
    return replace(found, quads=quads, labels=labels, scores=totals / len(views))


def _nearest(found: Detections, others: Detections) -> tuple[np.ndarray, np.ndarray]:
    in_order = replace(found.as_one_class(), scores=np.ones(len(found)))
    comparison = Comparison.of(in_order, others.as_one_class(), oriented=True)
    return comparison.nearest, comparison.iou
