"""Decode the times that xarray leaves as they were stored, or gets wrong."""

import re
from collections.abc import Hashable
from datetime import date, timedelta

import cftime
import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import is_named_time
from ocean_gapfill.cf.clock import DAY, Clock, is_dates
from ocean_gapfill.cf.providers import DATENUM_OF_1970, HUGE, JULIAN_DAY_OF_1970
from ocean_gapfill.cf.roles import is_flag, text
from ocean_gapfill.cf.zones import offset_of
from ocean_gapfill.core.errors import InputError

_JULIAN_EPOCH = r"days since -471[23]-0?1-0?1([T ]00:00(:00)?Z?)?"
# The units of time that UDUNITS knows and xarray does not.
_SPELLINGS = {
    r"s|secs?": "seconds",
    r"mins?": "minutes",
    r"h|hrs?": "hours",
    r"d": "days",
    r"ms|msecs?": "milliseconds",
}
# The origin in units of time: a day, a time of day, and whatever follows, which must be a zone.
_ORIGIN = re.compile(
    r"(?P<day>-?\d+[-/.]\d+(?:[-/.]\d+)?|\d\d?[- ]?[a-z]{3,9}[- ,]*\d{4}|[a-z]{3,9}[- .]+\d\d?[- ,]+\d{4}|\d{8}|\d{4})"
    r"(?:[T ,]+(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:\.\d*)?))?)?(?!\d))?(?P<zone>.*)",
    re.IGNORECASE,
)
# A stamp of zero was never written if it lies this many steps, and five times the record's length, before the rest.
UNWRITTEN_LEAP = 1000
STORAGE = ("units", "calendar", "valid_min", "valid_max", "valid_range", "actual_range")


def decode_times(variables: dict[Hashable, xr.Variable]) -> dict[Hashable, xr.Variable]:
    """The variables, with dates wherever they hold time."""
    owners = {text(variable, "bounds"): variable for variable in variables.values() if "bounds" in variable.attrs}
    decoded = dict(variables)
    for name, variable in variables.items():
        if name in owners and "units" not in variable.attrs:  # CF: bounds share their coordinate's units
            variable = variable.copy(deep=False)
            variable.attrs |= {key: value for key, value in owners[str(name)].attrs.items() if key in STORAGE[:2]}
        try:
            if (dates := _dates(name, variable.to_base_variable(), variables)) is not None:
                decoded[name] = dates
        except (ValueError, OverflowError, TypeError) as error:
            is_counted_time = variable.dtype.kind in "fiu" and str(name).lower() == "time"
            if variable.dims == (name,) or text(variable, "standard_name") == "time" or is_counted_time:
                raise InputError(
                    f"The times in {name} (units {text(variable, 'units')!r}) cannot be read as dates. "
                    'Give them in ISO 8601, or with units such as "days since 1950-01-01".'
                ) from error
        if decoded[name].dtype.kind in "fiu" and "since" in (units := text(variable, "units")):
            # Such as EPIC's "msec since 0:00 GMT", with which xarray would refuse to open the result.
            decoded[name] = variable.to_base_variable()
            decoded[name].attrs = variable.attrs | {"units": units.partition("since")[0].strip(), "given_units": units}
    return decoded


