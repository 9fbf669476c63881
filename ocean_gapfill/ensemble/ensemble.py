"""Methods fitted to a panel, blended and calibrated on values hidden from it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ocean_gapfill.core.panel import Floats, Panel, Series
from ocean_gapfill.core.progress import track
from ocean_gapfill.core.runs import runs
from ocean_gapfill.ensemble.blend import Blend, SeriesEstimate, normal_scores
from ocean_gapfill.ensemble.calibration import PRIOR_SHAPE, Calibration, HiddenErrors, fit_shapes, fit_sizes
from ocean_gapfill.ensemble.cells import MissingCells
from ocean_gapfill.ensemble.draws import error_scores
from ocean_gapfill.ensemble.holdout import hold_out
from ocean_gapfill.ensemble.holdout_fit import HoldoutFit, pooled
from ocean_gapfill.ensemble.prediction import Prediction, SeriesErrors
from ocean_gapfill.ensemble.stacking import fit_stacking
from ocean_gapfill.ensemble.volatility import Volatility
from ocean_gapfill.methods import AUTO, BASELINES, Bridge, Dynamic, Kriging, Regression
from ocean_gapfill.methods.kriging import smooth_series
from ocean_gapfill.methods.protocol import Estimate, Fitted, Method
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.physics.instruments import instruments
from ocean_gapfill.transforms.channels import Channels, angle_of, joined
from ocean_gapfill.transforms.marginal import Marginal
from ocean_gapfill.validation.criteria import errors

CLIMATOLOGY = 0.9  # of the variance about the usual cycle: an estimate with more error than this adds little to it
HOLDOUT_CELLS, MOST_HOLDOUTS = 40_000, 4  # a small record has few gaps to give in one holdout
FEWEST_FOR_A_NETWORK = 100  # observations
DEEPEST_CELLS = 0.7  # the quantile of distance from which cells show what an outage leaves unexplained
# The regression's expected share beside the network's, at each distance into a gap.
REGRESSION_SHARE = np.array([0.0, 0.1, 0.35, 0.6, 0.65])


@dataclass(frozen=True)
class Ensemble:
    series: tuple[Series, ...]
    step: float
    constraints: Constraints
    blend: Blend | None = None  # none where no series has anything to learn from
    calibrations: tuple[Calibration, ...] = ()  # one for each series that has channels
    names: tuple[str, ...] = ()  # of the members
    hidden_values: int = 0  # on which the members were weighed and the bands calibrated
    longest_hidden: int = 0  # steps
    climatology: float = CLIMATOLOGY

    @property
    def members(self) -> tuple[Fitted, ...]:
        return self.blend.members if self.blend else ()

    def predict(self, panel: Panel) -> Prediction:
        estimates = self.blend.member_estimates(panel) if self.blend else []
        blended = list(self.blend.combine(panel, estimates)) if self.blend else []
        return self.finish(panel, estimates, blended)

    def finish(self, panel: Panel, estimates: Sequence[Estimate], blended: Sequence[SeriesEstimate]) -> Prediction:
        """Give the blend's estimates their errors, and bring both in line with the physics."""
        value = panel.values.copy(order="F")
        unexplained = np.zeros_like(value)
        series_errors = []
        for estimate, calibration in zip(blended, self.calibrations, strict=True):
            at = estimate.cells.rows, estimate.column
            value[at], unexplained[at] = estimate.value, estimate.unexplained
            series_errors.append(self._errors(panel, estimate, calibration))
        for column in sorted(set(range(len(panel.series))) - {estimate.column for estimate in blended}):
            series_errors += _fill_unlearned(panel, column, value, unexplained)

        error = np.zeros_like(value)
        for each in series_errors:
            error[each.cells.rows, each.column] = each.standard_error
        self.constraints.reconcile(panel, value, error)
        for index, each in enumerate(series_errors):
            at = each.cells.rows, each.column
            unexplained[at] *= ((error[at] + 1e-150) / (each.standard_error + 1e-150)) ** 2
            series_errors[index] = each._replace(size=error[at] / np.sqrt(each.shape.square))

        scores = partial(self._scores, panel, estimates, blended, series_errors)
        return Prediction(panel, value, unexplained > self.climatology, series_errors, self.constraints, scores)

    def _errors(self, panel: Panel, estimate: SeriesEstimate, calibration: Calibration) -> SeriesErrors:
        column, cells = estimate.column, estimate.cells
        night, dark_error = self.constraints.night(panel, column)
        factor = calibration.size.factor(calibration.size.terms(estimate.features, cells.distance))
        size = np.where(night[cells.rows], 0, estimate.own_error * factor)
        # An error measured on readings holds the sensor's own already, so that is a floor and no addend.
        floor = max(dark_error, panel.series[column].sensor_error or 0) / np.sqrt(calibration.shape.square)
        return SeriesErrors(column, cells, size.clip(floor), calibration.shape)

    def _scores(
        self,
        panel: Panel,
        estimates: Sequence[Estimate],
        blended: Sequence[SeriesEstimate],
        series_errors: Sequence[SeriesErrors],
        count: int,
        rng: np.random.Generator,
    ) -> Iterator[Floats]:
        if self.blend:
            yield from error_scores(self.blend, panel, estimates, blended, count, rng)
        for unlearned in series_errors[len(blended) :]:
            yield rng.standard_normal((count, len(unlearned.size)))


