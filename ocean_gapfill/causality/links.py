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

from ocean_gapfill.causality.conditioning import expectations, standardised
from ocean_gapfill.causality.effects import Effect, Evidence, Fit
from ocean_gapfill.causality.flow import CONSTANT, MIN_COUNT, forward_differences
from ocean_gapfill.causality.lags import Selected, lagged, select_lags
from ocean_gapfill.causality.regression import ROWS_PER_REGRESSOR, forward_selection
from ocean_gapfill.core.panel import Floats, Integers, Mask

_MOST_TERMS = 96  # modelled together and all held fixed; the cost of a row with gaps is the cube of this
_TERMS_TOGETHER = 48  # where there are more, in overlapping sets
_MOST_ROUNDS = 25  # of EM; what still moves then is the covariance of series that hardly overlap
_TERMS_A_COLUMN = 3  # on average, where even that exceeds the most
_PREFERENCE = 1.5  # a steady wind's component tells as much as its speed: the speed is named unless it is so far behind
_ROWS_A_LAG = 20  # no delay is sought that is longer than the record over this


class Columns(NamedTuple):
    """What the columns of one time grid stand for."""

    series: Integers  # a direction has two columns
    group: Integers  # the first series of the thing that it describes, such as the speed of a wind
    is_target: Mask  # the grid has this series' own rate
    is_derived: Mask  # computed from other columns, and so adding nothing to them but rounding error
    is_copy: Mask  # a second reading of what another column holds

    def only(self, chosen: Mask) -> "Columns":
        return Columns._make(field[chosen] for field in self)


class Link(NamedTuple):
    """From a series to one column of another."""

    source: int
    target: int
    strength: float
    delay: int  # the lag that explains most
    sign: int  # of the source's effect at that lag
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
    for target in np.flatnonzero(columns.is_target).tolist():
        yield from design.links_into(target)


class _Source(NamedTuple):
    series: int
    effects: list[Effect]  # that are tested; the first is of all its lags
    choices: list[float]  # for each, as in `Evidence`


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
        self.column, self.lag = _terms(selected, columns.group, self.longest)
        self.series = columns.series[self.column]
        together = _MOST_TERMS if len(self.lag) <= _MOST_TERMS else _TERMS_TOGETHER
        terms = np.ascontiguousarray(lagged(values, self.column, self.lag))
        self.level, self.doubt = expectations(terms, together, _MOST_ROUNDS)

    def links_into(self, target: int) -> Iterator[Link]:
        rows = np.flatnonzero(np.isfinite(self.change[:, target]))
        count = self.observed[rows].sum(axis=0)
        change = self.change[rows, target]
        if len(rows) < MIN_COUNT or np.ptp(change) < CONSTANT or self.level[rows, target].var() < CONSTANT:
            return  # a counter, or a stuck sensor
        terms = self._held(target, rows, count[self.column] >= MIN_COUNT)
        fit = Fit(change, self.level.take(rows, axis=0).take(terms, axis=1), self.doubt[np.ix_(rows, terms)])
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
            main, slope = int(abs(effect.importance).argmax()), fit.slope[effect.terms]
            flow = float(effect.coefficient @ slope)
            yield Link(
                source=source.series,
                target=int(self.columns.series[target]),
                strength=strength,
                delay=int(lag[effect.terms[main]]),
                sign=int(np.sign(effect.importance[main])),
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
        # Terms taken by chance would make the residuals too small, and so every test too ready.
        beyond_chance = np.sqrt(2 * np.log(len(terms)))
        taken = forward_selection(change - change.mean(), level - level.mean(axis=0), beyond_chance).held
        of_taken_series = np.isin(self.series[terms], self.series[terms[taken]])
        return np.r_[terms[taken], terms[of_taken_series & ~taken]][:room]

    def _sources(self, fit: Fit, terms: Integers, target: int) -> Iterator[_Source]:
        """The sources that can be tested.

        Series of one group must not hide each other. So the one that tells most by itself is tested without the
        rest of its group, and those for what they add.
        """
        series, lag, group = self.series[terms], self.lag[terms], self.columns.group[self.column[terms]]
        for each in np.unique(group[group != self.columns.group[target]]):
            members = np.unique(series[group == each]).tolist()
            alone = {member: fit.effect(series == member, group == each) for member in members}
            leader = max(members, key=lambda member: alone[member].explained * (_PREFERENCE if member == each else 1))
            for member in members:
                own = series == member
                not_held = group == each if member == leader else own
                effects = [alone[member] if member == leader else fit.effect(own, own)]
                if 0 < (latest := own & (lag == 1)).sum() < own.sum():
                    effects.append(fit.effect(latest, not_held))
                choices = [float(len(members))] * len(effects)
                if found := [delay for delay in self._delays.get((member, target), ()) if delay in lag[own]]:
                    # The search tried every lag, each with a prior probability that goes as 1 / lag.
                    choices[0] *= found[0] * np.sum(1 / np.arange(1, self.longest + 1))
                    effects.append(fit.effect(own & (lag == found[0]), not_held))
                    choices.append(choices[0])
                yield _Source(member, effects, choices)


def _terms(selected: list[Selected], group: Integers, longest: int) -> tuple[Integers, Integers]:
    """The column and lag of each term: the latest values, and as many of the selected as there is room for."""
    wanted = [(each.source, each.lag) for each in selected]
    # The search bridges gaps roughly, and may miss the delay of a smooth source by a step.
    delays = [each for each in selected if group[each.source] != group[each.target]]
    wanted += [(each.source, lag) for each in delays for lag in (each.lag + 1, each.lag - 1) if lag <= longest]
    terms = [(column, 1) for column in range(len(group))]
    # A group's columns come together, or one that was taken for its likeness to another would get that one's link.
    terms += [(column, lag) for source, lag in wanted for column in np.flatnonzero(group == group[source]).tolist()]
    room = max(_MOST_TERMS, _TERMS_A_COLUMN * len(group))
    column, lag = np.array(list(dict.fromkeys(terms))[:room]).T
    return column, lag
