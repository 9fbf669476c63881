"""Bayesian regression under noise of every time scale.

Least squares takes each hour of a record for a fresh witness, and so trusts a slow swing that it saw once. Haar
wavelets undo that: the difference between the means of two adjoining blocks is nearly independent of every other such
difference, with a variance that depends on the blocks' length alone. The regression is made on those differences.
"""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.linear import inverse_root
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.methods.regression.terms import Design, Priors

LEAST_OBSERVED = 0.2  # of a block
MOST_PAIRS = 250  # of blocks of one length; more would add time and no precision
# No length counts as more than so many pairs. Hour-to-hour changes are plentiful, but the link that they show is not
# quite the one that holds over weeks, and it is the weeks that decide a long outage.
MOST_WITNESSES = 30
SHORTEST_MEMORY, MEMORY_RATIO = 1.5, 4.0  # of the noise's components, in steps
FAST_COMPONENTS = 3  # the white one, and two more; a record always shows their size
SLOW_SHARE = 0.3  # a slower one is expected to have this share of the mean variance of those before it
NOISE_STEPS = 8
LEAST_VARIANCE = 1e-8
ROUNDS, ROBUST_ROUND = 7, 2
DEGREES = 6  # of Student's t: one flood or one fault does not decide a weight
GROUP_PRIOR, WINDOW_PRIOR = 2.0, 4.0  # imagined weights, of just the prior's size, in each group and kind of window


class Solution(NamedTuple):
    weights: Floats
    root: Floats  # the weights' covariance is rootᵀ root
    centre: Floats  # the mean of each term where the target is observed
    memories: Floats  # of the components of the noise, in steps; the first is white
    variances: Floats


def regress(target: Floats, weight: Floats, design: Design, priors: Priors) -> Solution:
    """The weights, their priors and the noise that together make the target most probable (MacKay's evidence).

    `weight` is how much each row counts, and zero where the target is missing.
    """
    differences, centre = _haar_differences(target, weight, design)
    pairs = np.array([len(level) for level in differences], float)
    witnesses = np.minimum(1, MOST_WITNESSES / np.maximum(pairs, 1))
    products = np.array([(level.T @ level).ravel() for level in differences])
    size = 1 + len(centre)
    memories = _memories(len(target))
    response = _haar_variances(memories, len(differences))

    variances = np.full(len(memories), 1 / len(memories))
    prior, squares = _Prior(priors), products[:, 0]
    for turn in range(ROUNDS):
        variances = _fit_noise(variances, response, squares, pairs)
        noise = response @ variances
        moments = ((witnesses / noise) @ products).reshape(size, size)
        root = inverse_root(moments[1:, 1:] + np.diag(1 / prior.variance))
        covariance = root.T @ root
        weights = covariance @ moments[0, 1:]

        # The fit flatters the residuals, most of all the few slow ones. What it absorbed is added back.
        residual = np.r_[1, -weights]
        second_moment = np.outer(residual, residual)
        second_moment[1:, 1:] += covariance
        squares = products @ second_moment.ravel()
        prior.update(weights, covariance.diagonal(), by_window=turn % 2 == 1)
        if turn == ROBUST_ROUND:
            products = np.array([_robust_products(*each, residual) for each in zip(differences, noise, strict=True)])
    return Solution(weights, root, centre, memories, variances)


class _Prior:
    """The weights' prior variances, as the evidence moves the factors of their groups and windows."""

    def __init__(self, priors: Priors) -> None:
        self.variance = priors.variance.copy()
        self.labels = (priors.group, priors.window)
        self.factors = [np.ones(labels.max(initial=-1) + 1) for labels in self.labels]

    def update(self, weights: Floats, posterior_variance: Floats, by_window: bool) -> None:
        labels, factors = self.labels[by_window], self.factors[by_window]
        imagined = WINDOW_PRIOR if by_window else GROUP_PRIOR
        determined = np.bincount(labels, 1 - posterior_variance / self.variance)
        size = np.bincount(labels, weights**2 / self.variance)
        change = ((size + imagined / factors) / (determined + imagined)).clip(0.1, 10)
        factors *= change
        self.variance *= change[labels]


