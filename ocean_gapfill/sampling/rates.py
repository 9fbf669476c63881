"""The rate at which something was sampled, and where that rate changes, from its time stamps alone.

The intervals between stamps are judged in blocks. Each block proposes a step; neighbouring blocks that agree make an
era; and between two eras, the change is put where most intervals fit the step on their own side of it.

The hard part is to tell a slower rate from lost values. A slower rate repeats one longer interval, while losses
leave all the multiples of the short one.
"""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.cf.clock import DAY, Clock
from ocean_gapfill.core.panel import Floats, Integers, Mask

BLOCK = 32  # intervals judged together; two blocks in a row make a change of rate
EDGE = 12  # even intervals that make one at either end, where a record may have been cut
FEWEST_INTERVALS = 6  # fewer show no rate
FEW_BLOCKS = 5  # in so short a record, one block may be all there is of a rate

# The factors within which two lengths of time count as the same.
SAME_INTERVAL = 1.45  # one interval, however jittered; it stays below 1.5, halfway to a lost value
SAME_RATE = 1.2  # steps that users would not call different; 10 and 12 minutes just differ
SAME_ERA = 1.18  # the steps of successive blocks, which must still part 10 minutes from 12
SAME_STEP = 1.08  # averages over many intervals, in which jitter has cancelled

# A block has a step if that interval is common in it, and nearly all the others are its multiples.
COMMON_SHARE, COMMON_SHARE_OF_SHORT_BLOCK = 0.4, 0.6
MULTIPLES_SHARE = 0.85
NEARLY_ALL = 0.95
NEAR_MULTIPLE = 0.25  # of a step
MOST_COUNTED_STEPS = 8  # over a longer interval, a rough step has drifted too far to tell whether it is a multiple

# A series that slows down by little and for little, while the rows do not, has lost values.
LAPSE_SAMPLES = 500
LAPSE_SHARE = 1 / 3  # of the record's span
LAPSE_SLOWING = 4.5  # every fourth value, with room for jitter

# Bursts: several stamps close together, again and again.
PAUSE = 2.5  # of the shortest intervals; a longer one ends a burst
SAME_PERIOD = 1.25
LONGEST_PERIOD = SAME_PERIOD * DAY  # readings that recur less often are campaigns, with real gaps between them
BURST_SHARE = 1 / 10  # of its period
PAIR_SHARE, LONGEST_PAIR = 1 / 4, 1800.0  # one reading that is reported twice within half an hour
FEWEST_BURSTS = 3

MONTH_SPREAD = 2.6 * DAY  # February is this much shorter than the mean month


class Eras(NamedTuple):
    """Stretches of one rate. Each includes the time at which it ends."""

    steps: Floats
    changes: Floats  # the times between them

    @classmethod
    def single(cls, step: float) -> "Eras":
        return cls(np.array([step]), np.empty(0))

    def step_at(self, times: Floats) -> Floats:
        if not self.changes.size:
            return np.full(len(times), self.steps[0])
        return self.steps[np.searchsorted(self.changes, times)]

    def without_lapses(self, times: Floats) -> "Eras":
        """A passing stretch of every other value is one of gaps, and takes the step of a faster neighbour."""
        if not self.changes.size:
            return self
        samples = np.bincount(np.searchsorted(self.changes, times), minlength=len(self.steps))
        before, after = np.r_[np.inf, self.steps[:-1]], np.r_[self.steps[1:], np.inf]
        neighbour = np.minimum(before, after)
        is_brief = (samples < LAPSE_SAMPLES) & (samples * self.steps < LAPSE_SHARE * np.ptp(times))
        is_lapse = is_brief & (self.steps < LAPSE_SLOWING * neighbour)
        return Eras(np.where(is_lapse, np.minimum(self.steps, neighbour), self.steps), self.changes)

    def no_faster_than(self, other: "Eras") -> "Eras":
        changes = np.union1d(self.changes, other.changes)
        ends = np.append(changes, np.inf)
        own, limit = self.step_at(ends), other.step_at(ends)
        steps = np.where(limit > SAME_RATE * own, limit, own)
        differs = np.diff(steps) != 0
        return Eras(steps[np.append(differs, True)], changes[differs])


