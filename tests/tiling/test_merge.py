"""The merge, driven by a perfect detector: one that returns each true object clipped to its tile."""

import numpy as np
import pytest
import shapely

from mmaerial import Detections, InputError
from mmaerial.tiling.grid import TileGrid
from mmaerial.tiling.merge import merge_rows
from tests.helpers import as_detections, assert_same_objects, polygon_iou, rectangle, scattered


def merged(grid, objects, oriented=True, fragment_score=0.9, whole_score=0.9):
    def tile_result(tile):
        x, y, width, height = grid.window(tile)
        frame = shapely.box(x, y, x + width, y + height)
        seen = [shape for shape in objects if shape.intersection(frame).area > 1e-9]
        around = shapely.oriented_envelope if oriented else shapely.envelope
        scores = [whole_score if frame.contains(shape) else fragment_score for shape in seen]
        return as_detections([around(shape.intersection(frame)) for shape in seen], scores)

    rows = ([tile_result(tile) for tile in grid.tiles_in_row(row)] for row in range(grid.rows))
    return Detections.concatenate(list(merge_rows(grid, rows)))


@pytest.mark.parametrize(("fragment_score", "whole_score"), [(0.5, 0.9), (0.95, 0.8)])
def test_a_fragment_yields_to_the_whole_car(fragment_score, whole_score):
    found = merged(TileGrid(1180, 640, 640, 100), [shapely.box(628, 100, 673, 118)], False, fragment_score, whole_score)
    assert found.boxes.tolist() == [[628, 100, 673, 118]]
    assert found.scores.tolist() == [whole_score]


@pytest.mark.parametrize("step", [(35 / 2**0.5, -35 / 2**0.5), (0, 35 * 2**0.5)])
@pytest.mark.parametrize("left", [480, 590])
def test_ten_slanted_trucks_across_a_seam_stay_ten(step, left):
    top = 400 if step[1] < 0 else 90
    trucks = [rectangle(left + n * step[0], top + n * step[1], 120, 25, np.pi / 4) for n in range(10)]
    assert_same_objects(merged(TileGrid(1180, 640, 640, 100), trucks), trucks, 0.99)


@pytest.mark.parametrize("centre", [(540, 540), (590, 590), (640, 640), (540, 640)])
def test_a_car_on_the_corner_of_four_tiles_is_one(centre):
    car = [rectangle(*centre, 45, 18, 0.6)]
    assert_same_objects(merged(TileGrid(1180, 1180, 640, 100), car), car)


@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 4, np.pi / 2])
def test_a_lorry_longer_than_the_overlap_is_one(angle):
    lorry = [rectangle(590, 590, 300, 30, angle)]
    assert_same_objects(merged(TileGrid(1180, 1180, 640, 100), lorry), lorry, 0.99)


def test_a_car_cut_by_the_image_edge_is_kept():
    cars = [shapely.box(-20, 100, 25, 118), shapely.box(570, 630, 615, 660), shapely.box(1170, 0, 1200, 18)]
    inside = [car.intersection(shapely.box(0, 0, 1180, 640)) for car in cars]
    assert_same_objects(merged(TileGrid(1180, 640, 640, 100), cars), inside)


def test_a_fragment_that_the_next_tile_does_not_confirm_is_dropped():
    grid = TileGrid(1180, 640, 640, 100)
    doubtful, long = shapely.box(628, 100, 640, 118), shapely.box(500, 300, 640, 330)
    (found,) = merge_rows(grid, [[as_detections([doubtful, long]), Detections()]])
    assert_same_objects(found, [long])


def test_a_fragment_yields_to_a_whole_object_of_another_class():
    fragment, whole = shapely.box(610, 100, 640, 118), shapely.box(610, 100, 700, 118)
    row = [as_detections([fragment], labels=0), as_detections([whole], labels=1)]
    (found,) = merge_rows(TileGrid(1180, 640, 640, 100), [row])
    assert found.labels.tolist() == [1]


@pytest.mark.parametrize("overlap", [640, 700, 0, -5])
def test_an_impossible_overlap_gets_a_message(overlap):
    with pytest.raises(InputError, match="overlap"):
        TileGrid(1000, 1000, 640, overlap)


@pytest.mark.parametrize("kind", ["upright", "oriented", "envelopes of slanted objects"])
@pytest.mark.parametrize("seed", range(30))
def test_any_scene_and_grid_give_each_object_exactly_once(seed, kind):
    random = np.random.default_rng(seed)
    size = int(random.integers(64, 400))
    grid = TileGrid(*random.integers(30, 800, 2).tolist(), size, int(random.integers(1, size * 0.6)))
    objects = scattered(random, grid.width, grid.height, 60, (8, random.choice([40, 120, 300])), kind != "upright")
    frames = shapely.box(*grid.boxes(np.arange(len(grid))).T)
    is_seen_whole = {shape: shapely.contains(frames, shape.buffer(3)).any() for shape in objects}
    # The stated limit: objects whose boxes cover each other are told apart only if some tile sees each whole.
    pieces = [shapely.intersection(frames[shapely.intersects(frames, shape)], shape) for shape in objects]
    boxes = [shapely.union_all(shapely.oriented_envelope(piece)) for piece in pieces]
    boxes = boxes if kind == "oriented" else shapely.envelope(objects)
    is_alone = [shapely.intersects(boxes, box).sum() == 1 for box in boxes]
    objects = [shape for shape, alone in zip(objects, is_alone, strict=True) if alone or is_seen_whole[shape]]
    found = merged(grid, objects, kind == "oriented")
    if kind != "oriented":
        assert_same_objects(found, [shape.envelope for shape in objects], 0.9 if kind != "upright" else 0.999)
        return
    # Boxes around cut-off corners do not fix an outline, so only those that some tile saw whole are exact.
    assert_same_objects(found, objects, 0.25)
    outlines = shapely.polygons(found.quads)
    for shape in filter(is_seen_whole.get, objects):
        assert max(polygon_iou(shape, outline) for outline in outlines) > 0.999
