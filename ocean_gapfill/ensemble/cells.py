"""Where each missing cell lies in its gap."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.runs import runs

# Weights and bands are measured at these distances from the nearest observation, and interpolated between.
DISTANCES = np.array([1.0, 4.0, 16.0, 64.0, 256.0])
UNBOUNDED = 1e9  # the distance where there is no such observation


class MissingCells(NamedTuple):
    """The missing cells of one series."""

    rows: Integers
    distance: Floats  # steps to the nearest observation of the same deployment
    gap: Integers  # a number for each gap

    @classmethod
    def of(cls, panel: Panel, column: int) -> "MissingCells":
        missing = np.isnan(panel.values[:, column])
        starts, stops = runs(missing)
        rows = np.flatnonzero(missing)
        gap = np.repeat(np.arange(len(starts)), stops - starts)
        before, after = starts[gap] - 1, stops[gap]
        # An observation beyond a redeployment says no more of the level than one beyond an end of the record would.
        cuts = np.array([0, *panel.redeployments, len(missing)])
        deployment = np.searchsorted(cuts, rows, side="right")
        behind = np.where(before >= cuts[deployment - 1], rows - before, UNBOUNDED)
        ahead = np.where(after < cuts[deployment], after - rows, UNBOUNDED)
        return cls(rows, np.minimum(behind, ahead), gap)

    def only(self, chosen: Integers) -> "MissingCells":
        return MissingCells(self.rows[chosen], self.distance[chosen], self.gap[chosen])

    @property
    def first_of_gap(self) -> Integers:
        """For each cell, the index of its gap's first cell."""
        return np.searchsorted(self.gap, self.gap)

    @property
    def gap_size(self) -> Integers:
        """For each cell, the number of cells in its gap."""
        return np.bincount(self.gap)[self.gap]


def nearness(distance: Floats, distances: Floats = DISTANCES) -> Floats:
    """`(class, cell)`: how much each cell belongs to each of the `distances`. A cell's shares sum to one."""
    classes = np.arange(len(distances))
    position = np.interp(np.log(distance), np.log(distances), classes)
    return np.maximum(1 - abs(position - classes[:, None]), 0)
