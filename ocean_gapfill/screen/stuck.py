"""A sensor that stops following the sea: one reading, or a jitter about it, for far longer than nature rests."""

from collections.abc import Iterator

import numpy as np
from scipy.special import erf

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel, Quantity, Series
from ocean_gapfill.core.quantiles import median
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.ranges import Range
from ocean_gapfill.screen.windows import MEAN_TO_DEVIATION, Sums, fast_sampling

SHORTEST = 8  # readings
FLICKER_COUNTS = 1.5  # a stuck sensor may flicker between two neighbouring readings
FLICKER_SHARE = 0.1  # or, if it reads finely, by this share of its usual change
JITTER_SHARE, SHORTEST_JITTERING = 0.8, 24  # a noisy one may span this share, but that takes more readings to show
WANDERING = 0.75  # the variance of readings over that of their changes; it is 0.5 for white noise
FLANK = 40  # readings on each side that show how still the sea is
DOUBTED, SURE = 9.5, 25.0  # evidence, as the log of the odds against a natural calm
DEAD = 50.0  # the same, if the readings were independent
LEAST_STILLNESS = 0.02  # a flank is too short to show less
FROZEN_SHARE = 0.9  # of a run's readings, that are one and the same number
ABRUPT, ENORMOUS = 5.0, 50.0  # times the changes nearby
LIMIT_SHARE = 0.003  # a level that fewer of the other readings pass is a limit, such as freezing, dryness or darkness
HABIT, HABIT_LIMIT_SHARE = 3, 0.1  # so many like runs, at a level that fewer readings pass, are fog or a calm
MANY_RESTS, USUAL_STATE = 10, 0.7  # so many runs at a limit, with fewer readings elsewhere, are dry spells however long
NEAR_LIMIT = 0.02  # of the series' range
LONGEST_CALM_DAYS = 3.0
STILL_BY_NATURE = (Quantity.RAIN, Quantity.SUNLIGHT)


def find_stuck(panel: Panel, column: int, usual: Range) -> list[Finding]:
    """First the runs that hardly move at all, then those that jitter more but go nowhere."""
    if usual.usual_change == 0 or panel.series[column].running_total:
        return []
    rows = np.flatnonzero(~np.isnan(panel.values[:, column]))
    flicker = max(FLICKER_COUNTS * usual.resolution, FLICKER_SHARE * usual.usual_change)
    findings = list(_stuck_runs(panel, column, rows, usual, flicker, SHORTEST))
    if (jitter := JITTER_SHARE * usual.usual_change) > flicker:
        found = np.zeros(len(panel.values), bool)
        for finding in findings:
            found[finding.start : finding.stop] = True
        for finding in _stuck_runs(panel, column, rows, usual, jitter, SHORTEST_JITTERING):
            span = slice(finding.start, finding.stop)
            if found[span].mean() < 0.5 and _goes_nowhere(panel.values[span, column]):
                findings = [each for each in findings if each.stop <= span.start or each.start >= span.stop]
                findings.append(finding)
    return findings


