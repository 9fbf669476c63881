"""Kriging with a Matérn covariance, for series smoother than any fractional Brownian motion.

Its smoothness is a property of continuous time. So, unlike a network's lags, it can be learned from a series that
never has two observations in a row.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import comb, factorial
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.runs import usual_spacing
from ocean_gapfill.methods.bridge import Bridge, FittedBridge
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.transforms.cycles import Cycles, fit_cycles

NEIGHBOURS = 12  # six on each side, which carry the derivatives of the smoothest covariance
ROWS_AT_ONCE = 20_000  # bounds the memory of the stacked systems

# The grid that the fit searches, and where it starts. Lengths are in spacings of the observations.
DERIVATIVES = (0, 1, 2, 3, 4, 6)
LENGTHS = 2 ** np.arange(-1, 9, 0.5)
NOISES = (1e-12, 1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.5)
FIRST_NOISE = 1e-6
MOST_WINDOWS = 400  # of observations; enough to choose among so coarse a grid

# Third differences are 1.8 times as large as second ones in white noise, and 1.7 times in a random walk.
SMOOTH_RATIO = 1.3
FEWEST_DIFFERENCES = 9  # to tell that ratio from chance


@dataclass(frozen=True)
class Kriging:
    """Each series' departures from its cycles, as a Gaussian process given its nearest observations.

    The estimate is ``cycles + k' K⁻¹ departures``, where K is the Matérn covariance among those observations and k
    that between them and the missing value. The method has no options: smoothness, length and noise are fitted.

    Examples
    --------
    >>> wave = np.sin(np.arange(200) / 4)
    >>> panel = Panel.of(np.where(np.arange(200) == 100, np.nan, wave))
    >>> estimate = Kriging().fit(panel, np.random.default_rng(0)).estimate(panel)
    >>> bool(abs(estimate.mean[100, 0] - wave[100]) < 1e-3)
    True
    """

    name: ClassVar[str] = "kriging"

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedKriging":
        cycles = fit_cycles(panel)
        anomalies = panel.with_values(panel.values - cycles.evaluate(panel))
        covariances = tuple(_fit_matern(column) for column in anomalies.values.T)
        return FittedKriging(cycles, covariances, Bridge().fit(anomalies))


@dataclass(frozen=True)
class Matern:
    """A Matérn covariance of half-integer smoothness, plus white noise."""

    derivatives: int  # the smoothness ν, less a half
    length: float  # steps
    noise: float  # as a share of the variance
    variance: float = 1.0
    neighbours: int = NEIGHBOURS  # that each estimate is made from

    def correlation(self, lag: np.ndarray) -> Floats:
        return _matern(lag / self.length, self.derivatives) + self.noise * (lag == 0)

    def krige(self, values: Floats) -> Estimate:
        """The mean and variance of one series whose usual mean is zero."""
        missing = np.isnan(values)
        known, targets = np.flatnonzero(~missing), np.flatnonzero(missing)
        mean = np.where(missing, 0.0, values)
        unexplained = np.where(missing, 1 + self.noise, 0.0)
        if not len(known):
            return Estimate(mean, self.variance * unexplained)

        count = min(self.neighbours, len(known))
        for rows in np.array_split(targets, len(targets) // ROWS_AT_ONCE + 1):
            first = np.clip(np.searchsorted(known, rows) - count // 2, 0, len(known) - count)
            firsts, shared = np.unique(first, return_inverse=True)  # the rows of a gap have the same neighbours
            sets = known[firsts[:, None] + np.arange(count)]
            nearest, among = sets[shared], self.correlation(sets[:, :, None] - sets[:, None, :])[shared]
            to_target = self.correlation(nearest - rows[:, None])
            weights = np.linalg.solve(among, to_target[..., None])[..., 0]
            mean[rows] = (weights * values[nearest]).sum(axis=1)
            explained = (weights * to_target).sum(axis=1)
            unexplained[rows] = np.maximum(1 + self.noise - explained, self.noise)
        return Estimate(mean, self.variance * unexplained)


def _matern(lengths: Floats, degree: int) -> Floats:
    """The correlation so many lengths apart: a polynomial in the scaled lag, times its exponential decay."""
    distance = np.sqrt(2 * degree + 1) * abs(lengths)
    coefficients = [comb(degree, i) * factorial(degree + i) / factorial(2 * degree) for i in range(degree + 1)]
    return np.polyval(coefficients, 2 * distance) * np.exp(-distance)


@dataclass(frozen=True)
class FittedKriging:
    cycles: Cycles
    covariances: tuple[Matern, ...]
    bridge: FittedBridge

    def estimate(self, panel: Panel) -> Estimate:
        usual = self.cycles.evaluate(panel)
        anomalies = panel.values - usual
        variance = np.empty_like(anomalies)
        for column, covariance in enumerate(self.covariances):
            anomalies[:, column], variance[:, column] = covariance.krige(anomalies[:, column])
        return Estimate(np.where(np.isnan(panel.values), usual + anomalies, panel.values), variance)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.draw_around(panel, self.estimate(panel), count, rng)


def smooth_series(panel: Panel) -> list[bool]:
    """Which series are smooth, and still so without their cycles: a tide is smooth, but the surge on it is not."""
    columns = [column for column, values in enumerate(panel.values.T) if is_smooth(values)]
    if columns:
        raw = replace(panel, values=panel.values[:, columns], series=tuple(panel.series[column] for column in columns))
        anomalies = raw.values - fit_cycles(raw).evaluate(raw)
        columns = [column for column, values in zip(columns, anomalies.T, strict=True) if is_smooth(values)]
    return [column in columns for column in range(len(panel.series))]


def is_smooth(values: Floats) -> bool:
    """Whether a series may suit kriging better than a network: it is free of noise, or seldom seen twice in a row."""
    if usual_spacing(np.flatnonzero(~np.isnan(values))) > 1:
        return True
    second = np.diff(values, 2)
    second, third = (abs(each[~np.isnan(each)]) for each in (second, np.diff(second)))
    return len(third) >= FEWEST_DIFFERENCES and bool(third.mean() < SMOOTH_RATIO * second.mean())


class _Likelihood:
    """Vecchia's (1988) likelihood of a series: that of each observation, given the few just before it."""

    def __init__(self, values: Floats) -> None:
        known = np.flatnonzero(~np.isnan(values))
        width = min(NEIGHBOURS, len(known)) // 2 + 1
        windows = sliding_window_view(known, width)
        windows = windows[:: len(windows) // MOST_WINDOWS + 1]
        self._values = values[windows]
        # Windows whose observations lie alike share one solution.
        patterns, pattern_of_window = np.unique(windows - windows[:, :1], axis=0, return_inverse=True)
        self._pattern_of_window = pattern_of_window.ravel()
        self._lags, lag_index = np.unique(abs(patterns[:, :, None] - patterns[:, None, :]), return_inverse=True)
        self._lag_index = lag_index.reshape(-1, width, width)

    def likeliest(self, degrees: Sequence[int], lengths: Floats, noises: Sequence[float]) -> Matern:
        """The best of all combinations of these parameters, with its likeliest variance."""
        smooth = np.array([_matern(self._lags / lengths[:, None], degree) for degree in degrees])
        correlations = smooth[:, :, None] + np.outer(noises, self._lags == 0)
        variance, deviance = _profile_likelihood(
            correlations.reshape(-1, len(self._lags)), self._lag_index, self._pattern_of_window, self._values
        )
        best = int(np.nanargmin(deviance))
        degree, length, noise = list(product(degrees, lengths.tolist(), noises))[best]
        return Matern(degree, length, noise, float(variance[best]))


@kernel
def _profile_likelihood(
    correlations: Floats, lag_index: Integers, pattern_of_window: Integers, windows: Floats
) -> tuple[Floats, Floats]:
    """For each row of `correlations`, by lag: the likeliest variance, and minus twice the mean log-likelihood there."""
    patterns, width, _ = lag_index.shape
    variance, deviance = np.zeros(len(correlations)), np.zeros(len(correlations))
    factor = np.empty((width, width))  # of L D L': L below the diagonal, and D L' on and above it
    weights = np.empty((patterns, width))  # the last row of L⁻¹, which turns a window into its last value's error
    unexplained, log_unexplained = np.empty(patterns), np.empty(patterns)
    for candidate in range(len(correlations)):
        for pattern in range(patterns):
            for i in range(width):
                for j in range(i + 1):
                    covariance = correlations[candidate, lag_index[pattern, i, j]]
                    for k in range(j):
                        covariance -= factor[j, k] * factor[k, i]
                    factor[j, i] = covariance
                    if j < i:
                        factor[i, j] = covariance / factor[j, j]
            for j in range(width - 1, -1, -1):
                weight = 1.0 if j == width - 1 else 0.0
                for i in range(j + 1, width):
                    weight -= weights[pattern, i] * factor[i, j]
                weights[pattern, j] = weight
            unexplained[pattern] = abs(factor[-1, -1])
            log_unexplained[pattern] = np.log(unexplained[pattern])

        squares = logs = 0.0
        for window, pattern in enumerate(pattern_of_window):
            error = 0.0
            for j in range(width):
                error += weights[pattern, j] * windows[window, j]
            squares, logs = squares + error**2 / unexplained[pattern], logs + log_unexplained[pattern]
        variance[candidate] = squares / len(windows) + 1e-300  # a perfect fit has a logarithm too
        deviance[candidate] = np.log(variance[candidate]) + logs / len(windows)
    return variance, deviance


def _fit_matern(values: Floats) -> Matern:
    """The likeliest covariance on the grid. Length trades off against smoothness and noise, and is sought with each."""
    likelihood = _Likelihood(values)
    lengths = np.median(np.diff(np.flatnonzero(~np.isnan(values)))) * LENGTHS
    best = likelihood.likeliest(DERIVATIVES, lengths, [FIRST_NOISE])
    best = likelihood.likeliest([best.derivatives], lengths, NOISES)
    return likelihood.likeliest(DERIVATIVES, lengths, [best.noise])
