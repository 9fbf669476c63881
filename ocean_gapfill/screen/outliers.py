"""Readings that carry no flag but cannot be right: far-off clusters, spikes and stuck stretches."""

from itertools import pairwise

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel, Quantity, Series
from ocean_gapfill.core.runs import usual_spacing
from ocean_gapfill.transforms.cycles import fit_cycles

FEWEST_OBSERVATIONS = 30
LONGEST_SPIKE = 3
AROUND = 24  # readings on each side that a spike must stand out from
LONGEST_CALM = 3.0  # days
Q = Quantity
_FITFUL = (Q.RAIN, Q.SUNLIGHT)  # they jump, and rest, by nature
_STORM_SIGN = {Q.AIR_PRESSURE: -1, Q.WIND_SPEED: 1, Q.WIND_GUST: 1, Q.WAVE_HEIGHT: 1, Q.SEA_LEVEL: 1}


def find_outliers(panel: Panel) -> Mask:
    """Each deployment is judged by itself, since a new sensor may read at another level."""
    outlier = np.zeros_like(panel.values, bool)
    suspect = np.zeros(len(outlier), bool)
    calm_steps = LONGEST_CALM / panel.step if panel.dated else np.inf
    for column, series in enumerate(panel.series):
        outlier[:, column] = _impossible(panel.values[:, column], series)
        for start, stop in pairwise([0, *panel.redeployments, len(panel.values)]):
            rows = start + np.flatnonzero(~np.isnan(panel.values[start:stop, column]) & ~outlier[start:stop, column])
            if len(rows) < FEWEST_OBSERVATIONS:
                continue
            values = panel.values[:, column][rows]
            stuck = _stuck(values, series, calm_steps)
            outlier[rows[stuck], column] = True
            if not series.circular:
                rows = rows[~stuck]
                wild = rows[_wild(panel, column, rows)]
                wild = wild[~_in_storm(panel, column, wild)]
                outlier[wild, column] = suspect[wild] = True
    return outlier | _accomplices(panel, np.flatnonzero(suspect))


def _impossible(values: Floats, series: Series) -> Mask:
    """Far outside the physical bounds, however many there are: a code for "missing" that the file did not declare."""
    if series.circular:
        return abs(values) > 720
    possible = values[(series.lower <= values) & (values <= series.upper)]
    margin = 3 * np.ptp(possible) if len(possible) > 1 else 0
    return (np.maximum(series.lower - values, values - series.upper) > margin) & (margin > 0)


