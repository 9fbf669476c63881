"""Information flow with each series' longer past held fixed, and the test of each link.

The forward difference of target i is regressed on the series at the lags that `lags` selects. With coefficients a,
the covariance C of the target's latest value with each regressor, and the mean squared residual q:

    flow      T(j→i) = Σ_lag a_ij,lag C_ij,lag / C_ii
    strength  v / (v + n q), where v is the variance over n steps of what j's past adds to the others' forecast

That is Liang's flow in the system whose state holds the delayed values; with the latest values alone it is `flow`'s.
A source is tested by all its lags together (an F test along the combination of them that the fit found), by its latest
value alone, as Liang does, and by the clearest delay that the search found for this target.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from ocean_gapfill.causality.conditioning import expectations, standardised
from ocean_gapfill.causality.flow import CONSTANT, MIN_COUNT, forward_differences
from ocean_gapfill.causality.lags import Selected, lagged, select_lags
from ocean_gapfill.causality.regression import (
    LEAST_NOISE_SHARE,
    ROWS_PER_REGRESSOR,
    Inflation,
    forward_selection,
    independent,
    weighted,
)
from ocean_gapfill.core.panel import Floats, Integers, Mask

_MOST_TERMS = 96  # modelled together and all held fixed; the cost of a row with gaps is the cube of this
_TERMS_TOGETHER = 48  # where there are more, in overlapping sets
_TERMS_A_COLUMN = 3  # on average, where even that exceeds the most
STRENGTH_STEPS = 4  # a push that lasts adds up over these, and outranks one that only corrects a noisy reading
_ROWS_A_LAG = 20  # no delay is sought that is longer than the record over this


class Columns(NamedTuple):
    """What the columns of one time grid stand for."""

    series: Integers  # a direction has two columns
    group: Integers  # columns that describe one thing, such as a wind's speed and direction, share a number
    is_target: Mask  # the grid has this series' own rate
    is_derived: Mask  # computed from other columns, and so adding nothing to them but rounding error
    is_copy: Mask  # a second reading of what another column holds

    def only(self, chosen: Mask) -> "Columns":
        return Columns._make(field[chosen] for field in self)


class Evidence(NamedTuple):
    """What a link's p-value rests on, block by block of rows, so that it can be resampled without another fit."""

    response: Floats  # each block's sum of products of the target with the source's own part
    information: Floats  # and its sum of squares of that part
    terms: int
    freedom: tuple[float, float]  # by the two reckonings of `Inflation`
    inflation: tuple[float, float]
    choices: float  # the lags and readings that were tried count as so many tests

    def p_value(self, repeats: Floats | None = None) -> Floats:
        """With each block counted `(resample, block)` times, by default once. It is 1 if the effect changes sign."""
        repeats = np.ones(len(self.response)) if repeats is None else repeats
        squared_t = (repeats @ self.response).clip(0) ** 2 / (repeats @ self.information).clip(1e-300)
        usual, robust = (
            fdtrc(self.terms, freedom, squared_t / (self.terms * inflation))
            for freedom, inflation in zip(self.freedom, self.inflation, strict=True)
        )
        return np.minimum(self.choices * np.maximum(usual, robust), 1)


class Link(NamedTuple):
    """From a series to one column of another."""

    source: int
    target: int
    strength: float
    delay: int  # the lag that the forecast can least do without
    sign: int  # of its coefficient
    flow: float
    normalized_flow: float
    standard_error: float
    count: int  # type: ignore[assignment]  # the target's differences at whose start the source is observed
    evidence: list[Evidence]  # of each test that was made


def find_links(values: Floats, columns: Columns, step: int, max_delay: int, multivariate: bool) -> Iterator[Link]:
    """The links that can be tested among `(time, column)` values, significant or not.

    Where there are too many series to hold all fixed, only the sources that forward selection takes are tested.
    """
    if not multivariate:
        for pair in combinations(np.unique(columns.series), 2):
            chosen = np.isin(columns.series, pair)
            if len(set(columns.group[chosen])) == 2:
                yield from find_links(values[:, chosen], columns.only(chosen), step, max_delay, multivariate=True)
        return
    design = _Design(standardised(values), columns, step, max_delay)
    for target in np.flatnonzero(columns.is_target):
        yield from design.links_into(target)


