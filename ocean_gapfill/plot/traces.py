"""A record's series, one at a time, in the form in which they are drawn."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from ocean_gapfill.cf.fill_flags import ESTIMATED, OBSERVED, FillFlag
from ocean_gapfill.cf.roles import is_level, text
from ocean_gapfill.cf.series import each_series
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.units import family
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.record import read_record


@dataclass(frozen=True)
class Level:
    """Where a series lies in the vertical."""

    name: str
    value: float
    units: str
    upward: bool


@dataclass(frozen=True)
class Trace:
    """One series at the rows at which it is due. Directions are in degrees, from 0 to 360."""

    label: str
    variable: str
    description: str  # its long name, where that adds to its name
    units: str
    circular: bool
    vertical: Level | None
    stamps: np.ndarray  # the record's own times
    time: np.ndarray  # the same as datetime64, or as numbers
    time_label: str
    value: Floats
    standard_error: Floats
    lower: Floats
    upper: Floats
    flag: np.ndarray
    level: float  # of the band

    @cached_property
    def observed(self) -> Mask:
        return np.isin(self.flag, OBSERVED)

    @cached_property
    def estimated(self) -> Mask:
        return np.isin(self.flag, ESTIMATED)

    @property
    def climatology(self) -> Mask:
        return self.flag == FillFlag.CLIMATOLOGY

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
        return np.sort(steps.astype("m8[us]") if steps.dtype.kind == "O" else steps)[len(steps) // 2]


def traces(ds: xr.Dataset | xr.DataArray, settings: Settings | None = None) -> list[Trace]:
    """The filled series of a result; or all the series of a raw record, whose absent rows are gaps."""
    if not (isinstance(ds, xr.Dataset) and any(f"{name}_fill_flag" in ds for name in ds)):
        record = read_record(ds, settings)
        record.check_request()  # a variable taken out of a result would show its estimates as observations
        ds = record.filled([None] * len(record.panels))
    flagged = (series for series in each_series(ds, settings) if f"{series[1]}_fill_flag" in series[2])
    if found := [trace for series in flagged if len((trace := _trace(*series)).time)]:
        return found
    raise InputError("There is nothing to draw: no series has a row here. Select a longer time.")


def traces_named(ds: xr.Dataset | xr.DataArray, name: str | None) -> list[Trace]:
    """A variable's series, or the one with this label. A record of one variable needs no name."""
    found = traces(ds)
    variables = list(dict.fromkeys(trace.variable for trace in found))
    name = variables[0] if name is None and len(variables) == 1 else name
    if named := [trace for trace in found if name in (trace.variable, trace.label)]:
        return named
    cause = "Name what to draw" if name is None else f"There is no series {name!r} to draw"
    raise InputError(f"{cause}. Choose from: {', '.join(variables[:20])}.")


def one_trace(ds: xr.Dataset | xr.DataArray, name: str | None) -> Trace:
    first, *others = traces_named(ds, name)
    if others:
        raise InputError(
            f"{first.variable} has {1 + len(others)} series. Name one, such as {first.label!r}, or use plot.section."
        )
    return first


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
    value, error, lower, upper = (
        one[name + suffix].values[due].astype(float) if name + suffix in one else np.full(due.sum(), np.nan)
        for suffix in ("", "_standard_error", "_lower", "_upper")
    )
    band = one[f"{name}_lower"].attrs if f"{name}_lower" in one else {}
    units, circular = text(one.variables[name], "units"), "clockwise" in band.get("comment", "")
    if circular:
        scale, units = 180 / np.pi if family(units) == "radian" else 1, "degree"
        whole = scale * (upper - lower) > 359.999
        value, error = scale * value % 360, scale * error
        lower, upper = np.where(whole, 0, scale * lower % 360), np.where(whole, 360, scale * upper % 360)
    time, time_label = plotted_time(one["time"])
    when = one["time"].values[due], time[due], time_label
    level = float(band.get("level", np.nan))
    long_name = text(one.variables[name], "long_name")
    names = label, name, "" if long_name.lower() == name.replace("_", " ").lower() else long_name
    return Trace(*names, units, circular, _level(label, one), *when, value, error, lower, upper, flag[due], level)


def _level(label: str, one: xr.Dataset) -> Level | None:
    if not (place := re.search(r"\[([^=,]+)=(-?[\d.]+)\]$", label)):
        return None
    axis = one.variables.get(place[1], xr.Variable((), 0))
    upward = text(axis, "positive").lower() == "up" or place[1].lower().startswith(("height", "alt"))
    return Level(place[1], float(place[2]), text(axis, "units"), upward) if is_level(place[1], axis) else None
