"""What a missing regressor is expected to be, by the joint normal distribution learnt from incomplete rows.

A regression on the expectation of a missing regressor, given the observed ones of the same row, has the same
coefficients as one on the regressor itself (regression calibration). So a flow can hold other series fixed even
where no row is complete. Nothing here sees the response, and so it cannot make a link.
"""

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats

MODELLED_TOGETHER = 24  # columns; the cost of a row is the cube of those that it lacks
_MOST_ROUNDS = 60
_SETTLED = 0.1  # EM stops once a round moves the covariance by this share of its sampling error
_RIDGE = 1e-8  # keeps exactly collinear series invertible


def standardised(values: Floats) -> Floats:
    """Each series with mean zero and variance one. A constant series becomes empty, for it can tell nothing."""
    observed = np.isfinite(values)
    count = np.maximum(observed.sum(axis=0), 1)
    mean = values.sum(axis=0, where=observed) / count
    anomaly = np.where(observed, values - mean, 0.0)
    spread = np.sqrt((anomaly**2).sum(axis=0) / count)
    return np.divide(anomaly, spread, out=np.full(values.shape, np.nan), where=observed & (spread > 1e-13 * abs(mean)))


def correlation(values: Floats) -> Floats:
    """The correlation of each pair on the rows that they share; zero where those are fewer than three."""
    observed = np.isfinite(values).astype(float)
    filled = np.nan_to_num(values)
    count = observed.T @ observed
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = filled.T @ observed / count
        variance = (filled**2).T @ observed / count - mean**2
        pairwise = (filled.T @ filled / count - mean * mean.T) / np.sqrt(variance * variance.T)
    pairwise = np.where(np.isfinite(pairwise) & (count > 2), pairwise.clip(-1, 1), 0.0)
    np.fill_diagonal(pairwise, 1.0)
    return pairwise


def expectations(values: Floats, together: int = MODELLED_TOGETHER) -> tuple[Floats, Floats]:
    """The mean and variance of each cell of standardised columns, given the observations in its row.

    More columns than can be modelled `together` are taken in overlapping sets: a core of related columns, whose
    results are kept, and the columns closest to those.
    """
    pairwise = correlation(values)
    mean, variance = np.empty_like(values), np.empty_like(values)
    waiting = np.arange(values.shape[1])
    core_size = len(waiting) if len(waiting) <= together else together // 2
    while len(waiting):
        core = waiting[np.argsort(-abs(pairwise[waiting[0], waiting]), kind="stable")[:core_size]]
        closeness = abs(pairwise[core]).max(axis=0)
        closeness[core] = np.inf
        columns = np.sort(np.argsort(-closeness, kind="stable")[:together])
        means, variances = _fit_and_condition(values.take(columns, axis=1), pairwise[np.ix_(columns, columns)])
        kept = np.searchsorted(columns, core)
        mean[:, core], variance[:, core] = means[:, kept], variances[:, kept]
        waiting = np.setdiff1d(waiting, core)
    return mean, variance


def _fit_and_condition(values: Floats, pairwise: Floats) -> tuple[Floats, Floats]:
    """Expectation-maximisation of the mean and covariance, from the pairwise correlations."""
    rows, size = values.shape
    mean, variance = values.copy(), np.zeros_like(values)
    is_incomplete = np.isnan(values).any(axis=1)
    if not is_incomplete.any():
        return mean, variance
    # Complete rows are the same in every round, so their sums are taken once.
    complete, incomplete = values[~is_incomplete], np.ascontiguousarray(values[is_incomplete])
    complete_sum, complete_products = complete.sum(axis=0), complete.T @ complete
    anomaly, spread = np.empty_like(incomplete), np.zeros_like(incomplete)
    # Pairs come from different rows, so their small eigenvalues are noise. EM soon lowers a variance that is too
    # large, but hardly raises one that is too small: start above that noise.
    scales, axes = np.linalg.eigh(pairwise)
    noise_floor = max(-scales[0], np.sqrt(size / rows))
    covariance = axes * np.maximum(scales, noise_floor) @ axes.T
    centre, ridge = np.zeros(size), _RIDGE * np.eye(size)
    for _ in range(_MOST_ROUNDS):
        precision = np.linalg.inv(covariance + ridge)
        unexplained = np.zeros((size, size))
        _condition(incomplete, centre, precision, anomaly, spread, unexplained)
        expected = anomaly + centre
        centre = (complete_sum + expected.sum(axis=0)) / rows
        covariance = (complete_products + expected.T @ expected + unexplained) / rows - np.outer(centre, centre)
        change = precision @ (covariance + ridge) - np.eye(size)
        if np.sum(change * change.T) < _SETTLED**2 * size**2 / rows:
            break
    mean[is_incomplete], variance[is_incomplete] = expected, spread
    return mean, variance


@kernel
def _condition(
    values: Floats, centre: Floats, precision: Floats, anomaly: Floats, variance: Floats, unexplained: Floats
) -> None:
    """Write each cell's conditional mean less the centre, and its variance; add up the rows' covariances."""
    rows, size = values.shape
    missing, block, pull = np.zeros(size, np.intp), np.zeros((size, size)), np.zeros(size)
    previous = -1
    for row in range(rows):
        count, same = 0, True
        for i in range(size):
            anomaly[row, i] = values[row, i] - centre[i]
            if np.isnan(values[row, i]):
                anomaly[row, i] = 0.0
                same = same and missing[count] == i
                missing[count] = i
                count += 1
        if not (same and count == previous):  # within an outage, the last row's inverse serves
            _invert_block(precision, missing, count, block)
        previous = count
        for a in range(count):
            total = 0.0
            for i in range(size):
                total += precision[missing[a], i] * anomaly[row, i]
            pull[a] = total
        for a in range(count):
            total = 0.0
            for b in range(count):
                total += block[a, b] * pull[b]
                unexplained[missing[a], missing[b]] += block[a, b]
            anomaly[row, missing[a]] = -total
            variance[row, missing[a]] = block[a, a]


@kernel
def _invert_block(matrix: Floats, chosen: np.ndarray, count: int, inverse: Floats) -> None:
    """Gauss-Jordan elimination of the first `count` chosen rows and columns of a positive definite matrix."""
    for a in range(count):
        for b in range(count):
            inverse[a, b] = matrix[chosen[a], chosen[b]]
    for pivot in range(count):
        scale = 1.0 / inverse[pivot, pivot]
        inverse[pivot, pivot] = 1.0
        for b in range(count):
            inverse[pivot, b] *= scale
        for a in range(count):
            if a != pivot:
                factor = inverse[a, pivot]
                inverse[a, pivot] = 0.0
                for b in range(count):
                    inverse[a, b] -= factor * inverse[pivot, b]
