"""A record's series, one at a time, in the form in which they are drawn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.fill_flags import ESTIMATED, OBSERVED, FillFlag
from ocean_gapfill.cf.roles import text
from ocean_gapfill.cf.series import each_series
from ocean_gapfill.cf.settings import Settings, Time
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.labels import choose_series, listed
from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.core.runs import usual_spacing
from ocean_gapfill.record import read_record


@dataclass(frozen=True)
class Trace:
    """One series at the rows at which it is due. Directions are in degrees, from 0 to 360."""

    label: str
    variable: str
    description: str  # its long name, where that adds to its name
    units: str
    circular: bool
    depth: float | None  # metres below the surface; a height is negative
    stamps: np.ndarray  # the record's own times
    time: np.ndarray  # the same as datetime64, or as numbers
    time_label: str
    value: Floats
    standard_error: Floats
    lower: Floats
    upper: Floats
    original: Floats  # readings that were rejected
    flag: np.ndarray
    level: float  # of the band

    @cached_property
    def observed(self) -> Mask:
        return np.isin(self.flag, OBSERVED)

    @cached_property
    def estimated(self) -> Mask:
        return np.isin(self.flag, ESTIMATED)

    @cached_property
    def empty(self) -> Mask:
        return self.flag == FillFlag.MISSING

    @cached_property
    def climatology(self) -> Mask:
        return self.flag == FillFlag.CLIMATOLOGY

    @property
    def manual(self) -> Mask:
        return self.flag == FillFlag.MANUAL

    @property
    def outlier(self) -> Mask:
        return self.flag == FillFlag.OBSERVED_OUTLIER

    @property
    def band_name(self) -> str:
        return f"{100 * self.level:g}% band"

    @cached_property
    def step(self) -> Any:
        """The usual time between rows."""
        steps = np.diff(self.stamps if len(self.stamps) > 1 else self.stamps[[0, 0]])
        if steps.dtype.kind == "O":  # a model calendar's
            steps = steps.astype("m8[us]")
        return np.sort(steps)[len(steps) // 2]

    def stamp_at(self, row: int) -> Any:
        """As a table of pandas holds it."""
        return self._index[row]

    def rows_between(self, start: Time, end: Time) -> slice:
        """The rows from one time to another, both included. The times are written as in settings."""
        clock = Clock.of(self.stamps)
        slack = 1e-3 * np.ptp(self._clock_times[:2])  # a stamp may have been rounded on its way through a file
        first, stop = np.searchsorted(self._clock_times, [clock.period(start)[0] - slack, clock.period(end)[1] + slack])
        return slice(int(first), max(int(stop), int(first)))

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.stamps)

    @cached_property
    def _clock_times(self) -> Floats:
        return Clock.of(self.stamps).numbers(self.stamps)


def traces(ds: xr.Dataset | xr.DataArray, settings: Settings | None = None) -> list[Trace]:
    """The filled series of a result; or all the series of a raw record, whose absent rows are gaps."""
    is_result = isinstance(ds, xr.Dataset) and any(f"{name}_fill_flag" in ds for name in ds)
    if not is_result:
        record = read_record(ds, settings)
        record.check_request()  # a variable taken out of a result would show its estimates as observations
        ds = record.filled([None] * len(record.panels))
    flagged = [_trace(label, name, one) for label, name, one in each_series(ds, settings) if f"{name}_fill_flag" in one]
    if found := [trace for trace in flagged if len(trace.time)]:
        return found
    raise InputError("There is nothing to draw: no series has a row here. Select a longer time.")


def traces_named(ds: xr.Dataset | xr.DataArray, name: str | None) -> list[Trace]:
    """A variable's series, or the one with this label. A record of one variable needs no name."""
    found = traces(ds)
    variables = {trace.variable for trace in found}
    if name is None and len(variables) > 1:
        raise InputError(f"Name what to draw. Choose from: {listed(trace.variable for trace in found)}.")
    return choose_series(found, name)


def one_trace(ds: xr.Dataset | xr.DataArray, name: str | None) -> Trace:
    first, *others = traces_named(ds, name)
    if others:
        raise InputError(
            f"{first.variable} has {1 + len(others)} series. Name one, such as {first.label!r}, or use plot.section."
        )
    return first


def trace_of_readings(label: str, readings: xr.DataArray) -> Trace:
    """A series along "time" that was not filled, such as a reference. Of each gap, one row is kept to show it."""
    rows = known = np.flatnonzero(readings.notnull())
    if len(known) > 1:
        before_a_gap = known[:-1][np.diff(known) > 1.5 * usual_spacing(known)]
        rows = np.union1d(known, before_a_gap + 1)
    readings = readings.isel(time=rows)
    flag = xr.where(readings.notnull(), FillFlag.OBSERVED, FillFlag.MISSING)
    one = xr.Dataset({label: readings, f"{label}_fill_flag": flag})
    return _trace(label, label, one)


def plotted_time(time: xr.DataArray) -> tuple[np.ndarray, str]:
    """Times that can be placed on an axis, and its label. A model calendar's dates become years."""
    if time.dtype.kind == "O":
        return time.dt.decimal_year.values, f"year ({time.dt.calendar} calendar)"
    if time.dtype.kind == "m":
        return time.values / np.timedelta64(1, "s"), "time (s)"
    return time.values, f"time ({time.attrs['units']})" if "units" in time.attrs else "time"


def _trace(label: str, name: str, one: xr.Dataset) -> Trace:
    flag = one[f"{name}_fill_flag"].values
    due = flag != FillFlag.NOT_SAMPLED

    def values_of(suffix: str) -> Floats:
        return one[name + suffix].values[due].astype(float) if name + suffix in one else np.full(due.sum(), np.nan)

    arrays = {part: values_of(f"_{part}") for part in ("standard_error", "lower", "upper", "original")}
    arrays["value"] = values_of("")
    band = one[f"{name}_lower"].attrs if f"{name}_lower" in one else {}
    full_circle = (one[name].attrs | band).get("full_circle")
    time, time_label = plotted_time(one["time"])
    long_name = text(one.variables[name], "long_name")
    return Trace(
        label=label,
        variable=name,
        description="" if long_name.lower() == name.replace("_", " ").lower() else long_name,
        units="degree" if full_circle else text(one.variables[name], "units"),
        circular=bool(full_circle),
        depth=one.attrs.get("gapfill_depth"),
        stamps=one["time"].values[due],
        time=time[due],
        time_label=time_label,
        flag=flag[due],
        level=float(band.get("level", np.nan)),
        **(_on_the_compass(arrays, full_circle) if full_circle else arrays),
    )


def _on_the_compass(arrays: dict[str, Floats], full_circle: float) -> dict[str, Floats]:
    """A direction's arrays in degrees from 0 to 360. A band of the whole circle keeps both of those ends."""
    degrees = {part: values * (360 / full_circle) for part, values in arrays.items()}
    whole_circle = np.isclose(degrees["upper"] - degrees["lower"], 360)
    return degrees | {
        "value": degrees["value"] % 360,
        "lower": np.where(whole_circle, 0, degrees["lower"] % 360),
        "upper": np.where(whole_circle, 360, degrees["upper"] % 360),
    }
