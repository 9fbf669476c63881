"""A record: its panels, and the way back from their estimates to a Dataset."""

import shlex
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.companions import SAMPLE, with_companions
from ocean_gapfill.cf.decoding import decode
from ocean_gapfill.cf.layouts import Layout
from ocean_gapfill.cf.places import site_coordinate
from ocean_gapfill.cf.quality import check_flags, flags_by_variable
from ocean_gapfill.cf.repeats import in_order
from ocean_gapfill.cf.roles import Assignment, assign_roles, companions_of, text
from ocean_gapfill.cf.rows import rebuilt, with_rows
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.labels import choose_series, listed, unknown_variable
from ocean_gapfill.core.panel import Fill, Panel, Series
from ocean_gapfill.record.assembly import Estimates, Request, Targets, assemble, decide, gaps_of
from ocean_gapfill.record.panels import MappedPanel, build_panels
from ocean_gapfill.record.policy import Gaps, Policy
from ocean_gapfill.record.provenance import with_provenance
from ocean_gapfill.sampling.timeline import Timeline, read_timeline


@dataclass(frozen=True)
class Record:
    """A Dataset as the estimators see it, and all that is needed to write their estimates back."""

    dataset: xr.Dataset  # decoded and orthogonal, with its absent rows added
    mapped_panels: tuple[MappedPanel, ...]
    layout: Layout | None
    settings: Settings
    timelines: tuple[Timeline, ...]
    roles: dict[str, Assignment]  # of the variables that run along time

    @property
    def panels(self) -> tuple[Panel, ...]:
        """One for each rate on each time axis. A series is a target wherever it was sampled at that rate."""
        return tuple(mapped.panel for mapped in self.mapped_panels)

    def times(self, panel: int = 0) -> np.ndarray:
        """The time stamps of a panel's rows."""
        mapped = self.mapped_panels[panel]
        slots, clock = mapped.targets[0].row_map.slots, mapped.timeline.clock
        if slots.sum() == len(mapped.panel.values):
            return self.dataset.variables[mapped.timeline.name].values[slots]
        return clock.stamps(np.round(mapped.panel.times * clock.day, 3 if clock.dated else 12))

    def gaps(self) -> Iterator[tuple[Series, Timeline, Gaps]]:
        """The gaps of each series that is a target."""
        for timeline, targets in self._targets_by_axis([None] * len(self.mapped_panels)):
            for column in timeline.columns:
                if own := targets.get(column.series.label):
                    yield column.series, timeline, gaps_of([target for target, _ in own], timeline)

    def check_request(self, variables: Sequence[str] | None = None, max_gap: Any = None) -> None:
        """Refuse what `filled` would refuse, before the work of fitting."""
        for name in dict.fromkeys(series.variable for series in self.wanted(variables)):
            flag = f"{name}_fill_flag"
            if flag in text(self.dataset.variables[name], "ancillary_variables").split() and flag not in self.dataset:
                raise InputError(
                    f"{name} was filled before, and without {flag} its estimates would pass for observations. "
                    f"Give the whole result. If it holds observations only, delete its attribute ancillary_variables."
                )
        if max_gap is not None:
            for mapped in self.mapped_panels:
                mapped.timeline.clock.duration(max_gap, "max_gap")

    def filled(
        self,
        fills: Sequence[Fill | None],
        variables: Sequence[str] | None = None,
        max_gap: Any = None,
        extrapolate: bool = False,
        level: float = 0.95,
        provenance: Mapping[str, Any] | None = None,
        since: Any = None,
    ) -> xr.Dataset:
        """The record with the estimates that the gap policy admits, from one Fill for each panel that is wanted."""
        ds = self.dataset
        changed = self._changed_variables(fills, self.wanted(variables), max_gap, extrapolate, level)
        carried = {name: variable.copy() for name, variable in ds.variables.items() if name not in changed}
        result = rebuilt(ds, carried | changed)

        choices = {
            **(provenance or {}),
            "level": level,
            "max_gap": max_gap,
            "extrapolate": bool(extrapolate),
            "variables": None if variables is None else shlex.join(np.ravel(variables)),
            "since": None if since is None else str(since),
        }
        result.attrs = with_provenance(ds.attrs, choices, self.settings)
        return self._in_given_layout(result, since)

    def rows_since(self, since: Any) -> dict[str, slice]:
        """The rows from a user's time onward, by dimension of time."""
        rows, is_any_left = {}, False
        for timeline in self.timelines:
            first = int(np.searchsorted(timeline.times, timeline.clock.period(since)[0]))
            rows[timeline.dim] = slice(first, None)
            is_any_left |= first < len(timeline.times)
        if not is_any_left:
            last = max(timeline.times[-1] for timeline in self.timelines)
            raise InputError(
                f"The record ends at {self.timelines[0].clock.show(last)}, so nothing is left since {since}."
            )
        return rows

    def wanted(self, variables: Sequence[str] | None) -> list[Series]:
        """The series to fill that `variables` names, in the order of the Dataset."""
        order = {name: position for position, name in enumerate(self.dataset.variables)}
        targets = {
            target.column.series.label: target.column.series
            for mapped in self.mapped_panels
            for target in mapped.targets
        }
        series = sorted(targets.values(), key=lambda series: order[series.variable])
        fillable = [each.variable for each in series]
        for name in () if variables is None else np.ravel(variables):
            if name in self.dataset.variables and name not in fillable:
                raise InputError(
                    f"{name} is not filled: it is a predictor, or is carried along as flags, positions and counters "
                    f"are. Choose from: {listed(fillable)}; or name it in the setting quantities."
                )
        return choose_series(series, variables)

    def wanted_panels(self, variables: Sequence[str] | None) -> list[int]:
        """The positions of the panels in which those series are filled."""
        labels = {series.label for series in self.wanted(variables)}
        return [
            index
            for index, mapped in enumerate(self.mapped_panels)
            if any(target.column.series.label in labels for target in mapped.targets)
        ]

    def _changed_variables(
        self, fills: Sequence[Fill | None], wanted: list[Series], max_gap: Any, extrapolate: bool, level: float
    ) -> dict[Hashable, xr.Variable | None]:
        """Each filled variable and its companions. None removes what an earlier fill left."""
        ds = self.dataset
        draws = max((len(fill.samples) for fill in fills if fill and fill.samples is not None), default=0)
        changed = _without_old_draws(ds) if draws else {}
        for timeline, targets in self._targets_by_axis(fills):
            policy = Policy.of(timeline.clock, max_gap, extrapolate, self.settings.leave_periods)
            panels = [mapped.panel for mapped in self.mapped_panels if mapped.timeline is timeline]
            request = Request({series.label for series in wanted}, decide(timeline, targets, panels, policy), draws)
            one_of_each_variable = {series.variable: series for series in wanted if series.label in targets}
            for name, series in one_of_each_variable.items():
                parts = assemble(ds, name, timeline, targets, request)
                full_circle = targets[series.label][0].target.column.full_circle if series.circular else None
                changed |= dict.fromkeys(companions_of(name, ds.variables))
                changed |= with_companions(name, ds.variables[name], parts, level, full_circle).items()
        return changed

    def _in_given_layout(self, result: xr.Dataset, since: Any) -> xr.Dataset:
        """The rows that are asked for, ragged again if the record was."""
        layout = self.layout
        if since is not None:
            result = result.isel(self.rows_since(since))
            if layout:
                is_kept = layout.times >= self.timelines[0].clock.period(since)[0]
                layout = replace(layout, times=np.where(is_kept, layout.times, np.nan))
        return layout.pack(result) if layout else result

    def _targets_by_axis(self, fills: Sequence[Fill | None]) -> list[tuple[Timeline, Targets]]:
        """Each time axis, with its series' places in the panels."""
        by_dim: dict[str, tuple[Timeline, Targets]] = {}
        for mapped, fill in zip(self.mapped_panels, fills, strict=True):
            _, targets = by_dim.setdefault(mapped.timeline.dim, (mapped.timeline, {}))
            for target in mapped.targets:
                targets.setdefault(target.column.series.label, []).append(Estimates(target, fill))
        return list(by_dim.values())


