"""Means over windows of a series with gaps, from running sums, so that a window of any length costs the same."""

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
    return 2 * float(np.log(np.clip(1 / (24 * panel.step), 1, 60))) if panel.dated else 0.0


@dataclass(frozen=True)
class Sums:
    """Running sums of a series, and of the number of its values that are not NaN."""

    total: Floats
    count: Floats

    @classmethod
    def of(cls, values: Floats) -> "Sums":
        known = ~np.isnan(values)
        total, count = np.zeros((2, len(values) + 1))
        np.cumsum(np.where(known, values, 0), out=total[1:])
        np.cumsum(known, out=count[1:])
        return cls(total, count)

    def mean(self, start: Integers | list[int], stop: Integers | list[int]) -> Floats:
        """The mean from each start up to its stop, within the series. NaN where there is no value.

        >>> Sums.of(np.array([1, np.nan, 3, 5])).mean([-2, 1, 1], [3, 2, 9])
        array([ 2., nan,  4.])
        """
        total, count = (
            sums.take(stop, mode="clip") - sums.take(start, mode="clip") for sums in (self.total, self.count)
        )
        return total / np.where(count > 0, count, np.nan)


@kernel
def moving_mean(values: Floats, reach: int, hole: int) -> Floats:
    """At each position, the mean within `reach` of it, less what is nearer than `hole`. NaN where there is none."""
    length = len(values)
    total, count = np.zeros(length + 1), np.zeros(length + 1)
    for index in range(length):
        known = not np.isnan(values[index])
        total[index + 1] = total[index] + (values[index] if known else 0.0)
        count[index + 1] = count[index] + known
    means = np.empty(length)
    for index in range(length):
        first, stop = max(index - reach, 0), min(index + reach + 1, length)
        window_total, window_count = total[stop] - total[first], count[stop] - count[first]
        if hole:
            first, stop = max(index - hole + 1, 0), min(index + hole, length)
            window_total -= total[stop] - total[first]
            window_count -= count[stop] - count[first]
        means[index] = window_total / window_count if window_count else np.nan
    return means
