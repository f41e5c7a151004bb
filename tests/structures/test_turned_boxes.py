"""Labels move with their pixels under every stock geometric transform."""

import random

import cv2
import numpy as np
import pytest
import shapely
import torch
from mmdet.registry import DATASETS
from mmengine import init_default_scope

from mmaerial.models.dense_heads.targets import Objects
from mmaerial.structures import TurnedBoxes
from tests.helpers import painted, polygon_iou, rectangle, save
from tests.training import needs_mmrotate

pytestmark = pytest.mark.upstream
CAR = rectangle(120, 132, 60, 24, 0.5)
SIZE = {"img_scale": (160, 160)}
TURNING = {"prob": 1.0, "rotate_type": "mmrotate.Rotate"}
TRANSFORMS = [
    *({"type": "RandomFlip", "prob": 1.0, "direction": way} for way in ("horizontal", "vertical", "diagonal")),
    {"type": "Resize", "scale": (200, 130)},
    {"type": "RandomResize", "scale": (160, 160), "ratio_range": (0.7, 1.6), "keep_ratio": True},
    {"type": "RandomChoiceResize", "scales": [(128, 128), (224, 224)]},
    {"type": "FixShapeResize", "width": 200, "height": 140, "keep_ratio": True},
    {"type": "RandomCrop", "crop_size": (140, 130)},
    {"type": "MinIoURandomCrop", "min_crop_size": 0.8},
    {"type": "Pad", "size": (200, 200)},
    {"type": "Expand", "prob": 1.0, "ratio_range": (1.2, 2)},
    {"type": "RandomShift", "prob": 1.0, "max_shift_px": 20},
    {"type": "RandomAffine", "max_rotate_degree": 60, "scaling_ratio_range": (0.8, 1.2)},
    *({"type": name, "prob": 1.0, "level": 5} for name in ("Rotate", "ShearX", "ShearY", "TranslateX", "TranslateY")),
    {"type": "Mosaic", **SIZE},
    {"type": "CachedMosaic", **SIZE},
    {"type": "MixUp", **SIZE, "ratio_range": (0.9, 1.1)},
    pytest.param({"type": "mmrotate.RandomRotate", **TURNING}, marks=needs_mmrotate),
    pytest.param({"type": "mmrotate.RandomChoiceRotate", "angles": [30, 75], **TURNING}, marks=needs_mmrotate),
]


@pytest.fixture(scope="module")
def one_car(tmp_path_factory):
    """With an outline under `oriented`, and with an upright label under `upright`."""
    root = tmp_path_factory.mktemp("cars")
    x1, y1, x2, y2 = CAR.bounds
    rows = {"oriented": np.ravel(CAR.exterior.coords[:4]), "upright": [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]}
    for kind, row in rows.items():
        save(root / kind / "images/a.png", painted(256, 256, [CAR], [(255, 0, 0)], 114))
        (root / kind / "labels").mkdir()
        np.savetxt(root / kind / "labels/a.txt", [[0, *np.divide(row, 256)]], "%g")
    return root


def whole_labels(root, transform, box_type=None, count=12):
    """What the head reads of each label that lies inside its crop, and the red pixels near it."""
    init_default_scope("mmdet")
    np.random.seed(0), random.seed(0)
    loading = [{"type": "LoadAnnotations", "box_type": box_type}] if box_type else []
    crop = {"size": 160, "angles": "any", "near_object": 1}
    scenes = {"type": "mmaerial.SceneDataset", "data_root": str(root), "crop": crop, "pipeline": loading}
    steps = [transform, {"type": "mmaerial.PackCropInputs"}]
    dataset = DATASETS.build({"type": "MultiImageMixDataset", "dataset": scenes, "pipeline": steps})
    for _ in range(50 * count):
        item = dataset[0]
        image = item["inputs"].permute(1, 2, 0).numpy().astype(int)
        mask = (image[..., 2] - image[..., 0] > 90).astype(np.uint8)
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        blobs = [shapely.multipoints(points[:, 0] + 0.5).convex_hull.buffer(0.5) for points in outlines]
        objects = Objects.of([item["data_samples"].gt_instances], True, "cpu")
        for rect, is_oriented in zip(objects.rects.tolist(), objects.is_oriented.tolist(), strict=True):
            label = rectangle(*rect)
            if shapely.box(0, 0, *mask.shape[::-1]).contains(label):
                yield label, is_oriented, max(blobs, key=lambda blob: polygon_iou(blob, label))
                if not (count := count - 1):
                    return
    pytest.fail("too few labels came through")


@pytest.mark.parametrize("transform", TRANSFORMS, ids=lambda step: step["type"])
def test_a_drawn_vehicle_stays_under_its_label(one_car, transform):
    # The median, as a car may have been cut by the first crop, or be pasted over another.
    outlines = list(whole_labels(one_car / "oriented", transform))
    assert all(is_oriented for _, is_oriented, _ in outlines)
    assert np.median([polygon_iou(label, car) for label, _, car in outlines]) > 0.75

    boxes = list(whole_labels(one_car / "upright", transform))
    assert not any(is_oriented for _, is_oriented, _ in boxes)
    assert np.median([label.intersection(car).area / car.area for label, _, car in boxes]) > 0.97
    # Had it been made upright again after the turn, it would have swollen.
    assert np.median([car.area / label.area for label, _, car in boxes]) > 0.85 * CAR.area / CAR.envelope.area


@needs_mmrotate
@pytest.mark.parametrize("box_type", ["rbox", "qbox"])
def test_the_head_reads_mmrotates_boxes_as_outlines(one_car, box_type):
    outlines = list(whole_labels(one_car / "oriented", TRANSFORMS[0], box_type))
    assert all(is_oriented and polygon_iou(label, car) > 0.8 for label, is_oriented, car in outlines)


def test_rects_are_the_smallest_around_any_quad():
    corners = np.random.default_rng(0).uniform(-6, 6, (200, 4, 2)) + np.array([[0, 0], [50, 0], [50, 25], [0, 25]])
    boxes = TurnedBoxes(corners.reshape(-1, 8))
    boxes.rotate_((5, 5), 100)
    for rect, quad in zip(boxes.rects.tolist(), shapely.polygons(boxes.corners.numpy()), strict=True):
        assert rect[2] >= rect[3] and rectangle(*rect).buffer(1e-4).contains(quad)
        sides = np.diff(quad.exterior.coords, axis=0)
        trials = [shapely.affinity.rotate(quad, -np.arctan2(y, x), use_radians=True).envelope.area for x, y in sides]
        assert rect[2] * rect[3] == pytest.approx(min(trials), 1e-5)


def test_turns_follow_boxes_that_are_resized_after_packing():
    envelopes, turns = map(torch.from_numpy, TurnedBoxes([[50.0, 40, 30, 10, 0.4]]).split_turns())
    assert TurnedBoxes.from_turns(envelopes * 2, turns).rects == pytest.approx(
        torch.tensor([[100, 80, 60, 20, 0.4]]), 1e-4
    )
