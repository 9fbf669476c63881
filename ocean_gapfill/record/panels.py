"""From time axes to panels: one for each rate, which the series of other rates join as predictors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ocean_gapfill.cf.limits import check_grid
from ocean_gapfill.cf.quality import State
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.sampling.columns import Column
from ocean_gapfill.sampling.schedule import Grid, Schedule
from ocean_gapfill.sampling.timeline import Timeline
from ocean_gapfill.transforms.channels import angle_of


class RowMap(NamedTuple):
    """How the rows of a time axis lie in a panel, for the series of one schedule."""

    cells: Integers  # each row's row in the panel
    owned: Mask  # the rows that are at this rate, and inside the panel
    slots: Mask  # of those, the ones that are due
    spares: Integers  # the other rows inside the panel, least central first


class Target(NamedTuple):
    """A series' place as a target in one panel."""

    column: Column
    position: int  # among the panel's series
    row_map: RowMap
    gaps: Mask  # the rows that want an estimate


@dataclass(frozen=True)
class MappedPanel:
    """A panel, and where its targets come from."""

    panel: Panel
    timeline: Timeline
    targets: tuple[Target, ...]

    def steps(self, length: Any, name: str) -> float:
        """A user's length in this panel's time steps: a duration such as "6h", or a bare number, which counts steps."""
        is_number = isinstance(length, Real) and not isinstance(length, np.timedelta64)
        if is_number or str(length).isdecimal():
            return float(length)
        clock = self.timeline.clock
        return clock.duration(length, name) / clock.day / self.panel.step


def build_panels(timelines: Sequence[Timeline], settings: Settings, latitude: float | None) -> tuple[MappedPanel, ...]:
    """The best observed comes first."""
    mapped_panels = [
        _panel_at(timeline, rate, timelines, settings, latitude) for timeline in timelines for rate in _rates(timeline)
    ]
    if len(mapped_panels) > 1:
        mapped_panels.sort(
            key=lambda mapped: -sum(int((target.column.good & target.row_map.owned).sum()) for target in mapped.targets)
        )
    return tuple(mapped_panels)


Rate = list[tuple[Grid, Schedule, tuple[Column, ...]]]


def _rates(timeline: Timeline) -> Iterator[Rate]:
    rates: dict[float, Rate] = {}
    for schedule, columns in timeline.schedules:
        in_use = np.unique(schedule.eras.step_at(schedule.slots)) if len(schedule.grids) > 1 else schedule.grids
        for step in in_use:
            rate = rates.setdefault(next((each for each in rates if abs(each / step - 1) < 1e-4), step), [])
            grid = schedule.grids[step]
            rate.append((grid.numbered_like(rate[0][0]) if rate else grid, schedule, columns))
    return iter(rates.values())


def _panel_at(
    timeline: Timeline, rate: Rate, timelines: Sequence[Timeline], settings: Settings, latitude: float | None
) -> MappedPanel:
    # Stretches at a faster rate have much to teach a slower one, so the panel spans them too.
    ends = [grid.cells(each.slots[each.eras.step_at(each.slots) <= grid.step][[0, -1]]) for grid, each, _ in rate]
    first, length = int(np.min(ends)), int(np.ptp(ends)) + 1
    grid, clock = Grid(rate[0][0].step, rate[0][0].centre + rate[0][0].step * first), timeline.clock
    regridded = timeline.positions is timeline.times
    others = [each for each in timelines if each is timeline or (regridded and _comparable(each, timeline))]
    members = [(each, column) for each in others for column in each.columns]
    check_grid(length, len(members))
    row_maps: dict[str, RowMap] = {}
    for own, schedule, columns in rate:
        row_map = _map_rows(timeline.positions, own, schedule, first, length)
        row_maps |= {column.series.label: row_map for column in columns}
    values, series, targets = np.full((length, len(members)), np.nan), [], []
    for index, (source, column) in enumerate(members):
        if column.series.label in row_maps:
            row_map = row_maps[column.series.label]
            targets.append(Target(column, index, row_map, _enter_values(column, row_map, values[:, index])))
        else:
            values[:, index] = _resampled(source.positions[column.good], column, grid, length)
        error = column.series.sensor_error
        error = error if error is None else error * column.scale
        series.append(replace(column.series, sensor_error=error, predictor_only=column.series.label not in row_maps))
    starts = np.array([clock.period(when)[0] for when in settings.redeployments])
    rows = np.searchsorted(grid.centres(np.arange(length)) + 1e-3 * grid.step if regridded else timeline.times, starts)
    redeployments = tuple(sorted({int(row) for row in rows if 0 < row < length}))
    day, dated = (clock.day, clock.dated) if regridded else (1, False)
    panel = Panel(values, tuple(series), grid.centre / day, grid.step / day, dated, clock.year, latitude, redeployments)
    vouched = tuple(_vouched(members, settings, grid, day))
    return MappedPanel(replace(panel, vouched=vouched), timeline, tuple(targets))


