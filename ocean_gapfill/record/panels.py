"""From time axes to panels: one for each rate, which the series of other rates join as predictors.

A time axis has *rows*, at the stamps that the file gives. A panel has *cells*, one step apart. A `RowMap` joins them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ocean_gapfill.cf.limits import check_grid
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel, Series
from ocean_gapfill.record.resampling import resample
from ocean_gapfill.sampling.columns import Column
from ocean_gapfill.sampling.schedule import Grid, Schedule
from ocean_gapfill.sampling.timeline import Timeline

STEP_ROUNDING = 1e-4  # relative difference of two steps that stems from rounded stamps
SAME_INSTANT = 1e-3  # of a step


class RowMap(NamedTuple):
    """How the rows of a time axis lie in a panel, for the series of one schedule."""

    cells: Integers  # each row's cell in the panel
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
        return float(length) if counts_steps(length) else self.steps_in(length, name)

    def steps_in(self, duration: Any, name: str) -> float:
        """A duration in this panel's time steps. A bare number is one in the record's own numbers."""
        clock = self.timeline.clock
        return clock.duration(duration, name) / clock.day / self.panel.step


def counts_steps(length: Any) -> bool:
    """Whether a user's length is a bare number, and not a duration."""
    return (isinstance(length, Real) and not isinstance(length, np.timedelta64)) or str(length).isdecimal()


class _Group(NamedTuple):
    """Series that share a schedule, with that schedule's grid at one of its rates."""

    grid: Grid
    schedule: Schedule
    columns: tuple[Column, ...]


def build_panels(timelines: Sequence[Timeline], settings: Settings, latitude: float | None) -> tuple[MappedPanel, ...]:
    """A panel for each rate on each time axis. The best observed comes first."""
    mapped_panels = [
        _panel_at(timeline, groups, timelines, settings, latitude)
        for timeline in timelines
        for groups in _groups_by_rate(timeline)
    ]
    if len(mapped_panels) > 1:
        mapped_panels.sort(key=_observations, reverse=True)
    return tuple(mapped_panels)


def _observations(mapped: MappedPanel) -> int:
    return sum(int((target.column.good & target.row_map.owned).sum()) for target in mapped.targets)


def _groups_by_rate(timeline: Timeline) -> list[list[_Group]]:
    """The grids of one rate may differ in phase, and number their cells alike."""
    by_step: dict[float, list[_Group]] = {}
    for schedule, columns in timeline.schedules:
        changes_rate = len(schedule.grids) > 1
        steps_in_use = np.unique(schedule.eras.step_at(schedule.slots)) if changes_rate else schedule.grids
        for step in steps_in_use:
            known_step = next((each for each in by_step if abs(each / step - 1) < STEP_ROUNDING), step)
            groups = by_step.setdefault(known_step, [])
            grid = schedule.grids[step].numbered_like(groups[0].grid) if groups else schedule.grids[step]
            groups.append(_Group(grid, schedule, columns))
    return list(by_step.values())


def _panel_at(
    timeline: Timeline, groups: list[_Group], timelines: Sequence[Timeline], settings: Settings, latitude: float | None
) -> MappedPanel:
    """The panel of one rate. Its targets are the series of the `groups`, and all the others are resampled onto it."""
    first, length = _span(groups)
    grid = Grid(groups[0].grid.step, groups[0].grid.centre + groups[0].grid.step * first)
    sources = [each for each in timelines if each is timeline or _can_inform(each, timeline)]
    members = [(source, column) for source in sources for column in source.columns]
    check_grid(length, len(members))

    row_maps: dict[str, RowMap] = {}
    for group in groups:
        row_map = _map_rows(timeline.positions, group, first, length)
        row_maps |= {column.series.label: row_map for column in group.columns}

    values = np.full((length, len(members)), np.nan)
    targets = []
    for position, (source, column) in enumerate(members):
        if column.series.label in row_maps:
            row_map = row_maps[column.series.label]
            gaps = _enter_values(column, row_map, values[:, position])
            targets.append(Target(column, position, row_map, gaps))
        else:
            observed = column.values[column.good].astype(float) * column.scale
            times = source.positions[column.good]
            values[:, position] = resample(times, observed, grid, length, column.series.circular)

    clock = timeline.clock
    day = clock.day if _is_regridded(timeline) else 1
    panel = Panel(
        values,
        tuple(_in_panel(column, is_target=column.series.label in row_maps) for _, column in members),
        start=grid.centre / day,
        step=grid.step / day,
        dated=clock.dated and _is_regridded(timeline),
        year=clock.year,
        latitude=latitude,
        redeployments=_redeployments(timeline, settings, grid, length),
        vouched=tuple(_vouched(members, settings, grid, day)),
    )
    return MappedPanel(panel, timeline, tuple(targets))


