"""Runs of missing values along time."""

import numpy as np

from ocean_gapfill.core.panel import Integers, Mask


def runs(mask: Mask) -> tuple[Integers, Integers]:
    """The start and (exclusive) stop of each run of True in a one-dimensional mask.

    >>> runs(np.array([True, False, True, True]))
    (array([0, 2]), array([1, 4]))
    """
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def neighbours(observed: Mask) -> tuple[Integers, Integers]:
    """For each cell, the row of the nearest observation at or before it, and at or after it.

    Time is the first axis. Where there is none, the row is -1 or the number of rows.
    """
    rows = np.arange(len(observed)).reshape(-1, *[1] * (observed.ndim - 1))
    before = np.maximum.accumulate(np.where(observed, rows, -1), axis=0)
    after = np.minimum.accumulate(np.where(observed, rows, len(observed))[::-1], axis=0)[::-1]
    return before, after


def usual_spacing(rows: Integers) -> int:
    """The commonest step between rising rows, or 0 if there is only one.

    >>> usual_spacing(np.array([0, 2, 4, 5, 7]))
    2
    """
    return int(np.bincount(np.diff(rows), minlength=1).argmax())
