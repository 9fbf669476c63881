"""The mean products of each family's terms in a completed record: all that its regression needs."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.linalg import blas

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers, Mask
from ocean_gapfill.core.runs import runs
from ocean_gapfill.core.shifted import running_sums
from ocean_gapfill.methods.dynamic.families import Family
from ocean_gapfill.methods.dynamic.windows import Windows

CACHED_VALUES = 40_000  # of the terms, that are worked out at a time
# Of a series' change in a step. A derived series is nearly, but not quite, linear in its sources. Taken as exact, its
# equation would bend any other series to explain the rest, and most of all in weather that the fit never saw.
UNEXPLAINABLE = 0.07


class TrainingRows:
    """The rows that each series' equation is learned from. They are counted back from the end of a completed record."""

    def __init__(self, chosen: Mask) -> None:
        self.counts = np.count_nonzero(chosen, axis=1)
        alike: dict[bytes, list[int]] = {}
        for series, rows in enumerate(chosen):
            alike.setdefault(rows.tobytes(), []).append(series)
        self._groups = [(group, np.column_stack(runs(chosen[group[0]])) - chosen.shape[1]) for group in alike.values()]

    def moments(self, states: Sequence[Floats], families: Sequence[Family], windows: Windows) -> list[Floats]:
        """For each family, the mean products of its terms over its child's rows of all the `states`."""
        sums, lags = [running_sums(state) for state in states], np.vstack([windows.wide, windows.hourly])
        keys = {family.child: family.parent * len(lags) + family.window for family in families}
        result = {}
        for group, stretches in self._groups:
            for sharing, needed in _shared_terms([series for series in group if series in keys], keys):
                parent, window = np.divmod(needed, len(lags))
                products = _products(sums, parent, lags[window], stretches) / (len(sums) * self.counts[group[0]])
                for series in sharing:
                    index = np.searchsorted(needed, keys[series])
                    moment = result[series] = products.take(index, 0).take(index, 1)
                    moment[0, 0] += UNEXPLAINABLE**2 * (moment[0, 0] + moment[1, 1] - 2 * moment[0, 1])
        return [result[series] for series in keys]


def _shared_terms(group: list[int], keys: Mapping[int, Integers]) -> Iterator[tuple[list[int], Integers]]:
    """Series whose moments are cheaper to take together than apart, and the sorted keys of all their terms."""
    sharing: list[int] = []
    needed = np.empty(0, np.intp)
    for series in group:
        together = np.union1d(needed, keys[series])
        if len(together) ** 2 <= len(needed) ** 2 + len(keys[series]) ** 2:
            sharing, needed = [*sharing, series], together
        else:
            yield sharing, needed
            sharing, needed = [series], np.sort(keys[series])
    if sharing:
        yield sharing, needed


def _products(sums: Sequence[Floats], parent: Integers, lags: Integers, stretches: Integers) -> Floats:
    """The sums of products of the window means, over the `stretches` of rows, each a start and a stop."""
    lengths = stretches[:, 1] - stretches[:, 0]
    rows, passed = lengths.sum(), np.cumsum(lengths) - lengths
    upper, at_once = np.zeros((len(parent), len(parent)), order="F"), max(CACHED_VALUES // len(parent), 256)
    for each in sums:
        for first in range(0, rows, at_once):
            terms = _window_means(each, parent, lags, stretches, passed - first, min(at_once, rows - first))
            blas.dsyrk(1.0, terms.T, 1.0, upper, trans=1, overwrite_c=1)
    return upper + np.triu(upper, 1).T


@kernel
def _window_means(
    sums: Floats, parent: Integers, lags: Integers, stretches: Integers, places: Integers, rows: int
) -> Floats:
    """`(term, row)`. Each stretch's rows go to the result from its place on, as far as they fall within `rows`."""
    result = np.empty((len(parent), rows))
    for stretch in range(np.searchsorted(places, 0, side="right") - 1, np.searchsorted(places, rows)):
        place, skipped = max(places[stretch], 0), max(-places[stretch], 0)
        start = sums.shape[1] + stretches[stretch, 0] + skipped
        count = min(stretches[stretch, 1] - stretches[stretch, 0] - skipped, rows - place)
        for term in range(len(parent)):
            first, stop = lags[term, 0], lags[term, 1]
            later, earlier = sums[parent[term], start - first :], sums[parent[term], start - stop :]
            means, scale = result[term, place:], 1 / (stop - first)
            for row in range(count):
                means[row] = scale * (later[row] - earlier[row])
    return result
