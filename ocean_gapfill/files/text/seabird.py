"""Sea-Bird's converted data files (.cnv), whose header names one column on each line."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.dataset import to_dataset
from ocean_gapfill.files.text.numbers import read_numbers
from ocean_gapfill.files.text.table import Table, distinct

FIELD_WIDTH = 11  # a number that fills its field touches the one before it
_COLUMN = re.compile(r"^# name \d+ = *([^:]+): *([^\[\n]*?) *(?:\[(.*)\].*)?$", re.MULTILINE)
# Each column that can tell the time, the most exact first: its unit, and what it counts from.
_TIMES = {
    "timeK": ("s", "2000-01-01"),
    "timeQ": ("s", "2000-01-01"),
    "timeY": ("s", "1970-01-01"),
    "timeN": ("s", "1970-01-01"),
    "timeJV2": ("D", "year"),
    "timeSCP": ("D", "year"),
    "timeJ": ("D", "year"),
    "timeS": ("s", "start"),
    "timeM": ("min", "start"),
    "timeH": ("h", "start"),
}
_UNITS = {"deg C": "degree_Celsius", "deg F": "degree_Fahrenheit", "db": "dbar"}


def is_seabird(lines: list[str]) -> bool:
    return lines[0].startswith(("*", "#")) and any(re.match(r"#\sname\s0\s=", line) for line in lines[:5000])


def read_seabird(lines: list[str], settings: Settings) -> xr.Dataset:
    lines = [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]  # as a copy from a web page has them
    first = next((at for at, line in enumerate(lines) if line.strip() and line[0] not in "*#"), len(lines))
    header = "\n".join(lines[:first])
    if "binary" in _stated(header, "file_type"):
        raise InputError("it is a binary Sea-Bird file. Convert it again in SBE Data Processing, with ASCII output.")
    columns = _COLUMN.findall(header)
    names = distinct(name.strip() for name, _, _ in columns)
    rows = {at: _fields(line, len(names), at) for at, line in enumerate(lines[first:], first + 1) if line.strip()}
    if not rows:
        raise InputError("it has a Sea-Bird header, and no rows of data. Fetch it again.")
    cells = pd.DataFrame(list(rows.values()), list(rows), names, object)
    bad = _stated(header, "bad_flag")
    # The column "flag" holds the bad flag on every scan that the processing rejected.
    if "flag" in cells:
        cells = cells.assign(flag=np.where(cells["flag"] == bad, "bad", "good"))
    cells = cells.mask(cells == bad, "")
    units = {name: _units(given) for name, (_, _, given) in zip(names, columns, strict=True) if given}
    table = Table(cells, units, " ", "\n".join(line for line in lines[:first] if re.match(r"\*+ ?\w", line)))
    ds = to_dataset(_with_time(table, header), settings)
    for name, (_, title, _) in zip(names, columns, strict=True):
        if (name := re.sub(r"[\s/]", "_", name)) in ds.variables and name != "flag":
            ds.variables[name].attrs["long_name"] = title
            if "flag" in ds and name in ds.data_vars:
                ds.variables[name].attrs["ancillary_variables"] = "flag"
    return ds.assign_attrs(source="Sea-Bird cnv")


def _stated(header: str, key: str) -> str:
    found = re.search(rf"^# {key} = *([^\[\n]*)", header, re.MULTILINE)
    return found[1].strip() if found else ""


def _fields(line: str, width: int, number: int) -> list[str]:
    if len(fields := line.split()) == width:
        return fields
    if len(line.rstrip()) == width * FIELD_WIDTH:
        return [line[start : start + FIELD_WIDTH].strip() for start in range(0, width * FIELD_WIDTH, FIELD_WIDTH)]
    raise InputError(f"line {number} has {len(fields)} values, and the header names {width}. Mend or delete it.")


def _units(given: str) -> str:
    """The units follow any scale or medium: "ITS-90, deg C", "salt water, m"."""
    units = given.rpartition(",")[2].strip()
    return _UNITS.get(units, units.replace("^", ""))


def _with_time(table: Table, header: str) -> Table:
    """The table with its time as a count from an origin, in a first column."""
    start = pd.to_datetime(_stated(header, "start_time"), format="%b %d %Y %H:%M:%S", errors="coerce")
    name = next((name for name in _TIMES if name in table.cells), None)
    interval = re.fullmatch(r"seconds: *([\d.]+)", _stated(header, "interval"))
    unit, origin = _TIMES[name] if name else ("s", "start")
    if name and (counts := read_numbers(table.cells[name])) is not None:
        elapsed = pd.to_timedelta(counts, unit)
    elif interval:
        elapsed = pd.to_timedelta(np.arange(len(table.cells)) * float(interval[1]), unit)
    else:
        raise InputError("it has no column of time. In SBE Data Processing, add Time to the output variables.")
    if origin in ("year", "start") and pd.isna(start):
        raise InputError("its header has no start_time, so its times are unknown. Convert it again.")
    if origin == "year":  # day 1 is the first of January. Six decimals of a day resolve no more than a second
        stamps = (pd.Timestamp(start.year, 1, 1) + elapsed - pd.Timedelta(days=1)).round(
            "s" if _slow(elapsed) else "ms"
        )
        stamps = _across_new_year(stamps)
    else:
        stamps = (start if origin == "start" else pd.Timestamp(origin)) + elapsed.round("ms")
    cells = table.cells.drop(columns=[name for name in _TIMES if name in table.cells])
    cells.insert(0, "time", np.where(stamps.isna(), "", np.datetime_as_string(stamps.to_numpy(), "ms")).astype(object))
    return replace(table, cells=cells)


def _slow(elapsed: pd.TimedeltaIndex) -> bool:
    return bool(pd.Series(elapsed).diff().median() > pd.Timedelta(seconds=2))


def _across_new_year(stamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Most instruments count on past day 365, but some start again from 1."""
    restarts = (pd.Series(stamps).ffill().diff() < -pd.Timedelta(days=300)).cumsum().to_numpy()
    first = np.datetime64(stamps.min(), "Y")
    return stamps + ((first + restarts).astype("M8[D]") - first.astype("M8[D]"))
