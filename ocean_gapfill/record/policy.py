"""Which gaps are filled. Each is filled whole or left whole."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.cf.clock import DAY
from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.quality import State
from ocean_gapfill.core.panel import SPEED_OF, Floats, Integers, Mask
from ocean_gapfill.sampling.columns import Column
from ocean_gapfill.sampling.timeline import Timeline

LONG_DAYS, LONG_STEPS = 90, 10


@dataclass(frozen=True)
class Gaps:
    """The rows at which one series is due and has no value, grouped by the observations around them."""

    rows: Integers
    number: Integers  # of each row's gap
    sizes: Integers  # of each gap, in rows
    spans: Floats  # from the observation before to the one after; at either end, to the last row
    inside: Mask  # it has an observation on both sides

    @classmethod
    def of(cls, column: Column, wanting: Mask, timeline: Timeline) -> "Gaps":
        rows, held = np.flatnonzero(wanting & ~_calm(column, timeline)), np.flatnonzero(column.held)
        after, number, sizes = np.unique(np.searchsorted(held, rows), return_inverse=True, return_counts=True)
        edges = timeline.times[np.r_[0, held, -1]]
        return cls(rows, number, sizes, edges[after + 1] - edges[after], (after > 0) & (after < len(held)))

    def flags(self, known: Mask, climatology: Mask, max_gap: float | None, extrapolate: bool, timed: bool) -> Integers:
        """The flag of each row, given which have an estimate, and which of those are hardly more than the cycle."""
        filled = (self.inside | extrapolate) & (self._count(known) == self.sizes)
        if max_gap is not None:
            filled &= self.spans <= max_gap + 1e-4 * self.spans / (self.sizes + 1)  # stamps stored as floats wobble
        elif timed:
            long = (self.spans > LONG_DAYS * DAY + 1) & (self.sizes + self.inside > LONG_STEPS)
            filled &= ~(long & (self._count(climatology) > self.sizes / 2))
        return np.select(
            [~filled[self.number], ~self.inside[self.number], climatology],
            [FillFlag.MISSING, FillFlag.EXTRAPOLATED, FillFlag.CLIMATOLOGY],
            FillFlag.INTERPOLATED,
        )

    def _count(self, mask: Mask) -> Integers:
        return np.bincount(self.number[mask], minlength=len(self.sizes))


def _calm(column: Column, timeline: Timeline) -> Mask:
    """Without wind or current there is no direction to measure."""
    calm = np.zeros(len(column.states), bool)
    if speed := SPEED_OF.get(column.series.quantity):
        speeds = [c for c in timeline.columns if c.series.quantity is speed and c.series.place == column.series.place]
        for each in speeds:
            calm |= each.good & (each.values == 0)
        for each in speeds:
            calm &= ~(each.good & (each.values > 0))
    return calm & (column.states == State.EMPTY)
