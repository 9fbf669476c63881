"""The times at which a series is due: those that it has, and those that its rate implies."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.limits import check_grid
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.sampling.rates import Eras, round_off

MOST_STAMPS = 20_000  # enough to find a phase
PHASE_BINS = 1000  # stamps within a thousandth of a step have the same phase
USUAL_PHASE_SHARE = 0.3  # of the stamps: a phase that so many share is the logger's, and the others are late
STAMP_ROUNDING = 1e-4  # seconds, or the record's own numbers
REACHES = (0.5, 0.4, 0.6, 0.3, 0.7)  # the borders that a cell may have, the most even first

# Shares of a step.
NEAR_BORDER = 0.05  # a stamp this near might fall into either cell
MOST_PHASE_ROUNDING = 0.1
NEAR_CENTRE = 1 / 7  # beyond a series' ends, only a row this near is on its schedule
FROM_NEAREST_VALUE = 0.45  # a cell that is due nearer to a value was skipped by a drifting clock, and is no gap
STILL = 0.01  # a phase that moves less has not moved


@dataclass(frozen=True)
class Grid:
    """Cells of time, one step long. Stamps keep their own times, and only belong to a cell."""

    step: float
    centre: float  # of cell 0
    reach: float = 0.5  # the share of a cell that lies before its centre

    @classmethod
    def through(cls, times: Floats, step: float, clock: Clock) -> "Grid":
        """Centres lie on the usual phase, and the cells' borders where the fewest stamps do."""
        stride = len(times) // MOST_STAMPS | 1  # odd, so that stamps which alternate are both seen
        times = times[::stride]
        centre = _usual_time(times, step, clock)
        phases = _phases(times, centre, step)
        on_border = [(np.abs(phases - (1 - reach)) < NEAR_BORDER).sum() for reach in REACHES]
        return cls(step, centre, REACHES[int(np.argmin(on_border))])

    def cells(self, times: Floats) -> Integers:
        return np.floor((times - self.centre) / self.step + self.reach).astype(np.intp)

    def centres(self, cells: Integers) -> Floats:
        return self.centre + self.step * cells

    def numbered_like(self, other: "Grid") -> "Grid":
        cells_apart = round((self.centre - other.centre) / self.step)
        return replace(self, centre=self.centre - cells_apart * self.step)


class Schedule(NamedTuple):
    eras: Eras
    grids: dict[float, Grid]  # by step
    slots: Floats  # at most one time in each cell

    def due(self, rows: Floats) -> Mask:
        return among_ordered(rows, self.slots)


def every_row(rows: Floats, step: float) -> Schedule:
    return Schedule(Eras.single(step), {step: Grid(step, rows[0])}, rows)


def plan(times: Floats, eras: Eras, rows: Floats, clock: Clock, series: int) -> Schedule:
    """The schedule of the given times. Where it can, it uses the rows that there are; beyond its ends, only those."""
    edges = np.clip(np.r_[times[0], eras.changes, times[-1]], times[0], times[-1])
    check_grid(int((np.diff(edges) / eras.steps).sum()) + 1, series)

    step_of_time, grids = eras.step_at(times), {}
    for step in np.unique(eras.steps).tolist():
        own = times[step_of_time == step]
        grids[step] = Grid.through(own if own.size else times, step, clock)

    slots = []
    for step, start, end in zip(eras.steps.tolist(), edges[:-1], edges[1:], strict=True):
        # The stamps on either side of the era bound the gaps at its ends.
        first, last = np.searchsorted(times, start, "right") - 1, np.searchsorted(times, end)
        spanning = _slots_between(times[first : last + 1], grids[step], rows, clock)
        slots.append(spanning[(spanning >= start) & (spanning <= end)])

    outside = rows[(rows < times[0]) | (rows > times[-1])]
    step_outside = eras.step_at(outside)
    slots += [_slots_beyond(times, grid, outside[step_outside == step]) for step, grid in grids.items()]
    return Schedule(eras, grids, union(*slots))


def union(*times: Floats) -> Floats:
    """The distinct times in order. A merge sort is linear on the ordered runs that they come in."""
    merged = np.concatenate(times)
    merged.sort(kind="stable")
    return merged[np.append(True, merged[1:] != merged[:-1])]


