"""Methods fitted to a panel, blended and calibrated on values hidden from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Panel, Series
from ocean_gapfill.core.progress import track
from ocean_gapfill.ensemble.blend import fit_blend
from ocean_gapfill.ensemble.calibration import UNCALIBRATED, Calibration, calibrate
from ocean_gapfill.ensemble.committee import Committee
from ocean_gapfill.ensemble.context import Places, Weather
from ocean_gapfill.ensemble.prediction import Prediction, Spread
from ocean_gapfill.ensemble.rehearsal import Rehearsal, pooled
from ocean_gapfill.methods import AUTO, BASELINES, Bridge
from ocean_gapfill.methods.dynamic import Dynamic, FittedDynamic
from ocean_gapfill.methods.kriging import Kriging, smooth_series
from ocean_gapfill.methods.protocol import Fitted, Method, Resumable
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.transforms.anomalies import Anomalies
from ocean_gapfill.transforms.channels import Channels, angle_of, joined
from ocean_gapfill.validation.criteria import errors

REHEARSED_CELLS, MOST_REHEARSALS = 40_000, 4  # a small record has few gaps to give in one rehearsal
FEWEST_FOR_A_NETWORK = 100  # observations


@dataclass(frozen=True)
class Ensemble:
    series: tuple[Series, ...]
    step: float
    constraints: Constraints
    committee: Committee | None  # none where no series has anything to learn from
    calibrations: tuple[Calibration, ...]
    names: tuple[str, ...]  # of the members

    @property
    def members(self) -> tuple[Fitted, ...]:
        return self.committee.members if self.committee else ()

    def predict(self, panel: Panel) -> Prediction:
        value, climatology = panel.values.copy(order="F"), np.zeros_like(panel.values, bool)
        spreads = list(self._learned(panel, value, climatology))
        for column in sorted(set(range(len(panel.series))) - {spread.column for spread in spreads}):
            spreads += _unlearned(panel, column, value, climatology)
        error = np.zeros_like(value)
        for column, places, size, calibration in spreads:
            error[places.rows, column] = size * np.sqrt(calibration.square)
        self.constraints.reconcile(panel, value, error)
        spreads = [s._replace(size=error[s.places.rows, s.column] / np.sqrt(s.calibration.square)) for s in spreads]
        scores = partial(self._scores, panel, spreads)
        return Prediction(panel, value, climatology, spreads, self.constraints, scores)

    def _learned(self, panel: Panel, value: Floats, climatology: Mask) -> Iterator[Spread]:
        """Write the blend's estimates into `value` and `climatology`, and yield their errors."""
        opinions = self.committee.opinions(panel) if self.committee else ()
        for opinion, calibration in zip(opinions, self.calibrations, strict=True):
            column, rows = opinion.column, opinion.places.rows
            night, dark_error = self.constraints.night(panel, column)
            # An error measured on readings holds the sensor's own already, so that is a floor and no addend.
            floor = max(dark_error, panel.series[column].sensor_error or 0) / np.sqrt(calibration.square)
            size = np.where(night[rows], 0, calibration.size(opinion.own_error, opinion.features)).clip(floor)
            value[rows, column], climatology[rows, column] = opinion.value, opinion.climatology
            yield Spread(column, opinion.places, size, calibration)

    def _scores(
        self, panel: Panel, spreads: Sequence[Spread], count: int, rng: np.random.Generator
    ) -> Iterator[Floats]:
        if self.committee:
            yield from self.committee.scores(panel, count, rng)
        for spread in spreads[len(self.calibrations) :]:
            yield rng.standard_normal((count, len(spread.size)))


def fit_ensemble(panel: Panel, methods: tuple[Method, ...], seed: int) -> Ensemble:
    """Rehearse with some observations hidden, weigh and calibrate by the errors on those, then fit to them all."""
    rng = np.random.default_rng(seed)
    # A baseline stays what its name says, for it is there to be compared with.
    physical = not all(isinstance(method, BASELINES) for method in methods)
    channels, constraints = Channels.of(panel, physical), Constraints.of(panel) if physical else Constraints()
    if not channels.columns:
        return Ensemble(panel.series, panel.step, constraints, None, (), ())
    encoded, automatic = channels.encode(panel), methods == AUTO
    smooth = smooth_series(encoded)
    if automatic and not any(smooth):
        methods = tuple(method for method in methods if not isinstance(method, Kriging))

    rounds = range(int(np.clip(REHEARSED_CELLS // encoded.values.size, 1, MOST_REHEARSALS)))
    rehearsals = [Rehearsal.of(panel, channels, methods, rng) for _ in track(rounds, "Testing on hidden values")]
    contests = pooled([rehearsal.contests(encoded.values, channels) for rehearsal in rehearsals])
    favourite = _favourites(encoded, smooth, methods)
    blend = fit_blend(contests, favourite)
    if automatic:
        blend, kept = blend.pruned(favourite)
        methods, rehearsals = tuple(methods[index] for index in kept), [each.only(kept) for each in rehearsals]

    members = tuple(
        rehearsed.refit(encoded, rng) if isinstance(rehearsed, Resumable) else method.fit(encoded, rng)
        for method, rehearsed in zip(methods, rehearsals[0].members, strict=True)
    )
    anomalies = members[0].anomalies if isinstance(members[0], FittedDynamic) else Anomalies.fit(encoded)
    weather = Weather.fit(panel, anomalies.standardise(encoded)[0], channels)
    committee = Committee(channels, members, blend, anomalies, weather)
    trials = pooled([rehearsal.trials(panel, committee, constraints) for rehearsal in rehearsals])
    names = tuple(method.name for method in methods)
    return Ensemble(panel.series, panel.step, constraints, committee, calibrate(trials), names)


def _favourites(encoded: Panel, smooth: Sequence[bool], methods: Sequence[Method]) -> Mask:
    """`[channel, member]`: who is expected to win. A network needs more observations than a bridge to be learned."""
    counts = np.isfinite(encoded.values).sum(axis=0)
    kinds = np.where(smooth, Kriging.name, np.where(counts < FEWEST_FOR_A_NETWORK, Bridge.name, Dynamic.name))
    return kinds[:, None] == [method.name for method in methods]


def _unlearned(panel: Panel, column: int, value: Floats, climatology: Mask) -> list[Spread]:
    """A series that was constant or nearly empty: straight lines, as uncertain as its few readings are apart."""
    values, series = panel.values[:, column], panel.series[column]
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    places, angle = Places.of(np.isnan(values)), np.radians(values)
    turning = series.circular and np.ptp(known) > 0
    line = angle_of(joined(np.sin(angle)), joined(np.cos(angle))) if turning else joined(values)
    error = max(np.ptp(errors(known[0], known, series.circular)), series.sensor_error or 0)
    value[places.rows, column], climatology[places.rows, column] = line[places.rows], np.ptp(known) > 0
    return [Spread(column, places, np.full(len(places.rows), error / np.sqrt(UNCALIBRATED.square)), UNCALIBRATED)]
