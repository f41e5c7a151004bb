"""Scale, crops, overlap and anchors, worked out from the objects."""

from dataclasses import dataclass

import numpy as np

from mmaerial.formats import LabelSet
from mmaerial.scenes.detections import Detections

_USUAL_LENGTH = {8: 24, 16: 64}  # network pixels, by the stride of the model's map
_SHORTEST_SHARE = 0.55  # of that, for the short objects
_ONE_SCALE_SPREAD = 1.6  # scenes that differ less than this count as taken from one height
_ELONGATED = 1.4


@dataclass(frozen=True)
class Sizing:
    """Lengths are in network pixels. Scenes are scaled to ``object_length`` or, where that is None, by ``scale``."""

    scale: float
    object_length: int | None
    crop: int
    overlap: int
    anchor_sides: list[int]
    anchor_ratios: list[float]
    is_elongated: bool

    @classmethod
    def of(cls, labels: LabelSet, stride: int) -> "Sizing":
        usual = labels.usual_lengths()
        low, middle, high = np.percentile(usual, [10, 50, 90])
        varies = high / low > _ONE_SCALE_SPREAD
        parts = [
            scene.objects.moved(1 / (length if varies else middle))
            for scene, length in zip(labels.scenes, usual, strict=True)
        ]
        objects = Detections.concatenate(parts)
        objects = objects[(objects.rects[:, 3] > 0) & ~objects.ignored]
        lengths, widths = objects.rects[:, 2:4].T
        short, long = np.percentile(lengths, [5, 99])
        target = round(_USUAL_LENGTH[stride] * min(2, max(1, _SHORTEST_SHARE / short)))

        sides = np.diff(objects.boxes.reshape(-1, 2, 2), axis=1)[:, 0] * target
        ratio = float(np.median(sides.max(1) / sides.min(1)).round(1))
        return cls(
            scale=1.0 if varies else float(f"{target / middle:.3g}"),
            object_length=target if varies else None,
            crop=_multiple(np.clip(2 * long * target, 160, 512), 32),
            overlap=_multiple(np.clip(1.1 * long * target, 32, 256), 16),
            anchor_sides=sorted(set(np.percentile(np.sqrt(sides.prod(1)), [15, 50, 85]).round().astype(int).tolist())),
            anchor_ratios=sorted({round(1 / ratio, 2), 1.0, ratio}),
            is_elongated=bool(np.percentile(lengths / widths, 75) >= _ELONGATED),
        )

    def scales(self, labels: LabelSet) -> np.ndarray:
        return labels.scales(self.scale, self.object_length)


def _multiple(value: float, step: int) -> int:
    return int(-(-value // step) * step)
