"""Skewed series: which live in bursts, and the logarithm for those whose cycles grow with their level.

Skew alone is no reason for the logarithm: a mean in the series' own units is unbiased and, on waves and turbidity,
more accurate. So it is taken only where it predicts the readings clearly better, in those units.
"""

from dataclasses import replace

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel
from ocean_gapfill.transforms.cycles import fit_cycles
from ocean_gapfill.transforms.daylight import fit_daylight

FEWEST_READINGS = 24
ORIGINS = (4.0, 2.0, 1.0, 0.5, 0.25)  # below the lowest reading, in units of that reading's distance from the median
LEAST_GAIN = 0.03  # in the log-likelihood of one change, for the changes to count as growing with the level
BURSTY_SKEWNESS = 2.0  # that of an exponential distribution
CLEARLY_BETTER = 0.85  # of the error without the logarithm


def lives_in_bursts(anomalies: Floats) -> bool:
    """Whether much of a series' total comes in bursts, as rain's does. Discounting those would bias it low."""
    known = anomalies[~np.isnan(anomalies)]
    if len(known) < FEWEST_READINGS:
        return False
    centred = known - known.mean()
    squares = centred**2
    return bool(squares @ centred / len(known) > BURSTY_SKEWNESS * squares.mean() ** 1.5)


def logarithm_origin(panel: Panel, column: int) -> float | None:
    """The value that is subtracted before the logarithm is taken, or None where the series is better left as it is."""
    values = panel.values[:, column]
    known = values[~np.isnan(values)]
    if not panel.dated or len(known) < FEWEST_READINGS:
        return None
    origins = known.min() - (np.median(known) - known.min()) * np.array(ORIGINS)
    if not (origins < known.min()).all():
        return None
    gains = [_likelihood(logarithms) - logarithms.mean() for logarithms in np.log(known - origins[:, None])]
    # Sunlight is made relative to the usual light instead.
    if max(gains) < _likelihood(known) + LEAST_GAIN or fit_daylight(panel, column):
        return None

    origin = float(origins[np.argmax(gains)])
    both = replace(panel, values=np.column_stack([values, np.log(values - origin)]), series=(panel.series[column],) * 2)
    plain, logarithmic = _from_neighbours(both).T
    errors = [np.std(known[1:-1] - estimate) for estimate in (plain, origin + np.exp(logarithmic))]
    return origin if errors[1] < CLEARLY_BETTER * errors[0] else None


def to_logarithm(values: Floats, origin: float) -> Floats:
    """A later reading at or below the origin says nothing on this scale, and counts as missing."""
    return np.log(np.where(values > origin, values - origin, np.nan))


def from_logarithm(mean: Floats, variance: Floats, origin: float) -> tuple[Floats, Floats]:
    """The mean and variance of a log-normal value. A variance over one comes of a method's ignorance, not of skew."""
    skew = np.minimum(variance, 1)
    above = np.exp(mean + skew / 2)
    return origin + above, above**2 * (np.expm1(skew) + variance - skew)


def _likelihood(values: Floats) -> float:
    """Of one change between readings, under Laplace's distribution and up to a constant."""
    return -float(np.log(np.mean(abs(np.diff(values)))))


def _from_neighbours(panel: Panel) -> Floats:
    """Each inner reading as estimated by the cycles, and by the departures of the readings before and after it."""
    observed = ~np.isnan(panel.values[:, 0])
    usual = fit_cycles(panel).evaluate(panel)[observed]
    departures = panel.values[observed] - usual
    return usual[1:-1] + (departures[:-2] + departures[2:]) / 2
