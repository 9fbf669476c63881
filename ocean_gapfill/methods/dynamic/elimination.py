"""Exact inference by eliminating the missing cells in the order of time.

Given the observations, the missing cells are Gaussian with a banded precision, whose width varies with how many
are missing within the network's memory. Its block factorisation is the junction-tree algorithm: each front is a
clique, the forward pass collects evidence, and the backward pass distributes it.
"""

import warnings
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.errors import NumericalWarning
from ocean_gapfill.core.kernel import algebra_kernel, kernel_part
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.methods.dynamic.network import LaggedNetwork

BLOCK = 8  # cells that are eliminated at once; `_add_rows` is written out for so many
LANES = 4  # numbers that the processor takes at once: a front is widened to a multiple of this
# A faint pull towards zero, so that the precision is positive definite in floating point for any network.
JITTER = 1e-7


class _Factor(NamedTuple):
    """A block has precision A within itself, and B towards the `rest` of its front, once those before it are gone."""

    inverses: Floats  # A⁻¹
    gains: np.ndarray  # −A⁻¹B, each from its `offset`. In single precision, since reading them is most of a solve.
    rest: Integers
    offset: Integers


class Elimination:
    """The factorised precision of the cells at `row` (sorted) and `series`, in a stretch of `rows`.

    The first `network.memory` rows have no equations of their own, but a standard normal prior. The last block is
    made up with cells that are independent of all others.
    """

    def __init__(self, network: LaggedNetwork, row: Integers, series: Integers, rows: int) -> None:
        self.count = len(row)
        first = np.arange(0, len(row), BLOCK)
        last_row = row[np.minimum(first + BLOCK, len(row)) - 1]
        reach = np.searchsorted(row, last_row + network.memory, side="right") - first
        rest = np.maximum(reach + -reach % LANES - BLOCK, 0)
        offset = np.concatenate([[0], np.cumsum(BLOCK * rest)])
        self.factor = _Factor(np.empty((len(first), BLOCK, BLOCK)), np.empty(offset[-1], np.float32), rest, offset)
        if lost := _eliminate(_precision_table(network), row, series, rows, *self.factor):
            warnings.warn(
                f"The network's factorisation lost precision at {lost} missing values, so their bands may be wrong. "
                "Series that are copies of each other can cause this: name one of them in the setting ignore.",
                NumericalWarning,
                stacklevel=2,
            )

    def solve(self, right: Floats) -> Floats:
        solution = np.zeros(BLOCK * len(self.factor.rest))
        solution[: self.count] = right
        _substitute(*self.factor, solution)
        return solution[: self.count]

    def variances(self) -> Floats:
        """The diagonal of the inverse, by Takahashi's recursion."""
        return _invert(*self.factor)[: self.count]


def _precision_table(network: LaggedNetwork) -> Floats:
    """`[k, i, d, j]`: the precision between (t, i) and (t + d, j), from the equations of the k rows from t + d on."""
    taps = network.taps()
    lags, size = taps.shape[:2]
    table = np.zeros((lags + 1, size, lags, size))
    for lag in range(lags):
        table[lag + 1] = table[lag]
        table[lag + 1, :, : lags - lag] += (taps[lag:].transpose(0, 2, 1) @ taps[lag]).transpose(1, 0, 2)
    return table


@algebra_kernel
def _eliminate(
    table: Floats,
    row: Integers,
    series: Integers,
    rows: int,
    inverses: Floats,
    gains: np.ndarray,
    rest: Integers,
    offset: Integers,
) -> int:
    """Fill in the factor, and count the lost pivots."""
    lost, widest = 0, rest.max() if len(rest) else 0
    recent = widest // BLOCK + 2
    halves = np.empty((recent, BLOCK, widest))  # L⁻¹B of the latest blocks, where L Lᵀ = A
    work, root = np.empty((BLOCK, BLOCK + widest)), np.empty((BLOCK, BLOCK))
    for block, width in enumerate(rest):
        _read_precision(table, row[BLOCK * block :], series[BLOCK * block :], rows, work, BLOCK + width)
        for between in range(min(block, recent - 1)):
            earlier, shift = block - 1 - between, BLOCK * between
            half, overlap = halves[earlier % recent], rest[earlier] - shift
            for a in range(min(BLOCK, overlap)):
                _add_rows(work[a], True, -1.0, half[:, shift + a], half, shift, overlap)
        lost += _inverse_root(work, root)
        half, gain = halves[block % recent], gains[offset[block] : offset[block + 1]].reshape(BLOCK, width)
        for a in range(BLOCK):
            _add_rows(half[a], False, 1.0, root[a], work, BLOCK, width)
        for a in range(BLOCK):
            _add_rows(gain[a], False, -1.0, root[:, a], half, 0, width)
            _add_rows(inverses[block, a], False, 1.0, root[:, a], root, 0, BLOCK)
    return lost


