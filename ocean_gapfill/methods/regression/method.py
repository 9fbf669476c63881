"""The regression as a method, and the joint fit of all series' cycles that it makes possible."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ocean_gapfill.core.checks import whole_number
from ocean_gapfill.core.panel import Floats, Mask, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.core.runs import runs
from ocean_gapfill.methods.protocol import Estimate
from ocean_gapfill.methods.regression.evidence import regress
from ocean_gapfill.methods.regression.kalman import Smoother
from ocean_gapfill.methods.regression.predictors import Bridged, Predictors, memories
from ocean_gapfill.methods.regression.residual import Residual
from ocean_gapfill.methods.regression.terms import ANNUAL_HARMONICS, Calendar, Design, Terms
from ocean_gapfill.transforms.anomalies import Anomalies, Standardised
from ocean_gapfill.transforms.skew import lives_in_bursts

MOST_PREDICTORS = 20  # an equation's cost grows with the cube of their number
LONG_GAP = 1 / 25  # of the record; a shorter gap hardly moves the cycles
SHORTEST_LONG_GAP = 50  # steps
MOST_PROBED_ROWS = 100  # at which the weights' error is worked out: it changes slowly, or is small


@dataclass(frozen=True)
class Regression:
    """Bayesian regression of each series on the others, for outages of weeks to years.

    With z the departures from the daily and tidal cycles, and z̄ their means over widening windows before and after t,

        z[target, t] = Σ weight · z̄[predictor, window, t] + annual harmonics + offset[deployment] + noise(t)

    The noise is a sum of first-order autoregressions, with memories from one step to half the record. Weights are
    shrunk by the evidence under that noise, and their own error is part of each estimate's variance.

    Parameters
    ----------
    predictors
        The most series that a target is regressed on: those most correlated with it that run during its gaps.
    flexible
        Whether the links with the leading predictors may bend, and change with the season and the time of day.

    Examples
    --------
    >>> import ocean_gapfill as og
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> _, record = simulate_buoy(days=20)
    >>> og.fill_gaps(record, og.methods.Regression(predictors=3)).attrs["gapfill_method"]
    'regression'
    """

    name: ClassVar[str] = "regression"
    predictors: int = 8
    flexible: bool = True

    def __post_init__(self) -> None:
        whole_number("predictors", self.predictors, 0, MOST_PREDICTORS)

    def fit(self, panel: Panel, rng: np.random.Generator) -> "FittedRegression":
        return self.fit_on(panel, joint_anomalies(panel), rng)

    def fit_on(self, panel: Panel, anomalies: Anomalies, rng: np.random.Generator) -> "FittedRegression":
        targets = [column for column, series in enumerate(panel.series) if not series.predictor_only]
        return self._fit(panel, anomalies, targets)

    def _fit(self, panel: Panel, anomalies: Anomalies, targets: list[int]) -> "FittedRegression":
        standardised = anomalies.standardise(panel)
        memory = memories(standardised.anomalies)
        record = _Record.of(panel, standardised, anomalies.seasons(panel, ANNUAL_HARMONICS), memory)
        links = record.bridged.correlation(), record.correlation_with_bridged()
        equations = tuple(self._equation(record, target, *links) for target in track(targets, "Regressing"))
        return FittedRegression(anomalies, memory, equations)

    def _equation(self, record: "_Record", target: int, correlation: Floats, with_bridged: Floats) -> "Equation":
        values, panel = record.whole(target), record.panel
        missing = np.isnan(values)
        predictors = Predictors.choose(target, missing, record.bridged, correlation, self.predictors)
        terms = Terms.of(len(predictors.series), panel, self.flexible)
        spread = np.sqrt(1 + record.seasonal_variance[predictors.series])
        design, _ = record.design(terms, predictors, spread)

        # Sunlight's anomalies are relative to the usual light, and its errors at noon matter most.
        scale = record.standardised.scale[target]
        weight = ~missing * (scale / scale.max()) ** 2
        priors = terms.priors(1 + 2 * record.seasonal_variance[target], with_bridged[target, predictors.series])
        solution = regress(values, weight, design, priors)
        contributions = design.contributions(solution.weights, len(predictors.series))
        unexplained = values - contributions.sum(axis=0)
        centred = contributions[:-1] - contributions[:-1].mean(axis=1, keepdims=True)
        return Equation(
            target=target,
            predictors=predictors,
            spread=spread,
            terms=terms,
            weights=solution.weights,
            root=solution.root.astype(np.float32),
            centre=solution.centre,
            intercept=float(np.nanmean(unexplained)),
            contribution_covariance=centred @ centred.T / len(values),
            residual=Residual.of(solution.memories, solution.variances, unexplained, panel.redeployments),
            robust=not lives_in_bursts(record.standardised.anomalies[target]),
        )


@dataclass(frozen=True)
class Equation:
    """One target's regression, in the units of its anomalies."""

    target: int
    predictors: Predictors
    spread: Floats  # of each predictor, with its seasons
    terms: Terms
    weights: Floats
    root: np.ndarray  # the weights' covariance is rootᵀ root
    centre: Floats  # of each term
    intercept: float
    contribution_covariance: Floats  # between what each predictor adds to the target
    residual: Residual
    robust: bool  # whether a burst at the edge of a gap counts for less

    def mean(self, record: "_Record") -> Floats:
        """Of the target's anomaly at every row."""
        return self._smoothed(record, record.design(self.terms, self.predictors, self.spread)[0])[0]

    def estimate(self, record: "_Record") -> tuple[Floats, Floats]:
        """The mean and variance of the target's anomaly at every row."""
        design, unknown = record.design(self.terms, self.predictors, self.spread)
        mean, smoother = self._smoothed(record, design)
        rows, variance = np.flatnonzero(np.isnan(smoother.values)), smoother.variance()

        # Near a gap's ends the residual makes up for errors of the weights, and of predictors that are missing.
        probed = rows[:: len(rows) // MOST_PROBED_ROWS + 1]
        from_weights = ((self.root @ (design.at(probed) - self.centre[:, None])) ** 2).sum(axis=0)
        depth_in_gap = np.minimum(variance[rows] / self.residual.variances.sum(), 1)
        variance[rows] += depth_in_gap * np.interp(rows, probed, from_weights)
        lacking = np.sqrt(unknown[:, rows])
        variance[rows] += (lacking * (self.contribution_covariance @ lacking)).sum(axis=0)
        return mean, variance

    def _smoothed(self, record: "_Record", design: Design) -> tuple[Floats, Smoother]:
        explained = self.intercept + design.contributions(self.weights, len(self.spread)).sum(axis=0)
        smoother = self.residual.smooth(record.whole(self.target) - explained, record.panel.redeployments, self.robust)
        return explained + smoother.mean() - record.seasons[self.target], smoother


@dataclass(frozen=True)
class FittedRegression:
    solves_redeployments: ClassVar[bool] = True
    anomalies: Anomalies
    memories: Floats  # of each series' anomalies, in steps
    equations: tuple[Equation, ...]
    harmonics: int = ANNUAL_HARMONICS  # of the year, which the equations fit in place of the cycles

    def estimate(self, panel: Panel) -> Estimate:
        """A series that has no equation, as a predictor, gets a bridge between its own observations."""
        record = self._record(panel)
        mean, variance = record.bridged.values.copy(), record.bridged.unknown.copy()
        missing = np.isnan(panel.values.T)
        for equation in self.equations:
            if missing[equation.target].any():
                mean[equation.target], variance[equation.target] = equation.estimate(record)
        variance *= missing * record.standardised.scale**2
        return Estimate(record.standardised.restored(mean, panel).T, variance.T)

    def completed(self, panel: Panel, cells: Mask) -> Panel:
        """The panel with these missing cells set to their means."""
        record = self._record(panel)
        mean = record.bridged.values.copy()
        for equation in self.equations:
            if cells[:, equation.target].any():
                mean[equation.target] = equation.mean(record)
        return panel.with_values(np.where(cells, record.standardised.restored(mean, panel).T, panel.values))

    def draw(self, panel: Panel, count: int, rng: np.random.Generator) -> Floats:
        """Each series' errors have the memory of its residual. Those of different series are independent."""
        mean, variance = self.estimate(panel)
        draws = np.repeat(mean[None], count, axis=0)
        for equation in self.equations:
            column, residual = equation.target, equation.residual
            missing = np.isnan(panel.values[:, column])
            residual_variance = residual.smooth(np.where(missing, np.nan, 0.0), panel.redeployments).variance()
            stretch = np.sqrt(variance[missing, column] / residual_variance[missing])
            for draw in draws:
                draw[missing, column] += stretch * residual.departure(missing, panel.redeployments, rng)[missing]
        return draws

    def explained_by(self, sources: Mask) -> Floats:
        """For each series, the share of its otherwise unexplained variance that these predictors explain."""
        shares = np.zeros(len(sources))
        for equation in self.equations:
            among = sources[equation.predictors.series]
            explained = equation.contribution_covariance[among][:, among].sum()
            shares[equation.target] = explained / (explained + equation.residual.variances.sum())
        return shares

    def _record(self, panel: Panel) -> "_Record":
        return _Record.of(
            panel, self.anomalies.standardise(panel), self.anomalies.seasons(panel, self.harmonics), self.memories
        )


def joint_anomalies(panel: Panel, regression: FittedRegression | None = None) -> Anomalies:
    """Means and cycles that hold for all series over the whole record, whatever gaps each has.

    Fitted to its own observations, a series that missed one winter has other seasons than its neighbour, and a network
    passes the difference on as bias. So the long gaps are first completed from the other series, by an earlier
    `regression` or a quick one: a step of expectation-maximisation for the cycles.
    """
    long_gaps = np.array([_long_gaps(values) for values in panel.values.T]).T
    if not (targets := np.flatnonzero(long_gaps.any(axis=0)).tolist()):
        return Anomalies.fit(panel)
    regression = regression or Regression(predictors=5, flexible=False)._fit(panel, Anomalies.fit(panel), targets)
    return Anomalies.fit(panel, regression.completed(panel, long_gaps))


def _long_gaps(values: Floats) -> Mask:
    missing = np.isnan(values)
    starts, stops = runs(missing)
    lengths = stops - starts
    missing[missing] = np.repeat(lengths > max(LONG_GAP * len(values), SHORTEST_LONG_GAP), lengths)
    return missing


class _Record(NamedTuple):
    """A panel as every equation needs it. Arrays are `(series, time)`."""

    panel: Panel
    standardised: Standardised
    seasons: Floats
    seasonal_variance: Floats
    bridged: Bridged
    calendar: Calendar

    @classmethod
    def of(cls, panel: Panel, standardised: Standardised, seasons: Floats, memory: Floats) -> "_Record":
        bridged = Bridged.of(standardised.anomalies, memory)
        return cls(panel, standardised, seasons, seasons.var(axis=1), bridged, Calendar.of(panel))

    def whole(self, series: int) -> Floats:
        """A series' anomalies with its seasons, which its equation fits anew."""
        return self.standardised.anomalies[series] + self.seasons[series]

    def correlation_with_bridged(self) -> Floats:
        """`[target, predictor]`: of the one's anomalies with the other's, whose gaps count against it."""
        observed, bridged = ~np.isnan(self.standardised.anomalies), self.bridged.values
        power = observed.astype(float) @ (bridged**2).T  # over the target's rows
        return (bridged * observed) @ bridged.T / np.sqrt(power * power.diagonal()[:, None] + 1e-300)

    def design(self, terms: Terms, predictors: Predictors, spread: Floats) -> tuple[Design, Floats]:
        """The terms, and the share of each predictor's variance that is unknown at each row."""
        values, unknown = predictors.completed(self.bridged)
        return Design(terms, values, self.seasons[predictors.series], spread, self.calendar), unknown
