"""A fitted discrete network: it fills rows, draws them, answers queries, and converts to pgmpy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ocean_gapfill.causality.search import Parents
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers, Panel, Series
from ocean_gapfill.methods.ifbn.cliques import JunctionTree
from ocean_gapfill.methods.ifbn.directions import nodes_of, on_unit_circle
from ocean_gapfill.methods.ifbn.inference import marginals, sample
from ocean_gapfill.methods.ifbn.states import MISSING, Codes, Distribution, States, encode
from ocean_gapfill.methods.protocol import Estimate

if TYPE_CHECKING:
    import networkx as nx
    from pgmpy.models import DiscreteBayesianNetwork

Evidence = float | tuple[float, float]
_BATCH_CELLS = 100_000  # of the panel, which bounds the memory that posteriors take


@dataclass(frozen=True)
class FittedIFBN:
    """Each field has an item for each node."""

    series: tuple[Series, ...]
    states: tuple[States, ...]
    parents: tuple[Parents, ...]
    tables: tuple[Floats, ...]  # probabilities, with an axis for each parent and then one for the node
    strengths: tuple[tuple[float, ...], ...]  # each parent's mutual information with the node, given the others
    use_mode: bool = False
    unit_directions: bool = True  # version 0.1.0 left a wind's direction lengthened by its speed

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(series.label for series in self.series)

    def estimate(self, panel: Panel) -> Estimate:
        """With posterior p over a node's states: the mean is Σ p centre, and the variance Σ p (spread + offset²)."""
        mean, variance = panel.values.copy(), np.zeros_like(panel.values)
        tree, columns = self._tree(), self._columns(panel)
        for rows in _gappy_batches(panel):
            codes = self._codes(panel.values[np.ix_(rows, columns)])
            posterior = marginals(tree, self.tables, codes)
            for node, (column, states) in enumerate(zip(columns, self.states, strict=True)):
                missing = np.isnan(panel.values[rows, column])
                probability = posterior[missing, node, : len(states)]
                expected, spread = states.moments(probability)
                value = states.midpoints[probability.argmax(axis=1)] if self.use_mode else expected
                mean[rows[missing], column] = value
                variance[rows[missing], column] = spread + (value - expected) ** 2
        return Estimate(mean, variance)

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        """Rows are drawn independently, for this network knows nothing of time."""
        draws = np.repeat(panel.values[None], count, axis=0)
        tree, columns = self._tree(), self._columns(panel)
        for rows in _gappy_batches(panel) if count else ():
            codes = self._codes(panel.values[np.ix_(rows, columns)])
            drawn = sample(tree, self.tables, codes, count, rng)
            for node, (column, states) in enumerate(zip(columns, self.states, strict=True)):
                missing = np.isnan(panel.values[rows, column])
                state = drawn[:, missing, node]
                half_width = np.sqrt(3 * states.variance[state])  # of an even spread with that variance
                within = half_width * rng.uniform(-1, 1, state.shape)
                draws[:, rows[missing], column] = states.centre[state] + within
        return draws

    def query(self, target: str, given: Mapping[str, Evidence] | None = None) -> Distribution:
        """The distribution of one series, given a value or a range `(low, high)` of any others, in their own units."""
        node, *others = nodes_of(target, self.labels)
        if others:
            raise InputError(f"{target!r} is a direction: ask for {self.labels[node]!r} or {self.labels[others[0]]!r}.")
        tables = list(self.tables)
        for label, evidence in (given or {}).items():
            for known, (low, high) in self._ranges(label, evidence).items():
                tables[known] = tables[known] * self.states[known].likelihood(low, high)
        states = self.states[node]
        nothing_observed = np.full((1, len(tables)), MISSING)  # for the evidence is in the tables
        probability = marginals(self._tree(), tables, nothing_observed)[0, node, : len(states)]
        mean, variance = states.moments(probability)
        return Distribution(states.edges[:-1], states.edges[1:], probability, float(mean), float(np.sqrt(variance)))

    def graph(self) -> "nx.DiGraph":
        import networkx as nx

        graph = nx.DiGraph()
        labels = self.labels
        graph.add_nodes_from(labels)
        for label, family, strengths in zip(labels, self.parents, self.strengths, strict=True):
            for parent, strength in zip(family, strengths, strict=True):
                graph.add_edge(labels[parent], label, lags=(0,), strength=strength)
        return graph

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        """States are named s0, s1 and so on. Each node has the attributes `edges` and `units`."""
        from ocean_gapfill.methods.ifbn.em import as_cpds, empty_network, state_names

        network = empty_network(self.labels, self.parents)
        names = {label: state_names(len(states)) for label, states in zip(self.labels, self.states, strict=True)}
        network.add_cpds(*as_cpds(names, self.parents, self.tables))
        for series, states in zip(self.series, self.states, strict=True):
            network.nodes[series.label].update(edges=tuple(states.edges.tolist()), units=series.units)
        return network

    def _codes(self, values: Floats) -> Codes:
        return encode(on_unit_circle(values, self.labels) if self.unit_directions else values, self.states)

    def _tree(self) -> JunctionTree:
        return JunctionTree(self.parents, [len(states) for states in self.states])

    def _columns(self, panel: Panel) -> Integers:
        return np.array(list(map(panel.labels.index, self.labels)))

    def _ranges(self, label: str, evidence: Evidence) -> dict[int, tuple[float, float]]:
        """The range of each node that the evidence bears on. A direction, in degrees, bears on two."""
        nodes, ends = nodes_of(label, self.labels), np.atleast_1d(evidence)
        if ends.dtype.kind not in "iuf" or ends.shape not in ((1,), (2,)) or np.isnan(ends).any():
            raise InputError(f"{label!r} is given as {evidence!r}. Give a number, or a range (low, high).")
        if self.labels[nodes[0]] != label:
            if len(ends) > 1 or np.isinf(ends[0]):
                raise InputError(f"{label!r} is a direction: give one angle, in degrees.")
            if not self.unit_directions and max(abs(self.states[node].edges).max() for node in nodes) > 1:
                raise InputError(
                    f"This model of version 0.1.0 mixes {label!r} with its speed. Fit it again to ask that."
                )
            parts = np.sin(np.radians(ends[0])), np.cos(np.radians(ends[0]))
            return {node: (part, part) for node, part in zip(nodes, parts, strict=True)}
        if ends[0] > ends[-1]:
            raise InputError(f"The range of {label!r} is {evidence!r}. Give the lower end first.")
        return {nodes[0]: (ends[0], ends[-1])}


def _gappy_batches(panel: Panel) -> Iterator[Integers]:
    rows = np.flatnonzero(np.isnan(panel.values).any(axis=1))
    size = _BATCH_CELLS // len(panel.series)
    return (rows[start : start + size] for start in range(0, len(rows), size))
