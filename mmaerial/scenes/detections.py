"""The one result type."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mmaerial.geo.features import ground_measures, map_polygons
from mmaerial.scenes import geometry
from mmaerial.scenes.scene import Scene
from mmaerial.utils.errors import InputError

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference


@dataclass(frozen=True, eq=False)
class Detections:
    """Objects in one image, found or labelled.

    Attributes:
        quads: ``(N, 4, 2)`` float64 corners in pixels. An upright box is a quad too.
        scores: ``(N,)`` from 0 to 1. Labels score 1.
        labels: ``(N,)`` indices into ``classes``.
        ignored: ``(N,)`` true for labels that are neither taught nor scored, such as difficult ones.
        classes: the class names.
        scene: the image's size and georeference, and the scale at which it was searched, where known.
    """

    quads: np.ndarray = field(default_factory=lambda: np.zeros((0, 4, 2)))
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    labels: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    ignored: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    classes: tuple[str, ...] = ()
    scene: Scene | None = None

    @classmethod
    def of(
        cls,
        quads: np.ndarray,
        scores: ArrayLike = 1.0,
        labels: ArrayLike = 0,
        ignored: ArrayLike = False,
        classes: Sequence[str] = (),
    ) -> "Detections":
        """Build from quads. A single score, label or flag stands for all of them."""
        count = len(quads)
        return cls(
            np.asarray(quads, float),
            np.full(count, scores, float),
            np.full(count, labels, np.int64),
            np.full(count, ignored, bool),
            tuple(classes),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Detections"]) -> "Detections":
        if not parts:
            return cls()
        return cls(
            np.concatenate([part.quads for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate([part.ignored for part in parts]),
            parts[0].classes,
            parts[0].scene,
        )

    def __len__(self) -> int:
        return len(self.quads)

    def __getitem__(self, index: Any) -> "Detections":
        """Select by mask, indices or slice."""
        if isinstance(index, int | np.integer):
            index = [index]
        return Detections(
            self.quads[index],
            self.scores[index],
            self.labels[index],
            self.ignored[index],
            self.classes,
            self.scene,
        )

    @property
    def boxes(self) -> np.ndarray:
        """``(N, 4)`` upright envelopes: ``x1, y1, x2, y2``."""
        return geometry.envelopes(self.quads)

    @property
    def rects(self) -> np.ndarray:
        """``(N, 5)``: ``cx, cy, length, width, angle`` in radians, clockwise on the screen."""
        return geometry.rects(self.quads)

    @property
    def names(self) -> list[str]:
        """Each object's class name."""
        return [self.classes[label] for label in self.labels.tolist()]

    def counts(self) -> dict[str, int]:
        """The number of objects of each class."""
        return dict(zip(self.classes, np.bincount(self.labels, minlength=len(self.classes)).tolist(), strict=True))

    def moved(self, factor: ArrayLike = 1.0, shift: ArrayLike = 0.0) -> "Detections":
        """Scaled about the origin, then shifted."""
        return replace(self, quads=self.quads * np.asarray(factor) + np.asarray(shift))

    def as_one_class(self) -> "Detections":
        """For matching whatever the classes."""
        return replace(self, labels=np.zeros_like(self.labels))

    def upright(self) -> "Detections":
        return replace(self, quads=geometry.quads_from_boxes(self.boxes))

    def to_geodataframe(self) -> Any:
        """Polygons in the image's CRS, with class, score, size in metres and bearing. Needs geopandas."""
        import geopandas

        georeference = georeference_of(self, "the image")
        polygons = map_polygons(georeference.to_map(self.quads))
        return geopandas.GeoDataFrame(map_attributes(self), geometry=polygons, crs=georeference.crs_wkt)

    def to_supervision(self) -> Any:
        """As ``supervision.Detections``, with the oriented corners where its annotators look for them."""
        import supervision

        extras: dict[str, Any] = {"class_name": np.array(self.names, str), "xyxyxyxy": self.quads}
        return supervision.Detections(self.boxes, confidence=self.scores, class_id=self.labels, data=extras)


def georeference_of(found: Detections, name: object, *, on_earth: bool = False) -> "Georeference":
    georeference = found.scene and found.scene.georeference
    if not georeference:
        raise InputError(f"{name}: has no georeferencing, so its pixels have no place on a map")
    if on_earth and not georeference.is_on_earth:
        raise InputError(f"{name}: has map coordinates but no coordinate system; name it with --crs")
    return georeference


def map_attributes(found: Detections) -> dict[str, np.ndarray]:
    measures = ground_measures(found.quads, georeference_of(found, "the image"))
    return {"class": np.array(found.names, object), "score": found.scores.round(4), **measures}
