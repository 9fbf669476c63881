"""Which series depend on which: the search that `ifbn` uses, over the present and the past of each series.

Of n series, node j is series j now, and node n + j is its past.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from ocean_gapfill.causality.flow import Differences, flows_of, forward_differences, seed_strength
from ocean_gapfill.causality.search import search
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.methods.dynamic.families import PRESENT_WINDOWS, SMALLEST_NOISE, Family
from ocean_gapfill.methods.dynamic.network import LaggedNetwork
from ocean_gapfill.methods.dynamic.windows import Windows
from ocean_gapfill.transforms.correlation import pairwise_correlation

MOST_SERIES = 100  # in one network: the memory for each missing value of a blackout grows with their number
FILLED_SHARE = 0.75  # of those, where there are several networks; the rest are neighbours from across the cuts
LEAST_CLOSENESS = 0.05  # squared correlation, for such a neighbour to be worth its cost
CLUSTERED_ROWS = 20_000
FEWEST_SHARED_ROWS = 20
SPARSE_SHARE, SPARSE_COUNT = 0.1, 100  # a series is nearly all gap if it has less than both
RAREST_PARENT = 0.5  # of its child's observations
FLOW_ROWS = 2000
FREE_SHARE = 0.3  # of the hourly weights, once they are shrunk


def network_groups(anomalies: Floats) -> list[tuple[Integers, int]]:
    """The series of each network, and how many of them, from the first on, it fills.

    Very many series are parted where they have least to do with each other. Each network also reads the series beyond
    its cut that are closest to its own, so that no series loses its neighbours.
    """
    if len(anomalies) <= MOST_SERIES:
        return [(np.arange(len(anomalies)), len(anomalies))]
    from scipy.cluster.hierarchy import leaves_list, linkage

    closeness = _closeness(anomalies[:, :: anomalies.shape[1] // CLUSTERED_ROWS + 1])
    distance = 1 - closeness[np.triu_indices(len(anomalies), 1)]
    order = leaves_list(linkage(distance.clip(0), "average", optimal_ordering=True))
    groups = []
    for own in np.array_split(order, int(np.ceil(len(order) / (FILLED_SHARE * MOST_SERIES)))):
        others = np.setdiff1d(order, own)
        attachment = closeness[np.ix_(others, own)].max(axis=1)
        closest = np.argsort(-attachment, kind="stable")[: MOST_SERIES - len(own)]
        neighbours = others[closest[attachment[closest] > LEAST_CLOSENESS]]
        groups.append((np.r_[np.sort(own), neighbours].astype(np.intp), len(own)))
    return groups


def nearly_all_gap(anomalies: Floats) -> Mask:
    """Series that get no arcs, and remember one step only. EM would fit more to its own draws, and they run away."""
    return np.isfinite(anomalies).sum(axis=1) < min(SPARSE_SHARE * anomalies.shape[1], SPARSE_COUNT)


def candidates(anomalies: Floats, most: int) -> Mask:
    """`[source, target]`: for each series, those most correlated with it, in level or in change.

    A far rarer series is no parent, for most of the equation would rest on draws of it. As a child it still informs.
    """
    enough, counts = ~nearly_all_gap(anomalies), np.isfinite(anomalies).sum(axis=1)
    closeness = _closeness(anomalies) * np.outer(enough, enough) * (counts[:, None] >= RAREST_PARENT * counts)
    rank = np.argsort(np.argsort(-closeness, axis=0, kind="stable"), axis=0)
    return (rank < most) & (closeness > 0)


def all_arcs(allowed: Mask, rank: Integers, windows: Windows) -> list[Family]:
    """The densest families: same-time arcs run from lower `rank` to higher."""
    sources = [np.flatnonzero(column) for column in allowed.T]
    return [Family.of(i, past[rank[past] < rank[i]], past, False, windows) for i, past in enumerate(sources)]


def flow_seeds(anomalies: Floats, completed: Floats, allowed: Mask) -> Floats:
    """`[node, target]`: the strength of each significant information flow, in the best observed stretch of the record.

    Only observed changes are explained, but by all series as they stand in a `completed` record. A same-time arc
    follows the stronger of a pair's two flows.
    """
    seen = np.concatenate([[0], np.cumsum(np.isfinite(anomalies).sum(axis=0))])
    rows = min(FLOW_ROWS, anomalies.shape[1])
    start = np.argmax(seen[rows:] - seen[:-rows])
    values, level = (each[:, start : start + rows].T.copy() for each in (anomalies, completed))
    data = Differences(forward_differences(values, 1), level[:-1], np.zeros_like(level[1:]), np.isfinite(values[:-1]))
    strength = seed_strength(flows_of(data, multivariate=True, pairs=allowed))
    return np.vstack([np.where(strength > strength.T, strength, 0), strength])


def network_seeds(network: LaggedNetwork, strength: Floats) -> Floats:
    """`[node, target]`: the arcs that a network has, with their `strength`."""
    present, past = np.zeros((2, *strength.shape), bool)
    for arcs, terms in ((present, network.first == 0), (past, network.first >= PRESENT_WINDOWS)):
        arcs[network.parent[terms], network.child[terms]] = True
    return np.vstack([present * strength, (past | ~present) * strength])


def choose_arcs(
    families: Sequence[Family],
    moments: Sequence[Floats],
    counts: Integers,
    allowed: Mask,
    seeds: Floats | None,
    windows: Windows,
) -> list[tuple[list[int], list[int]]]:
    """Each series' same-time and lagged parents, by BIC.

    The `moments` are expected ones, of `families` that hold every allowed arc, and a series' sample size is the
    `count` of its observations: so gaps neither reward nor punish an arc.
    """
    size = len(families)
    scorers = [_Scorer(*parts, size) for parts in zip(families, moments, counts.tolist(), strict=True)]
    arcs, strength = np.zeros((2 * size, 2 * size), bool), np.zeros((2 * size, 2 * size))
    arcs[:size, :size] = arcs[size:, :size] = allowed
    if seeds is not None:
        strength[:, :size] = seeds
    parents = search(lambda child, nodes: scorers[child].bic(nodes), arcs, strength)
    return [([j for j in nodes if j < size], [j - size for j in nodes if j >= size]) for nodes in parents[:size]]


class _Scorer:
    def __init__(self, family: Family, moment: Floats, count: int, size: int) -> None:
        own = family.parent == family.child
        own[0] = False
        self.count, self.left = count, _unexplained(moment, own)
        parent, window = family.only(~own)
        self.terms = {
            node: {*np.flatnonzero((parent == source) & in_node).tolist()}
            for source in set(parent[1:].tolist())
            for node, in_node in ((source, window < PRESENT_WINDOWS), (size + source, window > 0))
        }

    def bic(self, nodes: tuple[int, ...]) -> float:
        terms = [*set().union(*(self.terms[node] for node in nodes)), 0]
        root, singular = lapack.dpotrf(self.left.take(terms, 0).take(terms, 1), overwrite_a=1, clean=0)
        if 0 < singular < len(terms):  # one parent is a copy of the others, so this family is never the best
            return -np.inf
        noise = 0.0 if singular else root[-1, -1] ** 2
        # An arc's lags are shrunk together, so it pays as one free weight, and each lag as in Akaike's criterion.
        price = len(nodes) * np.log(self.count) + 2 * (len(terms) - 1)
        return float(-self.count * np.log(noise + SMALLEST_NOISE) - price) / 2


def follows_tides(moment: Floats, count: int, windows: Windows) -> bool:
    """Whether BIC would add the hourly windows, given the moments of a series' own terms."""
    index = np.arange(len(moment))
    without, within = (_unexplained(moment, (index > 0) & (index < stop))[0, 0] for stop in (len(windows.wide), np.inf))
    return bool(count * np.log(without / within) > FREE_SHARE * len(windows.hourly) * np.log(count))