def among_ordered(times: Floats, ordered: Floats) -> Mask:
    """Which of the times are among the ordered ones. On a regular record the two are the same."""
    if np.array_equal(times, ordered):
        return np.ones(len(times), bool)
    return ordered[np.searchsorted(ordered, times).clip(max=len(ordered) - 1)] == times


def nearest(ordered: Floats, times: Floats) -> Floats:
    """For each time, the nearest of the ordered ones."""
    after = np.searchsorted(ordered, times).clip(max=len(ordered) - 1)
    early, late = ordered[(after - 1).clip(0)], ordered[after]
    return np.where(times - early <= late - times, early, late)


def _phases(times: Floats, origin: float, step: float) -> Floats:
    steps = (times - origin) / step
    return steps - np.floor(steps)  # several times faster than % 1


def _usual_time(times: Floats, step: float, clock: Clock) -> float:
    """A round time on the stamps' usual phase: the commonest one, or for jittered stamps their circular mean."""
    phases = _phases(times, times[0], step)
    bins = np.round(phases * PHASE_BINS).astype(int) % PHASE_BINS
    counts = np.bincount(bins)
    if counts.max() >= USUAL_PHASE_SHARE * len(times):
        on_phase = times[bins == counts.argmax()][0]
        return round_off(on_phase, min(step / PHASE_BINS, STAMP_ROUNDING), clock)
    mean = np.angle(np.exp(2j * np.pi * phases).mean()) / (2 * np.pi)
    standard_error = ((phases - mean + 0.5) % 1).std() / np.sqrt(len(times))
    return round_off(times[0] + mean * step, min(3 * standard_error, MOST_PHASE_ROUNDING) * step, clock)


def _most_central(times: Floats, grid: Grid) -> Floats:
    """Of the times that share a cell, the one nearest to its centre."""
    cells = grid.cells(times)
    if (np.diff(cells) > 0).all():
        return times
    order = np.lexsort((np.abs(times - grid.centres(cells)), cells))
    return times[order[np.append(True, np.diff(cells[order]) > 0)]]


def _slots_between(times: Floats, grid: Grid, rows: Floats, clock: Clock) -> Floats:
    """One time in each cell from the first stamp's to the last's: a stamp, an existing row, or a new one."""
    held = _most_central(times, grid)
    cells = grid.cells(held)
    is_vacant = np.ones(cells[-1] - cells[0] + 1, bool)
    is_vacant[cells - cells[0]] = False
    vacant = np.flatnonzero(is_vacant) + cells[0]
    if not vacant.size:
        return held

    phase, jitter = _local_phase(held - grid.centres(cells), grid.step)
    expected = grid.centres(vacant) + phase[np.searchsorted(cells, vacant) - 1]
    if clock.months_in(grid.step):
        expected = clock.on_calendar(expected, held)
    expected = expected[np.abs(nearest(held, expected) - expected) > FROM_NEAREST_VALUE * grid.step]

    row = nearest(rows, expected)
    near = np.flatnonzero(np.abs(row - expected) <= jitter)
    reused = near[grid.cells(row[near]) == grid.cells(expected[near])]
    expected[reused] = row[reused]
    return np.append(held, expected)


def _slots_beyond(times: Floats, grid: Grid, rows: Floats) -> Floats:
    """The rows before a series' first stamp and after its last at which it would have been due."""
    cells = grid.cells(rows)
    is_vacant = ~np.isin(cells, grid.cells(times[[0, -1]]))
    is_on_phase = np.abs(rows - grid.centres(cells)) < NEAR_CENTRE * grid.step
    return _most_central(rows[is_vacant & is_on_phase], grid)


def _local_phase(offsets: Floats, step: float) -> tuple[Floats, float]:
    """The offset that the stamps have kept lately, such as ten minutes early, and their jitter about it."""
    moves = np.abs(np.diff(offsets))
    # Nine in ten moves are jitter, and the rest may be changes of phase.
    jitter = max(1.5 * float(np.quantile(moves, 0.9, method="lower")), step / PHASE_BINS)
    is_still = moves < STILL * step
    steady = np.flatnonzero(is_still[1:] & is_still[:-1]) + 2  # the third stamp in a row with one offset
    if not steady.size:
        return np.zeros(len(offsets)), jitter
    latest = (np.searchsorted(steady, np.arange(len(offsets)), "right") - 1).clip(0)
    phase = offsets[steady[latest]]
    return np.where(np.abs(phase) > jitter, phase, 0), jitter
