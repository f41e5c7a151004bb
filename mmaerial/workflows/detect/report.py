"""A count as a report: which images share a map, and where all lies on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from mmaerial.geo.footprints import projected
from mmaerial.geo.local_plane import LocalPlane
from mmaerial.scenes.detections import Detections
from mmaerial.utils.atomic_writes import staged
from mmaerial.visualization.backdrops import Piece, backdrop_side, clustered, mosaics
from mmaerial.visualization.survey_report import MapSheet, survey_page
from mmaerial.workflows.detect.counting import Count, CountedScene
from mmaerial.workflows.detect.journal import Journal

_SITE_GAP = 0.02  # degrees: imagery more than about twice this apart gets a map of its own

_Sheet = tuple[MapSheet, list[Piece]]


def write_report(journal: Journal, provenance: Mapping[str, str], count: Count, path: Path) -> None:
    on_earth = [scene for scene in count.counted if scene.surveyed.footprint]
    sites = [[on_earth[n] for n in site] for site in clustered([s.surveyed.footprint for s in on_earth], _SITE_GAP)]
    others = [scene for scene in count.scenes if not scene.surveyed.footprint]
    drafts = [
        *(sheet for n, site in enumerate(sites) for sheet in _site_sheets(count, journal, site, n, len(sites) > 1)),
        *(_image_sheet(journal, scene, number) for number, scene in enumerate(others, len(sites))),
    ]
    pictures = mosaics([pieces for _, pieces in drafts], backdrop_side(len(count.scenes) + len(count.uncounted)))
    sheets = [sheet._replace(mosaics=own) for (sheet, _), own in zip(drafts, pictures, strict=True)]
    page = survey_page(
        f"Vehicle count: {path.stem}",
        count.totals,
        count.zone_table,
        count.notes,
        sheets,
        count.not_in_count,
        provenance,
    )
    with staged(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")


def _site_sheets(
    count: Count, journal: Journal, scenes: Sequence[CountedScene], site: int, is_one_of_several: bool
) -> Iterator[_Sheet]:
    """One for each visit, north up, in metres from the site's middle."""
    area = shapely.box(*shapely.total_bounds([scene.surveyed.footprint for scene in scenes]))
    plane = LocalPlane(area.centroid.x, area.centroid.y)

    def from_degrees(points: np.ndarray) -> np.ndarray:
        return plane.from_degrees(points) * [1, -1]

    def from_pixels(scene: CountedScene, points: np.ndarray) -> np.ndarray:
        assert scene.scene.georeference is not None
        return from_degrees(scene.scene.georeference.to_degrees(points))

    zones = {}
    if count.zones and count.zones.is_on_earth:
        near = count.zones.touching(area.buffer(_SITE_GAP))
        outlines = shapely.transform(count.zones.outlines[near], from_degrees)
        zones = {count.zones.names[number]: outline for number, outline in zip(near, outlines, strict=True)}
    for visit in sorted({scene.surveyed.visit for scene in scenes}):
        members = [scene for scene in scenes if scene.surveyed.visit == visit]
        best = [(scene, scene.found[scene.is_best]) for scene in members]
        vehicles = Detections.concatenate([replace(found, quads=from_pixels(s, found.quads)) for s, found in best])
        pieces = [
            piece
            for scene in members
            for piece in _pieces(
                journal, scene, partial(from_pixels, scene), projected(scene.surveyed.footprint, from_degrees)
            )
        ]
        title = (visit or "undated") + (f", around {members[0].image.name}" if is_one_of_several else "")
        yield MapSheet(title, site, visit, True, vehicles, zones), pieces


def _image_sheet(journal: Journal, scene: CountedScene, site: int) -> _Sheet:
    """An image with no place on the Earth is a map of its own, in pixels."""
    title = f"{scene.image}{' (not in the count)' if scene.left_out else ''}"
    frame = shapely.box(0, 0, scene.scene.width, scene.scene.height)
    return MapSheet(title, site, scene.surveyed.visit, False, scene.found, {}), _pieces(
        journal, scene, np.asarray, frame
    )


def _pieces(
    journal: Journal, scene: CountedScene, to_map: Callable[[np.ndarray], np.ndarray], outline: shapely.Geometry
) -> list[Piece]:
    """The scene's backdrop, if it has one."""
    window = journal.backdrop_window(scene.key)
    if window is None:
        return []
    if window[2:] != (scene.scene.width, scene.scene.height):
        x, y, width, height = window
        outline = outline.intersection(projected(shapely.box(x, y, x + width, y + height), to_map))
    return [Piece(window, partial(journal.backdrop_jpeg, scene.key), to_map, outline)] if outline.area else []
