"""Bayesian regression under noise of every time scale.

Least squares takes each hour of a record for a fresh witness, and so trusts a slow swing that it saw once. Haar
wavelets undo that: the difference between the means of two adjoining blocks is nearly independent of every other such
difference, with a variance that depends on the blocks' length alone. The regression is made on those differences.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.linear import inverse_root
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.core.shifted import running_sums
from ocean_gapfill.methods.regression.haar import Pairs
from ocean_gapfill.methods.regression.terms import Design, Priors

# No length counts as more than so many pairs. Hour-to-hour changes are plentiful, but the link that they show is not
# quite the one that holds over weeks, and it is the weeks that decide a long outage.
MOST_WITNESSES = 30
SHORTEST_MEMORY, MEMORY_RATIO = 1.5, 4.0  # of the noise's components, in steps
FAST_COMPONENTS = 3  # the white one, and two more; a record always shows their size
SLOW_SHARE = 0.3  # a slower one is expected to have this share of the mean variance of those before it
NOISE_STEPS = 8
LEAST_VARIANCE = 1e-8
ROUNDS, ROBUST_ROUND = 5, 1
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
    chosen = Pairs.of(weight)
    differences, centre = _haar_differences(target, chosen, design)
    levels = _Levels(differences, chosen.bounds)
    witnesses = np.minimum(1, MOST_WITNESSES / np.maximum(levels.pairs, 1))
    memories = _memories(len(target))
    response = _haar_variances(memories, len(levels.pairs))

    variances = np.full(len(memories), 1 / len(memories))
    prior, squares = _Prior(priors), levels.products[:, 0, 0].copy()
    for turn in range(ROUNDS):
        variances = _fit_noise(variances, response, squares, levels.pairs)
        noise = response @ variances
        moments = levels.moments(witnesses / noise)
        root = inverse_root(moments[1:, 1:], ridge=1 / prior.variance)
        weights = (root @ moments[0, 1:]) @ root
        if turn == ROUNDS - 1:
            break

        covariance = root.T @ root
        squares = levels.expected_squares(weights, covariance)
        prior.update(weights, covariance.diagonal(), by_window=turn % 2 == 1)
        if turn == ROBUST_ROUND:
            levels = levels.without_surprises(weights, noise)
    return Solution(weights, root, centre, memories, variances)


class _Levels:
    """The Haar `differences`, `(1 + term, pair)` with the target first, and their products for each length of block."""

    def __init__(self, differences: Floats, bounds: Integers) -> None:
        self.differences, self.bounds, self.pairs = differences, bounds, np.diff(bounds).astype(float)
        self.level = np.repeat(np.arange(len(self.pairs)), np.diff(bounds))
        self.products = np.empty((len(self.pairs), len(differences), len(differences)))
        for products, (start, stop) in zip(self.products, pairwise(bounds), strict=True):
            np.matmul(differences[:, start:stop], differences[:, start:stop].T, out=products)
        self._flat = self.products.reshape(len(self.pairs), -1)

    def moments(self, precision: Floats) -> Floats:
        """The products of all levels, each times its `precision`."""
        return (precision @ self._flat).reshape(self.products.shape[1:])

    def expected_squares(self, weights: Floats, covariance: Floats) -> Floats:
        """Of each level's residuals. The fit flatters them, most of all the few slow ones, so that is added back."""
        padded = np.zeros(self.products.shape[1:])
        padded[1:, 1:] = covariance
        return self._by_level(self._squared_residuals(weights)) + self._flat @ padded.ravel()

    def without_surprises(self, weights: Floats, noise: Floats) -> "_Levels":
        """The same, with surprising pairs counted for less, but the total size of each level's residuals kept."""
        surprise = self._squared_residuals(weights) / noise[self.level]
        trust = 1 / (1 + surprise * (DEGREES + 1) / DEGREES**2)
        trust *= ((self._by_level(surprise) + 1e-12) / (self._by_level(trust * surprise) + 1e-12))[self.level]
        return _Levels(self.differences * np.sqrt(trust), self.bounds)

    def _squared_residuals(self, weights: Floats) -> Floats:
        return (self.differences[0] - weights @ self.differences[1:]) ** 2

    def _by_level(self, values: Floats) -> Floats:
        return np.bincount(self.level, values, len(self.pairs)).astype(float)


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


def _haar_differences(target: Floats, pairs: Pairs, design: Design) -> tuple[Floats, Floats]:
    """`(1 + term, pair)`, with the target first; and the terms' overall means."""
    sums, present = running_sums([np.where(pairs.weight > 0, target, 0)]), np.zeros(1, np.intp)
    of_target, _ = pairs.differences(sums, present, present, present + 1)
    of_terms, centre = design.differences(pairs)
    return np.vstack([of_target, of_terms]), centre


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


@kernel
def _fit_noise(variances: Floats, response: Floats, squares: Floats, pairs: Floats) -> Floats:
    """Multiplicative updates towards the most probable variances, given each level's sum of squares.

    A record cannot show its slowest swings, and that is no proof that there are none. So each slow component also has
    one imagined witness, that it resembles the faster ones.
    """
    variances = variances.copy()
    for _ in range(NOISE_STEPS):
        noise, faster = np.dot(response, variances), 0.0
        for part, variance in enumerate(variances):
            found = expected = 0.0
            for level in range(len(noise)):
                found += variance * response[level, part] * squares[level] / noise[level] ** 2
                expected += variance * response[level, part] * pairs[level] / noise[level]
            if part >= FAST_COMPONENTS:
                found, expected = found + SLOW_SHARE * faster / part / variance, expected + 1
            faster += variance
            variances[part] = max(variance * (found + 1e-9) / (expected + 1e-9), LEAST_VARIANCE)
    return variances
