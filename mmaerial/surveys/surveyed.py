"""An image, before and after it has been compared with the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely

from mmaerial.geo.cameras import PhotoPlacement
from mmaerial.geo.footprints import projected
from mmaerial.geo.local_plane import unwrapped
from mmaerial.rasters.locations import Location
from mmaerial.scenes.detections import Detections
from mmaerial.surveys.views import View

if TYPE_CHECKING:
    from mmaerial.geo.georeference import Georeference


@dataclass(eq=False)
class Surveyed:
    """
    Attributes:
        placement: where its pixels lie, or None, and then ``lacks`` says why.
        time: see :func:`capture_times`.
        date: of the image, or of the start of its flight; or empty.
        visit: counts may be added up only within one visit. It is the date, followed by a time or
            a file's name where one place was seen more than once that day.
        vehicles: each detection's vehicle, numbered from 1 through the job. It is 0 for one that does not
            count: a car that has moved on, or a false alarm that better views contradict.
        is_best: true for one detection of each vehicle, in the image that saw it best.
        views: how many images saw each detection's vehicle.
        occasion: where photos with no place show one scene at several times, which of those it is, from 1.
    """

    image: Location
    found: Detections
    view: View
    placement: "Georeference | PhotoPlacement | None"
    time: str
    date: str
    visit: str
    vehicles: np.ndarray
    is_best: np.ndarray
    views: np.ndarray
    occasion: int = 0

    @classmethod
    def alone(cls, image: Location, found: Detections, view: View, time: str) -> "Surveyed":
        """As if there were no other image."""
        assert found.scene is not None
        tags, count, date = view.tags, len(found), time[:10]
        by_tags = PhotoPlacement(tags.camera, tags.plane) if tags.camera and tags.plane and tags.has_height else None
        identities = np.arange(1, count + 1), np.ones(count, bool), np.ones(count, np.int64)
        return cls(image, found, view, found.scene.georeference or by_tags, time, date, date, *identities)

    @property
    def is_located(self) -> bool:
        """Whether it can be set beside others on the ground, as a photo of unknown height still may."""
        return bool(self.placement or self.view.camera)

    @property
    def lacks(self) -> str:
        return "" if self.placement else self.view.lacks

    @cached_property
    def footprint(self) -> shapely.Geometry | None:
        """The ground that it shows, in degrees. Across the antimeridian its longitudes run on past 180."""
        placement, scene = self.placement, self.found.scene
        if not (placement and placement.is_on_earth and scene):
            return None

        def to_degrees(pixels: np.ndarray) -> np.ndarray:
            degrees = placement.to_degrees(pixels)
            return unwrapped(degrees, degrees[0, 0]) if len(degrees) else degrees

        return projected(self.view.outline(scene.width, scene.height), to_degrees)
