"""Kriging with a Matérn covariance, for series smoother than any fractional Brownian motion.

Its smoothness is a property of continuous time. So, unlike a network's lags, it can be learned from a series that
never has two observations in a row.
"""

from dataclasses import dataclass, replace
from itertools import product
from math import comb, factorial
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
FIRST_DERIVATIVES, FIRST_LENGTH, FIRST_NOISE = 2, 8.0, 1e-6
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
        """A polynomial of degree `derivatives` in the scaled lag, times its exponential decay."""
        degree = self.derivatives
        distance = np.sqrt(2 * degree + 1) * abs(lag) / self.length
        coefficients = [comb(degree, i) * factorial(degree + i) / factorial(2 * degree) for i in range(degree + 1)]
        return np.polyval(coefficients, 2 * distance) * np.exp(-distance) + self.noise * (lag == 0)

    def among(self, rows: Integers) -> Floats:
        """The correlation matrix of each set of rows, `(set, row, row)`."""
        return self.correlation(rows[:, :, None] - rows[:, None, :])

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
            nearest = known[first[:, None] + np.arange(count)]
            to_target = self.correlation(nearest - rows[:, None])
            weights = np.linalg.solve(self.among(nearest), to_target[..., None])[..., 0]
            mean[rows] = (weights * values[nearest]).sum(axis=1)
            explained = (weights * to_target).sum(axis=1)
            unexplained[rows] = np.maximum(1 + self.noise - explained, self.noise)
        return Estimate(mean, self.variance * unexplained)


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
    smooth = [is_smooth(values) for values in panel.values.T]
    if not any(smooth):
        return smooth
    anomalies = panel.values - fit_cycles(panel).evaluate(panel)
    return [raw and is_smooth(values) for raw, values in zip(smooth, anomalies.T, strict=True)]


def is_smooth(values: Floats) -> bool:
    """Whether a series may suit kriging better than a network: it is free of noise, or seldom seen twice in a row."""
    if usual_spacing(np.flatnonzero(~np.isnan(values))) > 1:
        return True
    second, third = abs(np.diff(values, 2)), abs(np.diff(values, 3))
    if np.isfinite(third).sum() < FEWEST_DIFFERENCES:
        return False
    return bool(np.nanmean(third) < SMOOTH_RATIO * np.nanmean(second))


class _Likelihood:
    """Vecchia's (1988) likelihood of a series: that of each observation, given the few just before it."""

    def __init__(self, values: Floats) -> None:
        known = np.flatnonzero(~np.isnan(values))
        width = min(NEIGHBOURS, len(known)) // 2 + 1
        windows = sliding_window_view(known, width)
        windows = windows[:: len(windows) // MOST_WINDOWS + 1]
        self._values = values[windows]
        # Windows whose observations lie alike share one solution.
        self._patterns, pattern_of_window = np.unique(windows - windows[:, :1], axis=0, return_inverse=True)
        self._pattern_of_window = pattern_of_window.ravel()
        self._last = np.eye(width)[None, :, -1:]

    def variance(self, matern: Matern) -> float:
        """The likeliest variance, given the covariance's other parameters."""
        return self._variance_and_precision(matern)[0]

    def deviance(self, matern: Matern) -> float:
        """Minus twice the mean log-likelihood at that variance, but for a constant."""
        variance, precision = self._variance_and_precision(matern)
        return np.log(variance) - np.log(precision).mean()

    def _variance_and_precision(self, matern: Matern) -> tuple[float, np.ndarray]:
        # The last row of the inverse covariance turns a window into its last value's error, times that one's precision.
        last_rows = np.linalg.solve(matern.among(self._patterns), self._last)[self._pattern_of_window, :, 0]
        precision = abs(last_rows[:, -1])
        weighted_errors = (last_rows * self._values).sum(axis=1)
        variance = float(np.mean(weighted_errors**2 / precision)) + 1e-300  # a perfect fit has a logarithm too
        return variance, precision


def _fit_matern(values: Floats) -> Matern:
    """The likeliest covariance on the grid, searched two parameters at a time."""
    likelihood = _Likelihood(values)
    spacing = float(np.median(np.diff(np.flatnonzero(~np.isnan(values)))))
    grid = {"derivatives": DERIVATIVES, "length": (spacing * LENGTHS).tolist(), "noise": NOISES}
    best = Matern(FIRST_DERIVATIVES, spacing * FIRST_LENGTH, FIRST_NOISE)
    # Length trades off against smoothness and against noise, and so is searched together with each.
    for pair in (("derivatives", "length"), ("length", "noise"), ("derivatives", "length")):
        points = product(*(grid[parameter] for parameter in pair))
        candidates = [replace(best, **dict(zip(pair, point, strict=True))) for point in points]
        best = min(candidates, key=likelihood.deviance)
    return replace(best, variance=likelihood.variance(best))
