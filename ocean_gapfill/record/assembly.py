"""Put the estimates of panels back on the rows of a variable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.companions import Parts
from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.manual import manual_cells
from ocean_gapfill.cf.places import as_columns, from_columns
from ocean_gapfill.cf.quality import State, given_values, set_aside
from ocean_gapfill.core.panel import Fill, Floats, Integers, Panel
from ocean_gapfill.physics.instruments import instruments
from ocean_gapfill.record.panels import Target
from ocean_gapfill.record.policy import Candidate, Gaps, Policy
from ocean_gapfill.sampling.columns import Column
from ocean_gapfill.sampling.timeline import Timeline

Targets = dict[str, list[tuple[Target, Fill | None]]]  # by label: a series' place in each panel, and that panel's fill


class Request(NamedTuple):
    labels: set[str]  # of the series to fill
    decisions: dict[str, tuple[Integers, Integers]]  # by label: the rows of the gaps, and their flags
    draws: int


def decide(
    timeline: Timeline, targets: Targets, panels: Sequence[Panel], policy: Policy
) -> dict[str, tuple[Integers, Integers]]:
    """Put each instrument of a time axis to the gap policy. A series of several rates goes by its first panel."""
    decisions: dict[str, tuple[Integers, Integers]] = {}
    for panel in panels:
        for columns in instruments(panel):
            own = (panel.series[column].label for column in columns if not panel.series[column].predictor_only)
            if labels := [label for label in own if label in targets and label not in decisions]:
                candidates = [_candidate(targets[label], timeline) for label in labels]
                flags = policy.flags(candidates, timeline.times)
                for label, candidate, own_flags in zip(labels, candidates, flags, strict=True):
                    decisions[label] = candidate.gaps.rows, own_flags
    return decisions


def _candidate(targets: list[tuple[Target, Fill | None]], timeline: Timeline) -> Candidate:
    gaps = gaps_of([target for target, _ in targets], timeline)
    estimated, climatology = np.zeros((2, len(gaps.rows)), bool)
    for target, fill in targets:
        if fill is not None:
            here = target.row_map.owned[gaps.rows]
            at = target.row_map.cells[gaps.rows[here]], target.position
            estimated[here], climatology[here] = np.isfinite(fill.value[at]), fill.climatology[at]
    return Candidate(targets[0][0].column, gaps, estimated, climatology)


def gaps_of(targets: Sequence[Target], timeline: Timeline) -> Gaps:
    """The gaps of a series, over all the rates at which it was sampled."""
    column = targets[0].column
    return Gaps.of(
        column, np.any([column.states == State.REJECTED, *(target.gaps for target in targets)], axis=0), timeline
    )


def assemble(ds: xr.Dataset, name: str, timeline: Timeline, targets: Targets, request: Request) -> Parts:
    variable, dim = ds.variables[name], timeline.dim
    given = as_columns(given_values(ds, name), variable, dim)
    dtype = np.promote_types(given.dtype, np.float32) if given.dtype.kind == "f" else np.dtype(float)
    value, (error, lower, upper) = given.astype(dtype), (np.full(given.shape, np.nan, dtype) for _ in range(3))
    flag = np.where(np.isnan(value), np.int8(FillFlag.NOT_SAMPLED), np.int8(FillFlag.OBSERVED))
    flag[manual_cells(ds, name, dim)] = FillFlag.MANUAL
    columns = [column for column in timeline.columns if column.series.variable == name]
    earlier = set_aside(ds, name)
    original = _reject(value, columns, None if earlier is None else as_columns(earlier, variable, dim))
    samples = np.repeat(value[None], request.draws, axis=0) if request.draws else None
    parts = Parts(value, error, lower, upper, flag, original, samples)
    for column in columns:
        own = Parts._make(None if part is None else part[..., column.index] for part in parts)
        if column.series.sensor_error is not None:
            own.standard_error[column.good] = column.series.sensor_error
        if column.series.label in targets:
            _fill(own, column, targets[column.series.label], request)
        else:
            own.fill_flag[~column.held] = FillFlag.MISSING
    return Parts._make(None if part is None else from_columns(part, variable, dim) for part in parts)


def _reject(value: np.ndarray, columns: list[Column], earlier: np.ndarray | None) -> np.ndarray | None:
    """Take the rejected values out, and return them with those of an earlier fill."""
    rejected = np.zeros(value.shape, bool)
    for column in columns:
        rejected[:, column.index] = column.states == State.REJECTED
    if earlier is None and not rejected.any():
        return None
    original = np.where(rejected & ~np.isnan(value), value, np.nan if earlier is None else earlier)
    value[rejected] = np.nan
    return original


def _fill(parts: Parts, column: Column, targets: list[tuple[Target, Fill | None]], request: Request) -> None:
    gap_rows, flags = request.decisions[column.series.label]
    if column.series.label not in request.labels:
        parts.fill_flag[gap_rows] = FillFlag.MISSING
        return
    fills = [(target, fill) for target, fill in targets if fill is not None]
    for target, fill in fills:
        if (outlier := fill.outlier[:, target.position]).any():
            rows = np.flatnonzero(target.row_map.owned & column.good)
            parts.fill_flag[rows[outlier[target.row_map.cells[rows]]]] = FillFlag.OBSERVED_OUTLIER
    parts.fill_flag[gap_rows] = flags
    filled = gap_rows[flags != FillFlag.MISSING]
    for target, fill in fills:
        rows = filled[target.row_map.owned[filled]]
        at = (target.row_map.cells[rows], target.position)
        lower, upper = fill.lower[at], fill.upper[at]
        turned = upper - lower < 360  # the whole circle stays 0 to 360
        parts.value[rows] = _as_given(fill.value[at], column)
        parts.standard_error[rows] = fill.standard_error[at] / column.scale
        parts.lower[rows] = np.where(turned, _as_given(lower, column), lower / column.scale)
        parts.upper[rows] = np.where(turned, _as_given(upper, column), upper / column.scale)
        if parts.samples is not None and fill.samples is not None:
            parts.samples[:, rows] = _as_given(fill.samples[:, *at], column)


def _as_given(values: Floats, column: Column) -> Floats:
    """Directions go back to the record's own unit and range."""
    return ((values + 180) % 360 - 180 if column.signed else values) / column.scale
