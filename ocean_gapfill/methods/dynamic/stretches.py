"""A long record in parts, so that time stays linear in its length and memory stays bounded."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask

CELLS_AT_ONCE = 600_000
LEARNING_CELLS, LEARNING_ROWS = 180_000, 5000  # learning sees the larger of the two; more hardly moves the weights
PIECES = 6


class Stretch(NamedTuple):
    read: slice  # the rows wanted, and a margin of evidence on both sides
    wanted: slice

    def inner(self, array: Floats) -> Floats:
        return array[:, self.wanted.start - self.read.start : self.wanted.stop - self.read.start]

    def rows_within(self, rows: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(row - self.read.start for row in rows if self.read.start < row < self.read.stop)


def stretches(observed: Mask, memory: int) -> Iterator[Stretch]:
    """Cut where most is observed, for there the two sides say least about each other."""
    size, rows = observed.shape
    length = max(CELLS_AT_ONCE // size, 8 * memory)
    cuts = [0]
    while rows - cuts[-1] > length:
        first = cuts[-1] + length // 2
        cuts.append(first + length // 2 - 1 - int(observed[:, first : first + length // 2].sum(axis=0)[::-1].argmax()))
    for start, stop in pairwise([*cuts, rows]):
        yield Stretch(slice(max(start - memory, 0), min(stop + memory, rows)), slice(start, stop))


def excerpt(anomalies: Floats, redeployments: tuple[int, ...], share: float = 1.0) -> tuple[Floats, tuple[int, ...]]:
    """Enough of a record to learn from, and its redeployments: pieces from all through it, that leave out no series.

    A `share` below one asks for less than is enough.
    """
    size, rows = anomalies.shape
    length = int(share * max(LEARNING_CELLS // size, LEARNING_ROWS)) // PIECES
    if rows <= (PIECES + 1) * length:
        return anomalies, redeployments
    counts = np.isfinite(anomalies[:, : rows // length * length]).reshape(size, -1, length).sum(axis=2)
    parts = np.array_split(np.arange(counts.shape[1]), PIECES)
    chosen = {int(part[counts[:, part].sum(axis=0).argmax()]) for part in parts}
    for series in counts:
        if series[list(chosen)].sum() < series.max():
            chosen.add(int(series.argmax()))
    kept = (np.array(sorted(chosen))[:, None] * length + np.arange(length)).ravel()
    values = anomalies[:, kept]
    # A blank at each join lets the series get from one piece to the next without a jump.
    for join in np.flatnonzero(np.diff(kept) > 1):
        values[:, join - min(length // 20, 100) : join + 1] = np.nan
    return values, tuple(np.searchsorted(kept, redeployments).tolist())
