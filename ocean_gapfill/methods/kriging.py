"""Kriging with a Matérn covariance, for series smoother than any fractional Brownian motion.

Its smoothness is a property of continuous time. So, unlike a network's lags, it can be learned from a series that
never has two observations in a row.
"""

from dataclasses import dataclass, replace
from itertools import product
from math import comb, factorial
from typing import Any, ClassVar

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.runs import usual_spacing
from ocean_gapfill.methods.bridge import Bridge, FittedBridge
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.transforms.cycles import Cycles, fit_cycles

NEIGHBOURS = 12
DERIVATIVES = (0, 1, 2, 3, 4, 6)
NOISES = (1e-12, 1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.5)
MOST_WINDOWS = 400
CELLS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Kriging:
    """Each series' departures from its cycles, from its nearest observations. It has no options: all is fitted."""

    name: ClassVar[str] = "kriging"

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedKriging":
        cycles = fit_cycles(panel)
        anomalies = panel.with_values(panel.values - cycles.evaluate(panel))
        return FittedKriging(cycles, tuple(map(_fit_matern, anomalies.values.T)), Bridge().fit(anomalies))


@dataclass(frozen=True)
class Matern:
    derivatives: int  # the smoothness ν, less a half
    length: float  # steps
    noise: float  # white, as a share of the variance
    variance: float = 1.0

    def correlation(self, lag: np.ndarray) -> Floats:
        p, reach = self.derivatives, np.sqrt(2 * self.derivatives + 1) * abs(lag) / self.length
        terms = [comb(p, i) * factorial(p + i) / factorial(2 * p) for i in range(p + 1)]
        return np.polyval(terms, 2 * reach) * np.exp(-reach) + self.noise * (lag == 0)

    def among(self, rows: Integers) -> Floats:
        return self.correlation(rows[:, :, None] - rows[:, None, :])

    def krige(self, values: Floats) -> tuple[Floats, Floats]:
        known, missing = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
        mean, variance = np.nan_to_num(values), np.isnan(values) * (1.0 + self.noise)
        size = min(NEIGHBOURS, len(known))
        for rows in np.array_split(missing, len(missing) // CELLS_AT_ONCE + 1) if size else ():
            near = known[
                (np.searchsorted(known, rows) - size // 2).clip(0, len(known) - size)[:, None] + np.arange(size)
            ]
            towards = self.correlation(near - rows[:, None])
            weight = np.linalg.solve(self.among(near), towards[..., None])[..., 0]
            mean[rows] = (weight * values[near]).sum(axis=1)
            variance[rows] = np.maximum(1 + self.noise - (weight * towards).sum(axis=1), self.noise)
        return mean, self.variance * variance


@dataclass(frozen=True)
class FittedKriging:
    cycles: Cycles
    covariances: tuple[Matern, ...]
    bridge: FittedBridge

    def estimate(self, panel: Panel) -> Estimate:
        usual = self.cycles.evaluate(panel)
        columns = zip(self.covariances, (panel.values - usual).T, strict=True)
        mean, variance = np.array([matern.krige(values) for matern, values in columns]).transpose(1, 2, 0)
        return Estimate(np.where(np.isnan(panel.values), usual + mean, panel.values), variance)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        return self.bridge.scatter(panel, self.estimate(panel), count, rng)


def smooth_series(panel: Panel) -> list[bool]:
    """Which series are smooth, and still so without their cycles: a tide is smooth, but the surge on it is not."""
    smooth = [is_smooth(values) for values in panel.values.T]
    if not any(smooth):
        return smooth
    anomalies = panel.values - fit_cycles(panel).evaluate(panel)
    return [raw and is_smooth(values) for raw, values in zip(smooth, anomalies.T, strict=True)]


def is_smooth(values: Floats) -> bool:
    """Whether a series may suit kriging better than a network: it is free of noise, or seldom seen twice in a row.

    Third differences are 1.8 times as large as second ones in white noise, and 1.7 times in a random walk.
    """
    known = np.flatnonzero(~np.isnan(values))
    spacing = usual_spacing(known)
    thinned = values[known[0] % spacing :: spacing]
    second, third = (change[np.isfinite(change)] for change in (np.diff(thinned, 2), np.diff(thinned, 3)))
    return bool(spacing > 1 or (len(third) > 8 and np.mean(abs(third)) < 1.3 * np.mean(abs(second))))


def _fit_matern(values: Floats) -> Matern:
    """The covariance under which each observation is likeliest, given those just before it (Vecchia 1988)."""
    known = np.flatnonzero(~np.isnan(values))
    windows = np.lib.stride_tricks.sliding_window_view(known, min(NEIGHBOURS // 2 + 1, len(known) // 2 + 1))
    windows = windows[:: len(windows) // MOST_WINDOWS + 1]
    patterns, pattern = np.unique(windows - windows[:, :1], axis=0, return_inverse=True)
    last = np.eye(windows.shape[1])[-1:].T

    def misfit(matern: Matern) -> tuple[float, float]:
        precision = np.linalg.solve(matern.among(patterns), last[None])[pattern.ravel(), :, 0]
        own = abs(precision[:, -1])
        variance = float(np.mean((precision * values[windows]).sum(axis=1) ** 2 / own)) + 1e-300
        return np.log(variance) - np.log(own).mean(), variance

    lengths = np.median(np.diff(known)) * 2 ** np.arange(-1, 9, 0.5)
    axes: dict[str, Any] = {"derivatives": DERIVATIVES, "length": lengths.tolist(), "noise": NOISES}
    best = Matern(2, float(lengths[8]), 1e-6)
    # Smoothness and length trade off against each other, and so are searched together.
    for first, second in (("derivatives", "length"), ("length", "noise"), ("derivatives", "length")):
        grid = [replace(best, **{first: a, second: b}) for a, b in product(axes[first], axes[second])]
        best = min(grid, key=lambda matern: misfit(matern)[0])
    return replace(best, variance=misfit(best)[1])
