"""pgmpy's expectation-maximisation, extended to learn from incomplete rows, which its own drops.

Importing this module loads pgmpy, which takes seconds.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteEM

from ocean_gapfill.causality.search import Parents
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.methods.ifbn.cliques import JunctionTree
from ocean_gapfill.methods.ifbn.inference import Rows, expected_counts
from ocean_gapfill.methods.ifbn.score import complete_counts
from ocean_gapfill.methods.ifbn.states import MISSING, Codes


class IncompleteRowsEM(DiscreteEM):
    """EM for categorical columns with values missing at random: `network.fit(data, IncompleteRowsEM())`.

    The E step finds each cell's expected count n, and the M step sets

        P(child | parents) ∝ n(child, parents) + prior · P(child)

    So each combination of parents has `prior` imaginary rows, spread as the child is overall, and no evidence is
    impossible. It stops when a round gains less than `atol` in log-likelihood for each observed value.
    """

    def __init__(self, prior: float = 1.0, max_iter: int = 100, atol: float = 1e-5) -> None:
        self.prior = prior
        super().__init__(max_iter=max_iter, atol=atol, show_progress=False)

    def fit(self, model: DiscreteBayesianNetwork, data: pd.DataFrame, sample_weight: None = None) -> "IncompleteRowsEM":
        self._validate_inputs(model, data, sample_weight)
        names = list(model.nodes)
        self.state_names_ = {name: list(data[name].cat.categories) for name in names}
        parents = [tuple(sorted(map(names.index, model.get_parents(name)))) for name in names]
        codes = np.column_stack([data[name].cat.codes for name in names]).astype(np.int16)
        tree = JunctionTree(parents, [len(states) for states in self.state_names_.values()])
        tables = self._maximise(tree, codes[(codes != MISSING).any(axis=1)])
        self.parameters_ = as_cpds(self.state_names_, parents, tables)
        return self

    def _maximise(self, tree: JunctionTree, codes: Codes) -> list[Floats]:
        counts_alone = [complete_counts(codes, tree.sizes, (node,)) for node in range(len(tree.sizes))]
        overall = [_normalised(counts + 0.5) for counts in counts_alone]  # Jeffreys's prior, for empty intervals

        def m_step(counts: Sequence[Floats]) -> list[Floats]:
            return [_normalised(table + self.prior * spread) for table, spread in zip(counts, overall, strict=True)]

        tables = m_step([complete_counts(codes, tree.sizes, family) for family in tree.families])
        rows, previous = Rows.of(codes), -np.inf
        negligible_gain = self.atol * np.count_nonzero(codes != MISSING)
        for _ in range(self.max_iter):
            counts, log_likelihood = expected_counts(tree, tables, rows)
            tables = m_step(counts)
            if abs(log_likelihood - previous) < negligible_gain:
                break
            previous = log_likelihood
        return tables


def _normalised(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def state_names(count: int) -> list[str]:
    """Plain names, since BIF cannot hold an interval's. The edges are an attribute of the node."""
    return [f"s{state}" for state in range(count)]


def empty_network(labels: Sequence[str], parents: Sequence[Parents]) -> DiscreteBayesianNetwork:
    network = DiscreteBayesianNetwork()
    network.add_nodes_from(labels)
    network.add_edges_from(
        [(labels[node], label) for label, family in zip(labels, parents, strict=True) for node in family]
    )
    return network


def as_cpds(states: dict[str, list[str]], parents: Sequence[Parents], tables: Sequence[Floats]) -> list[TabularCPD]:
    """pgmpy has the child's axis first, where we have it last."""
    labels, cpds = list(states), []
    for label, family, table in zip(labels, parents, tables, strict=True):
        evidence = [labels[node] for node in family]
        names = {name: states[name] for name in (label, *evidence)}
        *shape, size = table.shape
        cpds.append(TabularCPD(label, size, table.reshape(-1, size).T, evidence, shape, names))
    return cpds


def fit_tables(
    labels: Sequence[str], parents: Sequence[Parents], sizes: Sequence[int], codes: Codes
) -> tuple[Floats, ...]:
    """Fit the pgmpy network, and take its tables as arrays, which can be saved and used without pgmpy."""
    columns = zip(labels, codes.T, sizes, strict=True)
    data = pd.DataFrame(
        {label: pd.Categorical.from_codes(column, state_names(size)) for label, column, size in columns}
    )
    network = empty_network(labels, parents).fit(data, IncompleteRowsEM())
    return tuple(np.ascontiguousarray(np.moveaxis(cpd.values, 0, -1)) for cpd in network.cpds)
