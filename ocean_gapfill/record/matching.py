"""A record that a saved model was not fitted on: which of its series the model knows, and under what names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import xarray as xr

from ocean_gapfill.cf.decoding import with_missing_blanked
from ocean_gapfill.cf.providers import MODERN_NAMES
from ocean_gapfill.cf.settings import Settings, setting_for
from ocean_gapfill.cf.units import same_units
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.labels import listed
from ocean_gapfill.core.panel import Fill, Floats, Panel, Series
from ocean_gapfill.ensemble.ensemble import Ensemble
from ocean_gapfill.record.record import Record, record_of

SAME_STEP = 1e-3  # relative


@dataclass(frozen=True)
class Pairing:
    """One of a record's panels, with the columns of the ensemble that fills it."""

    ensemble: Ensemble
    panel: Panel
    sources: tuple[int | None, ...]  # each column's own in the record's panel; None where the record lacks it
    given: Panel

    @classmethod
    def of(cls, ensemble: Ensemble, given: Panel, names: dict[str, str], settings: Settings) -> "Pairing":
        """`names` has the model's label for each of the record's that it knows."""
        columns = {names[label]: column for column, label in enumerate(given.labels) if label in names}
        sources = tuple(columns.get(known.label) for known in ensemble.series)
        values = np.full((len(given.values), len(sources)), np.nan)
        series = list(ensemble.series)
        for column, source in enumerate(sources):
            if source is not None:
                values[:, column] = given.values[:, source]
                series[column] = _as_known(given.series[source], series[column], values[:, column], settings)
        vouched = tuple((names[label], first, last) for label, first, last in given.vouched if label in names)
        return cls(ensemble, replace(given, values=values, series=tuple(series), vouched=vouched), sources, given)

    @property
    def labels(self) -> list[str]:
        """The record's label for each column."""
        return ["" if source is None else self.given.labels[source] for source in self.sources]

    def restored(self, fill: Fill) -> Fill:
        """The fill in the columns of the record's panel. Those that the ensemble lacks get no estimates."""
        if self.sources == tuple(range(len(self.given.series))):
            return fill
        columns = [column for column, source in enumerate(self.sources) if source is not None]

        def restore(part: np.ndarray) -> np.ndarray:
            blank = np.full((*part.shape[:-1], len(self.given.series)), False if part.dtype == bool else np.nan)
            blank[..., [source for source in self.sources if source is not None]] = part[..., columns]
            return blank

        return Fill._make(None if part is None else restore(part) for part in fill)


@dataclass(frozen=True)
class Match:
    record: Record  # with an empty variable for each that it lacked
    pairings: tuple[Pairing | None, ...]  # for each panel; None where the model knows none of its series
    new: tuple[str, ...]  # labels that the model does not know
    absent: tuple[str, ...]  # the model's labels that the record lacked

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.absent:
            notes.append(f"The record lacks {listed(self.absent)}. That is one more gap, which --extrapolate fills.")
        if self.new:
            notes.append(f"The model was not fitted on {listed(self.new)}, which is passed through unfilled.")
        return notes


def match(record: Record, ensembles: Sequence[Ensemble]) -> Match:
    """Pair a record's panels with a model's ensembles, or say why they do not belong together."""
    known = {series.label: series for ensemble in ensembles for series in ensemble.series}
    names = _model_labels(record, known)
    if not names:
        raise InputError(f"The record has none of the model's series: {listed(list(known))}. Fit a model to it.")
    filled = {series.label for ensemble in ensembles for series in ensemble.series if not series.predictor_only}
    absent = [series for label, series in known.items() if label not in names.values() and not series.exogenous]
    original = record.dataset
    record = _as_fitted(record, [each for each in absent if each.label in filled], known, names)
    names, given = _model_labels(record, known), _series_of(record)
    absent = [each for each in absent if each.label not in names.values() or each.variable not in original.variables]
    for label, known_label in names.items():
        _check_alike(given[label], known[known_label])
    pairings = tuple(_pairing(panel, ensembles, names, record.settings) for panel in record.panels)
    new = tuple(label for label, series in given.items() if label not in names and not series.exogenous)
    return Match(record, pairings, new, tuple(series.label for series in absent))


def _series_of(record: Record) -> dict[str, Series]:
    return {series.label: series for panel in record.panels for series in panel.series}


