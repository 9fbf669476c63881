"""The range and the pace of a series' readings, and the readings that lie far outside that range."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Series
from ocean_gapfill.core.quantiles import median, quantile
from ocean_gapfill.screen.windows import MEAN_TO_DEVIATION

TAIL = 0.05  # the share of the readings, at either end, that may be cut off from the rest
MOST_SKEW = 5.0
IMPOSSIBLE_MARGIN = 3.0  # times the range of the possible readings; a sensor may be a little off without being broken
ORDINARY_SHARE = 0.99  # of all changes
ORDINARY_MARGIN = 2.0
CHANGE_PLACES = np.linspace(0, 1, 300)[:, None]  # from the start of the record to its end


@dataclass(frozen=True)
class Range:
    """What a series usually reads, from the readings that are not impossible."""

    readings: int
    days: float  # that those readings amount to; 0 where time is plain numbers
    resolution: float  # one count of the sensor
    usual_change: float  # between successive readings, as a standard deviation
    largest_change: float  # that is still ordinary
    wander: Floats  # the usual change over 2, 4, 8 and more readings
    lowest: float  # of the readings that are attached to the rest
    highest: float
    floor: float  # readings beyond these two are detached
    ceiling: float
    skew: float  # how many times farther apart its high readings lie than its low ones

    @classmethod
    def of(cls, readings: Floats, step_days: float) -> "Range":
        ordered = np.sort(readings)
        intervals = np.diff(ordered)
        intervals = intervals[intervals > 0]
        resolution = median(intervals) if len(intervals) else 0.0
        changes = abs(np.diff(readings))
        largest = ORDINARY_MARGIN * max(float(quantile(changes, ORDINARY_SHARE)), resolution)
        usual = MEAN_TO_DEVIATION * float(np.minimum(changes, largest).mean())

        tail = int(TAIL * len(ordered))
        low, middle, high = ordered[[tail, len(ordered) // 2, -tail - 1]]
        # In a skewed series, such as rain or a bloom, the highest values lie far apart by nature.
        skew = MOST_SKEW if middle == low else float(min(max((high - middle) / (2 * (middle - low)), 1), MOST_SKEW))
        highest, ceiling = _last_attached(ordered[-tail - 1 :], middle, high - low, skew)
        lowest, floor = _last_attached(-ordered[tail::-1], -middle, high - low, 1.0)
        days = len(readings) * step_days
        return cls(
            len(readings), days, resolution, usual, largest, _wander(readings), -lowest, highest, -floor, ceiling, skew
        )

    def is_short_file(self, readings: int) -> bool:
        """Whether so many readings are a small part of what a saved model knows, as a week's file is."""
        return readings < self.readings / 2


def _wander(readings: Floats) -> Floats:
    """It never falls with the lag, though a tide returns."""
    lags = 2 ** np.arange(1, int(np.log2(len(readings))))
    starts = (CHANGE_PLACES * (len(readings) - 1 - lags)).astype(np.intp)
    changes = abs(readings[starts + lags] - readings[starts])
    return np.maximum.accumulate(MEAN_TO_DEVIATION * changes.mean(axis=0))


def _last_attached(tail: Floats, middle: float, spread: float, skew: float) -> tuple[float, float]:
    """The last of the sorted values before an empty range as wide as they reach from the median, and that range's end.

    A storm, however deep, is reached by degrees and leaves no such range.
    """
    if spread == 0:
        return float(tail[-1]), np.inf
    reach = tail + skew * np.maximum(tail - middle, 0.75 * spread)
    last = int(np.argmax(np.append(tail[1:] > reach[:-1], True)))
    return float(tail[last]), float(reach[last])


def impossible(values: Floats, series: Series, known: Range | None) -> Mask:
    """Far outside the physical bounds, however many there are: a code for "missing" that the file did not declare."""
    if series.circular:
        return abs(values) > 720
    excess = np.maximum(series.lower - values, values - series.upper)
    if not (excess > 0).any():
        return np.zeros(len(values), bool)
    possible = values[excess <= 0]
    width = known.highest - known.lowest if known else np.ptp(possible) if len(possible) else 0
    return (excess > IMPOSSIBLE_MARGIN * width) & (width > 0)
