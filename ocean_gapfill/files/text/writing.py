"""A Dataset as one plain CSV table.

There is one header and nothing else but rows, so any program opens it. What a table cannot show (attributes,
types, dimensions) is JSON at the foot of the last column, from which `restoring` rebuilds the Dataset.
"""

import csv
import json
import os
from collections.abc import Container
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.roles import COMPANIONS
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.labels import series_label
from ocean_gapfill.files.text.cells import METADATA, guarded, typed

CELL_CHARACTERS = 30_000  # a spreadsheet's cell holds 32,767


def write_csv(ds: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """One row for each time, and for each place that all variables share. Other places get a column each."""
    blocks = _row_dims(ds)
    columns: list[dict[str, np.ndarray]] = [_unnamed_keys(ds, dims) for dims in blocks]
    variables = {}
    for name in sorted(ds.variables, key=lambda name: _column_order(ds, name, blocks)):
        variable = ds.variables[name]
        entry = variables[str(name)] = _entry(variable, name in ds.coords)
        homes = [block for block, dims in enumerate(blocks) if set(dims) & set(variable.dims)]
        if homes or (name in ds.coords and not variable.dims):
            block = min(homes, default=0)
            own = _columns(ds, str(name), blocks[block])
            columns[block] |= own
            entry |= {"block": block, "columns": list(own)}
        else:
            entry["cells"] = _cells(variable.values.ravel()).tolist()
    description = {
        "attrs": ds.attrs,
        "blocks": blocks,
        "variables": {name: variables[str(name)] for name in ds.variables},
    }
    table = _stacked(columns)
    if not (rows := len(next(iter(table.values())))):
        raise InputError("The record has no rows to write. Select a period that holds data.")
    foot = _at_the_foot(description, rows)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*table, _free(METADATA, table)])
        writer.writerows(zip(*table.values(), foot, strict=True))


def _row_dims(ds: xr.Dataset) -> list[list[str]]:
    """The dimensions that run down the rows, time first. Each time axis has a block of rows to itself."""
    stamps = [variable for name, variable in ds.variables.items() if variable.dims and _is_time(str(name), variable)]
    data = [ds.variables[name] for name in ds.data_vars]
    axes = {str(max(variable.dims, key=ds.sizes.__getitem__)): None for variable in stamps or data}
    on_axis = {axis: [variable for variable in data if axis in variable.dims] for axis in axes}
    used = [axis for axis in axes if on_axis[axis]] or list(axes)
    if len(used) > 1:
        return [[axis] for axis in used]
    series = [variable for variable in on_axis[used[0]] if variable.ndim > 1 or variable.dtype.kind == "f"]
    shared = [str(dim) for dim in ds.dims if dim != used[0] and series and all(dim in each.dims for each in series)]
    return [[used[0], *(dim for dim in shared if ds.get_index(dim).is_unique)]]


def _is_time(name: str, variable: xr.Variable) -> bool:
    if variable.dtype.kind == "M" or _calendar(variable.values):
        return variable.size > 1 or variable.dims == (name,)
    return variable.dims == (name,) and (variable.attrs.get("axis") == "T" or name.lower() == "time")


def _calendar(values: np.ndarray) -> str | None:
    return getattr(values.flat[0], "calendar", None) if values.size and values.dtype.kind == "O" else None


def _column_order(ds: xr.Dataset, name: Any, blocks: list[list[str]]) -> tuple[bool, bool, bool]:
    return name not in [dims[0] for dims in blocks], name not in ds.dims, name not in ds.coords


def _entry(variable: xr.Variable, is_coordinate: bool) -> dict[str, Any]:
    return {
        "dims": variable.dims,
        "shape": variable.shape,
        "dtype": variable.values.dtype.str,
        "calendar": _calendar(variable.values),
        "coordinate": is_coordinate,
        "attrs": variable.attrs,
    }


def _unnamed_keys(ds: xr.Dataset, dims: list[str]) -> dict[str, np.ndarray]:
    """A dimension with no coordinate is numbered, so that each row still says where it belongs."""
    positions = np.indices([ds.sizes[dim] for dim in dims])
    return {guarded(dim): _cells(each.ravel()) for dim, each in zip(dims, positions, strict=True) if dim not in ds}


def _columns(ds: xr.Dataset, name: str, row_dims: list[str]) -> dict[str, np.ndarray]:
    """A variable's cells by heading: `T_20[depth=25]`, and beside it `T_20[depth=25]_lower`."""
    variable = ds.variables[name]
    across = [str(dim) for dim in variable.dims if dim not in row_dims]
    values = variable.set_dims({dim: ds.sizes[dim] for dim in (*row_dims, *across)}).values
    places = [",".join(place) for place in product(*(_labels(ds, dim) for dim in across if ds.sizes[dim] > 1))]
    stem = next((name.removesuffix(end) for end in COMPANIONS if name.endswith(end)), name)
    headings = [series_label(stem, place) + name.removeprefix(stem) for place in places]
    cells = _cells(values.ravel()).reshape(-1, len(headings))
    return {guarded(" ".join(heading.split())): column for heading, column in zip(headings, cells.T, strict=True)}


def _labels(ds: xr.Dataset, dim: str) -> list[str]:
    labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in ds.get_index(dim).tolist()]
    return [f"{dim}={label}" for label in (labels if len(set(labels)) == len(labels) else range(len(labels)))]


def _cells(values: np.ndarray) -> np.ndarray:
    """Values as text. Each distinct one is spelled once, for most are blanks or repeats."""
    match values.dtype.kind:
        case "M":
            known = values[~np.isnat(values)]
            unit: Any = next(unit for unit in ("s", "ms", "us", "ns") if (known.astype(f"M8[{unit}]") == known).all())
            return np.where(np.isnat(values), "", np.datetime_as_string(values, unit)).astype(object)
        case "b" | "m":
            return _cells(values.astype(np.int64))
        case "O" | "S" | "U":
            codes, distinct = pd.factorize(values.astype(object))
            return np.array([*map(_text, distinct), ""], object)[codes]
    if values.dtype.kind == "c" or values.itemsize > 8:
        return values.astype(str).astype(object)
    codes, bits = pd.factorize(values.view(f"u{values.itemsize}"))  # by their bits, which keep -0.0 apart from 0.0
    numbers = bits.view(values.dtype)
    return np.where(np.isnan(numbers), "", numbers.astype(str)).astype(object)[codes]


def _text(value: Any) -> str:
    if hasattr(value, "calendar"):
        return value.isoformat()
    return guarded(value.decode("latin-1") if isinstance(value, bytes) else str(value))


def _stacked(blocks: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Each block's rows below those of the one before, and blank in the others' columns."""
    if len(blocks) == 1:
        return blocks[0]
    blanks = [np.full(len(next(iter(block.values()))), "", object) for block in blocks]
    return {
        heading: np.concatenate([block.get(heading, blank) for block, blank in zip(blocks, blanks, strict=True)])
        for heading in dict.fromkeys(heading for block in blocks for heading in block)
    }


def _free(heading: str, taken: Container[str]) -> str:
    return _free(f"{heading}_", taken) if heading in taken else heading


def _at_the_foot(description: dict[str, Any], rows: int) -> list[str]:
    # No semicolon is left in it, since some spreadsheets start a new cell there.
    text = json.dumps(description, default=typed, separators=(",", ":")).replace(";", r"\u003b")
    size = max(CELL_CHARACTERS, -(-len(text) // rows))
    pieces = [guarded(text[start : start + size]) for start in range(0, len(text), size)]
    return [""] * (rows - len(pieces)) + pieces