def find_eras(times: Floats, clock: Clock) -> Eras | None:
    """None where the stamps are too few or too irregular to show a rate."""
    if clock.in_seconds:
        times = _without_bursts(times)
    intervals = np.diff(times)
    if len(intervals) < FEWEST_INTERVALS:
        return None
    if not np.ptp(intervals):
        return Eras.single(_exact_step(intervals, intervals[0], clock))
    size = min(BLOCK, len(intervals))
    starts, proposed = _proposed_steps(intervals, size)
    if not proposed.size:
        return None

    last_blocks = np.flatnonzero(~_alike(proposed[1:], proposed[:-1], SAME_ERA))  # of each era but the final one
    rough_steps = np.array([_median(era) for era in np.split(proposed, last_blocks + 1)])
    cuts = []
    for era, block in enumerate(last_blocks):
        around = intervals[starts[block] : starts[block + 1] + size]
        cuts.append(starts[block] + _change_point(around, rough_steps[era], rough_steps[era + 1]))
    ordered = np.maximum.accumulate(np.array(cuts, int))

    by_era = np.split(intervals, ordered)
    steps = [_exact_step(own, rough, clock) for own, rough in zip(by_era, rough_steps, strict=True)]
    return Eras(np.array(steps), times[ordered])


def usual_step(times: Floats, clock: Clock) -> float:
    """The step of stamps that show no rate: the shortest of which the others are multiples, or else the median."""
    if len(times) < 2:
        return clock.day
    intervals = np.diff(times)
    shortest, median = np.quantile(intervals, [1 - NEARLY_ALL, 0.5], method="lower")
    shortest = intervals[_alike(intervals, shortest)].mean()
    divides_all = _is_multiple(intervals / shortest).mean() > NEARLY_ALL
    return _exact_step(intervals, shortest if divides_all else median, clock)


def lattice(times: Floats, tolerance: float, clock: Clock) -> Eras | None:
    """A rate too lossy for `find_eras`, which shows only in that all intervals are multiples of the shortest."""
    if len(times) < EDGE:
        return None
    step = usual_step(times, clock)
    from_multiple = np.abs((np.diff(times) + step / 2) % step - step / 2)
    return Eras.single(step) if (from_multiple < tolerance).mean() > NEARLY_ALL else None


def round_off(value: float, tolerance: float, clock: Clock) -> float:
    """The roundest time within the tolerance."""
    for unit in (DAY, 3600, 600, 60, 1, 1e-3) if clock.in_seconds else (1,):
        rounded = round(value / unit) * unit
        if abs(rounded - value) <= tolerance:
            return rounded
    return value


