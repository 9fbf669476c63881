"""The rate at which something was sampled, and where that rate changes, from its time stamps alone."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.cf.clock import DAY, Clock
from ocean_gapfill.core.panel import Floats, Mask

BLOCK = 32  # intervals judged together; two blocks in a row make a change of rate
EDGE = 12  # even intervals that make one at either end, where a record may have been cut
LAPSE = 500  # a series that slows down for fewer samples, while the rows do not, has lost values
SLACK = 1.45  # intervals within this factor are the same one, jittered


class Eras(NamedTuple):
    """Stretches of one rate. Each includes the time at which it ends."""

    steps: Floats
    changes: Floats  # the times between them

    @classmethod
    def single(cls, step: float) -> "Eras":
        return cls(np.array([step]), np.empty(0))

    def step_at(self, times: Floats) -> Floats:
        return self.steps[np.searchsorted(self.changes, times)]

    def without_lapses(self, times: Floats) -> "Eras":
        """A passing stretch of every other value is one of gaps, and takes the step of a faster neighbour."""
        counts = np.bincount(np.searchsorted(self.changes, times), minlength=len(self.steps))
        beside = np.minimum(np.r_[np.inf, self.steps[:-1]], np.r_[self.steps[1:], np.inf])
        passing = (counts < LAPSE) & (counts * self.steps < np.ptp(times) / 3) & (self.steps < 4.5 * beside)
        return Eras(np.where(passing, np.minimum(self.steps, beside), self.steps), self.changes)

    def no_faster_than(self, other: "Eras") -> "Eras":
        changes = np.union1d(self.changes, other.changes)
        own, limit = (eras.step_at(np.append(changes, np.inf)) for eras in (self, other))
        steps = np.where(limit > 1.2 * own, limit, own)
        differs = np.diff(steps) != 0
        return Eras(steps[np.append(differs, True)], changes[differs])


def find_eras(times: Floats, clock: Clock) -> Eras | None:
    """None where the stamps are too few or too irregular to show a rate."""
    times = _without_bursts(times) if clock.in_seconds and len(times) > 8 else times
    intervals = np.diff(times)
    if len(intervals) < 6:
        return None
    size = min(BLOCK, len(intervals))
    starts = np.append(np.arange(0, len(intervals) - size, size), len(intervals) - size)
    blocks = intervals[starts[:, None] + np.arange(size)]
    guesses = _block_steps(blocks)
    firm = np.isfinite(guesses)
    if len(starts) > 5:
        repeated = _alike(guesses[1:], guesses[:-1], 1.08)  # not a block that straddles a change
        firm = np.append(repeated, False) | np.append(False, repeated)
    starts, guesses = starts[firm], guesses[firm]
    if len(intervals) > 2 * EDGE:
        head, tail = _even_step(intervals[:EDGE]), _even_step(intervals[-EDGE:])
        starts, guesses = np.r_[0, starts, len(intervals) - EDGE], np.r_[head, guesses, tail]
        starts, guesses = starts[np.isfinite(guesses)], guesses[np.isfinite(guesses)]
    if not guesses.size:
        return None
    turns = np.flatnonzero(~_alike(guesses[1:], guesses[:-1], 1.18))
    rough = np.array([np.median(part) for part in np.split(guesses, turns + 1)])
    cuts = [
        starts[turn] + _change_point(intervals[starts[turn] : starts[turn + 1] + size], *rough[era : era + 2])
        for era, turn in enumerate(turns)
    ]
    cuts = np.maximum.accumulate(np.array(cuts, int)).tolist()
    steps = [_exact_step(part, step, clock) for part, step in zip(np.split(intervals, cuts), rough, strict=True)]
    return Eras(np.array(steps), times[cuts])


def usual_step(times: Floats, clock: Clock) -> float:
    """The step of stamps that show no rate: the shortest of which the others are multiples, or else the median."""
    if len(times) < 2:
        return clock.day
    intervals = np.diff(times)
    shortest, median = np.quantile(intervals, [0.05, 0.5], method="lower")
    shortest = intervals[_alike(intervals, shortest)].mean()
    return _exact_step(intervals, shortest if _on_lattice(intervals / shortest).mean() > 0.95 else median, clock)


def lattice(times: Floats, tolerance: float, clock: Clock) -> Eras | None:
    """A rate too lossy for `find_eras`, which shows only in that all intervals are multiples of the shortest."""
    if len(times) < 12:
        return None
    step = usual_step(times, clock)
    misses = np.abs((np.diff(times) + step / 2) % step - step / 2)
    return Eras.single(step) if (misses < tolerance).mean() > 0.95 else None


def round_off(value: float, tolerance: float, clock: Clock) -> float:
    """The roundest time within the tolerance."""
    units = (DAY, 3600, 600, 60, 1, 1e-3) if clock.in_seconds else (1,)
    return next((round(value / u) * u for u in units if abs(round(value / u) * u - value) <= tolerance), value)


def _alike(a: Floats, b: Floats | float, factor: float = SLACK) -> Mask:
    return (a < b * factor) & (b < a * factor)


def _on_lattice(steps: Floats) -> Mask:
    """Whether each interval, in steps, is a whole number. A rough step cannot tell that of a long one."""
    return (steps > 8) | ((steps > 0.5) & (np.abs(steps - np.round(steps)) < 0.25))


def _block_steps(blocks: Floats) -> Floats:
    """Each block's step, or NaN. Values lost at random leave odd multiples of it, which a slower rate does not."""
    quartile = np.sort(blocks, axis=1)[:, [blocks.shape[1] // 4]]
    near = _alike(blocks, quartile)
    steps = (blocks * near).sum(axis=1) / near.sum(axis=1)
    common = near.mean(axis=1) >= (0.4 if blocks.shape[1] == BLOCK else 0.6)
    return np.where(common & (_on_lattice(blocks / steps[:, None]).mean(axis=1) >= 0.85), steps, np.nan)


def _even_step(intervals: Floats) -> float:
    step = float(np.median(intervals))
    return step if _alike(intervals, step, 1.08).all() else np.nan


def _without_bursts(times: Floats) -> Floats:
    """Keep the first stamp of each brief, recurring burst: waves reported at :40 and again at :50 are hourly."""
    intervals = np.diff(times)
    short = np.partition(intervals, len(intervals) // 10)[len(intervals) // 10]
    is_head = np.append(True, intervals > 2.5 * short)
    heads = np.flatnonzero(is_head)
    if len(heads) < 6:
        return times
    periods = np.diff(times[heads])
    recurs = _alike(periods[1:], periods[:-1], 1.25)
    durations = times[np.append(heads[1:], 0) - 1] - times[heads]
    is_pair = (np.diff(heads) <= 2) & (durations[:-1] < DAY / 48)
    brief = (durations[:-1] <= periods / np.where(is_pair, 4, 10)) & (periods < 1.25 * DAY)
    is_burst = brief & (np.append(recurs, False) | np.append(False, recurs))
    if (is_burst & (durations[:-1] > 0)).sum() < 3 or durations.max() > 2 * np.median(periods[is_burst]):
        return times  # an instrument that also runs without pause has outages, not bursts
    is_whole = durations > 1.5 * durations[:-1][is_burst].max()  # a burst beside an outage is one all the same
    return times[is_head | is_whole[np.cumsum(is_head) - 1]]


def _change_point(intervals: Floats, before: float, after: float) -> int:
    """How many intervals precede the change. An outage goes to the slower side, so that fewer rows are invented."""
    votes = np.append(0, np.cumsum(_alike(intervals, before, 1.2) * 1 - _alike(intervals, after, 1.2)))
    best = np.flatnonzero(votes == votes.max())
    return int(best[0] if before < after else best[-1])


def _exact_step(intervals: Floats, rough: float, clock: Clock) -> float:
    single = intervals[_alike(intervals, rough)]
    if not single.size:
        return rough
    mean, month = float(single.mean()), clock.year * DAY / 12
    months = round(mean / month)
    uneven = np.ptp(single) > DAY / 3 or len(single) < 3 or months % 12 == 0
    if clock.dated and months and abs(mean - months * month) < 2.6 * DAY and uneven:
        return months * month
    exact = single[np.abs(single - np.median(single)) < 1e-4 * mean]
    if len(exact) >= 0.8 * len(single):
        return round_off(float(exact.mean()), 1e-5 * mean, clock)
    return round_off(mean, min(3 * single.std() / np.sqrt(len(single)) + 1e-3 * mean, mean / 10), clock)
