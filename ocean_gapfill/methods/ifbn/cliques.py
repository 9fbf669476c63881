"""The junction tree of a network: its cliques, and flat tables that compiled loops can walk."""

from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from ocean_gapfill.causality.search import Parents
from ocean_gapfill.core.panel import Floats, Integers

Clique = tuple[int, ...]


def moral_graph(parents: Sequence[Parents]) -> dict[int, set[int]]:
    """The neighbours of each node: all with which it shares a family."""
    neighbours: dict[int, set[int]] = {node: set() for node in range(len(parents))}
    for child, family in enumerate(parents):
        for a, b in combinations((child, *family), 2):
            neighbours[a].add(b)
            neighbours[b].add(a)
    return neighbours


def eliminate(parents: Sequence[Parents], sizes: Sequence[int]) -> list[Clique]:
    """One clique a node, in the order of elimination: the node, then its neighbours that are still left.

    The node that needs the fewest new links goes first. Ties go by cells and then by number, and so never
    by hashes, as they do in pgmpy's junction tree.
    """
    neighbours = moral_graph(parents)

    def cost(node: int) -> tuple[int, int, int]:
        around = neighbours[node]
        new_links = sum(len(around - neighbours[other]) - 1 for other in around)
        return new_links, cells((node, *around), sizes), node

    costs = {node: cost(node) for node in neighbours}
    cliques = []
    while costs:
        *_, node = min(costs.values())
        del costs[node]
        around = neighbours.pop(node)
        for other in around:
            neighbours[other] = (neighbours[other] | around) - {node, other}
        costs |= {other: cost(other) for other in around}
        cliques.append((node, *sorted(around)))
    return cliques


def cells(nodes: Sequence[int], sizes: Sequence[int]) -> int:
    return prod(sizes[node] for node in nodes)


class FlatTree(NamedTuple):
    """The cliques' tables end to end. A clique's separator is all its members but the first."""

    sizes: Integers  # states of each node
    members: Integers  # (clique, position), padded with -1
    strides: Integers  # the same shape
    start: Integers  # each clique's first cell, and then the number of cells
    parent: Integers  # the clique that each one sends its message to, or -1
    state: Integers  # for each cell, the state of its clique's first member
    separator: Integers  # for each cell, its place in its clique's message
    link: Integers  # at link_start[clique] + a cell of the parent: that cell's place in the clique's message
    link_start: Integers


class JunctionTree:
    """A tree for each connected part of a network. A node's table has its parents' axes, and then its own."""

    def __init__(self, parents: Sequence[Parents], sizes: Sequence[int]) -> None:
        self.families = [(*family, child) for child, family in enumerate(parents)]
        self.sizes = list(sizes)
        self.cliques = eliminate(parents, sizes)
        self._position = {clique[0]: index for index, clique in enumerate(self.cliques)}
        self._start = np.cumsum([0, *(cells(clique, sizes) for clique in self.cliques)])
        # For each family: the cells of the clique that holds it, and where each falls in the family's table.
        self._homes = [(self._cells(self._home(nodes)), self._project(nodes)) for nodes in self.families]
        self.flat = self._flatten()

    def potentials(self, tables: Sequence[Floats]) -> Floats:
        """Each clique's product of the tables that it holds."""
        product = np.ones(self._start[-1])
        for table, (home, place) in zip(tables, self._homes, strict=True):
            product[home] *= table.ravel()[place]
        return product

    def family_sums(self, values: Floats) -> list[Floats]:
        """Values on the cliques' cells, summed to the shape of each node's table."""
        return [
            np.bincount(place, values[home]).astype(float).reshape([self.sizes[node] for node in family])
            for family, (home, place) in zip(self.families, self._homes, strict=True)
        ]

    def _home(self, nodes: Sequence[int]) -> int:
        """The clique of the first of these nodes to be eliminated, which holds them all."""
        return min((self._position[node] for node in nodes), default=-1)

    def _cells(self, clique: int) -> slice:
        return slice(self._start[clique], self._start[clique + 1])

    def _project(self, nodes: Sequence[int]) -> Integers:
        """For each cell of the nodes' home, its flat index in a table of those nodes alone."""
        clique = self.cliques[self._home(nodes)]
        grid = np.indices([self.sizes[node] for node in clique]).reshape(len(clique), -1)
        shape = [self.sizes[node] for node in nodes]
        return np.ravel_multi_index(tuple(grid[clique.index(node)] for node in nodes), shape)

    def _flatten(self) -> FlatTree:
        members = np.full((len(self.cliques), max(map(len, self.cliques))), -1)
        strides = np.zeros_like(members)
        parent = np.array([self._home(clique[1:]) for clique in self.cliques])
        state, separator, links = [], [], []
        for index, clique in enumerate(self.cliques):
            members[index, : len(clique)] = clique
            strides[index, : len(clique)] = [cells(clique[i + 1 :], self.sizes) for i in range(len(clique))]
            own, shared = np.divmod(np.arange(cells(clique, self.sizes)), strides[index, 0])
            state.append(own)
            separator.append(shared)
            links.append(self._project(clique[1:]) if clique[1:] else np.empty(0, np.intp))
        link_start = np.cumsum([0, *map(len, links)])[:-1] - self._start[parent]
        flat_state, flat_separator, link = (np.concatenate(parts) for parts in (state, separator, links))
        sizes = np.array(self.sizes)
        return FlatTree(sizes, members, strides, self._start, parent, flat_state, flat_separator, link, link_start)
