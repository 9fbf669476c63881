"""Our own CSV as the Dataset that was written. The values come from the table, so a user may edit, sort or cut it."""

import json
import re
from dataclasses import replace
from typing import Any

import cftime
import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.pivot import Pivot
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.cells import METADATA, guarded, unguarded, untyped
from ocean_gapfill.files.text.dataset import to_dataset
from ocean_gapfill.files.text.dates import read_dates
from ocean_gapfill.files.text.numbers import decimal_mark, read_numbers
from ocean_gapfill.files.text.table import Table
from ocean_gapfill.files.text.vocabulary import cleaned

Description = dict[str, Any]


def metadata_column(table: Table) -> str | None:
    """The heading of the column that `write_csv` adds, even if rows were cut and it is now empty."""
    for heading in reversed(table.cells.columns):
        cells = table.cells[heading]
        if heading.lower().rstrip("_") == METADATA and cells[cells != ""].str.contains('"').all():
            return heading
    return None


def restore(table: Table, heading: str, settings: Settings) -> xr.Dataset:
    """The Dataset as written; or, where columns or places were added or deleted, an ordinary table with its units."""
    pieces = table.cells[heading]
    table = replace(table, cells=table.cells.drop(columns=heading))
    try:
        description = json.loads("".join(map(unguarded, pieces[pieces != ""])), object_hook=untyped)
        attrs = {name: dict(entry["attrs"]) for name, entry in description["variables"].items()}
        fits = _still_describes(description, table)
    except (AttributeError, LookupError, TypeError, ValueError):
        attrs, fits = {}, False
    if fits:
        return _as_written(table, description, settings.day_first)
    ds = to_dataset(table, settings)
    for name in attrs.keys() & ds.data_vars.keys():
        ds[name].attrs |= attrs[name]
    return ds


def _still_describes(description: Description, table: Table) -> bool:
    entries = description["variables"].values()
    described = {heading for entry in entries for heading in entry.get("columns", ())}
    described |= {guarded(dim) for dims in description["blocks"] for dim in dims}
    sizes = {dim: size for entry in entries for dim, size in zip(entry["dims"], entry["shape"], strict=True)}
    return set(map(cleaned, described)) == set(table.cells) and all(
        table.cells[cleaned(guarded(place))].nunique() <= sizes[place] for place in description["blocks"][0][1:]
    )


def _as_written(table: Table, description: Description, day_first: bool | None) -> xr.Dataset:
    mark = "." if table.separator == "," else decimal_mark(table)  # a spreadsheet may have saved it again
    blocks = [_block(table, dims, alone=len(description["blocks"]) == 1) for dims in description["blocks"]]
    ds = xr.Dataset(attrs=description["attrs"])
    for name, entry in description["variables"].items():
        if "cells" in entry:
            values = _values(pd.Series(entry["cells"], dtype=object, name=name), entry, ".", day_first)
            variable = xr.Variable(entry["dims"], values.reshape(entry["shape"]))
        else:
            rows, pivot = blocks[entry["block"]]
            columns = [_values(rows[cleaned(heading)], entry, mark, day_first) for heading in entry["columns"]]
            variable = _variable(np.column_stack(columns), entry, pivot)
        variable.attrs = entry["attrs"]
        (ds.coords if entry["coordinate"] else ds)[name] = variable
    return ds


def _block(table: Table, dims: list[str], alone: bool) -> tuple[pd.DataFrame, Pivot]:
    """The rows of one time axis, and where each belongs. Times and places keep the order of the rows."""
    headings = [cleaned(guarded(dim)) for dim in dims]
    rows = table.cells if alone else table.cells[table.cells[headings[0]] != ""]
    if rows.empty:
        raise InputError(f"no row has a time in column {headings[0]}. Delete the last column to read the others.")
    if len(dims) == 1:
        return rows, Pivot((dims[0],), np.arange(len(rows)))
    return rows, Pivot.of({dim: pd.factorize(rows[heading])[0] for dim, heading in zip(dims, headings, strict=True)})


def _variable(cells: np.ndarray, entry: Description, pivot: Pivot) -> xr.Variable:
    down = tuple(dim for dim in pivot.dims if dim in entry["dims"])
    across = {dim: size for dim, size in zip(entry["dims"], entry["shape"], strict=True) if dim not in down}
    column = xr.Variable([pivot.dims[0], *across], cells.reshape(len(cells), *across.values()))
    return pivot.gather(column, down).transpose(*entry["dims"])


def _values(cells: pd.Series, entry: Description, mark: str | None, day_first: bool | None) -> np.ndarray:
    dtype = np.dtype(entry["dtype"])
    if entry["calendar"]:
        return cells.map(lambda text: _model_date(text, entry["calendar"])).to_numpy(object)
    if dtype.kind in "OSU":
        texts = cells.map(unguarded).to_numpy(object)
        return (
            np.char.encode(texts.astype(str), "latin-1", "replace") if dtype.kind == "S" else texts.astype(dtype.kind)
        )
    if dtype.kind == "M":
        values = np.full(len(cells), "NaT", dtype)
        values[cells != ""] = read_dates(cells[cells != ""], day_first)
        return values
    numbers = read_numbers(cells, mark)
    if numbers is None:
        raise InputError(f"column {cells.name} held numbers, and now holds text. Correct it.")
    if dtype.kind == "f":
        return numbers.astype(dtype)
    if (numbers % 1 != 0).any():
        return numbers  # someone has emptied a cell, or added rows
    beyond_floats = np.abs(numbers).max(initial=0) >= 2**53 and cells.str.fullmatch(r"-?\d+").all()
    return (np.array([int(cell) for cell in cells]) if beyond_floats else numbers.astype(np.int64)).astype(dtype)


def _model_date(text: str, calendar: str) -> cftime.datetime:
    try:
        parts: list[Any] = [int(part) for part in re.findall(r"^-?\d+|\d+", text)]
        return type(cftime.num2date(0, "days since 2000-01-01", calendar))(*parts)  # the class that xarray uses
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{text!r} is no date of the {calendar} calendar. Write it like 2024-01-30T13:50:00."
        ) from error
