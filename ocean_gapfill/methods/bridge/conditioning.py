"""Fractional Brownian motion conditioned on known points (Raubitzek et al., eq. 2), one gap at a time.

The paper conditions on every observation at once, at a cubic cost. Here a gap is conditioned on its nearest
observations and on a thinning sample of farther ones. That is exact Gaussian conditioning on those points, and its
cost for each missing value is bounded. Only increments enter, so the motion needs no origin.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.core.runs import runs

TABULATED_LAGS = 1 << 14  # whole lags below this have their power computed once
ROUNDING = 1e-13  # of a point's variance: where less is left unexplained, the point adds nothing


class Neighbourhood(NamedTuple):
    """The observations on each side of a gap that it is conditioned on. The defaults lose under 3% in variance."""

    nearest: int  # that are always taken
    farther: int = 16  # at most
    thinning: float = 1.5  # each farther one is this many times as deep into the record as the last
    reach: float = 2.0  # farther ones are taken up to this many of the gap's spans away
    nearest_in_draws: int = 3  # few will do, for a draw is conditioned on its own earlier points too


def condition(
    times: Floats,
    paths: Floats,
    known: Integers,
    targets: Integers,
    classes: Integers,
    hurst: Floats,
    neighbourhood: Neighbourhood,
) -> Floats:
    """Write the conditional mean into the rows `targets` of `paths` (time, path), given its rows `known`.

    Rows are in rising order. The gap around `targets[i]` has the exponent `hurst[classes[i]]`. Returns the targets'
    variances, for a motion whose mean squared increment over a lag h is h^2H.
    """
    variance = np.empty(len(targets))
    if not len(targets):
        return variance

    nearest = min(neighbourhood.nearest, len(known))
    ranks = _ranks(nearest, neighbourhood.farther, neighbourhood.thinning)
    first_needed = max(int(np.searchsorted(known, targets[0]) - ranks[-1]) - 1, 0)
    lag_count = int(min(times[-1] - times[0] + 1, TABULATED_LAGS))
    powers = np.zeros((len(hurst), lag_count))
    _condition(
        times,
        paths,
        known[first_needed:],
        targets,
        classes,
        2 * hurst,
        ranks,
        nearest,
        neighbourhood.reach,
        powers,
        variance,
    )
    return variance


def brownian_bridge(times: Floats, values: Floats, known: Integers, targets: Integers) -> tuple[Floats, Floats]:
    """The mean and variance at all the missing rows, `targets`, for the exponent 0.5: only a gap's edges matter."""
    following = targets - np.arange(len(targets))  # the number of known rows before each
    before, after = known.take(following - 1, mode="clip"), known.take(following, mode="clip")
    since, until = abs(times[targets] - times[before]), abs(times[after] - times[targets])
    share = since / (since + until)
    mean = values[before] + share * (values[after] - values[before])
    return mean, np.where(before < after, share * until, since)


