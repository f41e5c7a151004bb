"""How long a scene's objects are: the networks look at it an octave apart, and their detections vote."""

from typing import NamedTuple

import numpy as np

from mmaerial.inference.scouting import Level, Looker
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections

_SCALES = (1 / 8, 1 / 4, 1 / 2, 1, 2)  # an octave apart, as models are trained over an octave
# Each round's windows and chips at a scale, and the support, in sure objects, that ends the search during it.
_ROUNDS = ((2, 8, 3.0), (8, 8, 2.5), (32, 8, 1.5), (128, 8, 1.5))
_MOST_PIXELS = 2**27  # of the scene, to be read for one scale
_DOUBTFUL, _SURE = 0.3, 0.72  # scores
_MOST_FROM_A_CHIP = 1.5  # one place cannot settle it, as it may hold a row of sheds
_SPREAD, _OTHERS_SPREAD = 0.25, 0.4  # of a vote, in octaves
_OTHERS_SAY = 0.2  # lorries are of many lengths, so they decide only where there are no cars
_TRIALS = np.arange(1.5, 9, 0.05)  # octaves of length
_TINY_LOGIT, _TINY_SPOTS = 0.4, 3
_CHECKED_CHIPS, _MOST_SCALE = 12, 4.5


class Estimate(NamedTuple):
    """``support`` is in sure objects. ``is_coarse`` says that the scout saw objects too small to find."""

    length: float | None
    support: float
    expected_support: float = 0.0
    is_coarse: bool = False


def estimate_length(looker: Looker, usual: float, expected: float | None = None) -> Estimate:
    """The usual pixel length of the model's first class here, which it knows best at ``usual``.

    An ``expected`` length is tried first, and ends the search if the picture bears it out.
    """
    levels = [Level(looker, scale) for scale in _SCALES]
    votes = _Votes(usual, looker.squeeze)
    if expected:
        level = Level(looker, usual / expected)
        for windows, chips, _ in _ROUNDS[:-1]:
            votes.add(level.look(windows, chips), level.scale)
            if (support := votes.support_near(expected)) >= _ROUNDS[-1][2] + 0.5:
                return Estimate(expected, support, support)

    for (windows, chips, enough), level in ((each, level) for each in _ROUNDS for level in levels):
        affordable = max(1, round(_MOST_PIXELS * (level.scale / 1024) ** 2))
        votes.add(level.look(min(windows, affordable), chips), level.scale)
        if votes.support.max() >= enough:
            break
    # At the last scale the scout sees the pixels as they are. Enlarged further, any grain could pass for cars,
    # so the detector looks only where the scout saw tiny ones.
    tiny, beyond = levels[-1].tiny_spots, 2 * _SCALES[-1]
    votes.add(looker.chips(tiny[:_CHECKED_CHIPS, :2], beyond), beyond)
    support, is_coarse = float(votes.support.max()), bool((tiny[:, 2] > _TINY_LOGIT).sum() >= _TINY_SPOTS)
    length = _measured(looker, usual, votes) if support else None
    return Estimate(length, support, votes.support_near(expected) if expected else 0.0, is_coarse)


class _Votes:
    """The ``support`` for each trial length, and the places that give it."""

    def __init__(self, usual: float, squeeze: tuple[float, float]) -> None:
        self._usual, self._squeeze = usual, squeeze
        self.support = np.zeros(len(_TRIALS))
        self._places: list[np.ndarray] = []
        self._ballots: list[np.ndarray] = []

    def add(self, chips: list[Detections], scale: float) -> None:
        for found in filter(len, chips):
            is_first = found.labels == 0
            lengths = np.where(is_first, _lengths(found, self._squeeze), self._usual / scale)
            spreads = np.where(is_first, _SPREAD, _OTHERS_SPREAD)
            weights = ((found.scores - _DOUBTFUL) / (_SURE - _DOUBTFUL)).clip(0.01, 1) ** 3
            weights *= min(1, _MOST_FROM_A_CHIP / weights.sum()) * np.where(is_first, 1, _OTHERS_SAY)
            ballot = weights @ np.exp(-0.5 * ((_TRIALS - np.log2(lengths)[:, None]) / spreads[:, None]) ** 2)
            self.support += ballot
            self._ballots.append(ballot)
            self._places.append(geometry.centres(found.quads)[weights.argmax()])

    def support_near(self, length: float) -> float:
        return float(self.support[np.abs(_TRIALS - np.log2(length)) < 0.5].max(initial=0))

    def backers(self) -> np.ndarray:
        """The places that most back the best length."""
        weights = np.array(self._ballots)[:, self.support.argmax()]
        order = np.argsort(-weights, kind="stable")[:_CHECKED_CHIPS]
        return np.array(self._places)[order[weights[order] > weights.max() / 10]]


def _measured(looker: Looker, usual: float, votes: _Votes) -> float:
    """Measure again at the scale chosen: at a wrong one, only the odd sizes show."""
    length = float(2 ** _TRIALS[votes.support.argmax()])
    found = Detections.concatenate(looker.chips(votes.backers(), min(usual / length, _MOST_SCALE)))
    found = found[found.labels == 0]
    lengths = _lengths(found[found.scores >= 0.7 * found.scores.max(initial=0)], looker.squeeze)
    return float(np.median([length, *lengths]))


def _lengths(found: Detections, squeeze: tuple[float, float]) -> np.ndarray:
    return np.maximum(geometry.rects(found.quads * squeeze)[:, 2], 1)
