"""Running totals, which never fall but at a reset."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.runs import neighbours

FEWEST_RESETS = 3  # to expect another within a long gap


@dataclass(frozen=True)
class RunningTotal:
    """Across a gap it rises from the reading before to the reading after."""

    column: int
    longest_gap: float  # in rows; a longer one may hide a reset that its edges do not show

    def reconcile(self, panel: Panel, values: Floats, errors: Floats) -> None:
        """Update the estimates and their standard errors, in place."""
        self.enforce(panel, values)
        rows, before, after = self._edges(panel)
        fall = np.nan_to_num(before - after).clip(0)
        value, error = values[rows, self.column], errors[rows, self.column]
        # No distribution between two bounds has a greater variance than this (Bhatia and Davis).
        greatest = np.sqrt(((value - before) * (after - value)).clip(0))
        # When in its gap a reset came is not known.
        errors[rows, self.column] = np.where(fall > 0, np.maximum(error, fall / np.sqrt(2)), np.fmin(error, greatest))

    def enforce(self, panel: Panel, values: Floats) -> None:
        """Put the values of each rise in order, in place. That never takes them further from a rising truth."""
        rows, before, after = self._edges(panel)
        value = values[rows, self.column]
        gap = np.cumsum(np.diff(rows, prepend=-2) > 1)
        # A gap that ends lower than it began holds one reset: after as many rows as lie nearer to the reading before.
        reset = after < before
        high_rows = np.bincount(gap, value > (before + after) / 2)[gap]
        restarted = reset & (np.arange(len(rows)) - np.searchsorted(gap, gap) >= high_rows)
        value = np.where(restarted, value, np.fmax(value, before))
        value = np.where(reset & ~restarted, value, np.fmin(value, after))
        unknown = np.isnan(values[rows, self.column])
        values[rows, self.column] = np.where(unknown, np.nan, value[np.lexsort((value, restarted, gap))])

    def clip(self, panel: Panel, edge: Floats) -> None:
        """Keep the edge of a band between the readings around each gap, in place."""
        rows, before, after = self._edges(panel)
        value = edge[rows, self.column]
        edge[rows, self.column] = np.where(after < before, value, np.fmin(np.fmax(value, before), after))

    def _edges(self, panel: Panel) -> tuple[Integers, Floats, Floats]:
        """The rows of the gaps, and the readings before and after them: NaN at the ends of the record."""
        observed = panel.values[:, self.column]
        before, after = neighbours(~np.isnan(observed))
        rows = np.flatnonzero(np.isnan(observed) & (after - before - 1 <= self.longest_gap))
        padded = np.append(observed, np.nan)
        return rows, padded[before[rows]], padded[after[rows]]


def find_totals(panel: Panel) -> tuple[RunningTotal, ...]:
    columns = (column for column, series in enumerate(panel.series) if series.running_total)
    return tuple(RunningTotal(column, _longest_gap(panel.values[:, column])) for column in columns)


def _longest_gap(values: Floats) -> float:
    """Half the usual time between resets, for a total that is reset often, as one since midnight is."""
    rows = np.flatnonzero(~np.isnan(values))
    height = values[rows] - np.fmin.reduce(values, initial=np.inf)
    resets = rows[1:][height[1:] < height[:-1] / 2]  # a smaller fall is a correction
    return float(np.median(np.diff(resets))) / 2 if len(resets) >= FEWEST_RESETS else np.inf