def _span(groups: list[_Group]) -> tuple[int, int]:
    """The first cell and the number of cells. Stretches at a faster rate have much to teach, so they are included."""
    ends = []
    for grid, schedule, _ in groups:
        slots = schedule.slots[schedule.eras.step_at(schedule.slots) <= grid.step]
        ends.append(grid.cells(slots[[0, -1]]))
    return int(np.min(ends)), int(np.ptp(ends)) + 1


def _is_regridded(timeline: Timeline) -> bool:
    """Whether rows go to cells by their times. Otherwise each row is one step, whatever its time."""
    return timeline.positions is timeline.times


def _can_inform(source: Timeline, timeline: Timeline) -> bool:
    """Whether the times of one axis mean the same on another."""
    same_calendar = (source.clock.dated, source.clock.year) == (timeline.clock.dated, timeline.clock.year)
    return same_calendar and _is_regridded(timeline)


def _in_panel(column: Column, is_target: bool) -> Series:
    """A series as a panel describes it, with a direction's error in degrees."""
    error = column.series.sensor_error
    scaled_error = None if error is None else error * column.scale
    return replace(column.series, sensor_error=scaled_error, predictor_only=not is_target)


def _redeployments(timeline: Timeline, settings: Settings, grid: Grid, length: int) -> tuple[int, ...]:
    """The first cell of each new deployment."""
    starts = np.array([timeline.clock.period(when)[0] for when in settings.redeployments])
    centres = grid.centres(np.arange(length)) + SAME_INSTANT * grid.step
    cells = np.searchsorted(centres if _is_regridded(timeline) else timeline.times, starts)
    return tuple(sorted({int(cell) for cell in cells if 0 < cell < length}))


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


def _map_rows(rows: Floats, group: _Group, first: int, length: int) -> RowMap:
    grid, schedule, _ = group
    cells = grid.cells(rows) - first
    inside = (cells >= 0) & (cells < length)
    owned = inside & (schedule.eras.step_at(rows) == grid.step)
    slots = owned & schedule.due(rows)
    spares = np.flatnonzero(inside & ~slots)
    off_centre = np.abs(rows[spares] - grid.centres(cells[spares] + first))
    return RowMap(cells, owned, slots, spares[np.argsort(-off_centre, kind="stable")])


def _enter_values(column: Column, row_map: RowMap, values: Floats) -> Mask:
    """Put a series into its column of the panel, and say which of its rows are gaps."""
    good, held, rejected = column.good, column.held, column.rejected
    if row_map.slots.all():  # as in most records, each row has a cell to itself
        values[row_map.cells] = np.where(good, column.values.astype(float) * column.scale, np.nan)
        return ~held
    has_value = np.zeros(len(values), bool)
    # The last one written to a cell stands: the row that is due, or else the most central of the others.
    for rows in (row_map.spares, np.flatnonzero(row_map.slots)):
        held_rows, good_rows = rows[held[rows]], rows[good[rows]]
        has_value[row_map.cells[held_rows]] = True
        values[row_map.cells[good_rows]] = column.values[good_rows].astype(float) * column.scale
    gaps = row_map.owned & rejected
    gaps[row_map.slots] |= ~has_value[row_map.cells[row_map.slots]]
    values[row_map.cells[row_map.slots & rejected]] = np.nan  # a value from another moment of the cell is no estimate
    return gaps
