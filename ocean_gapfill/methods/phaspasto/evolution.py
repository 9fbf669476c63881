"""The genetic algorithm (Raubitzek et al., section 3.3.2). A gene is the path across one gap.

The paper evolves the whole series at once, which takes more generations the longer it is. Here a few dozen genes
evolve at a time, for the loss of the whole series with the others held still, so the cost is linear in its length.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.core.runs import runs
from ocean_gapfill.methods.phaspasto.population import BridgeSampler
from ocean_gapfill.phase_space.trajectory import count_states, stencil, sum_bends

# These two bound the work at a time. They change which random numbers a gap gets, and nothing else.
GENES = 24  # that evolve together; one random number has a coin for each
BATCH_VALUES = 1 << 21  # of bridges that are made at a time
STATES_AT_ONCE = 512  # whose paths are scored together, so that those of a long gap stay in the cache


class Search(NamedTuple):
    """The settings of one run."""

    population: int
    parents: int
    bridges: int  # one for each member, and the rest for mutations
    generations: int
    patience: int
    mutation: float
    tolerance: float


class _Window(NamedTuple):
    """The part of the trajectory that some genes move, with the stretches that they do not move cut out."""

    pool: Floats  # (row, bridge)
    genes: Integers  # of each row; any, where it is fixed
    weights: Floats
    states: Integers
    delay: int
    dimension: int
    other_bends: float  # the sum over all other states
    state_count: int  # of the whole trajectory


def evolve(sampler: BridgeSampler, search: Search, delay: int, dimension: int, rng: np.random.Generator) -> Floats:
    """The series, with each gap crossed by the path that evolution found smoothest."""
    path = sampler.values.copy()
    missing = np.flatnonzero(np.isnan(path))
    path[missing] = sampler.smoothest(missing)
    state_count = count_states(len(path), delay, dimension, spare=2)
    reach = len(path) - state_count  # from the first row that a state's bend depends on to the last
    weights = stencil(sampler.times)

    def bends(rows: Integers, states: Integers) -> float:
        return sum_bends(path[rows, None], weights[rows[:-2]], states, delay, dimension)[0, 0]

    all_bends = bends(np.arange(len(path)), np.arange(state_count))
    for gap_rows, genes, bridges in _gene_groups(sampler, search.bridges, rng):
        moved_states = _widen(gap_rows, before=reach, after=0, limit=state_count)
        rows = _widen(moved_states, before=0, after=reach, limit=len(path))
        # From here on, positions count within `rows`.
        states = np.searchsorted(rows, moved_states)
        free = np.searchsorted(rows, gap_rows)
        pool = np.repeat(path[rows, None], search.bridges, axis=1)
        pool[free] = bridges
        row_genes = np.zeros(len(rows), np.intp)
        row_genes[free] = genes

        other_bends = all_bends - bends(rows, states)
        window = _Window(pool, row_genes, weights[rows[:-2]], states, delay, dimension, other_bends, state_count)
        fittest = _breed(window, search, rng)
        path[gap_rows] = pool[free, fittest[genes]]
        all_bends = other_bends + bends(rows, states)
    return path


def _gene_groups(
    sampler: BridgeSampler, count: int, rng: np.random.Generator
) -> Iterator[tuple[Integers, Integers, Floats]]:
    """The rows of each group of genes, the gene of each row, and `count` bridges over them."""
    missing = np.isnan(sampler.values)
    starts, stops = runs(missing)
    lengths = stops - starts
    rows = np.flatnonzero(missing)
    gap_of_row = np.repeat(np.arange(len(lengths)), lengths)
    rows_before_gap = np.cumsum(lengths) - lengths
    batch_of_gap = rows_before_gap * count // BATCH_VALUES

    for batch in _split(batch_of_gap[gap_of_row]):
        bridges = sampler.sample(rows[batch], count, rng)
        group_of_row, gene_of_row = np.divmod(gap_of_row[batch] - gap_of_row[batch.start], GENES)
        for group in _split(group_of_row):
            yield rows[batch][group], gene_of_row[group], bridges[group]


def _split(labels: Integers) -> list[slice]:
    """The runs of equal labels."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    return [slice(start, stop) for start, stop in pairwise([*starts, len(labels)])]


def _widen(rows: Integers, before: int, after: int, limit: int) -> Integers:
    """The rows below `limit` that lie at most so far before or after one of `rows`."""
    candidates = np.arange(max(rows[0] - before, 0), min(rows[-1] + after + 1, limit))
    first_in_reach = rows[np.searchsorted(rows, candidates - after)]
    return candidates[first_in_reach <= candidates + before]


