"""Join the outside series that help to a record's panels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import xarray as xr

from ocean_gapfill.cf.units import conversion
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Panel
from ocean_gapfill.record.reference_use import ReferenceUse, point_name, uses_in
from ocean_gapfill.record.resampling import resample
from ocean_gapfill.references.grids import SAME_POINT_KM
from ocean_gapfill.references.positions import Position
from ocean_gapfill.references.selection import MOST_ROWS, Candidates, Help, choose
from ocean_gapfill.references.series import Origin, OutsideSeries
from ocean_gapfill.references.sites import SAME_NAME_KM, WATCH_CIRCLE_KM
from ocean_gapfill.sampling.schedule import Grid
from ocean_gapfill.screen.screening import Screening

LONGEST_TRIAL_STEP = 1 / 24  # days: a fast record is averaged for the choice, but no further than resolves the tides


@dataclass(frozen=True)
class References:
    """The series that references and neighbours offer to one record. `open_references` makes it."""

    origins: tuple[Origin, ...] = ()  # of all that were given, each once
    offered: tuple[OutsideSeries, ...] = ()
    positions: tuple[Position, ...] = ()  # of the record's stations
    _candidates: dict[tuple[float, float, int], Candidates] = field(default_factory=dict, repr=False, compare=False)

    def __add__(self, other: "References") -> "References":
        return References(self.origins + other.origins, self.offered + other.offered, self.positions or other.positions)

    def of_kinds(self, kinds: Collection[str]) -> "References":
        origins = tuple(origin for origin in self.origins if origin.kind in kinds)
        return References(origins, tuple(each for each in self.offered if each.origin.kind in kinds), self.positions)

    def inform(self, panel: Panel) -> Panel:
        """The panel with the series that help it as its last columns. Only its own values decide which."""
        return self._joined(panel, self._choose(panel))

    def inform_all(self, screenings: Sequence[Screening]) -> tuple[list[Screening], tuple[ReferenceUse, ...]]:
        """The same for each of a record's screened panels, with an account of what was chosen."""
        choices = [self._choose(screening.trusted) if self.offered else {} for screening in screenings]
        helps: dict[int, dict[str, Help]] = {}
        for chosen in choices:
            helps |= {index: own | helps.get(index, {}) for index, own in chosen.items()}
        informed = [
            replace(screening, given=self._joined(screening.given, {index: helps[index] for index in chosen}))
            for screening, chosen in zip(screenings, choices, strict=True)
        ]
        uses = [self._use(self.offered[index], own) for index, own in helps.items()]
        helpful = {use.reference for use in uses}
        uses += [ReferenceUse(each.reference, each.kind) for each in self.origins if each.reference not in helpful]
        return informed, tuple(uses)

    def inform_as_before(self, screening: Screening, uses: Sequence[ReferenceUse]) -> Screening:
        """Enter the series that a model was fitted on into the empty columns that its panel has for them."""
        panel, by_label = screening.given, {use.label: use for use in uses if use.variable}
        if by_label.keys().isdisjoint(panel.labels):
            return screening
        values = panel.values.copy()
        for column, label in enumerate(panel.labels):
            if label in by_label:
                values[:, column] = self._find(by_label[label]).on_rows_of(panel, by_label[label].lag)
        return replace(screening, given=panel.with_values(values))

    def to_draw(self, filled: xr.Dataset) -> dict[str, xr.DataArray]:
        """The series that informed a result, by label, each on its own times."""
        drawn = {}
        for use in uses_in(filled):
            if use.variable and self._matches(use):
                found = self._find(use)
                attrs: dict[str, str | float] = {"units": use.units, "long_name": use.label}
                if found.series.circular:
                    attrs |= {"units": "degree", "full_circle": 360.0}
                times = {"time": found.clock.stamps(found.times)}
                drawn[use.label] = xr.DataArray(found.values, times, "time", use.label, attrs)
        return drawn

    def _choose(self, panel: Panel) -> dict[int, dict[str, Help]]:
        if not self.offered:
            return {}
        trial = _averaged(panel)
        grid = (trial.start, trial.step, len(trial.values))
        if grid not in self._candidates:  # they hold nothing of the record's values, so every trial can share them
            series = ((each.series, each.on_rows_of(trial)) for each in self.offered)
            variables = [f"{each.series.label} of {each.origin.reference}" for each in self.offered]
            self._candidates[grid] = Candidates.of(trial, series, variables)
        return choose(trial, self._candidates[grid])

    def _joined(self, panel: Panel, chosen: dict[int, dict[str, Help]]) -> Panel:
        if not chosen:
            return panel
        columns = [self.offered[index].on_rows_of(panel, _lag(helps)) for index, helps in chosen.items()]
        series = [self.offered[index].as_predictor() for index in chosen]
        return replace(panel, values=np.column_stack([panel.values, *columns]), series=(*panel.series, *series))

    def _use(self, chosen: OutsideSeries, helps: dict[str, Help]) -> ReferenceUse:
        reference, kind, point, station = chosen.origin
        distances = [round(float(position.distance_to(*point)), 1) for position in self.positions] if point else []
        return ReferenceUse(
            reference,
            kind,
            variable=chosen.series.label,
            label=chosen.label,
            units=chosen.series.units,
            station=station,
            latitude=point.latitude if point else None,
            longitude=point.longitude if point else None,
            distance_km=min(distances, default=None),
            lag=_lag(helps),
            gains={label: round(each.gain, 3) for label, each in helps.items()},
        )

    def _matches(self, use: ReferenceUse) -> list[OutsideSeries]:
        """The series that could be the one used before. Next year's file has another name, so that counts last."""
        alike = [each for each in self.offered if each.series.label == use.variable and _same_place(each.origin, use)]
        return [each for each in alike if each.origin.reference == use.reference] or alike

    def _find(self, use: ReferenceUse) -> OutsideSeries:
        """The series that was used before, in the units that it had."""
        where = f" at {point_name(use.latitude, use.longitude)}" if use.kind == "grid" else ""
        needs = f"The model needs {use.variable}{where} from a reference like {use.reference}"
        matches = self._matches(use)
        if not matches:
            lack = "and none of those given has it for this record's time" if self.origins else "and none is given"
            raise InputError(f"{needs}, {lack}. Give it with --reference (references= in Python), or fit again.")
        if len(matches) > 1:
            raise InputError(f"{needs}, and several of those given have it. Give only one, or name it as before.")
        (found,) = matches
        if found.series.units == use.units or found.series.circular:
            return found
        if (scale := conversion(found.series.units, use.units)) is None:
            raise InputError(f"{needs} in {use.units!r}, not in {found.series.units!r}. Convert it, or fit again.")
        return replace(found, values=np.polyval(scale, found.values))


