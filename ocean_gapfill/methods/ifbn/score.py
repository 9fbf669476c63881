"""The BIC of a family of discrete series, in a form that gaps do not bias.

Scoring each family on its own complete rows rewards any parent that is often missing, for fewer rows have a higher
likelihood. Here a parent's gain always compares the family with and without it on the same rows.
"""

from functools import cache
from math import log

import numpy as np
from scipy.special import xlogy

from ocean_gapfill.causality.search import Parents
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.methods.ifbn.cliques import cells
from ocean_gapfill.methods.ifbn.states import MISSING, Codes

MAX_CELLS = 20_000  # in one table or clique; a row that lacks all its members visits every cell
_MIN_ROWS = 10  # that are complete in a family; fewer say nothing of it


def complete_counts(codes: Codes, sizes: list[int], nodes: tuple[int, ...]) -> Floats:
    """How often each combination of the nodes' states occurs, in the rows where all of them are observed."""
    index = np.zeros(len(codes), np.intp)
    for node in nodes:  # a missing value is one more state, ahead of the others
        index = index * (sizes[node] + 1) + (codes[:, node] - MISSING)
    shape = [sizes[node] + 1 for node in nodes]
    counts = np.bincount(index, minlength=np.prod(shape)).reshape(shape)
    return counts[(slice(1, None),) * len(nodes)].astype(float)


class BIC:
    """A family's BIC, less that of the child alone. For complete rows it is the usual one:

    BIC = Σ n(child, parents) log(n(child, parents) / n(parents)) − parameters · log(rows) / 2
    """

    def __init__(self, codes: Codes, sizes: list[int]) -> None:
        self._codes, self._sizes = np.asfortranarray(codes), sizes
        self._score = cache(self._family)

    def __call__(self, child: int, parents: Parents) -> float:
        return self._score(child, parents)

    def _family(self, child: int, parents: Parents) -> float:
        """Gains add up differently in each order of the parents. The least sum counts: each must earn its place."""
        if not parents:
            return 0.0
        if cells((*parents, child), self._sizes) > MAX_CELLS:
            return -np.inf
        counts = complete_counts(self._codes, self._sizes, (*parents, child))
        if counts.sum() < _MIN_ROWS:
            return -np.inf
        return min(
            self(child, parents[:axis] + parents[axis + 1 :]) + self._gain(counts, axis) for axis in range(len(parents))
        )

    def _gain(self, counts: Floats, axis: int) -> float:
        """What the parent on one axis adds to the others, scaled from the family's complete rows to all rows."""
        rows, without = counts.sum(), counts.sum(axis)
        penalty = log(rows) / 2 * (_parameters(counts) - _parameters(without))
        gain = _log_likelihood(counts) - _log_likelihood(without) - penalty
        return float(gain * len(self._codes) / rows)

    def information(self, child: int, parents: Parents, parent: int) -> float:
        """What one of the parents tells of the child, given the others, in nats."""
        counts = complete_counts(self._codes, self._sizes, (*parents, child))
        gain = _log_likelihood(counts) - _log_likelihood(counts.sum(parents.index(parent)))
        return float(gain / max(counts.sum(), 1))


def _log_likelihood(counts: Floats) -> float:
    totals = counts.sum(axis=-1)
    return float(xlogy(counts, counts).sum() - xlogy(totals, totals).sum())


def _parameters(counts: Floats) -> int:
    """Equal intervals leave many states empty, and those have nothing to estimate."""
    occurs = counts.reshape(-1, counts.shape[-1]) > 0
    parent_states, child_states = occurs.any(axis=1).sum(), occurs.any(axis=0).sum()
    return int(parent_states * (child_states - 1))
