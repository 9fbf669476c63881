"""Each series' regression on its parents: the moments it needs, and weights shrunk by the evidence."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.linear import inverse_root
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.methods.dynamic.network import running_sums
from ocean_gapfill.methods.dynamic.windows import Windows, means

MOST_SHARING = 24  # families that share one product of matrices; in a wider record they have little in common
SMALLEST_NOISE = 1e-7  # variance, so that an exact copy of another series leaves the precision finite
# Of a series' change in a step. A derived series is nearly, but not quite, linear in its sources. Taken as exact, its
# equation would bend any other series to explain the rest, and most of all in weather that the fit never saw.
UNEXPLAINABLE = 0.07


class Family(NamedTuple):
    """The terms of one series' equation. The first is the series itself, now: what the others explain."""

    parent: Integers
    window: Integers  # index among the wide windows, followed by the hourly ones

    @classmethod
    def of(cls, child: int, present: Iterable[int], past: Iterable[int], tidal: bool, windows: Windows) -> "Family":
        """A same-time parent brings its last two values too: mostly it is its change that matters."""
        wide = len(windows.wide)
        terms = [(child, window) for window in range(wide)]
        terms += sorted(
            {(parent, window) for parent in present for window in range(min(3, wide))}
            | {(parent, window) for parent in past for window in range(1, wide)}
        )
        terms += [(child, wide + window) for window in range(len(windows.hourly)) if tidal]
        return cls(*np.array(terms).T)

    def lags(self, windows: Windows) -> Integers:
        return np.vstack([windows.wide, windows.hourly])[self.window]

    def only(self, terms: Mask) -> "Family":
        return Family(self.parent[terms], self.window[terms])


def moments(state: Floats, families: Sequence[Family], windows: Windows, training_rows: Mask) -> Iterator[Floats]:
    """The mean products of each family's terms over its `training_rows`, among the last rows of a completed record."""
    sums, wide, rows = running_sums(state), len(windows.wide), training_rows.shape[1]
    common = training_rows[np.count_nonzero(training_rows, axis=1).argmax()]
    size = len(families) if len(families) <= MOST_SHARING else 1
    for start in range(0, len(families), size):
        batch = families[start : start + size]
        keys = [(family.parent * wide + family.window)[family.window < wide] for family in batch]
        needed = np.unique(np.concatenate(keys))
        terms = means(sums, needed // wide, windows.wide[needed % wide], rows)
        shared = terms[:, _as_slice(common)]
        products = shared @ shared.T
        for family, key, own_rows in zip(batch, keys, training_rows[start:], strict=False):
            index, chosen = np.searchsorted(needed, key), _as_slice(own_rows)
            if len(key) == len(family.window) and np.array_equal(own_rows, common):
                moment = products.take(index, 0).take(index, 1)
            else:
                own = terms.take(index, 0)
                if len(key) < len(family.window):  # the hourly windows come last, and are this series' alone
                    own = np.vstack(
                        [own, means(sums, family.parent[len(key) :], family.lags(windows)[len(key) :], rows)]
                    )
                own = own[:, chosen]
                moment = own @ own.T
            moment[0, 0] += UNEXPLAINABLE**2 * (moment[0, 0] + moment[1, 1] - 2 * moment[0, 1])
            yield moment / np.count_nonzero(own_rows)


def _as_slice(rows: Mask) -> slice | Mask:
    """The same rows, without a copy where they run unbroken to the end."""
    return slice(rows.argmax(), None) if rows[rows.argmax() :].all() else rows


def shrunk_weights(
    moment: Floats, count: int, family: Family, penalty: Floats, rounds: int
) -> tuple[Floats, float, Floats]:
    """The weights, the noise, and the ridge penalty on each weight after `rounds` more of MacKay's updates.

    A term's prior variance is one factor for its parent times one for its window, and the two are updated in turn.
    A factor for each term, as in automatic relevance determination, overfits.
    """
    gram, target, total = count * moment[1:, 1:], count * moment[0, 1:], count * moment[0, 0]
    parent, window = family.parent[1:], family.window[1:]
    groups = (parent, 2 * window + (parent == family.parent[0]))
    for turn in range(rounds):
        root = inverse_root(gram + np.diag(penalty))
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
