"""Exact inference by eliminating the missing cells in the order of time.

Given the observations, the missing cells are Gaussian with a banded precision, whose width varies with how many
are missing within the network's memory. Its block factorisation is the junction-tree algorithm: each front is a
clique, the forward pass collects evidence, and the backward pass distributes it.
"""

import warnings

import numpy as np

from ocean_gapfill.core.errors import NumericalWarning
from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.methods.dynamic.network import LaggedNetwork

NARROW_BLOCK, WIDE_BLOCK = 12, 32  # cells eliminated at once, among few series and among many
# A faint pull towards zero, so that the precision is positive definite in floating point for any network.
JITTER = 1e-7


class Elimination:
    """The factorised precision of the cells at `row` (sorted) and `series`, in a stretch of `rows`.

    The first `network.memory` rows have no equations of their own, but a standard normal prior.
    """

    def __init__(self, network: LaggedNetwork, row: Integers, series: Integers, rows: int) -> None:
        step = NARROW_BLOCK if len(network.noise) < 50 else WIDE_BLOCK
        first = np.arange(0, len(row), step)
        size = np.minimum(len(row) - first, step)
        self.front = np.searchsorted(row, row[first + size - 1] + network.memory, side="right") - first
        self.offset = np.r_[0, np.cumsum(size * self.front)]
        self.first = np.r_[first, len(row)]
        self.blocks = np.empty(self.offset[-1])
        table = _precision_table(network)
        if lost := _eliminate(table, row, series, rows, self.first, self.front, self.offset, self.blocks):
            warnings.warn(
                f"The network's factorisation lost precision at {lost} missing values, so their bands may be wrong. "
                "Series that are copies of each other can cause this: name one of them in the setting ignore.",
                NumericalWarning,
                stacklevel=2,
            )

    def solve(self, right: Floats) -> Floats:
        solution = right.copy()
        _substitute(self.blocks, self.first, self.front, self.offset, solution)
        return solution

    def variances(self) -> Floats:
        """The diagonal of the inverse, by Takahashi's recursion."""
        variance = np.empty(self.first[-1])
        _invert(self.blocks, self.first, self.front, self.offset, variance)
        return variance


def _precision_table(network: LaggedNetwork) -> Floats:
    """`[k, i, d, j]`: the precision between (t, i) and (t + d, j), from the equations of the k rows from t + d on."""
    taps = network.taps()
    lags, size = taps.shape[:2]
    table = np.zeros((lags + 1, size, lags, size))
    for lag in range(lags):
        table[lag + 1] = table[lag]
        table[lag + 1, :, : lags - lag] += (taps[lag:].transpose(0, 2, 1) @ taps[lag]).transpose(1, 0, 2)
    return table


@kernel
def _eliminate(
    table: Floats,
    row: Integers,
    series: Integers,
    rows: int,
    firsts: Integers,
    front: Integers,
    offset: Integers,
    blocks: Floats,
) -> int:
    """For a block with precision A, and B towards the rest of its front, store [A⁻¹, −A⁻¹B]. Count the lost pivots."""
    lost = 0
    memory = table.shape[2] - 1
    passed = np.zeros((0, 0))  # what the blocks so far take from the precision of the cells to come
    for block in range(len(front)):
        first, size, width = firsts[block], firsts[block + 1] - firsts[block], front[block]
        work = np.zeros((size, width))
        for a in range(size):
            for b in range(a, width):
                later = row[first + b]
                lag = later - row[first + a]
                if lag <= memory:
                    i, j = series[first + a], series[first + b]
                    work[a, b] = table[min(memory + 1, rows - later), i, lag, j]
                    if later < memory:
                        work[a, b] -= table[memory - later, i, lag, j]
            work[a, a] += 1.0 if row[first + a] < memory else JITTER
            if a < len(passed):
                for b in range(a, len(passed)):
                    work[a, b] -= passed[a, b]
        root, lost_here = _inverse_root(work)
        lost += lost_here
        for a in range(size):
            for b in range(size):
                work[a, b] = -1.0 if a == b else 0.0
        half = np.dot(root, work)
        stored = np.dot(root.T, half)
        for a in range(size):
            line = blocks[offset[block] + a * width :]
            for b in range(width):
                line[b] = -stored[a, b]
        rest = np.empty((size, width - size))
        for a in range(size):
            for b in range(width - size):
                rest[a, b] = half[a, size + b]
        following = np.dot(rest.T, rest)
        for a in range(len(passed) - size):
            target, earlier = following[a, a:], passed[size + a, size + a :]
            for b in range(len(earlier)):
                target[b] += earlier[b]
        passed = following
    return lost


@kernel
def _inverse_root(upper: Floats) -> tuple[Floats, int]:
    """L⁻¹, where L Lᵀ is the symmetric matrix whose upper triangle leads `upper`. That triangle is overwritten.

    With it comes the number of pivots that rounding made negative, and that were replaced.
    """
    size, lost = len(upper), 0
    root = np.zeros((size, size))
    for a in range(size):
        root[a, a] = 1.0
        for b in range(a):
            factor = upper[b, a]
            for c in range(a, size):
                upper[a, c] -= factor * upper[b, c]
            for c in range(b + 1):
                root[a, c] -= factor * root[b, c]
        lost += not upper[a, a] > 0
        scale = 1 / np.sqrt(max(upper[a, a], JITTER))
        for c in range(size):
            upper[a, c] *= scale
            root[a, c] *= scale
    return root, lost


@kernel
def _substitute(blocks: Floats, firsts: Integers, front: Integers, offset: Integers, values: Floats) -> None:
    own = np.zeros(WIDE_BLOCK)
    for block in range(len(front)):
        first, size, width = firsts[block], firsts[block + 1] - firsts[block], front[block]
        rest = values[first + size : first + width]
        for a in range(size):
            line, value = blocks[offset[block] + a * width + size :], values[first + a]
            for b in range(len(rest)):
                rest[b] += value * line[b]
    for block in range(len(front) - 1, -1, -1):
        first, size, width = firsts[block], firsts[block + 1] - firsts[block], front[block]
        np.dot(
            blocks[offset[block] : offset[block + 1]].reshape(size, width), values[first : first + width], own[:size]
        )
        for a in range(size):
            values[first + a] = own[a]


@kernel
def _invert(blocks: Floats, firsts: Integers, front: Integers, offset: Integers, variance: Floats) -> None:
    known = np.zeros((0, 0))  # the covariance of the next cells, as far as this front reaches
    for block in range(len(front) - 1, -1, -1):
        first, size, width = firsts[block], firsts[block + 1] - firsts[block], front[block]
        stored = blocks[offset[block] : offset[block + 1]].reshape(size, width)
        gain = np.empty((size, width - size))
        for a in range(size):
            for b in range(width - size):
                gain[a, b] = stored[a, size + b]
        across = np.dot(gain, known)
        within = np.dot(across, gain.T)
        for a in range(size):
            variance[first + a] = stored[a, a] + within[a, a]
        reach = firsts[block - 1] + front[block - 1] - first if block else 0
        wider = np.empty((reach, reach))
        for a in range(min(size, reach)):
            for b in range(a + 1):  # exactly symmetric, or rounding errors grow through a long gap
                wider[a, b] = wider[b, a] = stored[a, b] + within[a, b]
            for b in range(reach - size):
                wider[a, size + b] = wider[size + b, a] = across[a, b]
        for a in range(reach - size):
            target, source = wider[size + a, size:], known[a]
            for b in range(reach - size):
                target[b] = source[b]
        known = wider
