"""A series' own distribution, as a map between its values and standard normal scores (Gaussian anamorphosis)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ocean_gapfill.core.panel import Floats

SCORE_STEP = 0.25
FARTHEST_SCORE = 12.0  # to which the tails are continued
TAIL_SCORES = 1.0  # the tails go on with the slope of the outermost scores, over this range


@dataclass(frozen=True)
class Marginal:
    """The `values` at rising `scores`, with straight lines between. Values are equal where many readings are."""

    scores: Floats
    values: Floats

    @classmethod
    def of(cls, readings: Floats) -> "Marginal":
        known = np.sort(readings[~np.isnan(readings)])
        extreme = ndtri(len(known) / (len(known) + 1)) + SCORE_STEP
        scores = np.linspace(-extreme, extreme, 2 * int(np.ceil(extreme / SCORE_STEP)) + 1)
        # Equal readings are a sensor's rounding, and stand at their mean rank. At either end they are a floor or a
        # ceiling that the series rests on, as rain does on zero, and keep all their ranks.
        first = np.flatnonzero(np.diff(known, prepend=-np.inf))
        last = np.r_[first[1:], len(known)] - 1
        ranks = (first + last) / 2
        ranks[0], ranks[-1] = last[0], first[-1]
        values = np.interp(ndtr(scores) * (len(known) + 1) - 1, ranks, known[first])

        span = min(TAIL_SCORES, extreme)
        inner = np.interp([span - extreme, extreme - span], scores, values)
        farthest = values[[0, -1]] + (values[[0, -1]] - inner) * (FARTHEST_SCORE - extreme) / span
        return cls(np.r_[-FARTHEST_SCORE, scores, FARTHEST_SCORE], np.r_[farthest[0], values, farthest[1]])

    def value(self, score: Floats) -> Floats:
        return np.interp(score, self.scores, self.values)

    def score(self, value: Floats) -> Floats:
        """A value that many readings share gets their mean score."""
        distinct, index = np.unique(self.values, return_inverse=True)
        share = np.bincount(index, ndtr(self.scores)) / np.bincount(index)
        own = np.bincount(index, self.scores) / np.bincount(index)
        return np.interp(value, distinct, np.where(np.bincount(index) > 1, ndtri(share.clip(1e-9, 1 - 1e-9)), own))

    @property
    def rests_on_a_bound(self) -> bool:
        return bool(self.values[0] == self.values[1] or self.values[-2] == self.values[-1])