def _dates(name: Hashable, variable: xr.Variable, variables: dict[Hashable, xr.Variable]) -> xr.Variable | None:
    units, kind = text(variable, "units"), variable.dtype.kind
    if not isinstance(variable.dtype, np.dtype):  # pandas' own types
        return _from_pandas(variable) if kind == "M" or isinstance(variable.dtype, pd.PeriodDtype) else None
    if kind == "O" and re.fullmatch(_JULIAN_EPOCH, variable.encoding.get("units", "")) and is_dates(variable):
        # Taken at its word, SeaDataNet's calendar="julian" moves every date by 13 days.
        clock, known = Clock.of(variable.values), variable.copy(data=np.zeros(variable.shape))
        shift = cftime.datetime(1970, 1, 1, calendar=clock.calendar).toordinal() - JULIAN_DAY_OF_1970
        return _from_days(known, clock.numbers(variable.values) / DAY + shift)
    if kind == "M":
        return _with_zone_mended(variable)
    if kind in "OSU":
        is_time = variable.size and variable.ndim == 1 and is_named_time(name) and not is_flag(name, variable)
        return _from_pandas(variable) if is_time and isinstance(variable.values[0], str | bytes | date) else None
    if kind not in "fiu":
        return None
    if re.fullmatch(_JULIAN_EPOCH, units) or units.lower() == "true julian day":
        milliseconds = variables.get(f"{name}2")  # EPIC keeps the time of day apart
        of_day = milliseconds.values / (1000 * DAY) if milliseconds is not None else 0
        return _from_days(variable, variable.values - JULIAN_DAY_OF_1970 + of_day)
    if variable.dims == (name,) and is_named_time(name) and re.fullmatch(r"|.*(yyyymmdd|%y%m%d).*", units.lower()):
        return _from_digits(variable)
    units = as_cf_units(units)
    if re.match(r"days since 0000-0[01]-00", units):  # MATLAB's datenum
        return _from_days(variable, variable.values - DATENUM_OF_1970)
    if (count := re.fullmatch(r"(month|year)s? since (.+)", units)) and text(variable, "calendar") != "360_day":
        return _from_months(variable, variable.values * (12 if count[1] == "year" else 1), count[2])
    return _from_cf(variable, units) if re.search(r" since -?\d+-\d", units) else None


def as_cf_units(units: str) -> str:
    """Units of time in the one spelling that xarray reads rightly. Other units come back as they are.

    >>> as_cf_units("Hrs after 1950/01/01 00:00"), as_cf_units("d since 01 Jan 1950")
    ('hours since 1950-01-01 00:00:00', 'days since 1950-01-01')
    >>> as_cf_units("seconds since 2020-1-1 6:00:00 5:30")
    'seconds since 2020-01-01 06:00:00+05:30'
    """
    found = re.fullmatch(r"(\w+) +(?:since|after|from) +(.+)", units, re.IGNORECASE)
    if not found or not (origin := _ORIGIN.fullmatch(found[2])):
        return units
    unit = next((full for pattern, full in _SPELLINGS.items() if re.fullmatch(pattern, found[1].lower())), found[1])
    zone = origin["zone"].strip()
    offset = offset_of(zone) if zone else timedelta(0)
    if offset is None:
        raise ValueError(f"{zone!r} is no time zone")
    spelled = f"{unit.lower()} since {_iso_day(origin['day'])}"
    if origin["hour"] or offset:
        hour, minute, second = (origin[part] or "0" for part in ("hour", "minute", "second"))
        whole, _, fraction = second.partition(".")
        spelled += f" {hour:0>2}:{minute:0>2}:{whole:0>2}" + (f".{fraction}" if fraction.strip("0") else "")
    if offset:
        hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
        spelled += f"{'-' if offset < timedelta(0) else '+'}{hours:02}:{minutes:02}"
    return spelled


def _iso_day(day: str) -> str:
    if found := re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})", day):
        first, second = int(found[1]), int(found[2])
        if first != second and max(first, second) <= 12:
            raise ValueError(f"day and month are ambiguous in {day!r}")
        return f"{found[3]}-{min(first, second):02}-{max(first, second):02}"
    if found := re.fullmatch(r"(-?\d+)[-/.](\d+)(?:[-/.](\d+))?", day):  # of any calendar, so not for pandas
        return f"{found[1].zfill(4)}-{found[2]:0>2}-{found[3] or 1:0>2}"
    return pd.Timestamp(day).date().isoformat()


