"""Running sums, and weighted sums of shifted series. Together they give any sum of moving averages in one pass."""

from collections.abc import Sequence

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers

AT_ONCE = 4  # terms that are added in one pass, so that the result is read and written less often
STRETCH = 1024  # rows at a time, which stay in the cache


def running_sums(series: Sequence[Floats] | Floats, margin: int = 0, edge_rows: int = 0) -> Floats:
    """`[series, margin + t]` is the sum of the values before row t, as far as the `margin` beyond both ends.

    Out there each series stays at the mean of its first, or its last, `edge_rows`; or at zero, without any.

    >>> running_sums(np.array([[1.0, 2.0, 4.0]]), margin=1, edge_rows=1)
    array([[-1.,  0.,  1.,  3.,  7., 11.]])
    """
    sums = np.empty((len(series), len(series[0]) + 2 * margin + 1))
    for values, line in zip(series, sums, strict=True):
        _accumulate(np.ascontiguousarray(values), margin, edge_rows, line)
    return sums


@kernel
def _accumulate(values: Floats, margin: int, edge_rows: int, sums: Floats) -> None:
    rows, edge_rows = len(values), min(edge_rows, len(values))
    opening, closing = values[:edge_rows].sum(), values[rows - edge_rows :].sum()
    within, total = sums[margin:], 0.0
    for pair in range(rows // 2):  # each addition to the total has to wait for the last, so there are half as many
        within[2 * pair], within[2 * pair + 1] = total, total + values[2 * pair]
        total += values[2 * pair] + values[2 * pair + 1]
    if rows % 2:
        within[rows - 1], total = total, total + values[-1]
    for distance in range(margin + 1):
        sums[margin - distance] = 0 - distance * opening / max(edge_rows, 1)
        within[rows + distance] = total + distance * closing / max(edge_rows, 1)


class ShiftedSums:
    """result[target, t] = Σ weight · values[source, shift + t], over each target's terms.

    >>> ShiftedSums(np.array([0, 0]), np.array([0, 0]), np.array([1, 0]), np.array([1.0, -1.0]), 1)(
    ...     np.array([[1.0, 3.0, 6.0]]), rows=2
    ... )
    array([[2., 3.]])
    """

    def __init__(self, target: Integers, source: Integers, shift: Integers, weight: Floats, targets: int) -> None:
        sources, shifts = source.max(initial=0) + 1, shift.max(initial=0) + 1
        places, place = np.unique((target * sources + source) * shifts + shift, return_inverse=True)
        counts = np.bincount(places // (sources * shifts), minlength=targets)
        # Each target's terms are made up to a multiple of AT_ONCE with terms of no weight.
        padding = -counts % AT_ONCE
        slots = np.arange(len(places)) + np.repeat(np.cumsum(padding) - padding, counts)
        self.bounds = np.concatenate([[0], np.cumsum(counts + padding)])
        self.source, self.shift = np.zeros((2, self.bounds[-1]), np.intp)
        self.source[slots], self.shift[slots] = places // shifts % sources, places % shifts
        self.weight = np.bincount(slots[place], weight, self.bounds[-1]).astype(float)

    def __call__(self, values: Floats, rows: int) -> Floats:
        """`(target, row)`, from `(source, row)` values that reach as far beyond the `rows` as the largest shift."""
        return _add_up(values, self.bounds, self.source, self.shift, self.weight, rows)


@kernel
def _add_up(values: Floats, bounds: Integers, source: Integers, shift: Integers, weight: Floats, rows: int) -> Floats:
    result = np.empty((len(bounds) - 1, rows))
    for start in range(0, rows, STRETCH):
        for target in range(len(result)):
            total = result[target, start : start + STRETCH]
            total[:] = 0
            for term in range(bounds[target], bounds[target + 1], AT_ONCE):
                a, u = values[source[term], shift[term] + start :], weight[term]
                b, v = values[source[term + 1], shift[term + 1] + start :], weight[term + 1]
                c, w = values[source[term + 2], shift[term + 2] + start :], weight[term + 2]
                d, x = values[source[term + 3], shift[term + 3] + start :], weight[term + 3]
                for row in range(len(total)):
                    total[row] += (u * a[row] + v * b[row]) + (w * c[row] + x * d[row])
    return result
