"""Put the estimates of panels back on the rows of a variable."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.companions import Parts
from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.manual import manual_cells
from ocean_gapfill.cf.places import as_columns, from_columns
from ocean_gapfill.cf.quality import given_values, set_aside
from ocean_gapfill.core.panel import Fill, Floats, Integers, Panel
from ocean_gapfill.physics.instruments import instruments, strings
from ocean_gapfill.record.panels import Target
from ocean_gapfill.record.policy import Candidate, Gaps, Policy
from ocean_gapfill.sampling.columns import Column
from ocean_gapfill.sampling.timeline import Timeline


class Estimates(NamedTuple):
    """A series as the target of one panel, with that panel's fill if it has one."""

    target: Target
    fill: Fill | None


Targets = dict[str, list[Estimates]]  # by label, with one entry for each rate at which the series was sampled


class Decision(NamedTuple):
    """What the gap policy admits of one series."""

    rows: Integers  # of its gaps
    flags: Integers  # for each of those


class Request(NamedTuple):
    """What is to be written on one time axis."""

    labels: set[str]  # of the series to fill
    decisions: dict[str, Decision]  # by label
    draws: int


def decide(timeline: Timeline, targets: Targets, panels: Sequence[Panel], policy: Policy) -> dict[str, Decision]:
    """Put each instrument of a time axis to the gap policy. A series of several rates goes by its first panel."""
    decisions: dict[str, Decision] = {}
    for panel in panels:
        candidates = {
            column: _candidate(targets[series.label], timeline)
            for column, series in enumerate(panel.series)
            if not series.predictor_only and series.label in targets and series.label not in decisions
        }
        flags: dict[int, Integers] = {}
        parts = instruments(panel)
        for columns in (*parts, *strings(panel, parts)):
            if not (own := [column for column in columns if column in candidates]):
                continue
            members = [candidates[column] for column in own]
            if columns in parts:
                decided = policy.flags(members, timeline.times)
            else:
                decided = policy.string_flags(members, [flags[column] for column in own], timeline.times)
            flags.update(zip(own, decided, strict=True))
        for column, candidate in candidates.items():
            decisions[panel.series[column].label] = Decision(candidate.gaps.rows, flags[column])
    return decisions


def gaps_of(targets: Sequence[Target], timeline: Timeline) -> Gaps:
    """The gaps of a series, over all the rates at which it was sampled."""
    column = targets[0].column
    wanting = reduce(np.logical_or, (target.gaps for target in targets), column.rejected)
    return Gaps.of(column, wanting, timeline)


def assemble(ds: xr.Dataset, name: str, timeline: Timeline, targets: Targets, request: Request) -> Parts:
    """A variable's values, errors, band, flags, rejected values and draws, each in the variable's own shape."""
    columns = [column for column in timeline.columns if column.series.variable == name]
    parts = _as_observed(ds, name, timeline.dim, columns, request.draws)
    for column in columns:
        # Views, through which one series' part of each array is written.
        own = Parts._make(None if part is None else part[..., column.index] for part in parts)
        label = column.series.label
        if column.series.sensor_error is not None:
            own.standard_error[column.good] = column.series.sensor_error
        if label not in targets:
            own.fill_flag[~column.held] = FillFlag.MISSING
        elif label not in request.labels:
            own.fill_flag[request.decisions[label].rows] = FillFlag.MISSING
        else:
            _fill(own, targets[label], request.decisions[label])
    variable = ds.variables[name]
    return Parts._make(None if part is None else from_columns(part, variable, timeline.dim) for part in parts)


def _candidate(estimates: list[Estimates], timeline: Timeline) -> Candidate:
    """A series' gaps, and which of their rows have an estimate, or only the usual cycle."""
    gaps = gaps_of([each.target for each in estimates], timeline)
    estimated, climatology = np.zeros((2, len(gaps.rows)), bool)
    for target, fill in estimates:
        if fill is not None:
            at_this_rate = target.row_map.owned[gaps.rows]
            cells = target.row_map.cells[gaps.rows[at_this_rate]]
            estimated[at_this_rate] = np.isfinite(fill.value[cells, target.position])
            climatology[at_this_rate] = fill.climatology[cells, target.position]
    return Candidate(estimates[0].target.column, gaps, estimated, climatology)


def _as_observed(ds: xr.Dataset, name: str, dim: str, columns: list[Column], draws: int) -> Parts:
    """The parts before any estimate, as `(time, place)`."""
    variable = ds.variables[name]
    given = as_columns(given_values(ds, name), variable, dim)
    dtype = np.promote_types(given.dtype, np.float32) if given.dtype.kind == "f" else np.dtype(float)
    value = given.astype(dtype)
    error, lower, upper = (np.full(given.shape, np.nan, dtype) for _ in range(3))
    flag = np.where(np.isnan(value), np.int8(FillFlag.NOT_SAMPLED), np.int8(FillFlag.OBSERVED))
    flag[manual_cells(ds, name, dim)] = FillFlag.MANUAL
    earlier = set_aside(ds, name)
    original = _reject(value, columns, None if earlier is None else as_columns(earlier, variable, dim))
    samples = np.repeat(value[None], draws, axis=0) if draws else None
    return Parts(value, error, lower, upper, flag, original, samples)


def _reject(value: np.ndarray, columns: list[Column], earlier: np.ndarray | None) -> np.ndarray | None:
    """Take the rejected values out, and return them with those of an earlier fill."""
    rejected = np.zeros(value.shape, bool)
    for column in columns:
        rejected[:, column.index] = column.rejected
    if earlier is None and not rejected.any():
        return None
    original = np.where(rejected & ~np.isnan(value), value, np.nan if earlier is None else earlier)
    value[rejected] = np.nan
    return original


def _fill(parts: Parts, estimates: list[Estimates], decision: Decision) -> None:
    """Write one series' flags, and the estimates that the policy admits."""
    admitted = decision.rows[decision.flags != FillFlag.MISSING]
    for target, fill in estimates:
        if fill is not None:
            _flag_outliers(parts, target, fill)
            _write_estimates(parts, target, fill, admitted[target.row_map.owned[admitted]])
    parts.fill_flag[decision.rows] = decision.flags


def _flag_outliers(parts: Parts, target: Target, fill: Fill) -> None:
    is_outlier = fill.outlier[:, target.position]
    if is_outlier.any():
        rows = np.flatnonzero(target.row_map.owned & target.column.good)
        parts.fill_flag[rows[is_outlier[target.row_map.cells[rows]]]] = FillFlag.OBSERVED_OUTLIER


def _write_estimates(parts: Parts, target: Target, fill: Fill, rows: Integers) -> None:
    column, at = target.column, (target.row_map.cells[rows], target.position)
    parts.value[rows] = _as_given(fill.value[at], column)
    parts.standard_error[rows] = fill.standard_error[at] / column.scale
    lower, upper = fill.lower[at], fill.upper[at]
    is_whole_circle = upper - lower >= 360  # such a band stays 0 to 360, in any range of directions
    for edge, estimated in ((parts.lower, lower), (parts.upper, upper)):
        edge[rows] = np.where(is_whole_circle, estimated / column.scale, _as_given(estimated, column))
    if parts.samples is not None and fill.samples is not None:
        parts.samples[:, rows] = _as_given(fill.samples[:, *at], column)


def _as_given(values: Floats, column: Column) -> Floats:
    """Directions go back to the record's own unit and range."""
    return ((values + 180) % 360 - 180 if column.signed else values) / column.scale
