"""The Kalman filter for a sum of first-order autoregressions, and the backward recursions of de Jong (1989)."""

import numpy as np

from ocean_gapfill.core.kernel import algebra_kernel
from ocean_gapfill.core.panel import Floats, Mask

TINY = 1e-100  # keeps what decays through a gap from becoming subnormal, which is slow


class Smoother:
    """The `values` are the sum of the components and of `white` noise, whose variance is given for each row.

    Each component has a `decay` from row to row, and one of the `variances`. The last is drawn anew where `renewed`.
    """

    def __init__(self, values: Floats, decay: Floats, variances: Floats, white: Floats, renewed: Mask) -> None:
        self.values, self.decay, self.white, self.renewed = values, decay, white, renewed
        self.predicted, self.spread, self.across = _filter(values, decay, variances, white, renewed)

    def mean(self) -> Floats:
        """At each row, given all values."""
        shifts = _shifts(self.values - self.predicted, self.spread, self.across, self.decay, self.renewed)
        return np.where(np.isnan(self.values), self.predicted + shifts, self.values)

    def variance(self) -> Floats:
        missing = np.isnan(self.values)
        narrowings = _narrowings(~missing / self.spread, self.across, self.decay, self.renewed)
        return missing * np.maximum(self.spread - narrowings, self.white)


@algebra_kernel
def _filter(
    values: Floats, decay: Floats, variances: Floats, white: Floats, renewed: Mask
) -> tuple[Floats, Floats, Floats]:
    """Each row's mean and variance given the rows before it, and its covariance with each component."""
    rows, size = len(values), len(decay)
    mean, variance, across = np.empty(rows), np.empty(rows), np.empty((rows + 1, size))
    kept, ahead = decay.copy(), np.empty(size)
    state, lacking = np.zeros(size), np.zeros((size, size))  # what the covariance lacks of the components' own
    for i in range(size):
        across[0, i] = variances[i]
    for row in range(rows):
        kept[-1] = 0.0 if row + 1 < rows and renewed[row + 1] else decay[-1]
        predicted, spread = 0.0, white[row]
        for i in range(size):
            predicted, spread, ahead[i] = predicted + state[i], spread + across[row, i], kept[i] * across[row, i]
        mean[row], variance[row] = predicted, spread
        precision, surprise = (0.0, 0.0) if np.isnan(values[row]) else (1 / spread, values[row] - predicted)
        # One pass serves for this row's observation and for the step to the next row.
        for i in range(size):
            gain, total, fading = ahead[i] * precision + TINY, 0.0, kept[i]
            state[i] = fading * state[i] + gain * surprise + TINY
            for j in range(size):
                lacking[i, j] = fading * kept[j] * lacking[i, j] + gain * ahead[j]
                total += lacking[i, j]
            across[row + 1, i] = variances[i] - total
    return mean, variance, across


@algebra_kernel
def _shifts(surprise: Floats, spread: Floats, across: Floats, decay: Floats, renewed: Mask) -> Floats:
    """How far the later rows move each row's mean."""
    shifts, gradient = np.empty(len(surprise)), np.zeros(len(decay))  # of their log-likelihood, by the state
    for row in range(len(surprise) - 1, -1, -1):
        shift = 0.0
        for i in range(len(decay)):
            shift += across[row, i] * gradient[i]
        shifts[row] = shift
        pull = 0.0 if np.isnan(surprise[row]) else (surprise[row] - shift) / spread[row]
        for i in range(len(decay)):
            gradient[i] = decay[i] * (gradient[i] + pull) + TINY
        if renewed[row]:
            gradient[-1] = 0.0
    return shifts


@algebra_kernel
def _narrowings(precision: Floats, across: Floats, decay: Floats, renewed: Mask) -> Floats:
    """How much the later rows take from each row's variance. A missing row has no `precision`."""
    size, narrowings, kept = len(decay), np.empty(len(precision)), decay.copy()
    curvature = np.zeros((size, size))  # of their log-likelihood, by the state
    bent, added = np.zeros(size), np.empty(size)  # the curvature times `across`; and what a row adds to it
    for row in range(len(precision) - 1, -1, -1):
        kept[-1], narrowing = 0.0 if renewed[row] else decay[-1], 0.0
        for i in range(size):
            narrowing += across[row, i] * bent[i]
        narrowings[row], before = narrowing, max(row - 1, 0)
        for i in range(size):
            added[i] = ((1 + narrowing * precision[row]) / 2 - bent[i]) * precision[row] + TINY
        for i in range(size):
            total, fading, own = 0.0, kept[i], added[i]
            for j in range(size):
                curvature[i, j] = fading * kept[j] * (curvature[i, j] + own + added[j])
                total += curvature[i, j] * across[before, j]
            bent[i] = total
    return narrowings
