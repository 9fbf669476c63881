"""A series' own distribution, as a map between its values and standard normal scores (Gaussian anamorphosis)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ocean_gapfill.core.panel import Floats

SCORE_STEP = 0.25
FARTHEST_SCORE = 12.0  # to which the tails are continued
RESTING_SHARE, FEWEST_RESTING = 0.01, 3  # of the readings at the very lowest or highest value, for that to be a bound
# The most extreme readings come from one or two storms, and lie closer together than those of a longer record would.
# So beyond the second of these scores a tail is at least as steep as between them.
TAIL_SCORES = (1.5, 2.5)
BEYOND_RECORD = 0.35  # of the range of the readings: the tails level off so far beyond it
TAIL_KNOTS = 8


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

        many = min(max(int(RESTING_SHARE * len(known)), FEWEST_RESTING), len(known) - 1)
        tail = np.linspace(extreme, FARTHEST_SCORE, TAIL_KNOTS + 1)[1:]
        scores, values = np.r_[-tail[::-1], scores, tail], np.pad(values, TAIL_KNOTS, "edge")
        values = _with_upper_tail(scores, values, extreme, rests=known[-1] == known[-1 - many])
        values = -_with_upper_tail(scores, -values[::-1], extreme, rests=known[0] == known[many])[::-1]
        return cls(scores, np.maximum.accumulate(values))  # rounding must not let them fall

    def value(self, score: Floats) -> Floats:
        return np.interp(score, self.scores, self.values)

    def score(self, value: Floats) -> Floats:
        """A value that many readings share gets the score of their middle rank."""
        distinct = np.unique(self.values)
        first = np.searchsorted(self.values, distinct)
        last = np.searchsorted(self.values, distinct, side="right") - 1
        middle = (ndtr(self.scores[first]) + ndtr(self.scores[last])) / 2
        return np.interp(
            value, distinct, np.where(last > first, ndtri(middle.clip(1e-9, 1 - 1e-9)), self.scores[first])
        )

    @property
    def rests_on_a_bound(self) -> bool:
        return bool(self.values[0] == self.values[1] or self.values[-2] == self.values[-1])


def _with_upper_tail(scores: Floats, values: Floats, extreme: float, rests: bool) -> Floats:
    """Continue the values beyond the readings, unless the series `rests` on its largest."""
    if rests:
        return values
    inner, outer = np.array(TAIL_SCORES) * min(extreme / TAIL_SCORES[1], 1)
    at_inner, at_outer = np.interp([inner, outer], scores, values)
    slope = (at_outer - at_inner) / (outer - inner)
    largest, room = values[-1], BEYOND_RECORD * np.ptp(values) + 1e-300
    values = np.where(scores > outer, np.maximum(values, at_outer + slope * (scores - outer)), values)
    values[-TAIL_KNOTS:] = values[-TAIL_KNOTS - 1] + slope * (scores[-TAIL_KNOTS:] - extreme)
    beyond = (values - largest).clip(0)
    return np.minimum(values, largest) + room * np.tanh(beyond / room)
