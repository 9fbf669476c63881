"""What a missing regressor is expected to be, by the joint normal distribution learnt from incomplete rows.

A regression on the expectation of a missing regressor, given the observed ones of the same row, has the same
coefficients as one on the regressor itself (regression calibration). So a flow can hold other series fixed even
where no row is complete. Nothing here sees the response, and so it cannot make a link.
"""

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers

_MODELLED_TOGETHER = 24  # columns; the cost of a row is the cube of those that it lacks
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
    is_observed = np.isfinite(values)
    observed, filled = is_observed.astype(float), np.where(is_observed, values, 0.0)
    count = observed.T @ observed
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = filled.T @ observed / count
        variance = (filled**2).T @ observed / count - mean**2
        pairwise = (filled.T @ filled / count - mean * mean.T) / np.sqrt(variance * variance.T)
    pairwise = np.where(np.isfinite(pairwise) & (count > 2), pairwise.clip(-1, 1), 0.0)
    np.fill_diagonal(pairwise, 1.0)
    return pairwise


def expectations(
    values: Floats, together: int = _MODELLED_TOGETHER, rounds: int = _MOST_ROUNDS
) -> tuple[Floats, Floats]:
    """The mean and variance of each cell of standardised columns, given the observations in its row.

    More columns than can be modelled `together` are taken in overlapping sets: a core of related columns, whose
    results are kept, and the columns closest to those.
    """
    pairwise = correlation(values)
    if values.shape[1] <= together:
        return _fit_and_condition(values, pairwise, rounds)
    mean, variance = np.empty_like(values), np.empty_like(values)
    waiting = np.arange(values.shape[1])
    while len(waiting):
        core = waiting[np.argsort(-abs(pairwise[waiting[0], waiting]), kind="stable")[: together // 2]]
        closeness = abs(pairwise[core]).max(axis=0)
        closeness[core] = np.inf
        columns = np.sort(np.argsort(-closeness, kind="stable")[:together])
        means, variances = _fit_and_condition(values.take(columns, axis=1), pairwise[np.ix_(columns, columns)], rounds)
        kept = np.searchsorted(columns, core)
        mean[:, core], variance[:, core] = means[:, kept], variances[:, kept]
        waiting = np.setdiff1d(waiting, core)
    return mean, variance


def _fit_and_condition(values: Floats, pairwise: Floats, rounds: int) -> tuple[Floats, Floats]:
    """Expectation-maximisation of the mean and covariance, from the pairwise correlations."""
    rows, size = values.shape
    mean, variance = values.copy(), np.zeros_like(values)
    is_complete = np.isfinite(values).all(axis=1)
    if is_complete.all():
        return mean, variance
    # Complete rows are the same in every round, so their sums are taken once.
    complete = values[is_complete]
    complete_sum, complete_products = complete.sum(axis=0), complete.T @ complete
    order, starts = _by_pattern(values, np.flatnonzero(~is_complete))
    incomplete = np.ascontiguousarray(values[order])
    expected, spread = incomplete.copy(), np.zeros((len(starts) - 1, size))
    # Pairs come from different rows, so their small eigenvalues are noise. EM soon lowers a variance that is too
    # large, but hardly raises one that is too small: start above that noise.
    scales, axes = np.linalg.eigh(pairwise)
    noise_floor = max(-scales[0], np.sqrt(size / rows))
    covariance = axes * np.maximum(scales, noise_floor) @ axes.T
    centre, ridge = np.zeros(size), _RIDGE * np.eye(size)
    for _ in range(rounds):
        precision = np.linalg.inv(covariance + ridge)
        unexplained = np.zeros((size, size))
        _condition(incomplete, starts, centre, precision, expected, spread, unexplained)
        centre = (complete_sum + np.ones(len(order)) @ expected) / rows
        covariance = (complete_products + expected.T @ expected + unexplained) / rows - np.outer(centre, centre)
        change = precision @ (covariance + ridge) - np.eye(size)
        if np.sum(change * change.T) < _SETTLED**2 * size**2 / rows:
            break
    mean[order], variance[order] = expected, spread.repeat(np.diff(starts), axis=0)
    return mean, variance


def _by_pattern(values: Floats, rows: Integers) -> tuple[Integers, Integers]:
    """The rows sorted by which cells they lack, and where each pattern starts, with their number at the end."""
    bits = np.ascontiguousarray(np.packbits(np.isnan(values[rows]), axis=1))
    _, pattern, counts = np.unique(bits.view(f"V{bits.shape[1]}").ravel(), return_inverse=True, return_counts=True)
    return rows[np.argsort(pattern, kind="stable")], np.r_[0, np.cumsum(counts)]


@kernel
def _condition(
    values: Floats,
    starts: Integers,
    centre: Floats,
    precision: Floats,
    expected: Floats,
    variance: Floats,
    unexplained: Floats,
) -> None:
    """Write the missing cells' conditional means, and each pattern's variances; add up the rows' covariances.

    With precision P, the cells m that are missing have covariance P_mm⁻¹ and mean μ_m − P_mm⁻¹ P_mo (x_o − μ_o).
    """
    for pattern in range(len(starts) - 1):
        first, stop = starts[pattern], starts[pattern + 1]
        missing, observed = np.flatnonzero(np.isnan(values[first])), np.flatnonzero(~np.isnan(values[first]))
        covariance, coupling = _inverse(_block(precision, missing, missing)), _block(precision, observed, missing)
        for a in range(len(missing)):
            variance[pattern, missing[a]] = covariance[a, a]
            for b in range(len(missing)):
                unexplained[missing[a], missing[b]] += (stop - first) * covariance[a, b]
        pull, shift = np.empty(len(missing)), np.empty(len(missing))
        for row in range(first, stop):
            pull[:], shift[:] = 0.0, 0.0
            for i in range(len(observed)):
                anomaly = values[row, observed[i]] - centre[observed[i]]
                for a in range(len(missing)):
                    pull[a] += coupling[i, a] * anomaly
            for b in range(len(missing)):
                weight = pull[b]
                for a in range(len(missing)):
                    shift[a] += covariance[b, a] * weight
            for a in range(len(missing)):
                expected[row, missing[a]] = centre[missing[a]] - shift[a]


@kernel
def _block(matrix: Floats, rows: Integers, columns: Integers) -> Floats:
    block = np.empty((len(rows), len(columns)))
    for a in range(len(rows)):
        for b in range(len(columns)):
            block[a, b] = matrix[rows[a], columns[b]]
    return block


@kernel
def _inverse(matrix: Floats) -> Floats:
    """Of a positive definite matrix, in its place, by Gauss-Jordan elimination."""
    size = len(matrix)
    pivot_row = np.empty(size)  # a copy, so that the compiler may vectorise the loop that reads it
    for pivot in range(size):
        scale = 1.0 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for b in range(size):
            pivot_row[b] = matrix[pivot, b] = matrix[pivot, b] * scale
        for a in range(size):
            if a != pivot:
                factor = matrix[a, pivot]
                matrix[a, pivot] = 0.0
                for b in range(size):
                    matrix[a, b] -= factor * pivot_row[b]
    return matrix