def random_bridges(
    times: Floats,
    missing: Mask,
    classes: Integers,
    hurst: Floats,
    neighbourhood: Neighbourhood,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """Bridges of unit amplitude that are zero wherever nothing is missing, as `(time, count)`.

    Row i has the exponent `hurst[classes[i]]`. The middle of each gap is drawn given the points around it, which leaves
    two gaps of half the length. Adjacent gaps take turns, so that each sees what was drawn in the other.
    """
    neighbourhood = neighbourhood._replace(nearest=neighbourhood.nearest_in_draws)
    paths = np.zeros((len(times), count))
    known = ~missing
    while not known.all():
        starts, stops = runs(~known)
        middles = (starts + stops) // 2
        for targets in (middles[::2].copy(), middles[1::2].copy()):
            variance = condition(times, paths, np.flatnonzero(known), targets, classes[targets], hurst, neighbourhood)
            paths[targets] += np.sqrt(variance)[:, None] * rng.standard_normal((len(targets), count))
            known[targets] = True
    return paths


@cache
def _ranks(nearest: int, farther: int, thinning: float) -> Integers:
    """How many observations lie between a gap and each one that it may be conditioned on."""
    farther_ranks = np.ceil((nearest - 0.5) * thinning ** np.arange(1, farther + 1))
    return np.union1d(np.arange(nearest), farther_ranks.astype(np.intp))


@kernel
def _condition(
    times: Floats,
    paths: Floats,
    known: Integers,
    targets: Integers,
    classes: Integers,
    exponents: Floats,
    ranks: Integers,
    nearest: int,
    reach: float,
    powers: Floats,
    variance: Floats,
) -> None:
    """Predict each of a gap's known points from those before it in `rows`, then each target from them all.

    This is the factorisation L D L' of the covariance of the increments from `rows[0]`. It is one function because
    calls in these short loops double the time.
    """
    size = 2 * len(ranks) + 1
    rows = np.empty(size, np.intp)  # the known points, and then the target
    factor = np.empty((size, size))  # L
    precision = np.empty(size)  # 1 / D
    innovations = np.empty((paths.shape[1], size))  # each known point, less its prediction
    prior_variance = np.empty(size)  # of each point's increment
    work = np.empty(size)  # for one point: the power of its lag to each earlier one, and then its row of L D
    after = count = gap_class = 0
    for index in range(len(targets)):
        new_gap = index == 0
        while after < len(known) and known[after] < targets[index]:
            after += 1
            new_gap = True
        if new_gap:
            gap_class = classes[index]
            open_end = times[targets[-1 if after else 0]]
            count = _choose_rows(times, known, after, open_end, ranks, nearest, reach, rows)
        rows[count] = targets[index]

        # A gap's known points are factorised once, and only the target's row is new after that.
        for i in range(1 if new_gap else count, count + 1):
            for j in range(i):
                lag = abs(times[rows[i]] - times[rows[j]])
                whole = np.uintp(lag)
                if whole != lag or lag >= powers.shape[1]:
                    work[j] = lag ** exponents[gap_class]
                    continue
                if powers[gap_class, whole] == 0:
                    powers[gap_class, whole] = lag ** exponents[gap_class]
                work[j] = powers[gap_class, whole]

            unexplained = prior_variance[i] = work[0]
            for j in range(1, i):
                covariance = (prior_variance[i] + prior_variance[j] - work[j]) / 2
                for k in range(np.uintp(1), np.uintp(j)):  # unsigned, which spares a test for negative indices
                    covariance -= factor[j, k] * work[k]
                work[j] = covariance
                factor[i, j] = covariance * precision[j]
                unexplained -= covariance * factor[i, j]
            precision[i] = 1 / unexplained if unexplained > ROUNDING * prior_variance[i] else 0.0
            variance[index] = max(unexplained, 0.0)

            for path in range(paths.shape[1]):
                predicted = paths[rows[0], path]
                for k in range(np.uintp(1), np.uintp(i)):
                    predicted += factor[i, k] * innovations[path, k]
                if i < count:
                    innovations[path, i] = paths[rows[i], path] - predicted
                else:
                    paths[rows[i], path] = predicted


@kernel
def _choose_rows(
    times: Floats,
    known: Integers,
    after: int,
    open_end: float,
    ranks: Integers,
    nearest: int,
    reach: float,
    rows: Integers,
) -> int:
    """Put the rows to condition on in `rows`, nearest first, and count them. `known[after]` follows the gap."""
    start = times[known[after - 1]] if after > 0 else open_end
    stop = times[known[after]] if after < len(known) else open_end
    farthest = reach * (stop - start)
    count = 0
    for rank in ranks:
        count_before = count
        earlier, later = after - 1 - rank, after + rank
        if earlier >= 0 and (rank < nearest or start - times[known[earlier]] <= farthest):
            rows[count] = known[earlier]
            count += 1
        if later < len(known) and (rank < nearest or times[known[later]] - stop <= farthest):
            rows[count] = known[later]
            count += 1
        if count == count_before:
            break
    return count
