"""A sensor that stops following the sea: one reading, or a jitter about it, for far longer than nature rests."""

from collections.abc import Iterator

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Panel, Quantity, Series
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.ranges import Range
from ocean_gapfill.screen.windows import MEAN_TO_DEVIATION

SHORTEST = 8  # readings
JITTER_COUNTS = 1.5  # a stuck sensor may flicker between two neighbouring readings
JITTER_SHARE = 0.1  # or, if it reads finely, by this share of its usual change
FLANK = 40  # readings on each side that show how still the sea is
DOUBTED, SURE = 11.0, 25.0  # evidence, as the log of the odds against a natural calm
FROZEN_SHARE = 0.9  # of a run's readings, that are one and the same number
ABRUPT = 5.0  # times the changes nearby
LIMIT_SHARE = 0.003  # a level that fewer of the other readings pass is a limit, such as freezing, dryness or darkness
HABIT, HABIT_LIMIT_SHARE = 3, 0.1  # so many like runs, at a level that fewer readings pass, are fog or a calm
NEAR_LIMIT = 0.02  # of the series' range
LONGEST_CALM_DAYS = 3.0
STILL_BY_NATURE = (Quantity.RAIN, Quantity.SUNLIGHT)


def find_stuck(panel: Panel, column: int, usual: Range) -> Iterator[Finding]:
    series, rows = panel.series[column], np.flatnonzero(~np.isnan(panel.values[:, column]))
    values = panel.values[:, column][rows]
    jitter = max(JITTER_COUNTS * usual.resolution, JITTER_SHARE * usual.usual_change)
    starts, stops = still_runs(values, jitter, SHORTEST)
    if not len(starts) or usual.usual_change == 0 or series.running_total:
        return
    changes = abs(np.diff(values, prepend=values[0]))
    if series.circular:
        changes = np.minimum(changes % 360, -changes % 360)
    stillness, pace = _flanks(changes, starts, stops, jitter, usual)

    # Each still reading is evidence, but less and less: one still hour makes the next more likely.
    evidence = -np.log(stillness) * SHORTEST * (1 + np.log((stops - starts) / SHORTEST))
    leap_in, leap_out = changes[starts] / pace, changes.take(stops, mode="clip") / pace * (stops < len(values))
    evidence += 2 * np.log1p(leap_out**2 / 4)  # a sensor that wakes finds the sea elsewhere
    for run in np.flatnonzero(evidence > DOUBTED):
        start, stop = starts[run], stops[run]
        abrupt = max(leap_in[run], leap_out[run]) > ABRUPT
        days = (rows[stop - 1] - rows[start]) * panel.step if panel.dated else 0.0
        if _is_resting(values, starts, stops, run, jitter, series, usual, abrupt, days):
            continue
        reading = float(np.median(values[start:stop]))
        repeats = start + np.flatnonzero(values[start:stop] == reading)
        is_frozen = len(repeats) > FROZEN_SHARE * (stop - start)
        if is_frozen:
            start, stop = repeats[0], repeats[-1] + 1
        start += leap_in[run] <= ABRUPT  # the reading at which it stuck was still true
        reason = (
            f"It stays at {amount(reading, series.units)} for {stop - start} readings, where it usually changes by "
            f"{amount(pace[run], series.units)} from one to the next"
            + (", and comes back with a jump." if leap_out[run] > ABRUPT else ".")
        )
        sure = bool((is_frozen and -np.log(stillness[run]) * len(repeats) > SURE) or (abrupt and evidence[run] > SURE))
        yield Finding(column, rows[start], rows[stop - 1] + 1, Kind.STUCK, float(pace[run]), reason, sure)


def _flanks(changes: Floats, starts: Integers, stops: Integers, jitter: float, usual: Range) -> tuple[Floats, Floats]:
    """The share of still readings around each run, and the usual change there. The site's own count a little too."""
    around = np.hstack([starts[:, None] - 1 - np.arange(FLANK), stops[:, None] + 1 + np.arange(FLANK)])
    inside = (around > 0) & (around < len(changes))
    nearby = np.minimum(changes.take(around, mode="clip"), usual.largest_change)
    prior = FLANK / 10
    count = inside.sum(axis=1) + prior
    usually_still = min(jitter / usual.usual_change, 1.0)
    stillness = (((nearby <= jitter) & inside).sum(axis=1) + prior * usually_still) / count
    pace = (MEAN_TO_DEVIATION * (nearby * inside).sum(axis=1) + prior * usual.usual_change) / count
    return stillness.clip(0.02), pace.clip(jitter)


def _is_resting(
    values: Floats,
    starts: Integers,
    stops: Integers,
    run: int,
    jitter: float,
    series: Series,
    usual: Range,
    abrupt: bool,
    days: float,
) -> bool:
    """Whether the run is one of nature's: night, a calm, saturation, or ice that comes and goes by degrees."""
    level, lengths = values[starts[run]], stops - starts
    width = usual.highest - usual.lowest
    if series.circular:  # in a calm there is no direction, and many sensors then say north
        return level % 360 == 0 and days <= LONGEST_CALM_DAYS
    if series.quantity in STILL_BY_NATURE and level <= max(usual.lowest, 0) + NEAR_LIMIT * width:
        return series.quantity is Quantity.RAIN or days <= 1 or not abrupt
    if not usual.floor <= level <= usual.ceiling:
        return False
    others = values[abs(values - level) > 2 * jitter]
    beyond = min(np.sum(others < level - usual.usual_change), np.sum(others > level + usual.usual_change))
    is_short_file = len(values) < usual.readings / 2  # whose own extremes are no limits
    if is_short_file and min(level - usual.lowest, usual.highest - level) > NEAR_LIMIT * width + usual.usual_change:
        return False
    alike = (abs(values[starts] - level) <= max(2 * jitter, usual.usual_change)) & (4 * lengths >= lengths[run])
    if alike.sum() >= HABIT and beyond <= HABIT_LIMIT_SHARE * len(others) and days <= LONGEST_CALM_DAYS:
        return True
    return bool(beyond <= LIMIT_SHARE * len(others) and not abrupt)


@kernel
def still_runs(values: Floats, jitter: float, shortest: int) -> tuple[Integers, Integers]:
    """The start and stop of each long run of values that all lie within `jitter` of each other."""
    starts, stops = np.empty(len(values) // shortest, np.intp), np.empty(len(values) // shortest, np.intp)
    found, start = 0, 0
    while start < len(values):
        low = high = values[start]
        stop = start + 1
        while stop < len(values) and max(high, values[stop]) - min(low, values[stop]) <= jitter:
            low, high = min(low, values[stop]), max(high, values[stop])
            stop += 1
        if stop - start < shortest:
            start += 1
            continue
        starts[found], stops[found] = start, stop
        found, start = found + 1, stop
    return starts[:found], stops[:found]