@kernel_part
def _read_precision(table: Floats, row: Integers, series: Integers, rows: int, work: Floats, width: int) -> None:
    """The upper triangle of the precision between the first block of these cells and the first `width` of them."""
    memory = table.shape[2] - 1
    for a in range(BLOCK):
        work[a, :width] = 0.0
        if a >= len(row):
            work[a, a] = 1.0
            continue
        for b in range(a, min(width, len(row))):
            lag = row[b] - row[a]
            if lag > memory:
                break
            i, d, j = np.uintp(series[a]), np.uintp(lag), np.uintp(series[b])
            work[a, b] = table[np.uintp(min(memory + 1, rows - row[b])), i, d, j]
            if row[b] < memory:
                work[a, b] -= table[memory - row[b], i, d, j]
        work[a, a] += 1.0 if row[a] < memory else JITTER


@kernel_part
def _add_rows(total: Floats, kept: bool, sign: float, weights: Floats, lines: Floats, start: int, count: int) -> None:
    """Put sign · weights @ lines[:, start : start + count] into `total`, or add it to a total that is `kept`.

    It is BLAS's gemv for a block of lines, where a call of BLAS would cost more than the work.
    """
    p, q, r, s = sign * weights[0], sign * weights[1], sign * weights[2], sign * weights[3]
    t, u, v, w = sign * weights[4], sign * weights[5], sign * weights[6], sign * weights[7]
    for index in range(count):
        at = np.uintp(start + index)
        upper = (p * lines[0, at] + q * lines[1, at]) + (r * lines[2, at] + s * lines[3, at])
        lower = (t * lines[4, at] + u * lines[5, at]) + (v * lines[6, at] + w * lines[7, at])
        total[index] = (total[index] if kept else 0.0) + upper + lower


@kernel_part
def _inverse_root(upper: Floats, root: Floats) -> int:
    """Set `root` to L⁻¹, where L Lᵀ is the symmetric block whose upper triangle leads `upper`, which is overwritten.

    Return the number of pivots that rounding made negative, and that were replaced.
    """
    lost = 0
    for a in range(BLOCK):
        for c in range(BLOCK):
            root[a, c] = a == c
        for b in range(a):
            factor = upper[b, a]
            for c in range(BLOCK):
                upper[a, c] -= factor * upper[b, c]
                root[a, c] -= factor * root[b, c]
        lost += not upper[a, a] > 0
        scale = 1 / np.sqrt(max(upper[a, a], JITTER))
        for c in range(BLOCK):
            upper[a, c] *= scale
            root[a, c] *= scale
    return lost


@algebra_kernel
def _substitute(inverses: Floats, gains: np.ndarray, rest: Integers, offset: Integers, values: Floats) -> None:
    own = np.empty((len(rest), BLOCK))
    for block, width in enumerate(rest):
        gain, first = gains[offset[block] : offset[block + 1]].reshape(BLOCK, width), BLOCK * block
        _add_rows(own[block], False, 1.0, values[first:], inverses[block], 0, BLOCK)
        _add_rows(values[first + BLOCK :], True, 1.0, values[first:], gain, 0, width)
    for block in range(len(rest) - 1, -1, -1):
        gain, first = gains[offset[block] : offset[block + 1]].reshape(BLOCK, rest[block]), BLOCK * block
        p = q = r = s = t = u = v = w = 0.0
        later = values[first + BLOCK :]
        for b in range(rest[block]):
            x = later[b]
            p, q, r, s = p + gain[0, b] * x, q + gain[1, b] * x, r + gain[2, b] * x, s + gain[3, b] * x
            t, u, v, w = t + gain[4, b] * x, u + gain[5, b] * x, v + gain[6, b] * x, w + gain[7, b] * x
        for a, from_later in enumerate((p, q, r, s, t, u, v, w)):
            values[first + a] = own[block, a] + from_later


@algebra_kernel
def _invert(inverses: Floats, gains: np.ndarray, rest: Integers, offset: Integers) -> Floats:
    variance = np.empty(BLOCK * len(rest))
    widest = BLOCK + (rest.max() if len(rest) else 0)
    # The covariance of the next cells, as far as a front reaches, is kept in each of these in turn.
    following, current = np.empty(widest**2), np.empty(widest**2)
    gain_space, across_space, within = np.empty(BLOCK * widest), np.empty(BLOCK * widest), np.empty((BLOCK, BLOCK))
    for block in range(len(rest) - 1, -1, -1):
        width, reach, stored = rest[block], rest[block - 1] if block else 0, gains[offset[block] :]
        for index in range(BLOCK * width):
            gain_space[index] = stored[index]
        gain = gain_space[: BLOCK * width].reshape(BLOCK, width)
        across = across_space[: BLOCK * width].reshape(BLOCK, width)
        known, wider = following[: width**2].reshape(width, width), current[: reach**2].reshape(reach, reach)
        np.dot(gain, known, across)
        np.dot(across, gain.T, within)
        for a in range(BLOCK):
            variance[BLOCK * block + a] = inverses[block, a, a] + within[a, a]
        for a in range(min(BLOCK, reach)):
            for b in range(a + 1):  # exactly symmetric, or rounding errors grow through a long gap
                wider[a, b] = wider[b, a] = inverses[block, a, b] + within[a, b]
            for b in range(reach - BLOCK):
                wider[a, BLOCK + b] = wider[BLOCK + b, a] = across[a, b]
        for a in range(reach - BLOCK):
            for b in range(reach - BLOCK):
                wider[BLOCK + a, BLOCK + b] = known[a, b]
        following, current = current, following
    return variance