def fit_ensemble(
    panel: Panel, methods: tuple[Method, ...], seed: int, wanted: Collection[int] | None = None
) -> Ensemble:
    """Fit with some observations hidden, weigh and calibrate by the errors on those, and then fit to them all.

    If only some columns are `wanted`, the ensemble gives the same for those, but is not fit to fill the others.
    """
    automatic = methods == AUTO
    # A baseline stays what its name says, for it is there to be compared with.
    physical = not all(isinstance(method, BASELINES) for method in methods)
    channels = Channels.of(panel, with_speeds=physical, with_logarithms=automatic)
    ensemble = Ensemble(panel.series, panel.step, Constraints.of(panel) if physical else Constraints())
    if not channels.columns:
        return ensemble
    encoded = channels.encode(panel)
    smooth = smooth_series(encoded)
    if automatic and not any(smooth):
        methods = tuple(method for method in methods if not isinstance(method, Kriging))

    rng = np.random.default_rng(seed)
    fits = [
        HoldoutFit.of(panel, hidden, channels, methods, rng)
        for hidden in track(_holdouts(panel, channels), "Testing on hidden values")
    ]
    expected = _expected_shares(encoded, smooth, fits[0])
    stacking = fit_stacking(pooled([fit.member_errors(encoded.values, channels) for fit in fits]), expected)
    if automatic:
        stacking, kept = stacking.pruned(expected.sum(axis=2) > 0)
        fits = [fit.only(kept) for fit in fits]

    if wanted is not None:
        encoded = _filling_only(ensemble.constraints.bearing_on(wanted), encoded, channels)
    members, anomalies = fits[0].refit(encoded, rng)
    marginals = tuple(Marginal.of(panel.values[:, column]) for column in channels.columns)
    scores = normal_scores(panel, channels, marginals)
    volatility = Volatility.fit(panel, anomalies.standardise(encoded).anomalies, scores, channels)
    blend = Blend(channels, members, stacking, anomalies, volatility, marginals)
    hidden_runs = [np.diff(runs(column), axis=0) for fit in fits for column in fit.hidden.T]
    return replace(
        ensemble,
        blend=blend,
        calibrations=_calibrate(ensemble, blend, panel, fits),
        names=tuple(method.name for method in fits[0].methods),
        hidden_values=sum(int(lengths.sum()) for lengths in hidden_runs),
        longest_hidden=max(int(lengths.max(initial=0)) for lengths in hidden_runs),
    )


def _filling_only(columns: Collection[int], encoded: Panel, channels: Channels) -> Panel:
    """The same channels, with those of all other columns marked as predictors."""
    series = list(encoded.series)
    for column, parts in zip(channels.columns, channels.parts, strict=True):
        for part in parts if column not in columns else ():
            series[part] = replace(series[part], predictor_only=True)
    return replace(encoded, series=tuple(series))