def read_record(
    data: xr.Dataset | xr.DataArray | Record, settings: Settings | None = None, regrid: bool = True
) -> Record:
    """Read a Dataset as panels. Without `regrid`, each row is one step, whatever its time, and none is added."""
    if isinstance(data, Record):  # read already, with its settings
        return data
    settings = checked_settings(settings)
    return record_of(decode(data, settings), settings, regrid)


def record_of(ds: xr.Dataset, settings: Settings, regrid: bool = True) -> Record:
    """`read_record`, for a Dataset that is decoded already."""
    layout = Layout.of(ds)
    ds = in_order(layout.unpack() if layout else ds, settings)

    axes = time_axes(ds)
    roles = {name: each for name, each in assign_roles(ds, axes, settings).items() if name not in axes.values()}
    names = {name: each.dim for name, each in roles.items() if each.is_measured}
    flags = flags_by_variable(ds, names, settings)
    check_flags(ds, flags, settings)
    timelines = []
    for dim, time in axes.items():
        if along := {name: flags[name] for name in names if names[name] == dim}:
            timelines.append(read_timeline(ds, dim, time, along, settings, regrid))
    _check_names(settings, ds, list(names), timelines)

    latitude = site_coordinate(ds, "latitude") if settings.latitude is None else float(settings.latitude)
    if not (mapped_panels := build_panels(timelines, settings, latitude)):
        raise InputError("Every variable is a predictor, so there is nothing to fill. Take one out of that setting.")
    for timeline in timelines:
        if len(timeline.times) > ds.sizes[timeline.dim]:
            ds = with_rows(ds, timeline.dim, timeline.name, timeline.times)
    return Record(ds, mapped_panels, layout, settings, tuple(timelines), roles)


def checked_settings(settings: Settings | None) -> Settings:
    if not isinstance(settings, Settings | None):
        raise InputError(
            f"The settings are a {type(settings).__name__}. Give Settings(...) or Settings.from_mapping(...)."
        )
    return settings or Settings()


def _check_names(settings: Settings, ds: xr.Dataset, measured: list[str], timelines: list[Timeline]) -> None:
    """A misspelt name in the settings would otherwise do nothing, in silence."""
    labels = {column.series.label for timeline in timelines for column in timeline.columns}
    for name in sorted(settings.names() - labels - set(ds.variables)):
        is_ignored_series = name in settings.ignore and name.partition("[")[0] in measured  # it has no column
        if not is_ignored_series:
            raise unknown_variable(name, [*measured, *sorted(labels)], ", which the settings name")


def _without_old_draws(ds: xr.Dataset) -> dict[Hashable, xr.Variable | None]:
    """Draws of different runs are not joint, and may differ in number."""
    along = [name for name, variable in ds.variables.items() if SAMPLE in variable.dims]
    if any(name != SAMPLE and not str(name).endswith("_samples") for name in along):
        raise InputError(f"The record has a dimension {SAMPLE!r}, which the draws need. Rename it first.")
    return dict.fromkeys(along)