def _stuck_runs(
    panel: Panel, column: int, rows: Integers, usual: Range, jitter: float, shortest: int
) -> Iterator[Finding]:
    series, values = panel.series[column], panel.values[:, column][rows]
    starts, stops = still_runs(values, jitter, shortest)
    if not len(starts):
        return
    starts, stops = _joined(values, starts, stops, jitter)
    changes = np.zeros(len(values) + 1)  # into each reading, and none at either end
    changes[1:-1] = abs(values[1:] - values[:-1])
    if series.circular:
        changes = np.minimum(changes % 360, -changes % 360)
    stillness, pace = _flanks(changes[:-1], starts, stops, jitter, usual)
    leap_in, leap_out = changes[starts] / pace, changes[stops] / pace
    abrupt = np.maximum(leap_in, leap_out) > ABRUPT

    # Each still reading is evidence, but less and less: one still hour makes the next more likely.
    evidence = -np.log(stillness) * SHORTEST * (1 + np.log((stops - starts) / SHORTEST))
    evidence += 2 * np.log1p(leap_out**2 / 4)  # a sensor that wakes finds the sea elsewhere
    levels = values[(starts + stops) // 2]

    # A coarse sensor is often still. But it seldom moves as little as this run does, for so long.
    movement = 2 * Sums.of(changes).mean(starts + 1, stops)
    deadness = -np.log(_flanks(changes[:-1], starts, stops, movement, usual)[0]) * (stops - starts)
    is_sure = abrupt & ((evidence > SURE) | (deadness > DEAD))
    is_detached = (levels < usual.floor) | (levels > usual.ceiling)
    # Without a saved model, a leap that lasts for most of a short file is not detached. But it is as unnatural.
    is_detached |= np.maximum(leap_in, leap_out) > ENORMOUS
    is_sure |= is_detached & (movement < usual.resolution / 2) & (stops - starts > FLANK)

    is_doubted = is_sure | (evidence > DOUBTED + fast_sampling(panel))
    if not is_doubted.any():
        return
    days = (stops - starts) * panel.step * panel.dated
    for run in np.flatnonzero(is_doubted & ~_at_rest(values, levels, days, abrupt, jitter, series, usual)):
        start, stop, sure = starts[run], stops[run], is_sure[run]
        reading = median(values[start:stop])
        repeats = start + np.flatnonzero(values[start:stop] == reading)
        if len(repeats) > FROZEN_SHARE * (stop - start):  # nature's calms are never so exact, so each repeat counts
            start, stop = repeats[0], repeats[-1] + 1
            sure |= -np.log(stillness[run]) * len(repeats) > SURE
        start += leap_in[run] <= ABRUPT and start > 0  # the reading at which it stuck was still true
        reason = (
            f"It stays at {amount(reading, series.units)} for {stop - start} readings, where it usually changes by "
            f"{amount(pace[run], series.units)} from one to the next"
            + (", and comes back with a jump." if leap_out[run] > ABRUPT else ".")
        )
        yield Finding(column, int(rows[start]), int(rows[stop - 1]) + 1, Kind.STUCK, pace[run], reason, bool(sure))


def _joined(values: Floats, starts: Integers, stops: Integers, jitter: float) -> tuple[Integers, Integers]:
    """Runs at one level, with at most one stray reading between them, are one run."""
    levels = Sums.of(values).mean(starts, stops)
    continues = (starts[1:] - stops[:-1] <= 1) & (abs(np.diff(levels)) < jitter / 4)
    return starts[np.append(True, ~continues)], stops[np.append(~continues, True)]


def _goes_nowhere(values: Floats) -> bool:
    """Whether readings scatter about one level. Even in a calm, the sea wanders farther than it moves in a step."""
    values = values[~np.isnan(values)]
    values = values[len(values) // 6 : -len(values) // 6]  # at either end, the sea may be near that level by chance
    return bool(values.var() < np.mean(np.diff(values) ** 2) * WANDERING)


def _flanks(
    changes: Floats, starts: Integers, stops: Integers, still: float | Floats, usual: Range
) -> tuple[Floats, Floats]:
    """The share of changes up to `still` on each run's stiller side, and the usual change around it."""
    still = np.broadcast_to(np.maximum(still, usual.resolution / 2), starts.shape)
    around = np.array([starts[:, None] - 1 - np.arange(FLANK), stops[:, None] + 1 + np.arange(FLANK)])
    inside = (around > 0) & (around < len(changes))
    nearby = np.minimum(changes.take(around, mode="clip"), usual.largest_change)
    prior = FLANK / 10  # what is usual at the site counts as this many readings, and is all there is without flanks
    count = inside.sum(axis=2) + prior
    usually_still = erf(still / usual.usual_change / np.sqrt(2))
    stillness = (((nearby <= still[:, None]) & inside).sum(axis=2) + prior * usually_still) / count
    pace = (MEAN_TO_DEVIATION * (nearby * inside).sum(axis=2) + prior * usual.usual_change) / count
    is_seen = inside.any(axis=2)
    stillness = np.where(is_seen | ~is_seen.any(axis=0), stillness, 0)
    return stillness.max(axis=0).clip(LEAST_STILLNESS), pace.mean(axis=0).clip(still)


def _at_rest(
    values: Floats, levels: Floats, days: Floats, abrupt: Mask, jitter: float, series: Series, usual: Range
) -> Mask:
    """Which runs are nature's: night, a dry spell, a calm, fog, or ice that comes and goes by degrees."""
    is_brief = days <= LONGEST_CALM_DAYS
    if series.circular:  # in a calm there is no direction, and many sensors then say north
        return (levels % 360 == 0) & is_brief

    reach, ordered = max(usual.usual_change, 2 * jitter), np.sort(values)
    below, above = np.searchsorted(ordered, levels - reach), len(values) - np.searchsorted(ordered, levels + reach)
    share_beyond = np.minimum(below, above) / np.maximum(below + above, 1)
    alike = np.diff(np.searchsorted(np.sort(levels), [levels - reach, levels + reach]), axis=0)[0]
    is_habit = (alike >= HABIT) & (share_beyond <= HABIT_LIMIT_SHARE) & is_brief
    is_habit |= (alike >= MANY_RESTS) & (share_beyond <= LIMIT_SHARE) & (below + above < USUAL_STATE * len(values))
    at_rest = is_habit | ((share_beyond <= LIMIT_SHARE) & ~abrupt)

    margin = NEAR_LIMIT * (usual.highest - usual.lowest)
    reached_by_degrees = ~abrupt & (below + above > 0)
    at_rest &= ((usual.floor <= levels) & (levels <= usual.ceiling)) | reached_by_degrees
    if usual.is_short_file(len(values)):  # a short file's own extremes are no limits
        at_rest &= np.minimum(levels - usual.lowest, usual.highest - levels) <= margin + reach
    if series.quantity in STILL_BY_NATURE:
        is_dark_or_dry = levels <= max(usual.lowest, 0) + margin
        at_rest = np.where(is_dark_or_dry, (series.quantity is Quantity.RAIN) | (days <= 1) | ~abrupt, at_rest)
    return at_rest


@kernel
def still_runs(values: Floats, jitter: float, shortest: int) -> tuple[Integers, Integers]:
    """The start and stop of each long run of values that all lie within `jitter` of each other."""
    starts, stops = np.empty(len(values) // shortest, np.intp), np.empty(len(values) // shortest, np.intp)
    found, start = 0, 0
    while start + shortest <= len(values):
        if abs(values[start + shortest - 1] - values[start]) > jitter:  # which settles most starts at once
            start += 1
            continue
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
