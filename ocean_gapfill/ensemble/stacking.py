"""Non-negative weights for several methods' estimates, from their errors on hidden values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.ensemble.cells import DISTANCES, MissingCells, nearness

SPILL = 0.3  # of the evidence at one distance, which counts at the next
MOST_SHARED_EVIDENCE = 5.0  # nats that one channel may say about the others
# At each distance, nats against a share for each unit of its squared departure from the expected one. Few long gaps
# can be hidden, and a member that wins one by luck must not take over.
PRIOR_STRENGTH = np.array([3.0, 3.0, 5.0, 10.0, 15.0])
VALUES_IN_A_GAP = 3  # independent ones, roughly
STORM_DISCOUNT = 1.0  # power of a gap's own mean squared error, by which its errors are divided
EARNED_SHARE = 0.3


class MemberErrors(NamedTuple):
    """The members' errors and own variances at one channel's hidden cells, each `(member, cell)`."""

    error: Floats
    variance: Floats
    cells: MissingCells


@dataclass(frozen=True)
class Stacking:
    """A member's weight is its `share`, `[channel, member, distance]`, tilted by its own precision in the cell.

    The tilt lets the network lead where other sensors are running, and keeps a bridge out of a gap far longer than
    any that could be hidden. The variance is a mixture's: the members' own, and `disagreement` times that between them.
    """

    share: Floats
    distances: Floats
    disagreement: float

    def combine(self, channel: int, distance: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The blend of one channel's estimates, each `(member, cell)`."""
        if len(mean) == 1:
            return mean[0], variance[0]
        weight = self.share[channel] @ nearness(distance, self.distances) * _relative_precision(variance)
        weight /= weight.sum(axis=0)
        blended = (weight * mean).sum(axis=0)
        return blended, (weight * (variance + self.disagreement * (mean - blended) ** 2)).sum(axis=0)

    def pruned(self, expected: Mask) -> tuple["Stacking", list[int]]:
        """The stacking of those members that are worth their time, and which they are.

        The first stays, as do those `expected` in a channel. Another keeps its share only where that is large.
        """
        stays = expected[:, :, None] | (self.share > EARNED_SHARE)
        stays[:, 0] = True
        share = self.share * stays
        kept = np.flatnonzero(stays.any(axis=(0, 2))).tolist()
        return replace(self, share=(share / share.sum(axis=1, keepdims=True))[:, kept]), kept


def fit_stacking(errors: Sequence[MemberErrors], expected: Floats) -> Stacking:
    """The posterior mean of the shares, over a grid of all that sum to one.

    A few gaps decide nothing, so what is seen at other distances and in other channels counts too, for less.
    `expected[channel, member, distance]` are the shares before any evidence.
    """
    candidates = _simplex(len(errors[0].error))
    classes = np.arange(len(DISTANCES))
    spill = SPILL ** abs(classes - classes[:, None])
    # Each [channel, distance, candidate].
    evidence = spill @ np.array([_log_likelihood(each, candidates) for each in errors])
    capped = evidence / (1 - evidence.min(axis=2, keepdims=True) / MOST_SHARED_EVIDENCE)
    departure = candidates - expected.transpose(0, 2, 1)[:, :, None]
    log_posterior = evidence + capped.mean(axis=0) - PRIOR_STRENGTH[:, None] * (departure**2).sum(axis=3)
    posterior = np.exp(log_posterior - log_posterior.max(axis=2, keepdims=True)) + 1e-12
    share = posterior @ candidates / posterior.sum(axis=2, keepdims=True)
    return Stacking(share.transpose(0, 2, 1), DISTANCES, disagreement=1.0)


def _relative_precision(variance: Floats) -> Floats:
    return (variance.min(axis=0) + 1e-300) / (variance + 1e-300) + 1e-12


def _simplex(members: int) -> Floats:
    """`(candidate, member)`: every way to share out a few equal parts."""
    parts = {2: 8, 3: 6, 4: 4}.get(members, 2)
    ways = combinations_with_replacement(range(members), parts)
    return np.array([np.bincount(way, minlength=members) for way in ways]) / parts


def _log_likelihood(errors: MemberErrors, candidates: Floats) -> Floats:
    """`(distance, candidate)`: Gaussian, relative to the best candidate, with a gap counting as few values."""
    precision, gap = _relative_precision(errors.variance), errors.cells.gap
    squares = (candidates @ (precision * errors.error) / (candidates @ precision)) ** 2
    # Left as they are, the errors of one flood would choose the weights for every quiet day.
    typical = squares.mean(axis=0)
    in_gap = np.bincount(gap, typical)[gap] / errors.cells.gap_size
    floor = np.median(in_gap) if len(gap) else 0.0
    weight = nearness(errors.cells.distance) / (in_gap + floor + 1e-300) ** STORM_DISCOUNT

    loss = weight @ squares.T
    loss += 1e-12 * loss.max() + 1e-300  # a member may be exactly right
    # Gaps count by their share of the loss: where one storm makes most of it, there is one witness.
    by_gap = np.array([np.bincount(gap, line * typical, 1) for line in weight]) / loss.mean(axis=1, keepdims=True)
    witnesses = by_gap.sum(axis=1) ** 2 / ((by_gap**2).sum(axis=1) + 1e-300)
    return -VALUES_IN_A_GAP * witnesses[:, None] / 2 * np.log(loss / loss.min(axis=1, keepdims=True))
