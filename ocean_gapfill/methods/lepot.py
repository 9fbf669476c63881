"""Interpolation between two neighbours, and its error from the autocorrelation (Lepot, Aubin and Clemens, 2017).

The equations are written with the semivariance g(h) = s² (1 − ρ(h)), which gappy data give far more precisely than ρ
where ρ is near 1. Two misprints are put right: the cross term of eq. 20 takes the correlation between the two
neighbours, and eqs. 23 and 24 hold only without their absolute values.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.runs import neighbours
from ocean_gapfill.methods.bridge import Bridge, FittedBridge
from ocean_gapfill.methods.protocol import Estimate

LONGEST_LAG = 1 << 15  # steps; it bounds a model's size, and a longer lag takes this one's semivariance
FEWEST_PAIRS = 30  # for a lag's semivariance to be used; other lags are interpolated
MOST_CORRELATION = 0.9999  # between the increments to the two neighbours; at 1 the error could be zero


def mean_squared_error(weight: Floats, before: Floats, after: Floats, across: Floats) -> Floats:
    """Eq. 20, for `weight` on the earlier neighbour and the rest on the later one.

    The semivariances are those from the missing point to each neighbour, and `across` from one neighbour to the other.
    """
    return 2 * (weight * before + (1 - weight) * after - weight * (1 - weight) * across)


def optimal_weight(before: Floats, after: Floats, across: Floats) -> Floats:
    """Eq. 22: the weight on the earlier neighbour that makes eq. 20 least."""
    return 0.5 + np.divide(after - before, 2 * across, out=np.zeros_like(across), where=across > 0)


def with_sensor_error(error: Floats, sensor_error: float | None) -> Floats:
    """Eq. 25, squared, for a mean squared `error` that was estimated from readings.

    Such an error already holds the sensor's. What is left without it cannot be negative, and then it is added once.
    """
    return np.maximum(error, (sensor_error or 0.0) ** 2)


def semivariance(values: Floats) -> Floats:
    """Half the mean squared difference at lags 0, 1, 2 and so on, from pairs that were both observed."""
    from scipy.fft import irfft, next_fast_len, rfft

    observed = ~np.isnan(values)
    centred = np.where(observed, values - np.nanmean(values), 0)
    lag_count = min(len(values), LONGEST_LAG)
    padded_size = next_fast_len(len(values) + lag_count, real=True)

    # Over observed pairs, ½ Σ (a − b)² = ½ Σ (a² + b²) − Σ a b, and each of those sums is a correlation.
    of_observed, of_values, of_squares = rfft([observed, centred, centred**2], padded_size)
    pair_spectrum = abs(of_observed) ** 2
    sum_spectrum = (of_observed.conj() * of_squares).real - abs(of_values) ** 2
    pairs, sums = irfft([pair_spectrum, sum_spectrum], padded_size)[:, :lag_count]
    pairs = pairs.round()
    pairs[0] = 0  # the semivariance at lag 0 is known

    enough_pairs = np.clip(pairs.max() / 2, 1, FEWEST_PAIRS)  # a short series has fewer at every lag
    lags = np.flatnonzero(pairs >= enough_pairs)
    if not len(lags):
        return np.array([0, np.nanvar(values)])
    measured = np.maximum(sums[lags] / pairs[lags], 0)
    return np.interp(np.arange(lags[-1] + 1), np.append(0, lags), np.append(0, measured))


class Sides(NamedTuple):
    """The missing rows, and the observed rows before and after each. At an open end those two are the same."""

    rows: Integers
    earlier: Integers
    later: Integers

    @classmethod
    def of(cls, values: Floats) -> "Sides":
        missing = np.isnan(values)
        before, after = neighbours(~missing)
        earlier = np.where(before < 0, after, before)
        later = np.where(after == len(values), before, after)
        return cls(np.flatnonzero(missing), earlier[missing], later[missing])

    @property
    def linear_weight(self) -> Floats:
        """A straight line's weight on the earlier neighbour."""
        return (self.later - self.rows) / np.maximum(self.later - self.earlier, 1)


def weigh_neighbours(
    values: Floats, semivariances: Floats, optimal: bool, most_correlation: float = MOST_CORRELATION
) -> Estimate:
    """Fill one series from the observations on either side, or from the only one at an open end."""
    rows, earlier, later = sides = Sides.of(values)
    before = semivariances.take(abs(rows - earlier), mode="clip")
    after = semivariances.take(abs(later - rows), mode="clip")
    across = semivariances.take(later - earlier, mode="clip")

    # Three separate estimates may fit no real process, and would then give a negative error.
    slack = 2 * most_correlation * np.sqrt(before * after)
    across = np.clip(across, before + after - slack, before + after + slack)
    across[later == earlier] = 0

    weight = optimal_weight(before, after, across) if optimal else sides.linear_weight
    mean, variance = values.copy(), np.zeros(len(values))
    mean[rows] = values[later] + weight * (values[earlier] - values[later])
    variance[rows] = mean_squared_error(weight, before, after, across)
    return Estimate(mean, variance)


@dataclass(frozen=True)
class FittedNeighbours:
    semivariances: tuple[Floats, ...]
    optimal: bool  # the weights are Lepot's, and not a straight line's
    bridge: FittedBridge
    most_correlation: float = MOST_CORRELATION

    @classmethod
    def of(cls, panel: Panel, optimal: bool) -> "FittedNeighbours":
        semivariances = tuple(semivariance(column) for column in panel.values.T)
        return cls(semivariances, optimal, Bridge().fit(panel))

    def estimate(self, panel: Panel) -> Estimate:
        mean, variance = np.empty_like(panel.values), np.zeros_like(panel.values)
        for column, series in enumerate(panel.series):
            values = panel.values[:, column]
            missing = np.isnan(values)
            mean[:, column], error = self._estimate_series(column, values)
            variance[missing, column] = with_sensor_error(error[missing], series.sensor_error)
        return Estimate(mean, variance)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.draw_around(panel, self.estimate(panel), count, rng)

    def _estimate_series(self, column: int, values: Floats) -> Estimate:
        if np.isnan(values).all():
            usual = self.bridge.series[column]
            return Estimate(np.full(len(values), usual.mean), np.full(len(values), usual.variance))
        return weigh_neighbours(values, self.semivariances[column], self.optimal, self.most_correlation)


@dataclass(frozen=True)
class Lepot:
    """A gap's two neighbours, with the weights that the autocorrelation shows to be best (Lepot et al. 2017, eq. 22).

    With g the semivariance, and the neighbours a steps before and b steps after, the earlier one has the weight
    ``1/2 + (g(b) - g(a)) / (2 g(a + b))``. The method has no options.

    Examples
    --------
    >>> panel = Panel.of([1, 3, 2, 4, np.nan, 6, 5, 7])
    >>> float(Lepot().fit(panel, np.random.default_rng(0)).estimate(panel).mean[4, 0])
    5.0
    """

    name: ClassVar[str] = "lepot"

    def fit(self, panel: Panel, rng: np.random.Generator) -> FittedNeighbours:
        return FittedNeighbours.of(panel, optimal=True)