class _Design:
    """The regressors that all targets share. A term is one column at one lag."""

    def __init__(self, values: Floats, columns: Columns, step: int, max_delay: int) -> None:
        self.columns = columns
        self.change = forward_differences(values, step)
        values = values[:-step]
        self.observed = np.isfinite(values)
        self.longest = max(min(max_delay, len(values) // _ROWS_A_LAG), 1)
        selected = select_lags(values, np.where(columns.is_target, self.change, np.nan), self.longest)
        self._delays: dict[tuple[int, int], list[int]] = {}  # by source series and target column, the clearest first
        for each in selected:
            self._delays.setdefault((columns.series[each.source], each.target), []).append(each.lag)
        self.column, self.lag = _terms(selected, columns.series)
        self.series = columns.series[self.column]
        together = _MOST_TERMS if len(self.lag) <= _MOST_TERMS else _TERMS_TOGETHER
        self.level, self.doubt = expectations(np.ascontiguousarray(lagged(values, self.column, self.lag)), together)

    def links_into(self, target: int) -> Iterator[Link]:
        rows = np.flatnonzero(np.isfinite(self.change[:, target]))
        count = self.observed[rows].sum(axis=0)
        change = self.change[rows, target]
        if len(rows) < MIN_COUNT or np.ptp(change) < CONSTANT or self.level[rows, target].var() < CONSTANT:
            return  # a counter, or a stuck sensor
        terms = self._held(target, rows, count[self.column] >= MIN_COUNT)
        fit = _Fit(change, self.level.take(rows, axis=0).take(terms, axis=1), self.doubt[np.ix_(rows, terms)])
        terms = terms[fit.kept]
        series, lag = self.series[terms], self.lag[terms]
        flows = fit.coefficient * fit.slope
        budget = abs(np.bincount(series, flows)).sum() + fit.noise / (2 * fit.variance)
        sources = list(self._sources(fit, terms, target))
        if not sources:
            return
        evidence = fit.evidence([effect for source in sources for effect in source.effects])
        for source, strength in zip(sources, fit.strengths([source.effects[0] for source in sources]), strict=True):
            effect = source.effects[0]
            main, slope = int(abs(effect.t_statistic).argmax()), fit.slope[effect.terms]
            flow = float(effect.coefficient @ slope)
            yield Link(
                source=source.series,
                target=int(self.columns.series[target]),
                strength=strength,
                delay=int(lag[effect.terms[main]]),
                sign=int(np.sign(effect.coefficient[main])),
                flow=flow,
                normalized_flow=float(flow / (budget + abs(flow) - abs(flows[effect.terms].sum()))),
                standard_error=float(np.sqrt(slope @ effect.covariance @ slope)),
                count=int(count[self.columns.series == source.series].min()),
                evidence=[next(evidence)._replace(choices=each) for each in source.choices],
            )

    def _held(self, target: int, rows: Integers, usable: Mask) -> Integers:
        """The terms of a target's regression, its own latest value first."""
        terms = np.r_[target, np.setdiff1d(np.flatnonzero(usable), target)]
        room = min(_MOST_TERMS, len(rows) // ROWS_PER_REGRESSOR)
        if len(terms) <= room:
            return terms
        change, level = self.change[rows, target], self.level.take(rows, axis=0).take(terms, axis=1)
        taken = forward_selection(change - change.mean(), level - level.mean(axis=0)).held
        of_taken_series = np.isin(self.series[terms], self.series[terms[taken]])
        return np.r_[terms[taken], terms[of_taken_series & ~taken]][:room]

    def _sources(self, fit: "_Fit", terms: Integers, target: int) -> Iterator["_Source"]:
        """The sources that can be tested.

        Series of one group must not hide each other. So the one that tells most by itself is tested without the
        rest of its group, and those for what they add.
        """
        series, lag, group = self.series[terms], self.lag[terms], self.columns.group[self.column[terms]]
        for each in np.unique(group[group != self.columns.group[target]]):
            members = np.unique(series[group == each]).tolist()
            alone = {member: fit.effect(series == member, group == each) for member in members}
            leader = max(members, key=lambda member: alone[member].explained)
            for member in members:
                own = series == member
                not_held = group == each if member == leader else own
                tests = [(alone[member] if member == leader else fit.effect(own, own), len(members))]
                if 0 < (latest := own & (lag == 1)).sum() < own.sum():
                    tests.append((fit.effect(latest, not_held), len(members)))
                if found := [delay for delay in self._delays.get((member, target), ()) if delay in lag[own]]:
                    # The search tried every lag, each with a prior probability that goes as 1 / lag.
                    tried = len(members) * found[0] * np.sum(1 / np.arange(1, self.longest + 1))
                    tests[0] = tests[0][0], tried
                    tests.append((fit.effect(own & (lag == found[0]), not_held), tried))
                yield _Source(member, *zip(*tests, strict=True))


def _terms(selected: list[Selected], series: Integers) -> tuple[Integers, Integers]:
    """The column and lag of each term: the latest values, and as many of the selected as there is room for."""
    terms = [(column, 1) for column in range(len(series))]
    # A direction's columns come together, or the result would depend on where north lies.
    terms += [(column, each.lag) for each in selected for column in np.flatnonzero(series == series[each.source])]
    room = max(_MOST_TERMS, _TERMS_A_COLUMN * len(series))
    column, lag = np.array(list(dict.fromkeys(terms))[:room]).T
    return column, lag


class _Effect(NamedTuple):
    """Of some terms, with others held fixed."""

    terms: Integers
    coefficient: Floats
    covariance: Floats  # of the coefficients
    own_part: Floats  # the weight of every term in what these add to the forecast
    explained: float  # its sum of squares

    @property
    def t_statistic(self) -> Floats:
        return self.coefficient / np.sqrt(self.covariance.diagonal())


class _Source(NamedTuple):
    series: int
    effects: tuple[_Effect, ...]  # that are tested; the first is of all its lags
    choices: tuple[float, ...]  # for each, as in `Evidence`


class _Fit:
    """Weighted least squares, in which a row counts less the more its missing regressors matter."""

    def __init__(self, change: Floats, level: Floats, doubt: Floats) -> None:
        change, level = change - change.mean(), level - level.mean(axis=0)
        products = level.T @ level
        self.kept = independent(products)
        if not self.kept.all():
            level, doubt, products = level[:, self.kept], doubt[:, self.kept], products[np.ix_(self.kept, self.kept)]
        self.variance = products[0, 0] / (len(change) - 1)  # of the target
        self.slope = products[0] / products[0, 0]  # of each term on the target
        self._solve(change, level, products)
        self.noise = float(np.mean(self._residual**2))
        total_weight = float(len(change))
        if doubt.any():
            self.noise, weight = _weights(self._residual**2, doubt, self.coefficient)
            level = weighted(level, weight)
            self._solve(weighted(change, weight), level, level.T @ level)
            total_weight = weight.sum()
        self._unexplained = self.noise * total_weight

    def _solve(self, change: Floats, level: Floats, products: Floats) -> None:
        self._level, self._inverse = level, np.linalg.inv(products)
        self.coefficient = self._inverse @ (change @ level)
        self._residual = change - level @ self.coefficient
        self._freedom = max(len(change) - len(products) - 1, 1)
        self._scale = max(float(self._residual @ self._residual) / self._freedom, 1e-24)

    def effect(self, tested: Mask, not_held: Mask) -> _Effect:
        """What the `tested` terms add to those that are held, by the partitioned inverse."""
        released, inner = np.flatnonzero(not_held), tested[not_held]
        partial_products = np.linalg.inv(self._inverse[released][:, released])[:, inner]
        response = self.coefficient[released] @ partial_products
        inverse = np.linalg.inv(partial_products[inner])
        coefficient = inverse @ response
        own_part = self._inverse[:, released] @ (partial_products @ coefficient)
        explained = max(float(coefficient @ response), 1e-300)
        return _Effect(np.flatnonzero(tested), coefficient, self._scale * inverse, own_part, explained)

    def strengths(self, effects: list[_Effect]) -> list[float]:
        total = np.cumsum(self._level @ np.array([effect.own_part for effect in effects]).T, axis=0)
        pushes = total[STRENGTH_STEPS:] - total[:-STRENGTH_STEPS]
        explained = len(total) * np.mean(pushes**2, axis=0)
        return (explained / (explained + STRENGTH_STEPS * self._unexplained)).tolist()

    def evidence(self, effects: list[_Effect]) -> Iterator[Evidence]:
        size = np.sqrt([effect.explained for effect in effects])
        parts = self._level @ (np.array([effect.own_part for effect in effects]).T / size)
        residual = self._residual / np.sqrt(self._scale)
        inflation = Inflation.of(parts, residual)
        starts = np.arange(0, len(residual), round(np.sqrt(len(residual))))
        information = np.add.reduceat(parts**2, starts)
        response = information * size / np.sqrt(self._scale) + np.add.reduceat(parts * residual[:, None], starts)
        for index, effect in enumerate(effects):
            yield Evidence(
                response[:, index],
                information[:, index],
                len(effect.terms),
                (self._freedom, inflation.block_freedom[index]),
                (inflation.neighbours[index], inflation.blocks[index]),
                choices=1.0,
            )


def _weights(squares: Floats, doubt: Floats, coefficient: Floats) -> tuple[float, Floats]:
    """The noise of a complete row, and each row's weight, which is 1 for such a row.

    A series' lags are missing together, and their errors partly cancel. So how much of Σ a² doubt reaches the squared
    residuals is fitted to them. An expectation that rests on few observed rows is trusted less, as in `regress`.
    """
    effect, mean = coefficient**2, max(float(squares.mean()), 1e-24)
    excess = doubt @ effect
    precision = 1 / (mean + excess) ** 2
    centred = excess - np.average(excess, weights=precision)
    share = np.clip(centred @ (precision * squares) / (centred @ (precision * centred) + 1e-300), 0, 1)
    noise = max(float(np.average(squares - share * excess, weights=precision)), LEAST_NOISE_SHARE * mean)
    observed_share = np.mean(doubt == 0, axis=0).clip(1 / len(doubt))
    return noise, noise / (noise + share * doubt @ (effect / observed_share))
