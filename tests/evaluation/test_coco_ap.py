import json

import numpy as np
import pytest

from mmaerial import Detections
from mmaerial.evaluation.results import Evaluation
from mmaerial.formats import read_labels
from mmaerial.scenes.geometry import quads_from_boxes

KEYS = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large")
CLASSES = ("car", "bus", "unused")


def packed_set(random):
    """Whole pixels and coarse scores, so that IoUs and scores tie; objects overlap, so that detections compete."""
    annotations, results = [], []
    for image in (9, 2, 5, 7):
        for _ in range(0 if image == 5 else 40):
            side = random.choice([12, 32, 50, 96, 130])
            box = [*(random.integers(0, 8, 2) * side // 6).tolist(), int(side), int(side + random.integers(2) * 4)]
            common = {"image_id": image, "category_id": int(random.choice([4, 6]))}
            area = box[2] * box[3] * float(random.choice([1, 0.7]))
            flags = {"id": len(annotations) + 1, "iscrowd": int(random.random() < 0.05)}
            annotations.append({**common, **flags, "bbox": box, "area": area})
            if random.random() < 0.3:
                x, y, width, height = box
                annotations[-1]["segmentation"] = [[x, y, x + width, y + 3, x + 2, y + height]]
            for _ in range(random.integers(4)):
                shaken = (box + random.integers(-side // 8, side // 8 + 1, 4)).tolist()
                where = {"image_id": 5} if random.random() < 0.05 else {}
                results.append({**common, **where, "bbox": shaken, "score": round(random.random(), 1)})
    images = [{"id": image, "file_name": f"{image}.png"} for image in (9, 2, 5, 7)]
    categories = [{"id": number, "name": name} for number, name in zip((4, 6, 8), CLASSES, strict=True)]
    return {"images": images, "categories": categories, "annotations": annotations}, results


def as_results(entries):
    boxes = np.array([entry["bbox"] for entry in entries], float)
    quads = quads_from_boxes(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]))
    scores, labels, images = ([entry[key] for entry in entries] for key in ("score", "category_id", "image_id"))
    found = Detections.of(quads, scores, np.array(labels) // 2 - 2, classes=CLASSES)
    return {f"{image}.png": found[np.equal(images, image)] for image in set(images)}


@pytest.mark.parametrize("cap", [None, 10])
@pytest.mark.parametrize("seed", range(3))
def test_it_equals_pycocotools(tmp_path, seed, cap):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    content, results = packed_set(np.random.default_rng(seed))
    (tmp_path / "truth.json").write_text(json.dumps(content))
    ours = Evaluation.of("x", as_results(results), read_labels(tmp_path), max_detections=cap).figures["coco"]

    truth = COCO(tmp_path / "truth.json")
    oracle = COCOeval(truth, truth.loadRes(results), "bbox")
    oracle.params.maxDets = [cap or 10**6]
    oracle.evaluate(), oracle.accumulate()
    precision = oracle.eval["precision"][:, :, :2, :, 0]  # IoU, recall, class, size
    parts = (precision[..., 0], precision[0, ..., 0], precision[5, ..., 0], *np.moveaxis(precision, -1, 0)[1:])
    assert 0.01 < ours["ap"] < 0.9
    assert [ours[key] for key in KEYS] == pytest.approx([part[part >= 0].mean() for part in parts], abs=1e-12)
    assert ours["classes"] == pytest.approx(dict(zip(CLASSES, precision[..., 0].mean((0, 1)), strict=False)))
