"""From predictions on a scene dataset's tiles to whole scenes, merged as the detector merges them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from mmaerial.formats import LabelledScene
from mmaerial.scenes.detections import Detections
from mmaerial.structures import as_detections
from mmaerial.tiling.tiles import Tiling


@dataclass(frozen=True)
class TileResult:
    scene: tuple[str, int]
    tile: int
    tiling: Tiling
    found: Detections  # on the grid
    labels: LabelledScene | None  # with one tile of each scene

    @classmethod
    def of(cls, sample: dict) -> "TileResult":
        tile, tiling = sample["tile"], sample["tiling"]
        found = tiling.place(tile, as_detections(sample["pred_instances"]), sample["valid"])
        return cls((sample["img_path"], sample["scene"]), tile, tiling, found, sample["scene_labels"])


def merged_scenes(results: Iterable[TileResult]) -> list[tuple[Detections, LabelledScene]]:
    """One scene's tiles land on several ranks, so this must follow the gather. Absent tiles are empty."""
    scenes: dict[tuple, list[TileResult]] = defaultdict(list)
    for result in results:
        scenes[result.scene].append(result)
    return [(_merged(tiles), next(tile.labels for tile in tiles if tile.labels)) for tiles in scenes.values()]


def _merged(tiles: list[TileResult]) -> Detections:
    found, tiling = {result.tile: result.found for result in tiles}, tiles[0].tiling
    rows = (
        [found.get(tile, Detections()) for tile in tiling.grid.tiles_in_row(row)] for row in range(tiling.grid.rows)
    )
    return Detections.concatenate(list(tiling.merge(rows)))
