"""Haar wavelets of a record with gaps: differences between the means of adjoining blocks of 1, 2, 4, ... rows."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.core.shifted import running_sums

LEAST_OBSERVED = 0.2  # of a block
MOST_PAIRS = 120  # of blocks of one length; more would add time and no precision


class Pairs(NamedTuple):
    """The pairs of blocks that are compared. Those of 2^k rows are the entries from `bounds[k]` to `bounds[k + 1]`."""

    weight: Floats  # of each row
    bounds: Integers
    first_block: Integers
    factors: Floats  # (pair, 2): from each block's weighted total to its part in the difference

    @classmethod
    def of(cls, weight: Floats) -> "Pairs":
        """Pairs from all through the record. `weight` is how much each row counts, and zero where it is missing."""
        observed, weights = running_sums([np.sign(weight), weight])
        return cls(weight, *_choose(observed, weights, max(len(weight) - 1, 1).bit_length()))

    def differences(self, sums: Floats, line: Integers, first: Integers, stop: Integers) -> tuple[Floats, Floats]:
        """`(term, pair)`, and each term's weighted mean over the whole record.

        A term at row t is a signal's mean from t + `first` to before t + `stop`. `sums[line]` are its running sums.
        """
        return _differences(sums, line, first, stop, *self)


@kernel
def _choose(observed: Floats, weights: Floats, levels: int) -> tuple[Integers, Integers, Floats]:
    """`observed` and `weights` are running sums."""
    rows = len(observed) - 1
    bounds, usable = np.zeros(levels + 1, np.intp), np.empty(rows, np.intp)
    first_block, factors = np.empty(levels * MOST_PAIRS, np.intp), np.empty((levels * MOST_PAIRS, 2))
    count = 0
    for level in range(levels):
        length, found = 1 << level, 0
        for start in range(0, rows - length, 2 * length):
            middle, stop = start + length, min(start + 2 * length, rows)
            usable[found] = start
            fewer = min(observed[middle] - observed[start], observed[stop] - observed[middle])
            found += fewer >= LEAST_OBSERVED * length
        for index in range(0, found, found // MOST_PAIRS + 1):
            start = usable[index]
            middle, stop = start + length, min(start + 2 * length, rows)
            # A pair counts as its rows do on average: a summer's noon for more than a winter's dawn.
            mean_weight = (weights[stop] - weights[start]) / (observed[stop] - observed[start])
            size = np.sqrt(mean_weight * observed[rows] / weights[rows])
            first_block[count] = start // length
            factors[count, 0] = size / (weights[middle] - weights[start])
            factors[count, 1] = size / (weights[stop] - weights[middle])
            count += 1
        bounds[level + 1] = count
    return bounds, first_block[:count], factors[:count]


@kernel
def _differences(
    sums: Floats,
    line: Integers,
    first: Integers,
    stop: Integers,
    weight: Floats,
    bounds: Integers,
    first_block: Integers,
    factors: Floats,
) -> tuple[Floats, Floats]:
    differences, means = np.empty((len(line), len(first_block))), np.empty(len(line))
    totals, coarser = np.empty(len(weight) + 1), np.empty(len(weight) + 1)
    total_weight = weight.sum()
    for term in range(len(line)):
        earlier, later, result = sums[line[term], first[term] :], sums[line[term], stop[term] :], differences[term]
        blocks, scale = len(weight), 1 / (stop[term] - first[term])
        for row in range(blocks):
            totals[row] = weight[row] * (later[row] - earlier[row])
        for level in range(len(bounds) - 1):
            for pair in range(np.uintp(bounds[level]), np.uintp(bounds[level + 1])):
                block = np.uintp(first_block[pair])  # unsigned, so that no time goes on checks for negative indices
                result[pair] = scale * (factors[pair, 0] * totals[block] - factors[pair, 1] * totals[1:][block])
            totals[blocks], blocks = 0.0, (blocks + 1) // 2
            for each in range(blocks):
                coarser[each] = totals[2 * each] + totals[2 * each + 1]
            totals, coarser = coarser, totals
        means[term] = scale * totals[0] / total_weight
    return differences, means