def _haar_differences(target: Floats, weight: Floats, design: Design) -> tuple[list[Floats], Floats]:
    """For blocks of 1, 2, 4, ... rows, `(pair, 1 + term)` with the target first; and the terms' overall means."""
    rows = len(target)
    observed, weights, targets = (
        np.r_[0, np.cumsum(each)] for each in (weight > 0, weight, weight * np.nan_to_num(target))
    )
    levels = []
    for length in 2 ** np.arange(max(rows - 1, 1).bit_length()):
        edges = np.minimum(np.arange(0, rows, 2 * length) + length * np.arange(3)[:, None], rows)
        usable = np.flatnonzero(np.diff(observed[edges], axis=0).min(axis=0) >= LEAST_OBSERVED * length)
        levels.append(edges[:, usable[:: len(usable) // MOST_PAIRS + 1]])

    cuts, edges = np.unique(np.hstack([*levels, np.full((3, 1), rows)]), return_inverse=True)
    totals = np.column_stack([targets[cuts], design.totals(weight, cuts)])
    start, middle, stop = edges.reshape(3, -1)[:, :-1]

    def block_means(first: np.ndarray, last: np.ndarray) -> Floats:
        return (totals[last] - totals[first]) / (weights[cuts[last]] - weights[cuts[first]])[:, None]

    # A pair counts as its rows do on average: a summer's noon for more than a winter's dawn.
    first, last = cuts[start], cuts[stop]
    pair_weight = (weights[last] - weights[first]) / (observed[last] - observed[first]) / (weights[-1] / observed[-1])
    differences = (block_means(start, middle) - block_means(middle, stop)) * np.sqrt(pair_weight)[:, None]
    return np.split(differences, np.cumsum([level.shape[1] for level in levels])[:-1]), totals[-1, 1:] / weights[-1]


def _memories(rows: int) -> Floats:
    """Zero, for white noise, and then widening as far as half the record."""
    count = max(int(np.log(rows / 2 / SHORTEST_MEMORY) / np.log(MEMORY_RATIO)), 0) + 1
    return np.r_[0, SHORTEST_MEMORY * MEMORY_RATIO ** np.arange(count)]


def decays(memories: Floats) -> Floats:
    """The correlation of each component from one row to the next."""
    return np.exp(-1 / np.maximum(memories, 1e-3))


def _haar_variances(memories: Floats, levels: int) -> Floats:
    """`(level, component)`: the variance of a difference of block means, for each component of unit variance."""
    decay, length = decays(memories), 2.0 ** np.arange(levels)[:, None]

    def variance_of_sum(rows: np.ndarray) -> Floats:
        return rows * (1 + decay) / (1 - decay) - 2 * decay * (1 - decay**rows) / (1 - decay) ** 2

    return (4 * variance_of_sum(length) - variance_of_sum(2 * length)) / length**2


def _fit_noise(variances: Floats, response: Floats, squares: Floats, pairs: Floats) -> Floats:
    """Multiplicative updates towards the most probable variances, given each level's sum of squares.

    A record cannot show its slowest swings, and that is no proof that there are none. So each slow component also has
    one imagined witness, that it resembles the faster ones.
    """
    order = np.arange(len(variances))
    slow = order >= FAST_COMPONENTS
    expectation = SLOW_SHARE * slow[:, None] * (order < order[:, None]) / np.maximum(order, 1)[:, None]
    for _ in range(NOISE_STEPS):
        noise = response @ variances
        found = variances * ((squares / noise**2) @ response) + expectation @ variances / variances
        expected = variances * ((pairs / noise) @ response) + slow
        variances = np.maximum(variances * (found + 1e-9) / (expected + 1e-9), LEAST_VARIANCE)
    return variances


def _robust_products(differences: Floats, noise: float, residual: Floats) -> Floats:
    """The products of one level, with surprising pairs counted for less, but the residuals' total size kept."""
    surprise = (differences @ residual) ** 2 / noise
    trust = 1 / (1 + surprise * (DEGREES + 1) / DEGREES**2)
    trust *= (surprise.sum() + 1e-12) / (trust @ surprise + 1e-12)
    weighted = differences * np.sqrt(trust)[:, None]
    return (weighted.T @ weighted).ravel()
