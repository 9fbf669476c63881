"""Where each missing cell lies in its gap."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.core.runs import runs

# Weights and bands are measured at these distances from the nearest observation, and interpolated between.
DISTANCES = np.array([1.0, 4.0, 16.0, 64.0, 256.0])


class MissingCells(NamedTuple):
    """The missing cells of one series."""

    rows: Integers
    distance: Floats  # steps to the nearest observation
    gap: Integers  # a number for each gap

    @classmethod
    def of(cls, missing: Mask) -> "MissingCells":
        starts, stops = runs(missing)
        rows = np.flatnonzero(missing)
        gap = np.repeat(np.arange(len(starts)), stops - starts)
        # A gap at an end of the record has no observation on that side.
        before = np.where(starts > 0, starts - 1, -len(missing))
        after = np.where(stops < len(missing), stops, 2 * len(missing))
        return cls(rows, np.minimum(rows - before[gap], after[gap] - rows).astype(float), gap)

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
