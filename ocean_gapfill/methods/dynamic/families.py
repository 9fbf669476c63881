"""Each series' regression on its parents: its terms, and their weights shrunk by the evidence."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.linear import inverse_root
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.methods.dynamic.windows import Windows

PRESENT_WINDOWS = 3  # a same-time parent brings its last two values too: mostly it is its change that matters
SMALLEST_NOISE = 1e-7  # variance, so that an exact copy of another series leaves the precision finite


class Family(NamedTuple):
    """The terms of one series' equation. The first is the series itself, now: what the others explain."""

    parent: Integers
    window: Integers  # index among the wide windows, followed by the hourly ones

    @classmethod
    def of(cls, child: int, present: Iterable[int], past: Iterable[int], tidal: bool, windows: Windows) -> "Family":
        wide = len(windows.wide)
        terms = [(child, window) for window in range(wide)]
        terms += sorted(
            {(parent, window) for parent in present for window in range(min(PRESENT_WINDOWS, wide))}
            | {(parent, window) for parent in past for window in range(1, wide)}
        )
        terms += [(child, wide + window) for window in range(len(windows.hourly)) if tidal]
        return cls(*np.array(terms).T)

    @property
    def child(self) -> int:
        return int(self.parent[0])

    def lags(self, windows: Windows) -> Integers:
        return np.vstack([windows.wide, windows.hourly])[self.window]

    def within(self, longest_lag: float, windows: Windows) -> "Family":
        return self.only(self.lags(windows)[:, 1] <= longest_lag + 1)

    def among(self, wider: "Family") -> Integers:
        """Where each term stands in a family that holds them all."""
        return ((self.parent[:, None] == wider.parent) & (self.window[:, None] == wider.window)).argmax(axis=1)

    def only(self, terms: Mask) -> "Family":
        return Family(self.parent[terms], self.window[terms])


def shrunk_weights(
    moment: Floats, count: int, family: Family, penalty: Floats, rounds: int
) -> tuple[Floats, float, Floats]:
    """The weights, the noise, and the ridge penalty on each weight after `rounds` more of MacKay's updates.

    A term's prior variance is one factor for its parent times one for its window, and the two are updated in turn.
    A factor for each term, as in automatic relevance determination, overfits.
    """
    gram, target, total = count * moment[1:, 1:], count * moment[0, 1:], count * moment[0, 0]
    parent, window = family.parent[1:], family.window[1:]
    groups = (parent, 2 * window + (parent == family.child))
    for turn in range(rounds):
        root = inverse_root(gram, penalty)
        weight = (root @ target) @ root
        determined = np.maximum(1 - penalty * np.einsum("ij,ij->j", root, root), 1e-6)  # by the data, not the prior
        shrinkage = penalty * weight**2
        residual_squares = total - weight @ target - shrinkage.sum()
        degrees_of_freedom = max(count - determined.sum(), count / 4)
        noise = max(residual_squares / degrees_of_freedom, SMALLEST_NOISE)
        group = groups[turn % 2]
        factor = (np.bincount(group, determined) + 1e-3) / (np.bincount(group, shrinkage) / noise + 1e-3)
        penalty = (penalty * factor.clip(0.02, 50)[group]).clip(1e-9 * total + 1e-9, 1e9)
    return weight, float(np.sqrt(noise)), penalty
