"""The terms of a target's equation. Each is the mean of one signal over a window of rows around the present."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.shifted import ShiftedSums, running_sums
from ocean_gapfill.methods.regression.haar import Pairs
from ocean_gapfill.transforms.cycles import wave

WINDOW_EDGES = (1, 2, 4, 10, 28, 82, 244, 730, 2188, 6562)  # steps before, and after, the present
SPANS = 12  # of the longest window, that the record must hold
LEADING = 3  # predictors that get every window, and whose link may also bend, and change with the season
RECENT = ((0, 1), (-1, 2), (-9, 1), (-27, 1))  # the windows of those further terms
LONGEST_DAILY_STEP = 1 / 8  # days, for the link with the first predictor to change with the hour, as a sea breeze does
BEND_REACH = 5.0  # standard deviations: a storm lies within it, and a flood of turbidity far beyond
ANNUAL_HARMONICS = 3
OPENING_ROWS = 50  # their mean stands for what came before the record, and likewise at its end

# The prior variances of weights, for standardised series, before the evidence moves them.
LINEAR_VARIANCE, FURTHER_VARIANCE = 0.01, 0.005
ANNUAL_VARIANCE = 0.05  # of the target's own; a harmonic's falls with the cube of its number
TIGHT_LINK, LEAST_PRIOR = 0.3, 1e-3  # of the variance left by the best predictor: below it, those priors shrink with it


class Signal(IntEnum):
    """What a term averages. x is the predictor `source`, and θ the time of year as an angle."""

    LINEAR = 0  # x
    BENT = 1  # r √(r² + x²), for x of unit variance: a parabola within the reach r, and straight beyond
    WITH_COSINE = 2  # the anomaly of x, times cos θ
    WITH_SINE = 3
    WITH_DAILY_COSINE = 4  # the same, with the time of day
    WITH_DAILY_SINE = 5
    ANNUAL_COSINE = 6  # cos(source θ)
    ANNUAL_SINE = 7


class Priors(NamedTuple):
    """A weight's prior variance is `variance`, times a factor for its `group` and one for its kind of `window`."""

    variance: Floats
    group: Integers
    window: Integers


@dataclass(frozen=True)
class Terms:
    """One entry for each term. Its window runs from `first` to before `stop`, in rows after the present."""

    signal: Integers
    source: Integers
    first: Integers
    stop: Integers
    opening_rows: int = OPENING_ROWS
    bend_reach: float = BEND_REACH

    @classmethod
    def of(cls, predictors: int, panel: Panel, further: bool) -> "Terms":
        """Every term for so many predictors. The `further` ones are those that bend or follow the calendar."""
        rows, dated = len(panel.values), panel.dated
        edges = [edge for edge in WINDOW_EDGES if edge <= max(rows / SPANS, 2)]
        fine, coarse = _windows(edges), _windows(sorted({*edges[::2], edges[-1]}))
        terms = [
            (Signal.LINEAR, source, *window)
            for source in range(predictors)
            for window in (fine if source < LEADING else coarse)
        ]
        for source in range(min(predictors, LEADING) if further else 0):
            terms += [(Signal.BENT, source, *window) for window in RECENT]
            for signal in (Signal.WITH_COSINE, Signal.WITH_SINE) if dated else ():
                terms += [(signal, source, *window) for window in RECENT]
        if predictors and further and dated and panel.step <= LONGEST_DAILY_STEP:
            for signal in (Signal.WITH_DAILY_COSINE, Signal.WITH_DAILY_SINE):
                terms += [(signal, 0, offset, offset + 1) for offset in (-1, 0, 1)]
        for harmonic in range(1, ANNUAL_HARMONICS + 1) if dated else ():
            terms += [(Signal.ANNUAL_COSINE, harmonic, 0, 1), (Signal.ANNUAL_SINE, harmonic, 0, 1)]
        return cls(*np.array(terms, np.intp).reshape(-1, 4).T.copy())

    @cached_property
    def annual(self) -> np.ndarray:
        return self.signal >= Signal.ANNUAL_COSINE

    def priors(self, target_variance: float, correlation: Floats) -> Priors:
        """A cosine and its sine share their prior, as does a window before the present with its mirror after it.

        A predictor's present value may weigh as much as its `correlation` with the target, as a twin sensor does. The
        tighter such a link, the less is left for all other terms to explain.
        """
        variance = np.where(self.signal == Signal.LINEAR, LINEAR_VARIANCE, FURTHER_VARIANCE)
        variance[self.annual] = ANNUAL_VARIANCE * target_variance / self.source[self.annual] ** 3
        unexplained = 1 - np.max(correlation**2, initial=0)
        variance *= min(unexplained / TIGHT_LINK, 1) + LEAST_PRIOR
        present = (self.signal == Signal.LINEAR) & (self.first == 0)
        variance[present] += correlation**4 / max((correlation**2).sum(), 1)
        kind = np.array([0, 1, 2, 2, 3, 3, 4, 4])[self.signal]
        reach = np.where(self.annual, self.source, np.maximum(self.stop, 1 - self.first))
        group, window = (np.unique(len(Signal) * key + kind, return_inverse=True)[1] for key in (self.source, reach))
        return Priors(variance, group, window)