def _vouched(
    members: Sequence[tuple[Timeline, Column]], settings: Settings, grid: Grid, day: float
) -> Iterator[tuple[str, float, float]]:
    """The good periods of each series, from the time of one of the panel's rows to that of another."""
    for period in settings.good_periods:
        for timeline, column in members:
            if period.applies_to(column.series.label, column.series.variable):
                positions = timeline.positions[period.covers(timeline.times, timeline.clock)]
                if len(positions):
                    first, last = grid.centres(grid.cells(positions[[0, -1]])) / day
                    yield column.series.label, float(first), float(last)


def _comparable(one: Timeline, other: Timeline) -> bool:
    return (one.clock.dated, one.clock.year) == (other.clock.dated, other.clock.year)


def _map_rows(rows: Floats, grid: Grid, schedule: Schedule, first: int, length: int) -> RowMap:
    cells = grid.cells(rows) - first
    inside = (cells >= 0) & (cells < length)
    owned = inside & (schedule.eras.step_at(rows) == grid.step)
    slots = owned & schedule.due(rows)
    spares = np.flatnonzero(inside & ~slots)
    distance = np.abs(rows[spares] - grid.centres(cells[spares] + first))
    return RowMap(cells, owned, slots, spares[np.argsort(-distance, kind="stable")])


def _enter_values(column: Column, row_map: RowMap, values: Floats) -> Mask:
    """Put a series into its column of the panel, and say which of its rows are gaps."""
    good, held, rejected = column.good, column.held, column.states == State.REJECTED
    covered = np.zeros(len(values), bool)
    for rows in (row_map.spares, np.flatnonzero(row_map.slots)):  # the last one written to a cell stands
        covered[row_map.cells[rows[held[rows]]]] = True
        rows = rows[good[rows]]
        values[row_map.cells[rows]] = column.values[rows].astype(float) * column.scale
    gaps = row_map.owned & rejected
    gaps[row_map.slots] |= ~covered[row_map.cells[row_map.slots]]
    values[row_map.cells[row_map.slots & rejected]] = np.nan  # a value from another moment of the cell is no estimate
    return gaps


def _resampled(times: Floats, column: Column, grid: Grid, length: int) -> Floats:
    """A faster series is averaged over each cell. A slower one is interpolated, but never across its own gaps."""
    values = column.values[column.good].astype(float) * column.scale
    if column.series.circular:
        east, north = (_onto(times, part(np.radians(values)), grid, length) for part in (np.sin, np.cos))
        return angle_of(east, north)
    return _onto(times, values, grid, length)


def _onto(times: Floats, values: Floats, grid: Grid, length: int) -> Floats:
    cells = grid.cells(times)
    inside = (cells >= 0) & (cells < length)
    counts = np.bincount(cells[inside], minlength=length)
    means = np.bincount(cells[inside], values[inside], length) / np.where(counts, counts, np.nan)
    if len(times) < 2 or (step := np.quantile(np.diff(times), 0.25)) < 0.75 * grid.step:
        return means
    centres = grid.centres(np.arange(length))
    bridged = np.r_[False, np.diff(times) < 1.5 * step, False][np.searchsorted(times, centres)]
    return np.where(bridged, np.interp(centres, times, values), means)
