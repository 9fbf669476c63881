"""The times at which a series is due: those that it has, and those that its rate implies."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.limits import check_grid
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.sampling.rates import Eras, round_off


@dataclass(frozen=True)
class Grid:
    """Cells of time, one step long. Stamps keep their own times, and only belong to a cell."""

    step: float
    centre: float  # of cell 0
    reach: float = 0.5  # the share of a cell that lies before its centre

    @classmethod
    def through(cls, times: Floats, step: float, clock: Clock) -> "Grid":
        """Centres lie on the usual phase, and the cells' borders where the fewest stamps do."""
        times = times[:: len(times) // 20_000 | 1]
        phases = (times - times[0]) / step % 1
        bins = np.round(phases * 1000).astype(int) % 1000
        counts = np.bincount(bins)
        if counts.max() >= 0.3 * len(times):
            centre = round_off(times[bins == counts.argmax()][0], min(1e-3 * step, 1e-4), clock)
        else:
            mean = np.angle(np.exp(2j * np.pi * phases).mean()) / (2 * np.pi)
            doubt = 3 * ((phases - mean + 0.5) % 1).std() / np.sqrt(len(times))
            centre = round_off(times[0] + mean * step, min(doubt, 0.1) * step, clock)
        phases = (times - centre) / step % 1
        reach = min((0.5, 0.4, 0.6, 0.3, 0.7), key=lambda reach: (np.abs(phases - (1 - reach)) < 0.05).sum())
        return cls(step, centre, reach)

    def cells(self, times: Floats) -> Integers:
        return np.floor((times - self.centre) / self.step + self.reach).astype(np.intp)

    def centres(self, cells: Integers) -> Floats:
        return self.centre + self.step * cells

    def numbered_like(self, other: "Grid") -> "Grid":
        return replace(self, centre=self.centre - round((self.centre - other.centre) / self.step) * self.step)


class Schedule(NamedTuple):
    eras: Eras
    grids: dict[float, Grid]  # by step
    slots: Floats  # at most one time in each cell

    def due(self, rows: Floats) -> Mask:
        due = np.zeros(len(rows), bool)
        due[np.searchsorted(rows, self.slots)] = True
        return due


def every_row(rows: Floats, step: float) -> Schedule:
    return Schedule(Eras.single(step), {step: Grid(step, rows[0])}, rows)


def plan(times: Floats, eras: Eras, rows: Floats, clock: Clock, series: int) -> Schedule:
    """The schedule of the given times. Where it can, it uses the rows that there are; beyond its ends, only those."""
    edges = np.clip(np.r_[times[0], eras.changes, times[-1]], times[0], times[-1])
    check_grid(int((np.diff(edges) / eras.steps).sum()) + 1, series)
    step_of_time, grids, slots = eras.step_at(times), {}, []
    for step in np.unique(eras.steps).tolist():
        own = times[step_of_time == step]
        grids[step] = Grid.through(own if own.size else times, step, clock)
    for step, start, end in zip(eras.steps.tolist(), edges[:-1], edges[1:], strict=True):
        first, last = np.searchsorted(times, start, "right") - 1, np.searchsorted(times, end)
        slots.append(_slots(times[first : last + 1], grids[step], rows, clock))
        slots[-1] = slots[-1][(slots[-1] >= start) & (slots[-1] <= end)]
    outside = rows[(rows < times[0]) | (rows > times[-1])]
    step_outside = eras.step_at(outside)
    for step, grid in grids.items():
        candidates = outside[step_outside == step]
        cells = grid.cells(candidates)
        free = ~np.isin(cells, grid.cells(times[[0, -1]])) & (np.abs(candidates - grid.centres(cells)) < step / 7)
        slots.append(_most_central(candidates[free], grid))
    return Schedule(eras, grids, np.unique(np.concatenate(slots)))


def nearest(ordered: Floats, times: Floats) -> Floats:
    """For each time, the nearest of the ordered ones."""
    after = np.searchsorted(ordered, times).clip(max=len(ordered) - 1)
    early, late = ordered[(after - 1).clip(0)], ordered[after]
    return np.where(times - early <= late - times, early, late)


def _most_central(times: Floats, grid: Grid) -> Floats:
    cells = grid.cells(times)
    if (np.diff(cells) > 0).all():
        return times
    order = np.lexsort((np.abs(times - grid.centres(cells)), cells))
    return times[order[np.append(True, np.diff(cells[order]) > 0)]]


def _slots(times: Floats, grid: Grid, rows: Floats, clock: Clock) -> Floats:
    held = _most_central(times, grid)
    cells = grid.cells(held)
    vacant = np.ones(cells[-1] - cells[0] + 1, bool)
    vacant[cells - cells[0]] = False
    empty = np.flatnonzero(vacant) + cells[0]
    if not empty.size:
        return held
    phase, jitter = _local_phase(held - grid.centres(cells), grid.step)
    expected = grid.centres(empty) + phase[np.searchsorted(cells, empty) - 1]
    if clock.months_in(grid.step):
        expected = clock.on_calendar(expected, held)
    # A drifting clock skips a cell now and then, though no sample is lost.
    expected = expected[np.abs(nearest(held, expected) - expected) > 0.45 * grid.step]
    row = nearest(rows, expected)
    reused = (np.abs(row - expected) <= jitter) & (grid.cells(row) == grid.cells(expected))
    return np.append(held, np.where(reused, row, expected))


def _local_phase(offsets: Floats, step: float) -> tuple[Floats, float]:
    """The offset that the stamps have kept lately, such as ten minutes early, and their jitter about it."""
    wobble = np.abs(np.diff(offsets))
    jitter = max(1.5 * float(np.quantile(wobble, 0.9, method="lower")), 1e-3 * step)
    still = wobble < 0.01 * step
    steady = np.flatnonzero(still[1:] & still[:-1]) + 2
    if not steady.size:
        return np.zeros(len(offsets)), jitter
    phase = offsets[steady[(np.searchsorted(steady, np.arange(len(offsets)), "right") - 1).clip(0)]]
    return np.where(np.abs(phase) > jitter, phase, 0), jitter
