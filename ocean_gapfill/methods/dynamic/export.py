"""The fitted network as a graph of series, and as a pgmpy model."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ocean_gapfill.core.panel import Floats
from ocean_gapfill.methods.dynamic.network import LaggedNetwork

if TYPE_CHECKING:
    import networkx as nx


def as_graph(network: LaggedNetwork, labels: list[str], strength: Floats) -> "nx.DiGraph":
    """An arc's `lags` are the first lags of its `windows`, each `(first, last)` with one of its `weights`."""
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(labels)
    for parent, child in np.unique(np.c_[network.parent, network.child], axis=0).tolist():
        if parent != child:
            terms = (network.parent == parent) & (network.child == child)
            graph.add_edge(
                labels[parent],
                labels[child],
                lags=tuple(network.first[terms].tolist()),
                windows=tuple(zip(network.first[terms].tolist(), (network.stop[terms] - 1).tolist(), strict=True)),
                weights=tuple(network.weight[terms].tolist()),
                strength=float(strength[parent, child]),
            )
    return graph


def as_pgmpy(parts: Iterable[tuple[LaggedNetwork, list[str], int]]) -> Any:
    """One time slice, over standardised anomalies. "X" is now; "X (t-1)" and the mean "X (t-3..6)" are roots.

    Roots are meant to be given as evidence. Their own standard normal distributions only make the model whole. Each
    part is a network, its labels, and how many of them it fills. A neighbour that it only reads is a root, "X (t)".
    """
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    model, equations = LinearGaussianBayesianNetwork(), {}
    for network, labels, filled in parts:
        for child, label in enumerate(labels[:filled]):
            weights: dict[str, float] = {}
            for term in np.flatnonzero(network.child == child):
                parent, first, last = network.parent[term], network.first[term], network.stop[term] - 1
                is_neighbour_now = parent >= filled and last == 0
                node = f"{labels[parent]} (t)" if is_neighbour_now else _node(labels[parent], first, last)
                weights[node] = weights.get(node, 0.0) + network.weight[term]
            model.add_edges_from((node, label) for node in weights)
            equations[label] = LinearGaussianCPD(label, [0, *weights.values()], network.noise[child], list(weights))
    model.add_cpds(*(equations[node] if node in equations else LinearGaussianCPD(node, [0], 1) for node in model))
    return model


def _node(label: str, first: int, last: int) -> str:
    if last == 0:
        return label
    return f"{label} (t-{first})" if first == last else f"{label} (t-{first}..{last})"
