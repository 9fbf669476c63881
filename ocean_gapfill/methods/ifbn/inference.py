"""Exact inference for a batch of rows, by messages over the junction tree (the Hugin scheme).

A clique's message to its parent is its belief summed over its first member, and the parent's belief is multiplied by
it. On the way back, each belief is multiplied by the parent's posterior of their separator over that message.
A row visits only the cells that agree with its observations, so that its cost depends on what it lacks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.methods.ifbn.cliques import FlatTree, JunctionTree
from ocean_gapfill.methods.ifbn.states import MISSING, Codes


class Workspace(NamedTuple):
    """One row's working space. Each clique has the same stretch of every array that has an item for each cell."""

    cells: Integers  # the cells that agree with the row ...
    stop: Integers  # ... and where each clique's list of them ends
    belief: Floats
    mass: Floats  # each clique's sum of beliefs
    upward: Floats
    downward: Floats

    @classmethod
    def of(cls, tree: FlatTree) -> "Workspace":
        size, count = len(tree.state), len(tree.parent)
        return cls(
            cells=np.zeros(size, np.intp),
            stop=np.zeros(count, np.intp),
            belief=np.zeros(size),
            mass=np.zeros(count),
            upward=np.zeros(size),
            downward=np.zeros(size),
        )


class Rows(NamedTuple):
    """Distinct rows. Those that lack most cost most, and are also the ones that repeat."""

    codes: Codes
    repeats: Integers
    place: Integers  # of each original row

    @classmethod
    def of(cls, codes: Codes) -> "Rows":
        codes = np.ascontiguousarray(codes, np.int16)
        whole = codes.view(f"V{codes.itemsize * codes.shape[1]}").ravel()  # far quicker than unique along an axis
        _, first, place, repeats = np.unique(whole, return_index=True, return_inverse=True, return_counts=True)
        return cls(codes[first], repeats, place)


def marginals(tree: JunctionTree, tables: Sequence[Floats], codes: Codes) -> Floats:
    """The probability of each state given the row's observations: `(row, node, state)`, padded with zeros."""
    rows = Rows.of(codes)
    result = np.zeros((*rows.codes.shape, max(tree.sizes)))
    _infer_rows(tree.flat, tree.potentials(tables), Workspace.of(tree.flat), rows, np.zeros(0), result)
    return result[rows.place]


def expected_counts(tree: JunctionTree, tables: Sequence[Floats], rows: Rows) -> tuple[list[Floats], float]:
    """The E step: how often each cell of each table is expected to occur, and the observations' log-likelihood."""
    counts, work = np.zeros(len(tree.flat.state)), Workspace.of(tree.flat)
    log_likelihood = _infer_rows(tree.flat, tree.potentials(tables), work, rows, counts, np.zeros((0, 0, 0)))
    return tree.family_sums(counts), log_likelihood


def sample(tree: JunctionTree, tables: Sequence[Floats], codes: Codes, count: int, rng: np.random.Generator) -> Codes:
    """Joint draws of each row's missing states: `(count, row, node)`."""
    drawn = np.repeat(codes[None], count, axis=0)
    _sample_rows(tree.flat, tree.potentials(tables), Workspace.of(tree.flat), rng.random(drawn.shape), drawn)
    return drawn


@kernel
def _infer_rows(
    tree: FlatTree, potential: Floats, work: Workspace, rows: Rows, counts: Floats, result: Floats
) -> float:
    """Add the rows' posteriors to `counts`, or, if that is empty, their marginals to `result`."""
    log_likelihood = 0.0
    for row in range(len(rows.codes)):
        _enter(tree, potential, work, rows.codes[row])
        log_likelihood += rows.repeats[row] * _collect(tree, work)
        _distribute(tree, work)
        for clique in range(len(tree.parent)):
            for i in range(tree.start[clique], work.stop[clique]):
                if len(counts):
                    counts[work.cells[i]] += rows.repeats[row] * work.belief[i]
                else:
                    result[row, tree.members[clique, 0], tree.state[work.cells[i]]] += work.belief[i]
    return log_likelihood


@kernel
def _enter(tree: FlatTree, potential: Floats, work: Workspace, codes: Codes) -> None:
    """List the cells that agree with a row, and start their beliefs from the potentials."""
    for clique in range(len(tree.parent)):
        first = tree.start[clique]
        work.cells[first], count = first, 1
        for position in range(tree.members.shape[1] - 1, -1, -1):
            node, stride = tree.members[clique, position], tree.strides[clique, position]
            if node >= 0 and codes[node] == MISSING:
                for state in range(1, tree.sizes[node]):
                    for i in range(first, first + count):
                        work.cells[i + state * count] = work.cells[i] + state * stride
                count *= tree.sizes[node]
            elif node >= 0:
                for i in range(first, first + count):
                    work.cells[i] += codes[node] * stride
        work.stop[clique], mass = first + count, 0.0
        for i in range(first, first + count):
            work.belief[i] = potential[work.cells[i]]
            mass += work.belief[i]
            place = first + tree.separator[work.cells[i]]
            work.upward[place] = work.downward[place] = 0.0
        work.mass[clique] = mass


@kernel
def _collect(tree: FlatTree, work: Workspace) -> float:
    """Pass messages to the roots, rescaling against underflow. Return the log-probability of the row."""
    log_probability = 0.0
    for clique in range(len(tree.parent)):
        first, parent, scale = tree.start[clique], tree.parent[clique], work.mass[clique]
        for i in range(first, work.stop[clique]):
            work.upward[first + tree.separator[work.cells[i]]] += work.belief[i]
        if parent >= 0:
            scale *= work.mass[parent]
            factor, mass = 1 / scale, 0.0
            for i in range(tree.start[parent], work.stop[parent]):
                place = first + tree.link[tree.link_start[clique] + work.cells[i]]
                work.belief[i] *= work.upward[place] * factor
                mass += work.belief[i]
            work.mass[parent] = mass
        log_probability += np.log(scale)
    return log_probability


@kernel
def _distribute(tree: FlatTree, work: Workspace) -> None:
    """Pass messages back from the roots, which leaves each clique's beliefs as its posterior."""
    for clique in range(len(tree.parent) - 1, -1, -1):
        first, parent = tree.start[clique], tree.parent[clique]
        if parent < 0:
            work.downward[first] = 1.0
        else:
            for i in range(tree.start[parent], work.stop[parent]):
                place = first + tree.link[tree.link_start[clique] + work.cells[i]]
                work.downward[place] += work.belief[i]
        for i in range(first, work.stop[clique]):
            if work.belief[i] > 0:
                place = first + tree.separator[work.cells[i]]
                work.belief[i] = work.belief[i] / work.upward[place] * work.downward[place]


@kernel
def _sample_rows(tree: FlatTree, potential: Floats, work: Workspace, uniform: Floats, drawn: Codes) -> None:
    """After collection, a clique's beliefs give its first member's distribution, given the others."""
    for row in range(drawn.shape[1]):
        _enter(tree, potential, work, drawn[0, row])
        _collect(tree, work)
        for draw in range(len(drawn)):
            for clique in range(len(tree.parent) - 1, -1, -1):
                first, node, place = tree.start[clique], tree.members[clique, 0], 0
                for position in range(1, tree.members.shape[1]):  # padding has stride zero
                    place += drawn[draw, row, tree.members[clique, position]] * tree.strides[clique, position]
                left = uniform[draw, row, node] * work.upward[first + place]
                for i in range(first, work.stop[clique]):
                    if left >= 0 and tree.separator[work.cells[i]] == place:
                        drawn[draw, row, node] = tree.state[work.cells[i]]
                        left -= work.belief[i]
