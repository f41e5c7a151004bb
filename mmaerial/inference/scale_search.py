"""How long a scene's objects are: the networks look at it an octave apart, and their detections vote."""

from typing import NamedTuple

import numpy as np

from mmaerial.inference.scouting import Level, Looker
from mmaerial.scenes import geometry
from mmaerial.scenes.detections import Detections

_SCALES = (1 / 8, 1 / 4, 1 / 2, 1, 2)  # an octave apart, as models are trained over an octave
# Each round's windows and chips at a scale, and the support, in sure objects, that ends the search during it.
_ROUNDS = ((2, 8, 3.0), (8, 8, 2.5), (32, 8, 1.5), (128, 8, 1.5))
_DOUBTFUL, _SURE = 0.3, 0.72  # scores
_MOST_FROM_A_CHIP = 1.5  # one place cannot settle it, as it may hold a row of sheds
_SPREAD, _OTHERS_SPREAD = 0.25, 0.4  # of a vote, in octaves
_OTHERS_SAY = 0.2  # lorries are of many lengths, so they decide only where there are no cars
_TRIALS = np.arange(1.5, 9, 0.05)  # octaves of length
_TINY_LOGIT, _TINY_SPOTS = 0.4, 3
_RIVALS, _CHECKED_CHIPS, _MOST_SCALE = 3, 12, 4.5
_PREFERENCE = 0.5  # a power of the length: a picture has more room for small lookalikes than for large ones


class Estimate(NamedTuple):
    """``support`` counts sightings of sure objects. ``is_coarse`` says that the scout saw objects too small to find."""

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
        votes.add(level.look(min(windows, level.affordable_windows), chips), level.scale)
        if votes.support.max() >= enough:
            break
    # At the last scale the scout sees the pixels as they are. Enlarged further, any grain could pass for cars,
    # so the detector looks only where the scout saw tiny ones.
    tiny, beyond = levels[-1].tiny_spots, 2 * _SCALES[-1]
    votes.add(looker.chips(tiny[:_CHECKED_CHIPS, :2], beyond), beyond)
    is_coarse = bool((tiny[:, 2] > _TINY_LOGIT).sum() >= _TINY_SPOTS)

    # Between two scales, objects are too small for one and too large for the other, so try each rival at its own.
    checks = {}
    for length in votes.rivals(1 if votes.support.max() >= _ROUNDS[0][2] else _RIVALS):
        scale = min(usual / length, _MOST_SCALE)
        checks[length] = looker.chips(votes.backers(length), scale)
        votes.add(checks[length], scale)
    if not checks:
        return Estimate(None, 0.0, 0.0, is_coarse)
    best = max(checks, key=lambda length: votes.support_near(length) * length**_PREFERENCE)
    length = _measured(Detections.concatenate(checks[best]), best, looker.squeeze)
    return Estimate(length, votes.support_near(best), votes.support_near(expected) if expected else 0.0, is_coarse)


class _Votes:
    """The ``support`` for each trial length, and the places that give it. An object votes once at a scale."""

    def __init__(self, usual: float, squeeze: tuple[float, float]) -> None:
        self._usual, self._squeeze = usual, squeeze
        self.support = np.zeros(len(_TRIALS))
        self._places: list[np.ndarray] = []
        self._ballots: list[np.ndarray] = []
        self._voters: dict[float, np.ndarray] = {}

    def add(self, chips: list[Detections], scale: float) -> None:
        for found in filter(len, chips):
            centres, voters = geometry.centres(found.quads), self._voters.get(scale, np.zeros((0, 2)))
            is_new = (np.abs(centres[:, None] - voters).max(2) > self._usual / scale / 4).all(1)
            if not is_new.any():
                continue
            found, centres = found[is_new], centres[is_new]
            self._voters[scale] = np.vstack([voters, centres])

            is_first = found.labels == 0
            lengths = np.where(is_first, _lengths(found, self._squeeze), self._usual / scale)
            spreads = np.where(is_first, _SPREAD, _OTHERS_SPREAD)
            weights = ((found.scores - _DOUBTFUL) / (_SURE - _DOUBTFUL)).clip(0.01, 1) ** 3
            weights *= min(1, _MOST_FROM_A_CHIP / weights.sum()) * np.where(is_first, 1, _OTHERS_SAY)
            ballot = weights @ np.exp(-0.5 * ((_TRIALS - np.log2(lengths)[:, None]) / spreads[:, None]) ** 2)
            self.support += ballot
            self._ballots.append(ballot)
            self._places.append(centres[weights.argmax()])

    def support_near(self, length: float) -> float:
        return float(self.support[_is_near(length)].max(initial=0))

    def rivals(self, count: int) -> list[float]:
        """The lengths with most support, well apart."""
        left, lengths = self.support * 2 ** (_TRIALS * _PREFERENCE), list[float]()
        least = left.max() / 20
        while len(lengths) < count and left.max() > least:
            lengths.append(float(2 ** _TRIALS[left.argmax()]))
            left[_is_near(lengths[-1], 0.7)] = 0
        return lengths

    def backers(self, length: float) -> np.ndarray:
        weights = np.array(self._ballots)[:, _is_near(length, 0.1)].max(1)
        order = np.argsort(-weights, kind="stable")[:_CHECKED_CHIPS]
        return np.array(self._places)[order[weights[order] >= weights.max() / 10]]


def _is_near(length: float, octaves: float = 0.4) -> np.ndarray:
    return np.abs(_TRIALS - np.log2(length)) < octaves


def _measured(found: Detections, guess: float, squeeze: tuple[float, float]) -> float:
    """From detections at the guess's own scale, as at a wrong one only the odd sizes show."""
    found = found[found.labels == 0]
    lengths = _lengths(found[found.scores >= 0.7 * found.scores.max(initial=0)], squeeze)
    return float(np.median([guess, *lengths]))


def _lengths(found: Detections, squeeze: tuple[float, float]) -> np.ndarray:
    return np.maximum(geometry.rects(found.quads * squeeze)[:, 2], 1)