def _windows(edges: list[int]) -> list[tuple[int, int]]:
    """The present, and the windows between these distances from it, after it and before."""
    return [(0, 1), *(window for near, far in pairwise(edges) for window in ((near, far), (1 - far, 1 - near)))]


class Calendar(NamedTuple):
    """Each row's time of day and of year, as exp(iθ)."""

    time_of_day: np.ndarray
    time_of_year: np.ndarray

    @classmethod
    def of(cls, panel: Panel) -> "Calendar":
        return cls(wave(panel, 1.0), wave(panel, 1 / panel.year))


class Design:
    """The terms at every row of a record, held as the running sums of their signals."""

    def __init__(self, terms: Terms, anomalies: Floats, seasons: Floats, spread: Floats, calendar: Calendar) -> None:
        """`anomalies` and `seasons` are the predictors', `(predictor, time)`, and `spread` is that of their sum."""
        time_of_day, time_of_year = calendar
        self.terms, self.rows = terms, len(time_of_year)
        # The predictors keep their seasons, so that a target follows its neighbour through a season that it never saw.
        whole = anomalies + seasons
        harmonics = list(accumulate([time_of_year] * terms.source[terms.annual].max(initial=0), np.multiply))

        def values(signal: int, source: int) -> Floats:
            match signal:
                case Signal.LINEAR:
                    return whole[source]
                case Signal.BENT:
                    return terms.bend_reach * np.sqrt(terms.bend_reach**2 + (whole[source] / spread[source]) ** 2)
                case Signal.WITH_COSINE:
                    return anomalies[source] * time_of_year.real
                case Signal.WITH_SINE:
                    return anomalies[source] * time_of_year.imag
                case Signal.WITH_DAILY_COSINE:
                    return anomalies[source] * time_of_day.real
                case Signal.WITH_DAILY_SINE:
                    return anomalies[source] * time_of_day.imag
                case Signal.ANNUAL_COSINE:
                    return harmonics[source - 1].real
            return harmonics[source - 1].imag

        keys, self.line = np.unique(terms.source * len(Signal) + terms.signal, return_inverse=True)
        margin = int(max(terms.stop.max(initial=0), -terms.first.min(initial=0)))
        signals = [values(key % len(Signal), key // len(Signal)) for key in keys.tolist()]
        self.sums = running_sums(signals, margin, terms.opening_rows) if signals else np.empty((0, 0))
        self.first, self.stop = terms.first + margin, terms.stop + margin

    def contributions(self, weights: Floats, predictors: int) -> Floats:
        """`(predictor, time)`: the weighted sum of each predictor's terms and, in a last line, of the annual ones."""
        owner = np.where(self.terms.annual, predictors, self.terms.source)
        height = weights / (self.stop - self.first)
        edges, steps = np.concatenate([self.stop, self.first]), np.concatenate([height, -height])
        return ShiftedSums(np.tile(owner, 2), np.tile(self.line, 2), edges, steps, predictors + 1)(self.sums, self.rows)

    def at(self, rows: Integers) -> Floats:
        """`(term, row)`: the terms at a few rows."""
        line, first, stop = self.line[:, None], self.first[:, None], self.stop[:, None]
        return (self.sums[line, rows + stop] - self.sums[line, rows + first]) / (stop - first)

    def differences(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """`(term, pair)`: the terms' Haar differences; and their means."""
        return pairs.differences(self.sums, self.line, self.first, self.stop)
