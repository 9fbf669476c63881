"""Find a table's time: in one column, as a date and a time of day, or in parts from the year down."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.providers import DATENUM_OF_1970
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.stamps import as_cf_units
from ocean_gapfill.cf.tally import ZONE_BASIS
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.clocks import in_utc, with_midnights_mended
from ocean_gapfill.files.text.dates import checked, full_year, read_clocks, read_dates, shapes_of, without_zones
from ocean_gapfill.files.text.header import NoTableError
from ocean_gapfill.files.text.numbers import decimal_mark, read_numbers
from ocean_gapfill.files.text.table import Table, lines_named
from ocean_gapfill.files.text.vocabulary import (
    CLOCK,
    CLOCK_NAMES,
    DATE,
    MONTHS,
    NUMBER,
    PARTS,
    STAMPS,
    cleaned,
    key,
    names_station,
    names_time,
    speaks_of_time,
    split_units,
)

SAMPLE_ROWS = 40
MOST_UNDATED = 0.05  # of the rows. More, and the column is more likely misread than the logger at fault
_COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_ANY_CLOCK = re.compile(r"\d\d?:\d\d|\d\d?\.\d\d\.\d\d$|\d{1,6}$")
_CLOCK_PARTS = {"hour": ("h", 24), "minute": ("min", 59), "second": ("s", 60)}


class Count(NamedTuple):
    """A count of time that is known by its size."""

    lowest: float
    highest: float
    seconds: float  # in one
    at_1970: float
    units: str  # a pattern for the units that it may be given in


_COUNTS = (
    Count(20_000, 60_000, 86_400, 25_569, ""),  # a spreadsheet's days
    Count(690_000, 760_000, 86_400, DATENUM_OF_1970, "|d|days?"),  # MATLAB's
    Count(1e8, 4e9, 1, 0, ""),  # Unix time
    Count(1e9, 2.5e9, 1, 0, "s|secs?|seconds?"),  # no instrument has run for thirty years
    Count(1e11, 4e12, 1e-3, 0, "|ms"),
    Count(1e17, 4e18, 1e-9, 0, "|ns"),
)


class Time(NamedTuple):
    name: str
    values: xr.Variable
    headings: list[str]  # of the columns that it was read from
    notes: list[str]


def read_time(table: Table, settings: Settings) -> Time:
    """Each row's time, in UTC if the file or the settings state a zone. A few rows may have none."""
    roles = _roles(table.cells)
    headings = list(roles.values())
    name, units = split_units(headings[0])
    units = table.units.get(headings[0], units)
    name = "time" if len(roles) > 1 or "year" in roles or re.search(r"[-+:]\d| since ", name) else name
    dated = _dated_rows(table.cells[headings[0]], roles)
    columns = {role: table.cells[heading][dated] for role, heading in roles.items()}
    notes = [] if dated.all() else [f"No time could be read on {lines_named(dated.index[~dated].tolist())}."]
    columns = _with_half_of_day(columns) if "half" in columns else columns
    zones = None
    if role := next((role for role in ("clock", "date") if role in columns), None):
        columns[role], zones = without_zones(columns[role])
    if "year" in columns:
        values = _from_parts(columns)
    elif "date" in columns:
        values = read_dates(columns["date"], _day_first(f"{headings[0]} {units}", settings))
    else:
        values = _from_numbers(columns["number"], units or headings[0], bool(units), decimal_mark(table))
    attrs = {"axis": "T"}
    if values.dtype.kind == "M":
        values, mended = with_midnights_mended(values + _time_of_day(columns))
        times = in_utc(values, zones, table, dated, headings, settings)
        values, notes = times.stamps, [*notes, *mended, *times.notes]
        attrs |= {ZONE_BASIS: times.basis}
    elif units:
        attrs["units"] = units
    every_row = pd.Series(values, dated.index[dated]).reindex(dated.index).to_numpy()
    return Time(name, xr.Variable("row", every_row, attrs), headings, notes)


def repeats_time(heading: str, values: np.ndarray, times: np.ndarray) -> bool:
    """Whether another column tells the time too, as the end of an interval or the day of the year does."""
    if values.dtype.kind != "f" or not speaks_of_time(heading):
        return False
    if times.dtype.kind == "M":
        stamps = pd.DatetimeIndex(times)
        part = next((part for part, names in PARTS.items() if key(heading) in names), "")
        if part and (values == getattr(stamps, part)).mean() > 0.9:
            return True
    steps = np.diff(values[np.argsort(times, kind="stable")])
    return bool((steps > 0).sum() > max(len(np.unique(times)) / 2, 20 * (steps < 0).sum()))


