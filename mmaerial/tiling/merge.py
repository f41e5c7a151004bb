"""The edge-aware merge of tile results.

1. A detection that no other tile could have seen is final, with no comparison.
2. Two detections from different tiles are one object if they agree *inside the area that both tiles saw*.
   A whole car and a sliver of it agree there completely; close neighbours do not.
3. A detection that touches an inner edge of its tile is a fragment. It yields to a whole detection of the
   same object. Where no tile saw the object whole, its fragments are joined.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import shapely

from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.tiling.grid import TileGrid

# Inside the shared area: the IoU that makes two detections one object, and the share of a fragment that
# makes it part of another detection.
MIN_IOU, MIN_COVER = 0.3, 0.6
EDGE_MARGIN = 2.0  # networks end a cut object this many pixels short of the edge


def merge_rows(grid: TileGrid, rows: Iterable[Sequence[Detections]]) -> Iterator[Detections]:
    """Take each row of tile results, in scene pixels, and give the objects that the row completes."""
    waiting = Detections()
    waiting_tiles: np.ndarray = np.zeros(0, int)
    for row, results in enumerate(rows):
        found = Detections.concatenate(results)
        tiles = np.repeat(grid.tiles_in_row(row), [len(result) for result in results])
        on_seam = _nears_inner_edge(grid, found.boxes, tiles, grid.overlap)

        seam = Detections.concatenate([found[on_seam], waiting])
        tiles = np.concatenate([tiles[on_seam], waiting_tiles])
        groups = _components(len(seam), *_links(grid, seam, tiles))

        next_top = (row + 1) * grid.stride if row + 1 < grid.rows else np.inf
        waits = np.isin(groups, groups[seam.boxes[:, 3] >= next_top])
        waiting, waiting_tiles = seam[waits], tiles[waits]
        yield Detections.concatenate([found[~on_seam], _resolve(grid, seam[~waits], tiles[~waits], groups[~waits])])


def _nears_inner_edge(grid: TileGrid, boxes: np.ndarray, tiles: np.ndarray, distance: float) -> np.ndarray:
    x1, y1, x2, y2 = grid.boxes(tiles).T
    return (
        (x1 > 0) & (boxes[:, 0] <= x1 + distance)
        | (y1 > 0) & (boxes[:, 1] <= y1 + distance)
        | (x2 < grid.width) & (boxes[:, 2] >= x2 - distance)
        | (y2 < grid.height) & (boxes[:, 3] >= y2 - distance)
    )


def _is_cut(grid: TileGrid, boxes: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    return _nears_inner_edge(grid, boxes, tiles, min(EDGE_MARGIN, grid.overlap / 4))


def _links(grid: TileGrid, found: Detections, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs that are one object. A detection has at most one partner in each other tile."""
    boxes = found.boxes
    a, b = geometry.touching_pairs(boxes, boxes)
    across = tiles[a] < tiles[b]
    a, b = a[across], b[across]
    shared = _common_boxes(grid.boxes(tiles[a]), grid.boxes(tiles[b]))
    iou, cover = _agreement(found.quads[a], found.quads[b], geometry.quads_from_boxes(shared))
    cut = _is_cut(grid, boxes, tiles)
    # Upright boxes around the two ends of a slanted lorry share little, but meet across the whole seam.
    reaches = np.abs(_common_boxes(_common_boxes(boxes[a], boxes[b]), shared) - shared) <= EDGE_MARGIN
    bridges = cut[a] & cut[b] & (cover > 0) & (reaches[:, :2] & reaches[:, 2:]).any(1)
    alike = (iou >= MIN_IOU) | (cut[a] | cut[b]) & (cover >= MIN_COVER) | bridges

    # A fragment of a lorry may look like a car, so classes only break ties.
    order = np.argsort(-(iou + cover + 0.2 * (found.labels[a] == found.labels[b])), kind="stable")
    order = order[alike[order]]
    a, b = a[order], b[order]
    seats_a, seats_b = a * len(grid) + tiles[b], b * len(grid) + tiles[a]
    linked = np.zeros(len(a), bool)
    free: np.ndarray = np.arange(len(a))
    while len(free):
        best = free[np.intersect1d(_firsts(seats_a[free]), _firsts(seats_b[free]), assume_unique=True)]
        linked[best] = True
        free = free[~np.isin(seats_a[free], seats_a[best]) & ~np.isin(seats_b[free], seats_b[best])]
    return a[linked], b[linked]


def _common_boxes(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    low = np.maximum(boxes[:, :2], others[:, :2])
    return np.hstack([low, np.maximum(low, np.minimum(boxes[:, 2:], others[:, 2:]))])


def _agreement(quads: np.ndarray, others: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inside ``shared``: the IoU, and how much of the smaller lies in the other."""
    both = geometry.common_areas(quads, others, shared)
    one, other = geometry.common_areas(quads, shared), geometry.common_areas(others, shared)
    return both / np.maximum(one + other - both, 1e-12), both / np.maximum(np.minimum(one, other), 1e-12)


def _components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    groups = np.arange(count)
    while (groups[a] != groups[b]).any():
        np.minimum.at(groups, a, groups[b])
        np.minimum.at(groups, b, groups[a])
    return groups


def _resolve(grid: TileGrid, found: Detections, tiles: np.ndarray, groups: np.ndarray) -> Detections:
    """One detection for each group."""
    boxes = found.boxes
    cut = _is_cut(grid, boxes, tiles)
    order = np.lexsort((-found.scores, cut, groups))
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    leaders = order[starts]
    merged = found[leaders]
    for index in np.flatnonzero(cut[leaders] & (sizes > 1)):
        members = order[starts[index] : starts[index] + sizes[index]]
        merged.quads[index] = _join(found.quads[members], grid.boxes(tiles[members]))

    stray = cut[leaders] & (sizes == 1)
    stray[stray] = _seen_whole_elsewhere(grid, boxes[leaders[stray]], tiles[leaders[stray]])
    return merged[~stray]


def _seen_whole_elsewhere(grid: TileGrid, boxes: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """Whether another tile held each box clear of its own edges. Its silence then outweighs a fragment."""
    row, column = np.divmod(tiles, grid.columns)
    seen = np.zeros(len(boxes), bool)
    for down, right in np.ndindex(3, 3):
        other = (row + down - 1).clip(0, grid.rows - 1) * grid.columns + (column + right - 1).clip(0, grid.columns - 1)
        seen |= ~_nears_inner_edge(grid, boxes, other, max(EDGE_MARGIN, grid.overlap / 4))
    return seen


def _join(fragments: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    points = fragments.reshape(-1, 2)
    if geometry.are_upright(fragments):
        return geometry.quads_from_boxes([*points.min(0), *points.max(0)])[0]
    # The box around a cut-off corner sticks out of the object: keep what every tile that saw it agrees on.
    pieces, views = shapely.convex_hull(shapely.multipoints(fragments)), shapely.box(*tiles.T)
    seen = shapely.union_all(shapely.intersection(pieces, views))
    agreed = seen.difference(shapely.union_all(shapely.difference(views, shapely.buffer(pieces, 1e-3, quad_segs=1))))
    return geometry.quad_around(shapely.get_coordinates(agreed) if agreed.area > seen.area / 2 else points)


def _firsts(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_index=True)[1]
