"""The series that a reference or a neighbour offers, each on its own times."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.core.panel import Floats, Panel, Series
from ocean_gapfill.record import Record
from ocean_gapfill.record.resampling import resample
from ocean_gapfill.references.positions import Position
from ocean_gapfill.sampling.schedule import Grid
from ocean_gapfill.screen.screening import screen_together

Kind = Literal["grid", "station", "neighbour"]


class Origin(NamedTuple):
    """Where a series comes from."""

    reference: str  # the name of its file, or of its station
    kind: Kind
    point: Position | None = None
    station: str = ""  # as the file names it, if it does


@dataclass(frozen=True)
class OutsideSeries:
    """A series' observations, without its gaps. Directions are in degrees."""

    origin: Origin
    series: Series  # as its own file describes it
    times: Floats  # in the clock's numbers
    values: np.ndarray
    clock: Clock

    @property
    def place(self) -> str:
        """What tells it from the same variable of other references and points."""
        reference, kind, point, _ = self.origin
        return f"{reference} at {point}" if kind == "grid" else reference

    @property
    def label(self) -> str:
        return f"{self.series.label} of {self.place}"

    def as_predictor(self) -> Series:
        """How a record's panel describes it. It shares no variable, station or level with the record's own series."""
        station = " ".join(filter(None, [self.place, self.series.station]))
        return replace(
            self.series,
            label=self.label,
            variable=f"{self.series.variable} of {self.place}",
            place=" ".join(filter(None, [self.place, self.series.place])),
            station=station,
            instrument=self.series.instrument and f"{self.series.instrument} of {station}",
            predictor_only=True,
            exogenous=self.origin.kind != "neighbour",
        )

    def on_rows_of(self, panel: Panel, lag: float = 0.0) -> Floats:
        """Its values on a panel's time grid, as they were `lag` earlier."""
        grid = Grid(panel.step * self.clock.day, panel.start * self.clock.day)
        times = self.times + _shift_onto(grid, self.times) + round(lag * self.clock.day, 6)
        return resample(times, self.values.astype(float), grid, len(panel.values), self.series.circular)


def observations_of(record: Record, origin: Origin) -> list[OutsideSeries]:
    """The series of a record, without rejected values, an earlier fill's estimates or doubted readings."""
    doubted = {} if origin.kind == "grid" else _doubted_rows(record)  # a model has no sensors to fail
    found = []
    for timeline in record.timelines:
        for column in timeline.columns:
            good = column.good.copy()
            good[doubted.get(column.series.label, [])] = False
            times = timeline.times if good.all() else timeline.times[good]
            values = column.values[good] * column.scale
            if len(values):
                found.append(OutsideSeries(origin, column.series, times, values, timeline.clock))
    return found


def _doubted_rows(record: Record) -> dict[str, list[int]]:
    """For each series, the rows of its time axis that the screen doubts."""
    doubted: dict[str, list[int]] = {}
    for mapped, screening in zip(record.mapped_panels, screen_together(record.panels), strict=True):
        cells = screening.cells(screening.findings)
        for target in mapped.targets:
            rows = np.flatnonzero(target.row_map.owned)
            rows = rows[cells[target.row_map.cells[rows], target.position]]
            doubted.setdefault(target.column.series.label, []).extend(rows)
    return doubted


def _shift_onto(grid: Grid, times: Floats) -> float:
    """How far to move a series that has the grid's step, and stamps half a step off.

    Daily means are stamped at midnight by some and at noon by others. Both mean the same day, and interpolation would
    blur each day with the next.
    """
    if len(times) < 2:
        return 0.0
    middle = len(times) // 2
    step = np.median(np.diff(times[middle - 1 : middle + 100]))
    own_phase, grid_phase = times[middle] % grid.step, grid.centre % grid.step
    half_a_step_off = np.isclose(abs(own_phase - grid_phase), grid.step / 2, rtol=1e-3)
    return float(grid_phase - own_phase) if half_a_step_off and np.isclose(step, grid.step, rtol=1e-3) else 0.0