def _roles(cells: pd.DataFrame) -> dict[str, str]:
    """The heading of each column that tells the time, by its role, the coarsest first."""
    stride = len(cells) // SAMPLE_ROWS + 1
    sample = {
        str(heading): [cleaned(cell) for cell in column.to_numpy()[::stride]] for heading, column in cells.items()
    }
    dates, numbers = _mostly(DATE, sample), _mostly(NUMBER, sample)
    parts = _parts([name for name in sample if name in numbers or (key(name) in PARTS["month"] and name not in dates)])
    if "day" in parts and "month" not in parts:
        parts.setdefault("day_of_year", parts.pop("day"))
    dates = [name for name in dates if not names_station(name)]  # such as MAR1
    dotted_clocks = [name for name in dates if key(name) in CLOCK_NAMES and len(sample[name][0]) <= len("13.50.00")]
    dates = [name for name in dates if name not in dotted_clocks] or dates
    if parts.keys() >= {"year", "month", "day"}:
        dates = [name for name in dates if key(name) in STAMPS]
    of_day = _roles_of_day({name: own for name, own in sample.items() if name not in dates[:1]}, parts)
    halves = [name for name, own in sample.items() if {cell.upper() for cell in own} <= {"AM", "PM"}]
    half = {"half": halves[0]} if halves else {}
    of_day |= half if of_day else {}
    if dates:
        has_clock = any(re.search(r":|T\d|\d[ -]\d\d\.\d\d", cell) for cell in sample[dates[0]])
        return {"date": dates[0]} | (half if has_clock else of_day)
    of_year: dict[str, str] = {part: parts[part] for part in ("year", "month", "day", "day_of_year") if part in parts}
    if "year" in parts and len(of_year) > 1:
        return of_year | of_day
    counts = [name for name in numbers if speaks_of_time(name) and _counts_dates(name, sample[name])]
    # "T" is a time only at the head of a table: elsewhere it is a temperature.
    named = [name for name in numbers if key(name) in STAMPS - {"t", "data"} or name == cells.columns[0] == "t"]
    days = [name for name in [*counts, *named] if key(name) == "date" or {len(cell) for cell in sample[name]} == {8}]
    if days and of_day and days[0] not in of_day.values():
        return {"number": days[0]} | of_day
    if counts or named:
        return {"number": [*counts, *named][0]}
    if "year" in parts:
        return of_year
    if cells.columns[0] in numbers and speaks_of_time(cells.columns[0]):
        return {"number": cells.columns[0]}
    raise NoTableError(
        f"no column holds a time (the header has: {', '.join(cells.columns[:12])}). Add dates like "
        "2024-01-31 13:50, or name a column of numbers 'time'."
    )


def _mostly(pattern: re.Pattern[str], sample: dict[str, list[str]]) -> list[str]:
    """The columns that mostly match, the likeliest to be the time first.

    A date of deployment is the same in every row. Of local time and UTC, the second is the better.
    """
    found = [name for name, own in sample.items() if 2 * sum(bool(pattern.match(cell)) for cell in own) >= len(own)]
    distinct = {name: len(set(sample[name])) for name in found}
    seldom_changes = {name: pattern is DATE and 2 * distinct[name] <= max(distinct.values()) for name in found}
    return sorted(found, key=lambda name: (seldom_changes[name], not names_time(name), not re.search("UTC|GMT", name)))


def _roles_of_day(sample: dict[str, list[str]], parts: dict[str, str]) -> dict[str, str]:
    """A column named for the time of day, however it is written; or hours and minutes; or any other with colons."""
    for name in _mostly(_ANY_CLOCK, sample):
        if key(name) in CLOCK_NAMES and not ("hour" in parts and NUMBER.match(sample[name][0])):
            return {"clock": name}
    if "hour" in parts:
        return {part: parts[part] for part in _CLOCK_PARTS if part in parts}
    clocks = _mostly(CLOCK, sample)
    return {"clock": clocks[0]} if clocks else {}


def _counts_dates(heading: str, sample: list[str]) -> bool:
    units = split_units(heading)[1]
    try:
        cells = pd.Series([cell for cell in sample if NUMBER.match(cell)], dtype=object)
        return _from_numbers(cells, units or heading, bool(units), None).dtype.kind == "M"
    except InputError:
        return False


def _parts(headings: list[str]) -> dict[str, str]:
    parts: dict[str, str] = {}
    for heading in headings:
        part = next((part for part, names in PARTS.items() if key(heading) in names), None)
        if re.fullmatch(r"mm2?", key(heading)):  # the month, and after the hour the minute
            part = "minute" if "hour" in parts else "month"
        if part:
            parts.setdefault(part, heading)
    return parts


def _dated_rows(cells: pd.Series, roles: dict[str, str]) -> pd.Series:
    """The rows to read a time from. A few with nothing like one are left out, to be counted; many are an error."""
    pattern = DATE if "date" in roles else NUMBER
    shapes = shapes_of(cells.tolist())
    unlike = [shape for shape in set(shapes) if not pattern.match(shape) and not pattern.match(cleaned(shape))]
    undated = pd.Series(shapes, cells.index, object).isin([each for each in unlike if not NUMBER.match(cleaned(each))])
    return ~undated if undated.mean() <= MOST_UNDATED else pd.Series(True, cells.index)


