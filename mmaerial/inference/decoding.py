"""From the dense head's map to detections, for torch and for exported models alike.

Each cell holds a logit for each class; the centre's offset from the cell's; the logarithms of length and
width, all in cells; and, if boxes are oriented, a vector that points at twice the angle.
"""

import numpy as np

from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections
from mmaerial.scenes.tile_detector import MIN_SCORE

# The envelopes of cars parked at an angle overlap; their outlines hardly do.
_SAME_OBJECT_IOU = {"upright": 0.5, "oriented": 0.25}
_VOTER_IOU = 0.55


def decode_map(output: np.ndarray, class_count: int, stride: int, min_score: float = MIN_SCORE) -> Detections:
    """Decode one ``(channels, H, W)`` map, with one detection for each object, best first."""
    floor = np.clip(min_score, 1e-4, 1 - 1e-4)
    best = output[:class_count].max(0)
    rows, columns = np.nonzero(best >= np.log(floor / (1 - floor)))
    if not len(rows):
        return Detections()
    order = np.argsort(-best[rows, columns], kind="stable")
    rows, columns = rows[order], columns[order]
    cells = output[:, rows, columns].astype(float)
    scores, labels = 1 / (1 + np.exp(-cells[:class_count].max(0))), cells[:class_count].argmax(0)
    boxes = cells[class_count:]
    boxes[0] += columns + 0.5
    boxes[1] += rows + 0.5

    leader, other, iou = _overlaps(_rects(boxes))
    rivals = (leader < other) & (iou > _SAME_OBJECT_IOU["oriented" if len(boxes) > 4 else "upright"])
    kept = _survivors(len(scores), leader[rivals], other[rivals])

    # Cells that agree on a box vote on it.
    votes = kept[leader] & (iou > _VOTER_IOU)
    leader, other = leader[votes], other[votes]
    weights = scores[other] ** 2
    totals = np.bincount(leader, weights, len(scores))[kept]
    voted = np.stack([np.bincount(leader, weights * values[other], len(scores))[kept] / totals for values in boxes])
    return Detections.of(geometry.quads_from_rects(_rects(voted)) * stride, scores[kept], labels[kept])


def _rects(boxes: np.ndarray) -> np.ndarray:
    angle = np.arctan2(boxes[5], boxes[4]) / 2 if len(boxes) > 4 else np.zeros(boxes.shape[1])
    return np.stack([*boxes[:2], *np.exp(boxes[2:4].clip(-4, 6)), angle], 1)


def _overlaps(rects: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair each rect with those centred in or by its envelope, and give their IoU at the first one's angle."""
    x, y, length, width, angle = np.ascontiguousarray(rects.T)
    cos, sin = np.cos(angle), np.sin(angle)
    reach_x, reach_y = (length * abs(cos) + width * abs(sin)) / 2, (length * abs(sin) + width * abs(cos)) / 2
    leader, other = _near_pairs(x, y, reach_x, reach_y)
    dx, dy, cos, sin = x[other] - x[leader], y[other] - y[leader], cos[leader], sin[leader]
    shared = np.ones(len(leader))
    for side, offset in ((length, dx * cos + dy * sin), (width, dy * cos - dx * sin)):
        a, b = side[leader], side[other]
        shared *= np.clip((a + b) / 2 - np.abs(offset), 0, np.minimum(a, b))
    area = length * width
    return leader, other, shared / (area[leader] + area[other] - shared)


def _near_pairs(
    x: np.ndarray, y: np.ndarray, reach_x: np.ndarray, reach_y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point with all within its reach, by bisection along rows of cells, which beats an STRtree."""
    row_length = np.ptp(x) + 2 * reach_x.max() + 1
    places = np.floor(y) * row_length + x
    order = places.argsort()
    first, last = (np.floor(np.clip(y + side * reach_y, y.min(), y.max())).astype(int) for side in (-1, 1))
    point, row = _ranges(first, last + 1)
    ends = (np.searchsorted(places[order], row * row_length + (x + side * reach_x)[point]) for side in (-1, 1))
    search, near = _ranges(*ends)
    return point[search], order[near]


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members of many ranges, after the number of the range that each is from."""
    counts = stops - starts
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (stops - counts.cumsum())[owners]


def _survivors(count: int, stronger: np.ndarray, weaker: np.ndarray) -> np.ndarray:
    """Greedy suppression, as the fixed point of "kept unless a kept, stronger rival exists"."""
    kept = np.ones(count, bool)
    while True:
        again = np.ones(count, bool)
        again[weaker[kept[stronger]]] = False
        if (again == kept).all():
            return kept
        kept = again
