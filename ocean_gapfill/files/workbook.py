"""Excel and OpenDocument workbooks. Each sheet is read as its CSV would be, so the same rules hold for both."""

import csv
import io
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import with_notes
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text import parse_text
from ocean_gapfill.files.text.header import NoTableError

NOTES_ROWS = 50  # a sheet this short, beside a longer one of data, may have dates and numbers and still be only notes


def read_workbook(path: Path, settings: Settings) -> dict[str, xr.Dataset]:
    """The sheets that hold a time series, by name. A note names the others."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"It cannot be opened as a workbook ({error}). Save it again as .xlsx or CSV.") from error
    records: dict[str, xr.Dataset] = {}
    errors = {}
    for name, rows in sheets.items():
        try:
            records |= {name: _time_series(rows, settings)} if rows else {}
        except InputError as error:
            errors[name] = error
    longest = max((len(sheets[name]) for name in records), default=0)
    for name, fault in sorted(errors.items(), key=lambda item: -len(sheets[item[0]])):
        is_notes = len(sheets[name]) < min(NOTES_ROWS, longest / 2)
        if not records or not (is_notes or isinstance(fault, NoTableError)):
            raise InputError(f"sheet {name}, {fault}") from fault
    if not records:
        raise InputError("The workbook is empty. Give one that holds data.")
    note = f"Sheets of {path.name} in which no time series could be read were passed over: {', '.join(errors)}."
    return {name: with_notes(ds, [note]) if errors else ds for name, ds in records.items()}


def _time_series(rows: list[Any], settings: Settings) -> xr.Dataset:
    ds = parse_text(_as_csv(rows), settings)
    if not any(variable.dtype.kind == "f" for variable in ds.data_vars.values()):
        raise NoTableError("it has times, but no column of numbers. Give a workbook that holds measurements.")
    return ds


def _as_csv(rows: list[list[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue()


def _cell(value: object) -> str:
    match value:
        case float() if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        case datetime() if value.year < 1900:  # a time of day, on the spreadsheet's day zero
            return _cell(value.time())
        case datetime() | time():
            return value.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return " ".join(str(value).split())  # a heading may be wrapped over several lines
