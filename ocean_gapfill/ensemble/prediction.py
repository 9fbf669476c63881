"""The distribution of each missing value, as bands at any level and as whole plausible records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from ocean_gapfill.core.panel import Fill, Floats, Mask, Panel
from ocean_gapfill.ensemble.calibration import DEGREES, Calibration
from ocean_gapfill.ensemble.context import Places, nearness
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.transforms.channels import UNIFORM_ANGLE_VARIANCE


class Spread(NamedTuple):
    """The errors of one series' estimates."""

    column: int
    places: Places
    size: Floats
    calibration: Calibration


# For a count and a generator: each spread's standard normal scores, `(sample, cell)`, correlated as the errors are.
Scores = Callable[[int, np.random.Generator], Iterator[Floats]]


@dataclass(frozen=True)
class Prediction:
    panel: Panel
    value: Floats  # observations and estimates
    climatology: Mask
    spreads: Sequence[Spread]
    constraints: Constraints
    scores: Scores

    def fill(self, level: float = 0.95, n_samples: int = 0, seed: int = 0) -> Fill:
        observed = ~np.isnan(self.panel.values)
        error = np.full_like(self.value, np.nan)
        for column, places, size, calibration in self.spreads:
            error[places.rows, column] = size * np.sqrt(calibration.square)
        score = float(stdtrit(DEGREES, 0.5 + level / 2))
        value, lower, upper = self.value.copy(order="K"), self._edge(-score), self._edge(score)
        for column, series in enumerate(self.panel.series):
            if series.circular:
                lower[:, column], upper[:, column] = arc(lower[:, column], upper[:, column])
                error[:, column] = error[:, column].clip(max=np.sqrt(UNIFORM_ANGLE_VARIANCE))
        for part in (value, error, lower, upper):
            part[observed] = np.nan
        samples = self._samples(n_samples, seed) if n_samples else None
        return Fill(value, error, lower, upper, self.climatology & ~observed, np.zeros_like(observed), samples)

    def _edge(self, score: float) -> Floats:
        edge = self.value.copy(order="K")
        for column, places, size, calibration in self.spreads:
            edge[places.rows, column] += size * calibration.quantile(score, nearness(places.distance))
        self.constraints.enforce_on_edge(self.panel, edge)
        return (np.maximum if score > 0 else np.minimum)(edge, self.value, out=edge)

    def _samples(self, count: int, seed: int) -> Floats:
        """A method's own draws give the correlations; the calibrated bands give each cell's distribution.

        Errors have heavy tails because whole gaps are stormy, not single cells. So each gap draws one scale, which it
        shares with other series' gaps that begin in the same row: a t copula.
        """
        rng, samples = np.random.default_rng([seed, 1]), np.repeat(self.value[None], count, axis=0)
        storminess = np.sqrt(DEGREES / rng.chisquare(DEGREES, (count, len(self.value))))
        for (column, places, size, calibration), scores in zip(self.spreads, self.scores(count, rng), strict=True):
            rows, observed = places.rows, self.panel.values[:, column]
            if column in self.constraints.rains and np.nansum(observed.clip(0)) > 0:
                samples[:, rows, column] = self.value[rows, column] * _showers(observed, scores)
            else:
                student = scores * storminess[:, rows[np.searchsorted(places.gap, places.gap)]]
                samples[:, rows, column] += size * calibration.quantile(student, nearness(places.distance))
        for sample in samples:
            self.constraints.shaken(rng).enforce(self.panel, sample)
        np.copyto(samples, self.panel.values, where=~np.isnan(self.panel.values))
        return samples


def arc(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """A band of degrees as it runs clockwise on the compass, 0 to 360 being the whole circle."""
    whole = upper - lower >= 359.9
    return np.where(whole, 0, lower % 360), np.where(whole, 360, upper % 360)


def _showers(rain: Floats, scores: Floats) -> Floats:
    """Amounts of mean one, distributed as the record's own: mostly none, and now and then a lot."""
    amounts = np.sort(rain[~np.isnan(rain)]).clip(0)
    return amounts[np.minimum((ndtr(scores) * len(amounts)).astype(int), len(amounts) - 1)] / amounts.mean()