def _with_zone_mended(dates: xr.Variable) -> xr.Variable | None:
    """Dates that xarray decoded, which overlooks or misreads a zone such as "5:30" or "UTC+8" in their units."""
    given = dates.encoding.get("units", "")
    origin = _ORIGIN.fullmatch(given.partition(" since ")[2])
    if not origin or re.fullmatch(r" ?(Z|UTC|[-+]\d\d:\d\d)?", origin["zone"]):
        return None
    meant = as_cf_units(given)
    coder = xr.coders.CFDatetimeCoder()
    right, wrong = (coder.decode(xr.Variable((), 0, {"units": units})).values for units in (meant, given))
    return xr.Variable(dates.dims, dates.values + (right - wrong), dates.attrs, dates.encoding | {"units": meant})


def _without_unwritten(values: np.ndarray) -> np.ndarray:
    """NaN for the fill value, and for the zero that a logger stores before its clock is set."""
    values = np.where(np.abs(values) > HUGE, np.nan, values) if values.dtype.kind == "f" else values
    if (zero := values == 0).any() and len(rest := np.unique(values[~zero & np.isfinite(values)]).astype(float)) > 2:
        leap = max(5 * (rest[-1] - rest[0]), UNWRITTEN_LEAP * np.median(np.diff(rest)))
        if rest[0] > leap:
            return np.where(zero, np.nan, values)
    return values


def _from_cf(variable: xr.Variable, units: str) -> xr.Variable:
    attrs = variable.attrs | {"units": units}
    attrs |= {"calendar": text(variable, "calendar").lower()} if "calendar" in attrs else {}
    if " since 0000-" in units and attrs.get("calendar", "standard") in ("standard", "gregorian"):
        attrs["calendar"] = "proleptic_gregorian"  # the only real calendar that has a year 0
    values = _without_unwritten(variable.values)
    stored = xr.Variable(variable.dims, values, attrs, variable.encoding)
    dates = xr.coders.CFDatetimeCoder().decode(stored).load()
    if dates.dtype.kind == "O":  # cftime has no missing date, and xarray puts the epoch in its place
        dates.values[np.isnan(values)] = np.nan
    return dates


def _from_days(variable: xr.Variable, days: np.ndarray) -> xr.Variable:
    """Days from 1970. Such large numbers resolve no more than a millisecond."""
    return _restamped(variable, np.round(days * DAY * 1000).astype("m8[ms]") + np.datetime64(0, "ns"))


def _from_months(variable: xr.Variable, months: np.ndarray, since: str) -> xr.Variable:
    """Calendar months, which is what files mean, although UDUNITS would make them all equally long."""
    epoch = pd.Timestamp(since).tz_localize(None).to_datetime64()
    whole, first = np.floor(months + 1e-6), epoch.astype("M8[M]")
    start, end = ((first + (whole + i).astype("m8[M]")).astype("M8[s]") for i in (0, 1))
    return _restamped(variable, start + (end - start) * (months - whole).round(6) + (epoch - first))


def _from_digits(variable: xr.Variable) -> xr.Variable | None:
    """Taken for plain numbers, 20200131 and 20200201 would have a gap between them."""
    values = variable.values
    if not (values.size and ((values > 17000000) & (values < 22000000) & (values % 1 == 0)).all()):
        return None
    dates = pd.to_datetime(values.astype(int).astype(str), format="%Y%m%d", errors="coerce")
    return None if dates.hasnans else _restamped(variable, dates.to_numpy())


def _from_pandas(variable: xr.Variable) -> xr.Variable:
    values = variable.data
    if isinstance(variable.dtype, pd.PeriodDtype):
        return _restamped(variable, pd.PeriodIndex(values).to_timestamp().to_numpy())
    values = values.astype(str) if values.dtype.kind == "S" else values
    return _restamped(variable, pd.to_datetime(values, utc=True, format="ISO8601").tz_localize(None).to_numpy())


def _restamped(variable: xr.Variable, dates: np.ndarray) -> xr.Variable:
    return xr.Variable(
        variable.dims, dates, {key: value for key, value in variable.attrs.items() if key not in STORAGE}
    )