def _holdouts(panel: Panel, channels: Channels) -> list[np.ndarray]:
    """What is hidden does not depend on the seed, or the weights and the width of every band would."""
    rng = np.random.default_rng(0)
    observed = ~np.isnan(panel.values)
    # Instruments in the order of their channels, so that the order of the variables does not matter either.
    rank = {column: index for index, column in enumerate(channels.columns) if not panel.series[column].exogenous}
    ranked = sorted(sorted(rank[column] for column in group if column in rank) for group in instruments(panel))
    groups = [[channels.columns[index] for index in group] for group in ranked if group]
    count = np.clip(HOLDOUT_CELLS // (len(observed) * len(channels.columns)), 1, MOST_HOLDOUTS)
    return [hold_out(observed, groups, rng) for _ in range(count)]


def _expected_shares(encoded: Panel, smooth: Sequence[bool], fit: HoldoutFit) -> Floats:
    """`[channel, member, distance]`, before any evidence. A network needs more observations than a bridge."""
    counts = np.isfinite(encoded.values).sum(axis=0)
    favourite = np.where(smooth, Kriging.name, np.where(counts < FEWEST_FOR_A_NETWORK, Bridge.name, Dynamic.name))
    names = np.array([method.name for method in fit.methods])
    is_favourite = (favourite[:, None] == names)[:, :, None]
    regression_share = np.zeros((len(counts), 1, len(REGRESSION_SHARE)))
    if regression := fit.regression:
        # Only the regression reads the references, so the more they explain, the less the others have to add.
        from_references = regression.explained_by(np.array([series.exogenous for series in encoded.series]))
        regression_share += 1 - (1 - REGRESSION_SHARE) * (1 - from_references[:, None, None]) ** 2
    return is_favourite * (1 - regression_share) + (names == Regression.name)[:, None] * regression_share


def _calibrate(ensemble: Ensemble, blend: Blend, truth: Panel, fits: Sequence[HoldoutFit]) -> tuple[Calibration, ...]:
    """The size of the errors comes from the blend's estimates, and their shape from those that are finally returned."""
    blended = [list(blend.combine(fit.left, fit.estimates)) for fit in fits]
    nights = [ensemble.constraints.night(truth, column)[0] for column in blend.channels.columns]

    def hidden_errors(estimates: Sequence[Sequence[SeriesEstimate]]) -> list[HiddenErrors]:
        return pooled(
            [
                [fit.errors_of(each, truth, night) for each, night in zip(of_fit, nights, strict=True)]
                for fit, of_fit in zip(fits, estimates, strict=True)
            ]
        )

    sizes = fit_sizes(hidden_errors(blended))
    sized = replace(ensemble, blend=blend, calibrations=tuple(Calibration(size, PRIOR_SHAPE) for size in sizes))
    final = []
    for fit, estimates in zip(fits, blended, strict=True):
        prediction = sized.finish(fit.left, fit.estimates, estimates)
        final.append(
            [
                each._replace(value=prediction.value[each.cells.rows, each.column], own_error=finished.size)
                for each, finished in zip(estimates, prediction.errors, strict=False)
            ]
        )
    calibrations = list(map(Calibration, sizes, fit_shapes(hidden_errors(final))))

    anomalies = blend.anomalies.standardise(blend.channels.encode(truth)).anomalies
    for index, (estimate, parts) in enumerate(zip(blended[0], blend.channels.parts, strict=True)):
        if len(parts) == 1 and len(distance := estimate.cells.distance):
            unexplained = estimate.unexplained[distance >= np.quantile(distance, DEEPEST_CELLS)].mean()
            calibrations[index] = calibrations[index].with_outages_like(anomalies[parts[0]], unexplained)
    return tuple(calibrations)


def _fill_unlearned(panel: Panel, column: int, value: Floats, unexplained: Floats) -> list[SeriesErrors]:
    """A series that was constant or nearly empty: straight lines, as uncertain as its few readings are apart."""
    values, series = panel.values[:, column], panel.series[column]
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    cells, constant = MissingCells.of(panel, column), np.ptp(known) == 0
    if series.circular and not constant:
        line = angle_of(joined(np.sin(np.radians(values))), joined(np.cos(np.radians(values))))
    else:
        line = joined(values)
    value[cells.rows, column] = line[cells.rows]
    unexplained[cells.rows, column] = not constant
    error = max(np.ptp(errors(known[0], known, series.circular)), series.sensor_error or 0)
    return [SeriesErrors(column, cells, np.full(len(cells.rows), error / np.sqrt(PRIOR_SHAPE.square)), PRIOR_SHAPE)]
