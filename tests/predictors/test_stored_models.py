"""Models that users stored with commit 071f42c still open, and find what they found then."""

import json

import numpy as np
import pytest

from mmaerial import Detector
from tests.helpers import ROOT

pytestmark = pytest.mark.upstream
STORED = ROOT / "tests/fixtures/071f42c"


@pytest.mark.parametrize(
    ("model", "weights", "recorded"),
    [
        ("kestrel_bars.onnx", None, "kestrel_bars.onnx"),
        ("kestrel_bars", None, "kestrel_bars"),
        ("kestrel_from_init.py", "kestrel_bars/iter_300.pth", "kestrel_bars"),
        ("darnet_bars", None, "darnet_bars"),
        ("darnet_inheriting.py", "darnet_bars/best_scene_mAP50_area_iter_150.pth", "darnet_bars"),
    ],
)
def test_it_finds_the_same(model, weights, recorded):
    rows = [row for row in json.loads((STORED / "detections.json").read_text())[recorded] if row["score"] > 0.4]
    found = Detector(STORED / model, weights and STORED / weights, score=0.4).detect(STORED / "bars.png", scale=1.0)
    assert len(found) == len(rows) == 6
    for row in rows:  # within what int8 and bfloat16 differ by from one CPU to another
        gaps = np.linalg.norm(found.quads[:, :, None] - row["quad"], axis=-1).min(2).max(1)
        nearest = gaps.argmin()
        assert gaps[nearest] < 1 and found.names[nearest] == row["name"]
        assert found.scores[nearest] == pytest.approx(row["score"], abs=0.04)
