"""Which arcs the network has, and how many states its nodes have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ocean_gapfill.causality.conditioning import correlation, standardised
from ocean_gapfill.causality.flow import information_flow, seed_strength
from ocean_gapfill.causality.search import Parents, search
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Mask, Panel
from ocean_gapfill.methods.ifbn.association import associated
from ocean_gapfill.methods.ifbn.cliques import cells, eliminate, moral_graph
from ocean_gapfill.methods.ifbn.score import BIC, MAX_CELLS
from ocean_gapfill.methods.ifbn.states import States, encode
from ocean_gapfill.transforms.cycles import fit_cycles

_STATE_COUNTS = (3, 4, 6, 8, 12, 16)
_ROWS_A_CELL = 4  # on average, in the table of a node with one parent; with fewer, more states only fit noise
_FALSE_SEEDS = 0.01  # strict, for BIC would keep a false arc between two slow series
_MOST_CANDIDATES = 12  # the most correlated series that may be a node's parents, which keeps the search linear


class SearchSpace(NamedTuple):
    """What the search may do, each `[source, target]`."""

    allowed: Mask
    seed: Floats
    required: Mask


class Structure(NamedTuple):
    states: tuple[States, ...]
    parents: list[Parents]
    score: BIC

    def total(self) -> float:
        return sum(self.score(child, family) for child, family in enumerate(self.parents))


def search_space(panel: Panel, seeded: bool, required: Mask, forbidden: Mask) -> SearchSpace:
    """Where a flow is significant, it seeds an arc and fixes its direction. Elsewhere the score decides."""
    related = associated(panel.values)
    closeness = abs(correlation(standardised(panel.values))) * related
    least_closeness = np.sort(closeness, axis=0)[-min(_MOST_CANDIDATES + 1, len(closeness))]  # one is the node itself
    is_candidate = related & (closeness >= least_closeness)
    seed = np.zeros_like(closeness)
    if seeded:
        anomalies = panel.values - fit_cycles(panel).evaluate(panel)
        seed = np.where(forbidden, 0.0, seed_strength(information_flow(anomalies), _FALSE_SEEDS))
    against_the_flow = seed < seed.T
    allowed = (is_candidate | (seed > 0)) & ~against_the_flow & ~forbidden
    return SearchSpace(allowed, seed, required)


def learn_structure(values: Floats, arcs: SearchSpace, states: int | None, max_parents: int) -> Structure:
    """Without a number of `states`, take the one whose network gains most BIC over having no arcs."""
    required = [(source, target) for source, target in np.argwhere(arcs.required).tolist()]
    rows = np.isfinite(values).sum(axis=0).max()
    most_states = max(np.sqrt(rows / _ROWS_A_CELL), _STATE_COUNTS[0])
    counts = [states] if states else [count for count in _STATE_COUNTS if count <= most_states]
    best = None
    for count in counts:
        intervals = tuple(States.of(column, count) for column in values.T)
        sizes = [len(each) for each in intervals]
        score = BIC(encode(values, intervals), sizes)
        best_parents = search(score, arcs.allowed, arcs.seed, required, max_parents)
        parents = _with_small_cliques(best_parents, sizes, score, arcs.required)
        if parents is not None:
            found = Structure(intervals, parents, score)
            best = found if best is None or found.total() >= best.total() else best
    if best is None:
        raise InputError(
            f"The required arcs need a table of more than {MAX_CELLS:,} cells: require fewer arcs, or use fewer states."
        )
    return best


def _with_small_cliques(
    parents: list[Parents], sizes: Sequence[int], score: BIC, required: Mask
) -> list[Parents] | None:
    """Drop the weakest arcs around cliques that are too large for exact inference. None if that cannot be done."""
    import networkx as nx

    def without(source: int, target: int) -> Parents:
        return tuple(node for node in parents[target] if node != source)

    def worth(arc: tuple[int, int]) -> float:
        return score(arc[1], parents[arc[1]]) - score(arc[1], without(*arc))

    while large := [set(clique) for clique in eliminate(parents, sizes) if cells(clique, sizes) > MAX_CELLS]:
        bridges = set(map(frozenset, nx.bridges(nx.Graph(moral_graph(parents)))))  # on no loop, and so harmless
        arcs = [(source, target) for target, family in enumerate(parents) for source in family]
        removable = sorted((arc for arc in arcs if not required[arc] and frozenset(arc) not in bridges), key=worth)
        if not removable:
            return None
        weakest = {next((arc for arc in removable if clique & {*arc}), removable[0]) for clique in large}
        for source, target in weakest:
            parents[target] = without(source, target)
    return parents
