"""Put a series on the time grid of another."""

import numpy as np

from ocean_gapfill.core.panel import Floats
from ocean_gapfill.sampling.schedule import Grid
from ocean_gapfill.transforms.channels import angle_of

FASTER = 0.75  # of the grid's step: a series whose own step is shorter has values to average in each cell
OWN_GAP = 1.5  # of a series' own step: a longer interval has lost a value
INTERVALS_IN_A_STRETCH = 200  # the step is found anew in each stretch, for a product may change it


def resample(times: Floats, values: Floats, grid: Grid, length: int, circular: bool = False) -> Floats:
    """A faster series is averaged over each cell. A slower one is interpolated, but never across its own gaps.

    >>> resample(np.array([0.0, 2, 4, 10]), np.array([0.0, 20, 40, 99]), Grid(step=1, centre=0), length=6)
    array([ 0., 10., 20., 30., 40., nan])
    """
    if circular:
        angle = np.radians(values)
        east, north = (resample(times, part, grid, length) for part in (np.sin(angle), np.cos(angle)))
        return angle_of(east, north)

    cells = grid.cells(times)
    inside = (cells >= 0) & (cells < length)
    counts = np.bincount(cells[inside], minlength=length)
    means = np.bincount(cells[inside], values[inside], length) / np.where(counts, counts, np.nan)
    if len(times) < 2:
        return means

    intervals = np.diff(times)
    steps = _local_steps(intervals)
    bridged = (steps >= FASTER * grid.step) & (intervals < OWN_GAP * steps)
    centres = grid.centres(np.arange(length))
    interpolated = np.r_[False, bridged, False][np.searchsorted(times, centres)]
    return np.where(interpolated, np.interp(centres, times, values), means)


def _local_steps(intervals: Floats) -> Floats:
    """The step in force at each interval: the lower quartile of its stretch, which gaps do not lengthen."""
    size = min(INTERVALS_IN_A_STRETCH, len(intervals))
    stretches = intervals[: len(intervals) // size * size].reshape(-1, size)
    steps = np.quantile(stretches, 0.25, axis=1)
    return steps[np.minimum(np.arange(len(intervals)) // size, len(steps) - 1)]