def _model_labels(record: Record, known: dict[str, Series]) -> dict[str, str]:
    """For each series that the model knows: the same label, or else the provider's older or newer name for it."""

    def modern(series: Series) -> tuple[str, str]:
        return MODERN_NAMES.get(series.variable, series.variable), series.place

    given = _series_of(record)
    names = {label: label for label in given if label in known}
    unmatched = {modern(series): label for label, series in known.items() if label not in given}
    for label, series in given.items():
        if label not in names and modern(series) in unmatched:
            names[label] = unmatched.pop(modern(series))
    return names


def _as_fitted(record: Record, absent: Sequence[Series], known: dict[str, Series], names: dict[str, str]) -> Record:
    """The record with an empty variable for each absent one, read as the fit read it where one week misleads."""
    ds, dim = record.dataset, record.mapped_panels[0].timeline.dim
    empty = {
        series.variable: xr.Variable(
            dim, np.full(ds.sizes[dim], np.nan), {"units": series.units} if series.units else {}
        )
        for series in absent
        if not series.place and series.variable not in ds.variables and record.layout is None
    }
    directions = {series.variable for series in absent if series.circular and series.variable in empty}
    for label, series in _series_of(record).items():
        if label in names and known[names[label]].circular and not series.circular:
            directions.add(series.variable)
    passed_over = {
        series.variable: series.quantity
        for series in absent
        if series.variable in record.roles and not record.roles[series.variable].is_measured
        if ds.variables[series.variable].dtype.kind in "fiu" and series.variable not in record.settings.ignore
    }
    directions |= {series.variable for series in absent if series.circular and series.variable in passed_over}
    if not (empty or directions or passed_over):
        return record
    settings = replace(
        record.settings,
        directions=(*record.settings.directions, *sorted(directions)),
        quantities={**passed_over, **record.settings.quantities},
    )
    settled = [name for name, each in record.roles.items() if each.is_measured]
    ds = with_missing_blanked(ds.assign(empty), settings, settled)
    return replace(record_of(ds, settings), layout=record.layout, settings=record.settings)


def _as_known(given: Series, known: Series, values: Floats, settings: Settings) -> Series:
    """One week's values say little of a series' nature. So the model's word stands, unless the user has spoken."""
    is_bounded = setting_for(settings.bounds, given.label, given.variable) is not None
    is_total = known.running_total or not {given.label, given.variable}.isdisjoint(settings.running_totals)
    lower = given.lower if is_bounded or (values < known.lower).any() else known.lower
    upper = given.upper if is_bounded or (values > known.upper).any() else known.upper
    return replace(given, label=known.label, lower=lower, upper=upper, running_total=is_total)


def _check_alike(given: Series, known: Series) -> None:
    if not same_units(given.units, known.units):
        raise InputError(
            f"{given.label} is in {given.units!r} in the record, but was in {known.units!r} when the model was "
            "fitted. Convert it, or fit again."
        )
    if given.circular != known.circular:
        raise InputError(f"{given.label} is a direction in the record, but was none when the model was fitted.")


def _pairing(panel: Panel, ensembles: Sequence[Ensemble], names: dict[str, str], settings: Settings) -> Pairing | None:
    """The ensemble at the panel's time step that has the most of its series to fill."""
    has_readings = np.isfinite(panel.values).sum(axis=0) > 0
    targets = [
        (names.get(s.label), read) for s, read in zip(panel.series, has_readings, strict=True) if not s.predictor_only
    ]
    wanted = {label for label, _ in targets if label}
    needed = {label for label, read in targets if label and read}  # an empty series has no time step of its own

    def merit(ensemble: Ensemble) -> tuple[bool, int]:
        shared = [series for series in ensemble.series if series.label in wanted]
        same_step = bool(np.isclose(ensemble.step, panel.step, rtol=SAME_STEP))
        return same_step and needed <= {series.label for series in shared}, sum(2 - s.predictor_only for s in shared)

    ensemble = max(ensembles, key=merit)
    if wanted and merit(ensemble)[0]:
        return Pairing.of(ensemble, panel, names, settings)
    if not needed:
        return None
    given, fitted = (timedelta(seconds=round(86400 * s)) if panel.dated else s for s in (panel.step, ensemble.step))
    raise InputError(
        f"The time step of {listed(sorted(needed))} is {given} in the record, but was {fitted} when the model was "
        "fitted. Resample the record, or fit again."
    )
