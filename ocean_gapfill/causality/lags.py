"""Which past values are worth holding fixed.

Every series counts with its latest value, as in Liang's flow. Earlier values join by forward selection, so that a
first-order system gets none, and a delay of any length is found without paying for all the lags in between.
"""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.causality.regression import ROWS_PER_REGRESSOR, Inflation
from ocean_gapfill.core.panel import Floats, Integers, Mask

_MOST_ROUNDS = 12  # each target takes one more past value a round
_TRIED_A_ROUND = 5  # by the robust test, which costs a pass over the rows
_FEW_SERIES = 10  # among more, a value must tell more, or every target would take some by chance
_ALL_LATEST = 32  # among more series, a target must also select the latest values that it starts from
_COLLINEAR = 1e-7  # a candidate with less of its variance to itself repeats those already taken


class Selected(NamedTuple):
    """A past value that helps to forecast a target. Lag 1 is the latest value."""

    gain: float  # its squared t statistic, over the least that is accepted
    target: int
    source: int
    lag: int


def lagged(values: Floats, columns: Integers, lags: Integers) -> Floats:
    """Each column, `lag - 1` rows earlier."""
    result = np.full((len(columns), len(values)), np.nan)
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
            if taken := search.take_best(product):
                candidate, gain = taken
                found.append(Selected(gain, target, int(past.source[candidate]), int(past.lag[candidate])))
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
        self._is_refused = np.zeros(len(past.lag), bool)
        for candidate in (target, *others):
            if self._is_new[candidate]:
                self._take(candidate, self._own_part(candidate))

    @property
    def has_room(self) -> bool:
        return 2 * ROWS_PER_REGRESSOR * len(self._basis) < self._rows and bool(self.residual.any())

    def take_best(self, products: Floats) -> tuple[int, float] | None:
        """The candidate that joins, if any, and its gain, from each one's product with the residual."""
        if not self.has_room:
            return None
        left = np.where(self._is_new & ~self._is_refused, self._left, np.inf)
        least = np.log(self._rows) + 2 * np.log(self._past.lag * max(self._past.size / _FEW_SERIES, 1))
        gains = products**2 / (left * (self.residual @ self.residual)) / least
        for candidate in np.argsort(-gains, kind="stable")[:_TRIED_A_ROUND].tolist():
            if gains[candidate] <= 1:
                break
            own_part = self._own_part(candidate)
            if (gain := self._squared_t(own_part) / least[candidate]) > 1:
                self._take(candidate, own_part)
                return candidate, float(gain)
            self._is_refused[candidate] = True
        return None

    @property
    def _is_new(self) -> Mask:
        return self._left > _COLLINEAR * self._past.variance

    def _own_part(self, candidate: int) -> Floats:
        """What those already taken leave of a candidate, with unit length; or zeros."""
        values = self._past.values(candidate) * self._usable
        values -= (self._basis @ values) @ self._basis
        length = np.linalg.norm(values)
        return values / length if length > _COLLINEAR else np.zeros_like(values)

    def _squared_t(self, own_part: Floats) -> float:
        """It allows for storms, in which one coincidence would otherwise pass for a delay."""
        effect = own_part @ self.residual
        if not effect:
            return 0.0
        residual = (self.residual - effect * own_part)[self._usable]
        noise = max(float(np.mean(residual**2)), 1e-24)
        inflation = Inflation.of(own_part[self._usable, None], residual / np.sqrt(noise)).blocks[0]
        return float(effect**2 / (noise * max(float(inflation), 1.0)))

    def _take(self, candidate: int, own_part: Floats) -> None:
        covariance = self._past.covariance(candidate) - self._loadings[:, candidate] @ self._loadings
        loading = covariance / np.sqrt(self._left[candidate])
        self._loadings = np.vstack([self._loadings, loading])
        self._left -= loading**2
        self._basis = np.vstack([self._basis, own_part])
        self.residual -= own_part * (own_part @ self.residual)