def _same_place(origin: Origin, use: ReferenceUse) -> bool:
    named = bool(origin.station and use.station)
    if named and origin.station.casefold() != use.station.casefold():
        return False
    if origin.point is None or use.latitude is None or use.longitude is None:
        return True
    tolerance = SAME_POINT_KM if use.kind == "grid" else SAME_NAME_KM if named else WATCH_CIRCLE_KM
    return bool(origin.point.distance_to(use.latitude, use.longitude) < tolerance)


def _lag(helps: dict[str, Help]) -> float:
    """A series is moved to suit the one that it helps most. The estimator's own lags serve the others."""
    return float(max(helps.values()).lag)


def _averaged(panel: Panel) -> Panel:
    """A long, fast record on a coarser grid, on which hundreds of candidates cost little."""
    rows = len(panel.values)
    factor = min(rows // (MOST_ROWS // 4), int(LONGEST_TRIAL_STEP / panel.step + 1e-6)) if panel.dated else 1
    if factor < 2:
        return panel
    grid, length = Grid(factor, (factor - 1) / 2), rows // factor

    def averaged(values: Floats, circular: bool) -> Floats:
        observed = np.flatnonzero(np.isfinite(values))
        return resample(observed.astype(float), values[observed], grid, length, circular)

    columns = [averaged(values, series.circular) for series, values in zip(panel.series, panel.values.T, strict=True)]
    start = panel.start + grid.centre * panel.step
    return replace(panel, values=np.column_stack(columns), start=start, step=factor * panel.step, redeployments=())