def _with_half_of_day(columns: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """The columns with an AM or PM that stood apart joined to the time of day."""
    columns = dict(columns)
    if "hour" in columns:
        minutes = columns.pop("minute").str.strip().str.zfill(2) if "minute" in columns else "00"
        columns["clock"] = columns.pop("hour").str.strip() + ":" + minutes
    role = "clock" if "clock" in columns else "date"
    return columns | {role: columns[role].str.strip() + " " + columns["half"]}


def _day_first(heading: str, settings: Settings) -> bool | None:
    """By the settings, or else by a heading such as "Date (MM/DD/YYYY)"."""
    form = re.search(r"\b(?:(dd?|tt|jj)[-/.]mm?|mm?[-/.]dd?)[-/.][yja]", heading, re.IGNORECASE)
    return settings.day_first if settings.day_first is not None or not form else form[1] is not None


def _complete_numbers(cells: pd.Series, mark: str | None = ".") -> pd.Series:
    values = read_numbers(cells, mark)
    numbers = pd.Series(np.nan if values is None else values, cells.index)
    if (blank := ~np.isfinite(numbers)).any():
        raise InputError(f"line {blank.idxmax()} has no time in column {cells.name}. Add it, or delete the line.")
    return numbers


def _from_parts(columns: dict[str, pd.Series]) -> np.ndarray:
    given = [part for part in ("year", "month", "day") if part in columns]
    if "month" in columns:
        months = {
            text: str(MONTHS.index(name) + 1)
            for text in columns["month"].unique()
            if (name := text[:3].lower()) in MONTHS
        }
        columns = columns | {"month": columns["month"].replace(months)}
    parts = pd.DataFrame({"month": 1, "day": 1} | {part: _complete_numbers(columns[part]) for part in given})
    if len(columns) == 1 and (parts.year % 1 != 0).any():
        return parts.year.to_numpy()  # decimal years stay numbers
    parts["year"] = parts.year.map({year: full_year(year) for year in parts.year.unique()})
    days = pd.to_datetime(parts.clip(0, 9999), errors="coerce").where((parts % 1 == 0).all(axis=1))
    if "day_of_year" in columns and "month" not in columns:
        elapsed = _complete_numbers(columns["day_of_year"], None) - 1
        if columns.keys() & {"hour", "clock"}:
            elapsed = np.floor(elapsed)  # its fraction would count the time of day twice
        days += pd.to_timedelta(elapsed.where(elapsed.between(0, 366)), unit="D").dt.round("s")
    return checked(days, *(columns[part] for part in given))


def _time_of_day(columns: dict[str, pd.Series]) -> np.ndarray:
    midnight = pd.Timestamp(0)
    total = np.zeros(1, "timedelta64[ns]")
    for role, cells in columns.items():
        if role not in ("clock", *_CLOCK_PARTS):
            continue
        is_hhmm = role == "hour" and "minute" not in columns and _complete_numbers(cells, None).median() >= 100
        if role == "clock" or is_hhmm:
            elapsed = read_clocks(cells)
        else:
            unit, most = _CLOCK_PARTS[role]
            numbers = _complete_numbers(cells, None)
            elapsed = pd.to_timedelta(numbers.where(numbers.between(0, most)), unit=unit)
        total = total + (checked(midnight + elapsed, cells) - midnight.to_datetime64())
    return total


def _from_numbers(cells: pd.Series, label: str, has_units: bool, mark: str | None) -> np.ndarray:
    """Dates where the label (the units, or else the heading) or the size of the numbers tells them. Else numbers."""
    numbers = _complete_numbers(cells, mark)
    if since := re.search(r"[a-z]+[ _]since[ _][^)\]]+", label, re.IGNORECASE):
        return _since(numbers, since[0].replace("_", " "))
    units = label.lower() if has_units and not re.match(r"utc|gmt|yy", label, re.IGNORECASE) else ""
    digits = cells.str.strip()
    if not units and (form := _COMPACT.get(len(digits.iloc[0]))) and digits.str.fullmatch(r"(?:18|19|20)\d+").all():
        compact = pd.to_datetime(digits, format=form, errors="coerce")
        if len(digits.iloc[0]) != 10 or compact.notna().mean() > 0.9:  # ten digits may be Unix time too
            return checked(compact, cells)
    for count in _COUNTS:
        if re.fullmatch(count.units, units) and numbers.between(count.lowest, count.highest).all():
            elapsed = pd.to_timedelta((numbers - count.at_1970) * count.seconds, unit="s")
            return checked(pd.Timestamp(0) + elapsed.dt.round("s" if count.seconds > 1 else "ms"), cells)
    return numbers.to_numpy()


def _since(numbers: pd.Series, units: str) -> np.ndarray:
    try:
        stored = xr.Variable("row", numbers.to_numpy(), {"units": as_cf_units(units)})
        return xr.coders.CFDatetimeCoder(use_cftime=False).decode(stored).values
    except (ValueError, OverflowError) as error:
        if not re.search(r"\d", units):  # such as "seconds since start"
            return numbers.to_numpy()
        raise InputError(f"the time's units {units!r} are unknown. Write them like 'days since 1950-01-01'.") from error