@kernel
def _breed(window: _Window, search: Search, rng: np.random.Generator) -> np.ndarray:
    """The genome of the fittest member: for each gene, the bridge that it is taken from."""
    size = search.population
    genomes = np.empty((size, GENES), np.uint16)
    members = np.empty(size, np.intp)  # with the parents first
    losses = np.empty(size)
    unscored = np.empty(size, np.intp)
    for member in range(size):
        members[member] = member
        genomes[member].fill(member)
    _assess(window, genomes, members, losses)

    previous_loss = np.inf
    unchanged = 0
    spare_bridge = size
    for _ in range(search.generations):
        best, mean_loss = _select(members, losses, search.parents)
        has_changed = abs(mean_loss - previous_loss) > search.tolerance * abs(mean_loss)
        unchanged = 0 if has_changed else unchanged + 1
        if unchanged >= search.patience:
            return genomes[best]
        previous_loss = mean_loss

        unscored_count = _mate(genomes, members, search.parents, losses, unscored, rng)
        mutant = members[int(rng.random() * size)]
        if rng.random() < search.mutation and mutant != best:
            genomes[mutant].fill(spare_bridge % search.bridges)
            spare_bridge += 1
            unscored[unscored_count] = mutant
            unscored_count += 1
        _assess(window, genomes, unscored[:unscored_count], losses)
    best, _ = _select(members, losses, search.parents)
    return genomes[best]


@kernel
def _mate(
    genomes: np.ndarray, members: Integers, parents: int, losses: Floats, unscored: Integers, rng: np.random.Generator
) -> int:
    """Replace all but the parents by their children. List and count those that are no copy of a parent."""
    count = 0
    for child in members[parents:]:
        mother = members[int(rng.random() * parents)]
        father = members[int(rng.random() * parents)]
        coins = int(rng.random() * (1 << GENES))
        from_mother = from_father = 0
        for gene in range(GENES):
            coin = coins >> gene & 1
            parent = mother + (father - mother) * coin  # a branch on a coin would be mispredicted half the time
            genomes[child, gene] = genomes[parent, gene]
            from_mother += genomes[child, gene] == genomes[mother, gene]
            from_father += genomes[child, gene] == genomes[father, gene]
        if max(from_mother, from_father) == GENES:
            losses[child] = losses[mother if from_mother == GENES else father]
        else:
            unscored[count] = child
            count += 1
    return count


@kernel
def _select(members: Integers, losses: Floats, parents: int) -> tuple[int, float]:
    """Move the fittest members to the front, by Hoare's selection: they need no sorting.

    Returns the best one, and their mean loss. That of the whole population would move with every mutant.
    """
    low, high = 0, len(members) - 1
    while low < high:
        pivot = losses[members[parents]]
        left, right = low, high
        while left <= right:
            while losses[members[left]] < pivot:
                left += 1
            while losses[members[right]] > pivot:
                right -= 1
            if left <= right:
                members[left], members[right] = members[right], members[left]
                left, right = left + 1, right - 1
        if right < parents:
            low = left
        if parents < left:
            high = right

    best, total = members[0], 0.0
    for member in members[:parents]:
        total += losses[member]
        if losses[member] < losses[best]:
            best = member
    return best, total / parents


@kernel
def _assess(window: _Window, genomes: np.ndarray, members: Integers, losses: Floats) -> None:
    """Set the members' losses: eq. 9 times the number of states, less what they all share."""
    pool, count = window.pool, len(members)
    reach = (window.dimension - 1) * window.delay + 2
    sources = np.empty((GENES, count), np.uint16)  # the genomes, transposed so that the inner loop is contiguous
    for i in range(count):
        for gene in range(GENES):
            sources[gene, i] = genomes[members[i], gene]
    sums, at_once = np.zeros((2, count)), max(STATES_AT_ONCE, 4 * reach)
    for start in range(0, len(window.states), at_once):
        states = window.states[start : start + at_once]
        first = states[0]
        paths = np.empty((states[-1] + reach + 1 - first, count))
        for row in range(len(paths)):
            bridges, gene = pool[first + row], window.genes[first + row]
            for i in range(count):
                paths[row, i] = bridges[sources[gene, i]]
        sums += sum_bends(paths, window.weights[first:], states - first, window.delay, window.dimension)
    for i in range(count):
        bends, squares = sums[0, i], sums[1, i]
        losses[members[i]] = squares - bends * (bends + 2 * window.other_bends) / window.state_count
