"""Choosing the scale at which a scene is searched."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmaerial.inference.probing import probe_object_length
from mmaerial.inference.scale_search import Estimate, estimate_length
from mmaerial.inference.scouting import Looker
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.scene import Scene
from mmaerial.scenes.tile_detector import Scout, TileDetector
from mmaerial.utils.errors import InputError

_MOST_SCALE = 3.3  # objects that need more are too coarse to count
_FINEST_GSD = 0.001  # anything finer is degrees, or the like, taken for metres
_SNAP_OCTAVES = 0.1  # this near to a power of two, resampling costs more than it gains
_AGREEMENT_OCTAVES = 0.55
# Support, which is two or three for each sure object: below which nothing showed; that finds a picture too coarse;
# that outweighs the scout's saying so; and that refutes a statement.
_FAINT, _COARSE, _CLEAR, _REFUTING = 0.1, 1.2, 2.0, 3.5
# The best of many scales flatters a stray shape. With no sure object to back the scale, scores are discounted.
_TRUST_BY_SUPPORT = ((0.8, 1.4), (0.7, 1.0))


class _Statement(NamedTuple):
    gsd: float
    origin: str
    is_firm: bool = True  # a drone's height is above its take-off, so its tags are only a hint

    @property
    def is_possible(self) -> bool:
        return self.gsd > _FINEST_GSD

    def __str__(self) -> str:
        return f"{self.gsd:.3g} m a pixel, {self.origin}"


def choose_scale(
    raster: Raster, detector: TileDetector, scale: float | None, gsd: float | None, camera_gsd: float | None = None
) -> Scene:
    """``scale`` is obeyed. A ground sample distance, given or from the file, holds unless the picture refutes it."""
    spec, georeference = detector.spec, raster.georeference
    scene = Scene(raster.width, raster.height, georeference, spec.scale, scale_reason="the model's own")
    if scale:
        return replace(scene, scale=scale, scale_reason="as given")
    if not (spec.object_length or spec.gsd):
        if gsd:
            raise InputError(
                "this model does not know the ground sample distance of its training images: leave out --gsd if "
                "these are like them, or add gsd=METRES to test_dataloader.dataset in its config"
            )
        return scene

    stated = _Statement(camera_gsd, "from the camera's tags", is_firm=False) if camera_gsd else None
    if georeference and georeference.is_on_earth:
        across, down = georeference.pixel_metres(raster.width / 2, raster.height / 2)
        stated = _Statement(max(across, down), "from the georeferencing")
        if stated.is_possible:
            scene = replace(scene, squeeze=(round(across / stated.gsd, 2), round(down / stated.gsd, 2)))
    stated = _Statement(gsd, "as given") if gsd else stated

    if not spec.object_length:
        if spec.gsd and stated and stated.is_possible and stated.is_firm:
            return _enlarged(scene, stated.gsd / spec.gsd, str(stated), spec.scale)
        return scene
    if stated and spec.object_metres:
        return _checked(scene, raster, detector, stated, spec.object_metres / stated.gsd)
    remark = "; the model does not know that in metres, so the ground sample distance was not used" * bool(gsd)
    return _as_seen(scene, detector, _seen(scene, raster, detector), remark)


def _checked(scene: Scene, raster: Raster, detector: TileDetector, stated: _Statement, expected: float) -> Scene:
    """``expected`` is the objects' length in pixels, if the statement is true. Only a scout can refute it."""
    usual = _usual_length(detector)
    as_stated = _enlarged(scene, usual / expected, str(stated))
    if stated.is_possible and not _scout_of(detector):
        return as_stated
    seen = _seen(scene, raster, detector, expected if stated.is_possible and not as_stated.uncountable else None)
    if stated.is_possible and not _refutes(seen, expected):
        return as_stated
    return _as_seen(scene, detector, seen, f"; that rules out {stated}" * stated.is_firm)


def _seen(scene: Scene, raster: Raster, detector: TileDetector, expected: float | None = None) -> Estimate:
    if scout := _scout_of(detector):
        return estimate_length(Looker(raster, detector, scout, scene.squeeze), _usual_length(detector), expected)
    length = probe_object_length(raster, detector, _usual_length(detector))
    return Estimate(length, _FAINT if length else 0.0)


def _as_seen(scene: Scene, detector: TileDetector, seen: Estimate, remark: str) -> Scene:
    usual = _usual_length(detector)
    if _scout_of(detector):
        scene = replace(scene, trust=float(np.interp(seen.support, *_TRUST_BY_SUPPORT)))
    if seen.is_coarse and seen.support < _CLEAR:
        return replace(scene, uncountable="the imagery is too coarse to count: it shows specks that may be vehicles")
    if seen.length and seen.support >= (_COARSE if seen.length * _MOST_SCALE < usual else _FAINT):
        reason = f"a {detector.spec.classes[0]} here is about {seen.length:.0f} pixels long{remark}"
        return _enlarged(scene, usual / seen.length, reason)
    return replace(scene, scale_reason=f"the model's own, as it found nothing at any scale{remark}")


def _scout_of(detector: TileDetector) -> Scout | None:
    return getattr(detector, "scout", None)


def _usual_length(detector: TileDetector) -> float:
    assert detector.spec.object_length
    return detector.spec.object_length


def _refutes(seen: Estimate, expected: float) -> bool:
    if not seen.length or abs(math.log2(seen.length / expected)) < _AGREEMENT_OCTAVES:
        return False
    return seen.support >= _REFUTING + 2 * seen.expected_support


def _enlarged(scene: Scene, factor: float, reason: str, own_scale: float = 1.0) -> Scene:
    if factor > _MOST_SCALE:
        finer = f"it must be {math.ceil(10 * factor / _MOST_SCALE) / 10:g} times as fine"
        return replace(scene, uncountable=f"the imagery is too coarse to count ({reason}); {finer}")
    octaves = math.log2(factor * own_scale)
    octaves = round(octaves) if abs(octaves - round(octaves)) < _SNAP_OCTAVES else octaves
    return replace(scene, scale=2.0**octaves, scale_reason=reason)
