"""Choosing the scale at which a scene is searched."""

import math
from dataclasses import replace

from mmaerial.inference.probing import probe_object_length
from mmaerial.rasters.raster import Raster
from mmaerial.scenes.scene import Scene
from mmaerial.scenes.tile_detector import TileDetector
from mmaerial.utils.errors import InputError

_LEAST_OBJECT_PIXELS = 4
_SNAP_OCTAVES = 0.1  # this near to a power of two, resampling costs more than it gains


def choose_scale(
    raster: Raster, detector: TileDetector, scale: float | None, gsd: float | None, camera_gsd: float | None = None
) -> Scene:
    """From the first that applies: ``scale``, ``gsd``, the georeferencing, probing, the model's own scale."""
    spec, georeference = detector.spec, raster.georeference
    scene = Scene(raster.width, raster.height, georeference, spec.scale, scale_reason="the model's own")
    if scale:
        return replace(scene, scale=scale, scale_reason="as given")
    if gsd and not (spec.object_length and spec.object_metres):
        raise InputError("this model does not know its objects' size in metres; give a scale, not a ground resolution")
    if not spec.object_length:
        return scene

    origin = "as given"
    if georeference and georeference.is_on_earth:
        across, down = georeference.pixel_metres(raster.width / 2, raster.height / 2)
        longer = max(across, down)
        scene = replace(scene, squeeze=(round(across / longer, 2), round(down / longer, 2)))
        if not gsd:
            gsd, origin = longer, "from the georeferencing"
    if gsd and spec.object_metres:
        length, reason = spec.object_metres / gsd, f"{gsd:.3g} m a pixel, {origin}"
        if length < _LEAST_OBJECT_PIXELS:
            raise InputError(f"at {reason}, a {spec.classes[0]} is {length:.1f} pixels long: too small to find")
    elif probed := probe_object_length(raster, detector, spec.object_length):
        length, reason = probed, f"by probing, a {spec.classes[0]} here is about {probed:.0f} pixels long"
    else:
        return replace(scene, scale_reason="the model's own, as probing found nothing at any scale")
    return replace(scene, scale=_snapped(spec.object_length / max(length, _LEAST_OBJECT_PIXELS)), scale_reason=reason)


def _snapped(scale: float) -> float:
    octaves = math.log2(scale)
    return 2.0 ** round(octaves) if abs(octaves - round(octaves)) < _SNAP_OCTAVES else scale