def _wild(panel: Panel, column: int, rows: Integers) -> Mask:
    series, values = panel.series[column], panel.values[:, column][rows]
    ordered, tail = np.sort(values), len(values) // 20
    low, median, high = ordered[[tail, len(values) // 2, -tail - 1]]
    # In a skewed series, such as rain or a bloom, the highest values lie far apart by nature.
    skew = float(np.clip((high - median) / (2 * (median - low) + 1e-300), 1, 5))
    wild = np.zeros(len(values), bool)
    if high > low:
        wild |= values > _last_attached(ordered[-tail - 1 :], median, high - low, skew)
        wild |= -values > _last_attached(-ordered[tail::-1], -median, high - low, 1)
    if series.quantity not in _FITFUL and np.count_nonzero(~wild) >= FEWEST_OBSERVATIONS:
        rows, values = rows[~wild], values[~wild]
        wild[~wild] = _spikes(rows, _without_tide(panel, rows, values), skew)
    return wild


def _without_tide(panel: Panel, rows: Integers, values: Floats) -> Floats:
    """The values less their cycles, if those make most of the changes: a tide's own range would hide a spike."""
    change = np.diff(values)
    if np.mean(change[1:] * change[:-1] > 0) < 0.55:  # a quick test: a cycle's changes mostly keep their sign
        return values
    alone = np.full((len(panel.values), 1), np.nan)
    alone[rows, 0] = values
    anomalies = values - fit_cycles(panel.with_values(alone)).evaluate(panel)[rows, 0]
    return anomalies if np.median(abs(np.diff(anomalies))) < 0.5 * np.median(abs(change)) else values


def _last_attached(tail: Floats, median: float, spread: float, skew: float) -> float:
    """The last of the sorted values before an empty range as wide as they reach from the median.

    A storm, however deep, is reached by degrees and leaves no such range.
    """
    breaks = np.diff(tail) > skew * np.maximum(tail[:-1] - median, 0.75 * spread)
    return tail[breaks.argmax()] if breaks.any() else np.inf


def _spikes(rows: Integers, values: Floats, skew: float) -> Mask:
    """A few readings that leap away and back, far beyond the usual changes and the range of the readings around.

    A front does not come back, and the calm in a hurricane's eye lies within the range of its winds.
    """
    change, spacing = np.diff(values), np.diff(rows)
    step = usual_spacing(rows)
    size = abs(change) / np.sqrt(spacing)
    usual = np.quantile(size, 0.9)
    spike = np.zeros(len(values), bool)
    leaps = np.flatnonzero((size > 5 * usual) & (spacing <= 3 * step))
    if usual == 0 or not len(leaps):
        return spike
    padded = np.pad(values, AROUND, "reflect")
    for length in range(1, LONGEST_SPIKE + 1):
        away = np.unique(np.r_[leaps, leaps - length])
        away = away[(away >= 0) & (away + length < len(change))]
        back, inside = away + length, away[:, None] + np.arange(1, length + 1)
        heights = abs(change[[away, back]])
        returns = (change[away] * change[back] < 0) & (heights.min(axis=0) > 0.6 * heights.max(axis=0))
        brief = rows[back] - rows[away + 1] < length * step
        flanks = np.c_[away[:, None] + 1 + np.arange(AROUND), back[:, None] + 1 + AROUND + np.arange(AROUND)]
        around = np.sort(padded[flanks])
        low, high = around[:, [3]], around[:, [-4]]  # another spike nearby must not hide this one
        beyond = np.maximum((values[inside] - high) / skew, low - values[inside])
        apart = beyond > np.maximum(0.75 * (high - low), 3 * usual)
        spike[inside[returns & brief & apart.all(axis=1)]] = True
    return spike


def _accomplices(panel: Panel, rows: Integers) -> Mask:
    """Lesser spikes in the rows where another series has a sure one, as in the conductivity behind a wild density."""
    found = np.zeros_like(panel.values, bool)
    rows = rows[(rows >= AROUND // 2) & (rows < len(found) - AROUND // 2)]
    near = rows[:, None] + np.r_[-AROUND // 2 : 0, 1 : AROUND // 2 + 1]
    for column, series in enumerate(panel.series):
        if not series.circular and series.quantity not in (*_FITFUL, *_STORM_SIGN):
            values, around = panel.values[rows, column], panel.values[near, column]
            low, high = np.fmin.reduce(around, axis=1), np.fmax.reduce(around, axis=1)
            enough = (np.isfinite(around).sum(axis=1) > AROUND // 2) & (high > low)
            found[rows, column] = enough & (np.maximum(values - high, low - values) > 2 * (high - low))
    return found


def _stuck(values: Floats, series: Series, calm_steps: float) -> Mask:
    """Repeats of one reading, for far longer than the readings on either side ever repeat."""
    starts = np.flatnonzero(np.diff(values, prepend=np.inf))
    lengths = np.diff(starts, append=len(values))
    stuck = np.zeros(len(values), bool)
    if series.quantity is Q.RAIN or len(starts) < FEWEST_OBSERVATIONS // 2:
        return stuck
    readings, total = values[starts], np.r_[0, np.cumsum(lengths)]
    long = np.flatnonzero(lengths >= 10)
    before, after = np.maximum(long - 30, 0), np.minimum(long + 31, len(starts))
    # The mean length of a repeat on the livelier side, unless that side is only the record's edge.
    sides = [(total[long] - total[before], long - before), (total[after] - total[long + 1], after - long - 1)]
    usual = np.minimum(*(np.where(count >= 7, span / np.maximum(count, 1), np.inf) for span, count in sides))
    for run in long[lengths[long] > 10 + 30 * usual * (usual - 1)]:
        reading = readings[run]
        habit = np.count_nonzero((readings == reading) & (4 * lengths >= lengths[run])) > 3
        saturated = reading >= series.upper - 1 or (series.quantity is Q.SUNLIGHT and reading <= np.median(values))
        calm = (reading <= series.lower or (series.circular and reading % 360 == 0)) and lengths[run] <= calm_steps
        stuck[starts[run] + 1 : starts[run] + lengths[run]] = not (habit or saturated or calm)
    return stuck


def _in_storm(panel: Panel, column: int, rows: Integers) -> Mask:
    """Readings that are stormy but possible, while another instrument shows a storm too."""
    quantity, values = panel.series[column].quantity, panel.values[:, column]
    witnessed = np.zeros(len(rows), bool)
    if quantity not in _STORM_SIGN or not len(rows):
        return witnessed
    usual, top = np.nanquantile(values, [0.5, 0.98])
    floor, ceiling = (0.86 * usual, usual) if quantity is Q.AIR_PRESSURE else (usual, usual + 8 * (top - usual))
    wind = {Q.WIND_SPEED, Q.WIND_GUST}
    for series, other in zip(panel.series, panel.values.T, strict=True):
        apart = series.quantity is not quantity and not {series.quantity, quantity} <= wind
        if series.quantity in _STORM_SIGN and apart and not np.isnan(other).all():
            storminess = _STORM_SIGN[series.quantity] * other
            witnessed |= storminess[rows] > np.nanquantile(storminess, 0.98)
    return witnessed & (floor < values[rows]) & (values[rows] < ceiling)
