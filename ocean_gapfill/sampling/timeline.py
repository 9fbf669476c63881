"""One time axis with its absent rows added, and the schedule that each of its series follows."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.depths import read_levels
from ocean_gapfill.cf.limits import check_strays
from ocean_gapfill.cf.quality import Flag
from ocean_gapfill.cf.roles import standard_name
from ocean_gapfill.cf.settings import Settings, setting_for
from ocean_gapfill.core.panel import Floats, Mask, Quantity
from ocean_gapfill.sampling.columns import Column, read_columns
from ocean_gapfill.sampling.derived import without_spoiled
from ocean_gapfill.sampling.rates import BLOCK, SAME_RATE, Eras, find_eras, lattice, usual_step
from ocean_gapfill.sampling.schedule import Schedule, among_ordered, every_row, plan, union

# A series has a schedule of its own if more than this share of its values, or of the rows, are off the rows' schedule.
OFF_SCHEDULE_SHARE = 0.1
LATTICE_TOLERANCE = 0.3  # of the rows' step: a sparse series' stamps lie on rows, and jitter as they do
SEA_STATE_SECONDS = 1200  # it takes some twenty minutes to measure waves


@dataclass(frozen=True)
class Timeline:
    dim: str
    name: str  # of the variable that holds the stamps
    clock: Clock
    times: Floats
    positions: Floats  # what the schedules count in: the times, unless each row is taken for one step
    columns: tuple[Column, ...]
    schedules: tuple[tuple[Schedule, tuple[Column, ...]], ...]  # predictors follow none


def read_timeline(
    ds: xr.Dataset, dim: str, name: str, flags: dict[str, list[Flag]], settings: Settings, regrid: bool
) -> Timeline:
    clock = Clock.of(stamps := ds.variables[name].values)
    given = clock.numbers(stamps)
    levels = read_levels(ds, dim)
    columns = [
        column for each in flags for column in read_columns(ds, each, dim, flags[each], given, clock, levels, settings)
    ]
    columns = without_spoiled(columns, ds)
    targets = [i for i, column in enumerate(columns) if not column.series.predictor_only]
    if not targets:
        return Timeline(dim, name, clock, given, given, tuple(columns), ())
    if not regrid:
        rows = np.arange(len(given), dtype=float)
        followers = tuple(columns[i] for i in targets)
        return Timeline(dim, name, clock, given, rows, tuple(columns), ((every_row(rows, 1.0), followers),))
    times, plans = _Planner(ds, given, clock, columns, settings).plan(targets)
    if len(times) > len(given):
        is_given = among_ordered(times, given)
        columns = [column.moved_to(is_given) for column in columns]
    schedules = tuple((schedule, tuple(columns[i] for i in followers)) for schedule, followers in plans)
    return Timeline(dim, name, clock, times, times, tuple(columns), schedules)


class _Planner:
    """A series follows the rows, unless its own stamps show a slower rate or another phase."""

    def __init__(self, ds: xr.Dataset, rows: Floats, clock: Clock, columns: list[Column], settings: Settings) -> None:
        self.ds, self.rows, self.clock, self.columns, self.settings = ds, rows, clock, columns, settings
        self.eras = find_eras(rows, clock) or Eras.single(usual_step(rows, clock))
        check_strays(rows, self.eras.steps.max(), clock)
        self.shared = plan(rows, self.eras, rows, clock, len(columns))
        self.off_schedule = ~among_ordered(rows, self.shared.slots)
        self.unused = ~np.any([column.sampled for column in columns], axis=0)
        self.found: dict[bytes, Eras | None] = {}  # by the rows sampled, which an instrument's series share

    def plan(self, targets: list[int]) -> tuple[Floats, list[tuple[Schedule, list[int]]]]:
        """All the rows, and each schedule with the columns that follow it."""
        own = {i: eras for i in targets if (eras := self._own_eras(self.columns[i])) is not None}
        followers = [i for i in targets if i not in own]
        rows, plans = self.rows, []
        if not own or any(self.columns[i].sampled.any() for i in followers):
            rows, plans = union(rows, self.shared.slots), [(self.shared, followers)]
        for i in sorted(own, key=lambda i: own[i].steps.min()):  # the slower ones use the rows of the faster
            times = self.rows[self.columns[i].sampled]
            schedule = plan(times, own[i], rows, self.clock, len(self.columns))
            rows = union(rows, schedule.slots)
            # Series that were never sampled add no rows, and follow the first schedule that there is.
            plans.append((schedule, [i] if plans else [i, *followers]))
        return rows, plans

    def _own_eras(self, column: Column) -> Eras | None:
        """None for a series that follows the rows."""
        series, sampled = column.series, column.sampled
        step = setting_for(self.settings.steps, series.label, series.variable)
        if step is not None and sampled.any():
            return Eras.single(self.clock.duration(step, f"The step of {series.label}"))
        if not self.clock.in_seconds or sampled.all():
            return None

        times, tolerance = self.rows[sampled], LATTICE_TOLERANCE * self.eras.steps.min()
        if (key := np.packbits(sampled).tobytes()) not in self.found:
            self.found[key] = find_eras(times, self.clock) or lattice(times, tolerance, self.clock)
        if (eras := self.found[key]) is None:
            return None
        eras = eras.without_lapses(times)

        slower = eras.step_at(times) > SAME_RATE * self.eras.step_at(times)
        if slower.sum() > min(BLOCK / 2, OFF_SCHEDULE_SHARE * len(times)):
            is_own = self._is_waves(column) or not self._skips_unused_rows(sampled, slower, eras)
        else:
            off = self.off_schedule
            is_own = bool(off.any() and max(off.mean(), off[sampled].mean()) > OFF_SCHEDULE_SHARE)
        return eras.no_faster_than(self.eras) if is_own else None

    def _skips_unused_rows(self, sampled: Mask, slower: Mask, eras: Eras) -> bool:
        """Rows in which nothing at all was measured are there to be filled, however regularly they come."""
        rows = np.flatnonzero(sampled)
        times = self.rows[rows]
        is_one_step = slower[1:] & (np.round(np.diff(times) / eras.step_at(times[1:])) <= 1)
        skipped = (np.diff(rows) - 1)[is_one_step].sum()
        unused = np.diff(np.cumsum(self.unused)[rows])[is_one_step].sum()
        return bool(unused > skipped / 2)

    def _is_waves(self, column: Column) -> bool:
        """The empty rows between sea states are no gaps, even where nothing else is measured in them."""
        name = column.series.variable
        has_wave_quantity = column.series.quantity in (Quantity.WAVE_HEIGHT, Quantity.WAVE_PERIOD)
        is_wave = has_wave_quantity or "_wave_" in standard_name(name, self.ds.variables[name])
        return is_wave and self.eras.steps.min() < SEA_STATE_SECONDS
