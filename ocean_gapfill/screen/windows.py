"""Means over windows of a series, from running sums, so that a window of any length costs the same."""

import math
from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Panel

MEAN_TO_DEVIATION = 1.25  # a normal variable's standard deviation, over its mean size


def sample(values: Floats, most: int = 2000) -> Floats:
    """Evenly spaced values, enough for a quantile that is not far out."""
    return values[:: 1 + len(values) // most]


def fast_sampling(panel: Panel) -> float:
    """The log odds that a fault needs besides, where readings come more often than hourly.

    Nature then has more chances to look odd, and a front fits between two readings.
    """
    return 2 * math.log(min(max(1 / (24 * panel.step), 1), 60)) if panel.dated else 0.0


@dataclass(frozen=True)
class Sums:
    """Running sums of a series that has no NaN."""

    total: Floats  # of the values before each position

    @classmethod
    def of(cls, values: Floats) -> "Sums":
        total = np.zeros(len(values) + 1)
        values.cumsum(out=total[1:])
        return cls(total)

    def mean(self, start: Integers, stop: Integers) -> Floats:
        """The mean from each start up to its stop, within the series. NaN where there is no value.

        >>> Sums.of(np.array([1.0, 2, 3, 5])).mean(np.array([-2, 1, 2]), np.array([3, 1, 9]))
        array([ 2., nan,  4.])
        """
        return _means_between(self.total, start.ravel(), stop.ravel()).reshape(start.shape)


@kernel
def mean_between(total: Floats, start: int, stop: int) -> float:
    """One mean of `Sums`, for use in other kernels."""
    start, stop = max(start, 0), min(stop, len(total) - 1)
    return (total[stop] - total[start]) / (stop - start) if stop > start else np.nan


@kernel
def _means_between(total: Floats, start: Integers, stop: Integers) -> Floats:
    means = np.empty(len(start))
    for index in range(len(start)):
        means[index] = mean_between(total, start[index], stop[index])
    return means


@kernel
def moving_mean(values: Floats, reach: int, hole: int) -> Floats:
    """At each position, the mean within `reach` of it, less what is nearer than `hole`. NaN where there is none."""
    # The running sums go on for `reach` beyond either end, so that no window needs cutting and the last loop is SIMD.
    length = len(values)
    totals, counts = np.empty(length + 2 * reach + 1), np.empty(length + 2 * reach + 1)
    total, count = 0.0, 0
    for index in range(len(totals)):
        totals[index], counts[index] = total, count
        if reach <= index < length + reach and not np.isnan(values[index - reach]):
            total, count = total + values[index - reach], count + 1
    stop, hole_start, hole_stop = np.uintp(2 * reach + 1), np.uintp(reach - max(hole - 1, 0)), np.uintp(reach + hole)
    means = np.empty(length)
    for at in range(np.uintp(length)):
        in_window = counts[at + stop] - counts[at] - (counts[at + hole_stop] - counts[at + hole_start])
        mean = (totals[at + stop] - totals[at] - (totals[at + hole_stop] - totals[at + hole_start])) / in_window
        means[at] = mean if in_window else np.nan
    return means
