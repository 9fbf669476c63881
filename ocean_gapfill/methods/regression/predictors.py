"""The series that a target is regressed on: which they are, and their values where they have gaps themselves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.transforms.correlation import pairwise_correlation

MEMORY_LAGS = (3, 24)  # steps; the longer one sees through a sensor's noise
FEWEST_PAIRS = 5
RUNNING = 0.3  # a predictor counts as running while its own observations leave less than this share of its variance
PRIOR_ROWS = 30  # of no correlation, added to each pair's shared rows
LEAST_USEFUL = 0.1  # of the target's gaps, in which a predictor must run: the rest of its own instrument does not
RIDGE = 0.05  # pairwise correlations need not fit together, and near copies would get wild weights


class Bridged(NamedTuple):
    """Each `(series, time)`: anomalies with their gaps bridged, and the share of the variance that this leaves."""

    values: Floats
    unknown: Floats

    @classmethod
    def of(cls, anomalies: Floats, memory: Floats) -> "Bridged":
        bridged = cls(np.empty_like(anomalies), np.empty_like(anomalies))
        for series, values in enumerate(anomalies):
            _bridge(values, memory[series], bridged.values[series], bridged.unknown[series])
        return bridged

    def correlation(self) -> Floats:
        correlation, shared = pairwise_correlation(np.where(self.unknown < RUNNING, self.values, np.nan))
        correlation *= shared / (shared + PRIOR_ROWS)
        np.fill_diagonal(correlation, 1)
        return correlation


@dataclass(frozen=True)
class Predictors:
    """The most correlated series come first."""

    series: Integers
    correlation: Floats  # among them; positive definite
    running: float = RUNNING

    @classmethod
    def choose(cls, target: int, missing: Mask, bridged: Bridged, correlation: Floats, most: int) -> "Predictors":
        """Of the series that run while the target is `missing`, those most correlated with it."""
        chosen: list[int] = []
        for series in np.argsort(-abs(correlation[target]), kind="stable"):
            if len(chosen) == most:
                break
            observed = np.count_nonzero((bridged.unknown[series] == 0) & missing)
            if series != target and observed >= LEAST_USEFUL * np.count_nonzero(missing):
                chosen.append(series)
        eigenvalues, vectors = np.linalg.eigh(correlation[np.ix_(chosen, chosen)])
        definite = (vectors * (eigenvalues.clip(0) + RIDGE)) @ vectors.T
        return cls(np.array(chosen, np.intp), definite)

    def completed(self, bridged: Bridged) -> Bridged:
        """The predictors, each with its long gaps filled from those that run then.

        The target has no part in this. So a regression on the filled values is still unbiased, and one equation serves
        whichever predictors are missing.
        """
        values, unknown = bridged.values[self.series], bridged.unknown[self.series]
        bits = 1 << np.arange(len(self.series))
        running = unknown < self.running
        starts = np.flatnonzero(np.concatenate([[True], (running[:, 1:] != running[:, :-1]).any(axis=0)]))
        codes, pattern = np.unique(bits @ running[:, starts], return_inverse=True)
        on = (codes[:, None] & bits > 0)[:, :, None]  # [pattern, predictor, 1]

        # One regression for each pattern of running predictors, of those that are off on those that are on.
        among_running = np.where(on & on.mT, self.correlation, np.eye(len(bits)))
        across = self.correlation * (on & ~on.mT)
        weights = np.asarray(np.linalg.solve(among_running, across), float)
        unexplained = (1 - (weights * across).sum(axis=1)).clip(0)
        _fill_from_running(values, unknown, running, np.append(starts, running.shape[1]), pattern, weights, unexplained)
        return Bridged(values, unknown)


@kernel
def _fill_from_running(
    values: Floats,
    unknown: Floats,
    running: Mask,
    bounds: Integers,
    patterns: Integers,
    weights: Floats,
    unexplained: Floats,
) -> None:
    """What a predictor's own observations leave unknown is taken from the others, by `weights[pattern, on, off]`.

    The rows between two `bounds` have one pattern.
    """
    for stretch, pattern in enumerate(patterns):
        start, stop = np.uintp(bounds[stretch]), np.uintp(bounds[stretch + 1])
        for off in range(len(values)):
            if running[off, start]:
                continue
            for on in range(len(values)):
                weight = weights[pattern, on, off]
                for row in range(start, stop if running[on, start] else start):
                    values[off, row] += unknown[off, row] * weight * values[on, row]
            for row in range(start, stop):
                unknown[off, row] *= unexplained[pattern, off]


def memories(anomalies: Floats) -> Floats:
    """The number of steps in which each series' autocorrelation falls by a factor e."""
    memory = np.ones(len(anomalies))
    for series, values in enumerate(anomalies):
        for lag in MEMORY_LAGS:
            squares = (values[lag:] - values[:-lag]) ** 2
            if (pairs := np.count_nonzero(np.isfinite(squares))) > FEWEST_PAIRS:
                correlation = min(max(1 - np.fmax(squares, 0).sum() / (2 * pairs), 0.01), 0.999)
                memory[series] = max(memory[series], -lag / np.log(correlation))
    return memory


@kernel
def _bridge(values: Floats, memory: float, mean: Floats, variance: Floats) -> None:
    """The mean and variance of a standard first-order autoregression, given its nearest observation on each side."""
    decay = np.exp(-1 / memory)
    # The forward pass leaves the last observation in `mean`, and the correlation with it in `variance`.
    last = link = 0.0
    for row in range(len(values)):
        if np.isnan(values[row]):
            link = link * decay if link > 1e-12 else 0.0
        else:
            last, link = values[row], 1.0
        mean[row], variance[row] = last, link
    following = link = 0.0
    for row in range(len(values) - 1, -1, -1):
        if np.isnan(values[row]):
            link = link * decay if link > 1e-12 else 0.0
            last, back = mean[row], variance[row]
            joint = 1 - (back * link) ** 2
            mean[row] = (back * (1 - link**2) * last + link * (1 - back**2) * following) / joint
            variance[row] = (1 - back**2) * (1 - link**2) / joint
        else:
            following, link = values[row], 1.0
            variance[row] = 0.0
