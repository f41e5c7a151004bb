import numpy as np
import pytest
import shapely

from mmaerial.evaluation.matching import Comparison
from mmaerial.workflows.export.thresholds import Trials
from tests.helpers import as_detections


@pytest.mark.parametrize(
    ("weakest", "threshold"),
    [(3.0, -1.8), (-2.0, -2.5), (-8.0, None)],
    ids=["a sure scout keeps a margin", "a doubtful one is asked for less", "a blind one steps aside"],
)
def test_the_scout_hides_no_true_positive(weakest, threshold):
    cars = [shapely.box(30 * n, 0, 30 * n + 24, 10) for n in range(20)]
    found = as_detections([*cars, shapely.box(0, 50, 24, 60)], scores=0.9)  # the last is a false positive
    presences = np.array([*[4.0] * 19, weakest, -20.0])
    trials = Trials([Comparison.of(found, as_detections(cars), oriented=False)], [presences], 0.3)
    assert trials.scout_threshold(0.5) == threshold
