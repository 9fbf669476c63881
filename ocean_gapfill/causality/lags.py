"""Which past values are worth holding fixed.

Every series counts with its latest value, as in Liang's flow. Earlier values join by forward selection, so that a
first-order system gets none, and a delay of any length is found without paying for all the lags in between.
"""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.causality.regression import ROWS_PER_REGRESSOR
from ocean_gapfill.core.panel import Floats, Integers

_MOST_ROUNDS = 12  # each target takes one more past value a round
_ALL_LATEST = 32  # among more series, a target must also select the latest values that it starts from
_COLLINEAR = 1e-7  # a candidate with less of its variance to itself repeats those already taken


class Selected(NamedTuple):
    """A past value that helps to forecast a target. Lag 1 is the latest value."""

    gain: float  # its squared t statistic, over the least that is accepted
    target: int
    source: int
    lag: int


def lagged(values: Floats, columns: Integers, lags: Integers, before: float = np.nan) -> Floats:
    """Each column, `lag - 1` rows earlier."""
    result = np.full((len(columns), len(values)), before)
    for term, column, lag in zip(result, columns, lags, strict=True):
        term[lag - 1 :] = values[: len(values) - lag + 1, column]
    return result.T


def select_lags(level: Floats, change: Floats, longest: int) -> list[Selected]:
    """The past values, to lag `longest`, that help to forecast each change; the greatest gain first.

    A value joins if its squared t statistic exceeds log(rows) + 2 log(lag): BIC, with a prior that prefers short
    delays. Gaps in the past are bridged by straight lines, which is good enough to choose by, and is not used to test.
    """
    if longest == 1:
        return []
    past = _Past(level, longest)
    size = level.shape[1]
    searches = {target: _Search(past, target, change[:, target]) for target in range(size)}
    searches = {target: search for target, search in searches.items() if search.has_room}
    found = []
    for _ in range(_MOST_ROUNDS):
        if not searches:
            break
        products = past.products(np.array([search.residual for search in searches.values()]))
        for (target, search), product in zip(list(searches.items()), products, strict=True):
            gain = search.gains(product)
            best = int(gain.argmax())
            if gain[best] > 1 and search.has_room:
                search.take([best])
                found.append(Selected(float(gain[best]), target, int(past.source[best]), int(past.lag[best])))
            else:
                del searches[target]
    return sorted((each for each in found if each.lag > 1), reverse=True)


class _Past:
    """Every series at every lag, as numbered candidates: the latest values first."""

    def __init__(self, level: Floats, longest: int) -> None:
        self.rows, self.size = level.shape
        self.longest = longest
        self.source = np.tile(np.arange(self.size), longest)
        self.lag = np.repeat(np.arange(1, longest + 1), self.size)
        self._series = np.zeros((self.size, longest - 1 + self.rows))  # zeros stand before the record
        for series, values in zip(self._series, level.T, strict=True):
            if len(known := np.flatnonzero(np.isfinite(values))):
                series[longest - 1 :] = np.interp(np.arange(self.rows), known, values[known])
        # [series, lag - 1, other]: the mean product of a series with the other's past
        self._moments = self.products(self._at(1)).reshape(self.size, longest, self.size) / self.rows
        self.variance = np.tile(self._moments[:, 0].diagonal(), longest)

    def values(self, candidate: int) -> Floats:
        return self._at(self.lag[candidate])[self.source[candidate]]

    def products(self, series: Floats) -> Floats:
        """The sum of products of each `(series, time)` with each candidate."""
        return np.hstack([series @ self._at(lag).T for lag in range(1, self.longest + 1)])

    def covariance(self, candidate: int) -> Floats:
        """With every candidate. The series are stationary, so it depends on the difference of the lags alone."""
        source, lag = self.source[candidate], self.lag[candidate]
        later = self._moments[:, lag - 1 : 0 : -1, source].T
        earlier = self._moments[source, : self.longest - lag + 1]
        return np.vstack([later, earlier]).ravel()

    def _at(self, lag: int) -> Floats:
        return self._series[:, self.longest - lag :][:, : self.rows]


class _Search:
    """One target's regression, which grows by Gram-Schmidt steps."""

    def __init__(self, past: _Past, target: int, change: Floats) -> None:
        self._past = past
        self._usable = np.isfinite(change)
        self._usable[: past.longest - 1] = False
        self._rows = int(self._usable.sum())
        constant = self._usable / np.sqrt(max(self._rows, 1))
        self._basis = constant[None]  # orthonormal, over the usable rows
        self._loadings = np.empty((0, len(past.lag)))  # of each candidate on those taken (a Cholesky factor)
        self._left = past.variance.copy()  # of each candidate's variance
        self.residual = np.where(self._usable, change, 0.0)
        self.residual -= constant * (constant @ self.residual)
        others = range(past.size) if past.size <= min(_ALL_LATEST, self._rows // (2 * ROWS_PER_REGRESSOR)) else ()
        self.take([target, *others])

    @property
    def has_room(self) -> bool:
        return 2 * ROWS_PER_REGRESSOR * len(self._basis) < self._rows and bool(self.residual.any())

    def gains(self, products: Floats) -> Floats:
        """Each candidate's squared t statistic, over the least that is accepted, from its product with the residual."""
        is_new = self._left > _COLLINEAR * self._past.variance
        squared_t = products**2 / (np.where(is_new, self._left, np.inf) * (self.residual @ self.residual))
        return squared_t / (np.log(self._rows) + 2 * np.log(self._past.lag))

    def take(self, candidates: list[int]) -> None:
        for candidate in candidates:
            if self._left[candidate] <= _COLLINEAR * self._past.variance[candidate]:
                continue
            covariance = self._past.covariance(candidate) - self._loadings[:, candidate] @ self._loadings
            loading = covariance / np.sqrt(self._left[candidate])
            self._loadings = np.vstack([self._loadings, loading])
            self._left -= loading**2
            values = self._past.values(candidate) * self._usable
            values -= (self._basis @ values) @ self._basis
            if (length := np.linalg.norm(values)) > _COLLINEAR:
                self._basis = np.vstack([self._basis, values / length])
                self.residual -= self._basis[-1] * (self._basis[-1] @ self.residual)
