"""Weights for several methods' estimates, from their mean squared errors on hidden values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.ensemble.context import DISTANCES, nearness

SPILL = 0.3  # of the evidence at one distance, which counts at the next
LOUDEST = 5.0  # nats that one channel may say about the others
FAVOUR = 3.0  # nats by which the favourite leads before any evidence
VALUES_IN_A_GAP = 3  # independent ones, roughly
EARNED_SHARE = 0.3


class Contest(NamedTuple):
    """The members' errors and own variances at one channel's hidden cells, each `(member, cell)`."""

    error: Floats
    variance: Floats
    distance: Floats
    gap: Integers


@dataclass(frozen=True)
class Blend:
    """A member's weight is its `share`, `[channel, member, distance]`, tilted by its own precision in the cell.

    The tilt lets the network lead where other sensors are running, and keeps a bridge out of a gap far longer than
    any that could be hidden.
    """

    share: Floats

    def combine(self, channel: int, distance: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The blend of one channel's estimates, each `(member, cell)`."""
        if len(mean) == 1:
            return mean[0], variance[0]
        weight = self.share[channel] @ nearness(distance) * _tilt(variance)
        weight /= weight.sum(axis=0)
        return (weight * mean).sum(axis=0), (weight * variance).sum(axis=0)

    def pruned(self, favourite: Mask) -> tuple["Blend", list[int]]:
        """The blend of those members that are worth their time, and which they are.

        The first and the favourite stay. Another keeps its share in a channel only if that is large at some distance.
        """
        share = self.share * (favourite | (self.share.max(axis=2) > EARNED_SHARE))[:, :, None]
        share[:, 0] = 1 - share[:, 1:].sum(axis=1)
        kept = sorted({0, *np.flatnonzero(share.any(axis=(0, 2))).tolist()})
        return Blend(share[:, kept]), kept


def fit_blend(contests: Sequence[Contest], favourite: Mask) -> Blend:
    """Average candidate shares, each weighed by how likely its error makes it to be the best.

    A few gaps decide nothing, so what is seen at other distances and in other channels counts too, for less.
    `favourite[channel, member]` marks those that are expected to win.
    """
    shares = _simplex(len(contests[0].error))
    evidence = np.array([_evidence(contest, shares) for contest in contests])  # [channel, distance, candidate]
    steps = abs(np.subtract.outer(*[np.arange(len(DISTANCES))] * 2))
    evidence = SPILL**steps @ evidence
    # No channel, however sure, speaks for all.
    capped = evidence / (1 - evidence.min(axis=2, keepdims=True) / LOUDEST)
    belief = evidence + capped.mean(axis=0) + FAVOUR * (favourite @ shares.T)[:, None]
    belief = np.exp(belief - belief.max(axis=2, keepdims=True))
    return Blend((belief @ shares / belief.sum(axis=2, keepdims=True)).transpose(0, 2, 1))


def _tilt(variance: Floats) -> Floats:
    return ((variance.min(axis=0) + 1e-300) / (variance + 1e-300)) + 1e-12


def _simplex(members: int) -> Floats:
    """`(candidate, member)`: every way to share out a few equal parts."""
    parts = {2: 8, 3: 6, 4: 4}.get(members, 2)
    ways = combinations_with_replacement(range(members), parts)
    return np.array([np.bincount(way, minlength=members) for way in ways]) / parts


def _evidence(contest: Contest, shares: Floats) -> Floats:
    """`(distance, candidate)`: a Gaussian log-likelihood, in which a gap counts as few independent values."""
    tilt = _tilt(contest.variance)
    squares = (shares @ (tilt * contest.error) / (shares @ tilt)) ** 2
    near = nearness(contest.distance)
    loss = near @ squares.T
    loss += 1e-12 * loss.max() + 1e-300  # a member may be exactly right
    # Gaps count by their share of the error: where one storm makes most of it, there is one witness.
    by_gap = np.array(
        [np.bincount(contest.gap, part * squares.mean(axis=0), 1) for part in near / loss.mean(axis=1)[:, None]]
    )
    witnesses = by_gap.sum(axis=1) ** 2 / ((by_gap**2).sum(axis=1) + 1e-300)
    return -VALUES_IN_A_GAP * witnesses[:, None] / 2 * np.log(loss / loss.min(axis=1, keepdims=True))