def _median(values: Floats) -> float:
    """As `np.median`, whose overhead is most of the work on a dozen values, and which is slow on equal ones."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _alike(a: Floats, b: Floats | float, factor: float = SAME_INTERVAL) -> Mask:
    return (a < b * factor) & (b < a * factor)


def _is_multiple(steps: Floats) -> Mask:
    """Whether each interval, in steps, is a whole number."""
    is_whole = (steps > 0.5) & (np.abs(steps - np.round(steps)) < NEAR_MULTIPLE)
    return is_whole | (steps > MOST_COUNTED_STEPS)


def _proposed_steps(intervals: Floats, size: int) -> tuple[Integers, Floats]:
    """The first interval and the step of each block that has one."""
    last_start = len(intervals) - size
    starts = np.append(np.arange(0, last_start, size), last_start)
    blocks = np.append(intervals[: (len(starts) - 1) * size], intervals[last_start:]).reshape(-1, size)
    # Most blocks have lost nothing, and need no judging.
    steps, is_uneven = blocks[:, 0].copy(), (blocks != blocks[:, :1]).any(axis=1)
    steps[is_uneven] = _block_steps(blocks[is_uneven])
    if len(starts) > FEW_BLOCKS:
        # A block that straddles a change has a step of its own, which neither neighbour confirms.
        agrees = _alike(steps[1:], steps[:-1], SAME_STEP)
        confirmed = np.append(agrees, False) | np.append(False, agrees)
        starts, steps = starts[confirmed], steps[confirmed]
    if len(intervals) > 2 * EDGE:
        starts = np.concatenate([[0], starts, [len(intervals) - EDGE]])
        steps = np.concatenate([[_even_step(intervals[:EDGE])], steps, [_even_step(intervals[-EDGE:])]])
    has_step = np.isfinite(steps)
    return starts[has_step], steps[has_step]


def _block_steps(blocks: Floats) -> Floats:
    """Each block's step, or NaN. Losses only lengthen intervals, so the step is sought among the short ones."""
    size = blocks.shape[1]
    lower_quartile = np.sort(blocks, axis=1)[:, [size // 4]]
    is_single = _alike(blocks, lower_quartile)
    singles = is_single.sum(axis=1)
    steps = (blocks * is_single).sum(axis=1) / singles
    is_common = singles / size >= (COMMON_SHARE if size == BLOCK else COMMON_SHARE_OF_SHORT_BLOCK)
    divides_most = _is_multiple(blocks / steps[:, None]).mean(axis=1) >= MULTIPLES_SHARE
    return np.where(is_common & divides_most, steps, np.nan)


def _even_step(intervals: Floats) -> float:
    step = _median(intervals)
    return step if _alike(intervals, step, SAME_STEP).all() else np.nan


def _without_bursts(times: Floats) -> Floats:
    """Keep the first stamp of each brief, recurring burst: waves reported at :40 and again at :50 are hourly."""
    intervals = np.diff(times)
    if len(intervals) < FEWEST_INTERVALS + 2:
        return times
    lowest_decile = np.sort(intervals)[len(intervals) // 10]  # `partition` is slower where most are equal
    is_first = np.append(True, intervals > PAUSE * lowest_decile)
    firsts = np.flatnonzero(is_first)  # of each group of stamps without a pause
    if len(firsts) < FEWEST_INTERVALS:
        return times

    durations = times[np.append(firsts[1:], 0) - 1] - times[firsts]
    periods, followed = np.diff(times[firsts]), durations[:-1]  # the last group has no period
    is_pair = (np.diff(firsts) <= 2) & (followed < LONGEST_PAIR)
    is_brief = followed <= periods * np.where(is_pair, PAIR_SHARE, BURST_SHARE)
    repeats = _alike(periods[1:], periods[:-1], SAME_PERIOD)
    recurs = (np.append(repeats, False) | np.append(False, repeats)) & (periods < LONGEST_PERIOD)
    is_burst = is_brief & recurs
    if (is_burst & (followed > 0)).sum() < FEWEST_BURSTS:
        return times
    if durations.max() > 2 * _median(periods[is_burst]):
        return times  # an instrument that also runs without pause has outages, not bursts

    # Bursts are known by their length from here on, since one beside an outage has no period.
    is_continuous = durations > 1.5 * followed[is_burst].max()
    group = np.cumsum(is_first) - 1
    return times[is_first | is_continuous[group]]


def _change_point(intervals: Floats, before: float, after: float) -> int:
    """How many intervals precede the change. An outage goes to the slower side, so that fewer rows are invented."""
    votes = _alike(intervals, before, SAME_RATE).astype(int) - _alike(intervals, after, SAME_RATE)
    scores = np.append(0, np.cumsum(votes))
    best = np.flatnonzero(scores == scores.max())
    return int(best[0] if before < after else best[-1])


def _exact_step(intervals: Floats, rough: float, clock: Clock) -> float:
    """The step that the logger was set to: a number of months, or the roundest time that the intervals admit."""
    single = intervals[_alike(intervals, rough)]
    if not single.size:
        return rough
    mean = float(single.mean())

    month = clock.year * DAY / 12
    months = round(mean / month)
    # Months differ in length, which steps of 30 days do not. Years, and a couple of intervals, need not show it.
    may_be_months = np.ptp(single) > DAY / 3 or len(single) < 3 or months % 12 == 0
    if clock.dated and months and may_be_months and abs(mean - months * month) < MONTH_SPREAD:
        return months * month

    # Where most intervals are equal but for rounding, they are the step, however odd it is.
    equal = single[np.abs(single - _median(single)) < 1e-4 * mean]
    if len(equal) >= 0.8 * len(single):
        return round_off(float(equal.mean()), 1e-5 * mean, clock)
    standard_error, clock_drift = single.std() / np.sqrt(len(single)), 1e-3 * mean
    return round_off(mean, min(3 * standard_error + clock_drift, mean / 10), clock)