def strengths(families: Sequence[Family], moments: Sequence[Floats]) -> Floats:
    """`[source, target]`: the partial R² of each arc."""
    strength = np.zeros((len(families), len(families)))
    for child, (family, moment) in enumerate(zip(families, moments, strict=True)):
        precision = np.linalg.inv(moment + 1e-9 * np.eye(len(moment)))
        for parent in set(family.parent.tolist()) - {child}:
            terms = np.flatnonzero(family.parent == parent)
            across = precision[0, terms]
            strength[parent, child] = across @ np.linalg.solve(precision[terms][:, terms], across) / precision[0, 0]
    return strength.clip(0, 1)


def _unexplained(moment: Floats, given: Mask) -> Floats:
    """The moments of the other terms, once the `given` ones are regressed out."""
    moment = moment + 1e-9 * np.eye(len(moment))
    across = moment[given][:, ~given]
    return moment[~given][:, ~given] - across.T @ np.linalg.solve(moment[given][:, given], across)


def _closeness(anomalies: Floats) -> Floats:
    closeness = np.maximum(_squared_correlation(anomalies), _squared_correlation(np.diff(anomalies)))
    np.fill_diagonal(closeness, 0)
    return closeness


def _squared_correlation(values: Floats) -> Floats:
    """Less what chance would give, and so near zero, but above it, for any pair that shares enough rows."""
    correlation, shared = pairwise_correlation(values)
    square, by_chance = correlation**2, 4 / np.maximum(shared, 1)
    return np.where(shared >= FEWEST_SHARED_ROWS, np.maximum(square - by_chance, 1e-6 * square), 0)
