import os

import mmengine
import numpy as np
import pytest
import shapely
import torch

from mmaerial import InputError
from mmaerial.evaluation.result_files import read_results
from mmaerial.tiling.tiles import Tiling
from tests.helpers import assert_same_objects, rectangle


class Errand:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def instances(boxes, label=0):
    table = torch.tensor([[*box, 0.75] for box in boxes]).reshape(len(boxes), -1 if boxes else 5)
    return {"bboxes": table[:, :-1], "scores": table[:, -1].bfloat16(), "labels": torch.full((len(boxes),), label)}


def test_a_dump_is_read_and_nothing_in_it_runs(tmp_path):
    samples = [
        {
            "img_path": "a.png",
            "pred_instances": instances([[5, 5, 25, 15], [0, 0, 4, 4]], 1),
            "x": Errand(tmp_path / "ran"),
        },
        {"img_path": "b.png", "pred_instances": instances([[50, 40, 30, 10, 0.5]])},
        {"img_path": "c.png", "pred_instances": instances([])},
    ]
    mmengine.dump(samples, tmp_path / "out.pkl")
    upright, turned, empty = read_results(tmp_path / "out.pkl", ["car", "bus"]).values()
    assert (upright.names, upright.scores.tolist(), len(empty)) == (["bus", "bus"], [0.75, 0.75], 0)
    assert upright.boxes.tolist() == [[5, 5, 25, 15], [0, 0, 4, 4]]
    assert_same_objects(turned, [rectangle(50, 40, 30, 10, 0.5)])
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="has more classes"):
        read_results(tmp_path / "out.pkl", ["car"])


def test_dumped_tiles_are_merged_into_their_scene(tmp_path):
    tiling, cars = (
        Tiling(300, 100, 200, 60, scale=np.float64(1)),
        [[20, 20, 50, 35], [150, 60, 180, 75], [260, 5, 290, 20]],
    )
    samples = []
    for tile in range(len(tiling.grid)):
        x, _, width, height = tiling.grid.window(tile)
        seen = [[x1 - x, y1, x2 - x, y2] for x1, y1, x2, y2 in cars if x <= x1 and x2 <= x + width]
        valid = np.tile(np.arange(x, x + width) < 250, (height, 1)) if tile else None
        place = {"img_path": "a.png", "tile": tile, "tiling": tiling, "valid": valid, "classes": ("van",)}
        samples.append({**place, "pred_instances": instances(seen)})
    assert sum(len(sample["pred_instances"]["scores"]) for sample in samples) == 4
    mmengine.dump(samples, tmp_path / "out.pkl")
    found = read_results(tmp_path / "out.pkl", ["car"])["a.png"]
    assert found.counts() == {"van": 2}
    assert_same_objects(found, [shapely.box(*car) for car in cars[:2]])


@pytest.mark.parametrize("content", [b"", b"image,label\n", b"\x80\x02}q\x00X\x01\x00\x00\x00aq\x01K\x01s."])
def test_another_file_is_refused(tmp_path, content):
    (tmp_path / "out.pkl").write_bytes(content)
    with pytest.raises(InputError, match="is not what MMDetection's test script dumps"):
        read_results(tmp_path / "out.pkl", ["car"])
