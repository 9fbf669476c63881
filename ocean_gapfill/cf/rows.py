"""Rebuild a Dataset under other names or on other rows, with blanks where there was no row."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import Clock, is_dates
from ocean_gapfill.cf.roles import bounds_of, is_flag, is_position
from ocean_gapfill.core.panel import Floats, Integers, Mask

_BLANKS = {"f": np.nan, "c": np.nan, "M": "NaT", "m": "NaT", "S": b"", "U": "", "O": ""}


def rebuilt(ds: xr.Dataset, changed: Mapping[Hashable, xr.Variable | None]) -> xr.Dataset:
    """The Dataset with variables replaced, added or (None) removed. Unlike `assign`, it lets a dimension change."""
    variables = {name: each for name, each in {**ds.variables, **changed}.items() if each is not None}
    coordinates = {name: variables.pop(name) for name in list(variables) if name in ds.coords}
    return xr.Dataset(variables, coordinates, dict(ds.attrs))


def renamed(ds: xr.Dataset, names: Mapping[Any, str]) -> xr.Dataset:
    """Variables and dimensions under new names, which the links between variables follow."""
    if not (names := {old: new for old, new in names.items() if old != new}):
        return ds
    ds = ds.rename(names).copy()
    for variable in ds.variables.values():
        for holder in (variable.attrs, variable.encoding):
            for key in {"ancillary_variables", "coordinates", "bounds", "grid_mapping"} & set(holder):
                holder[key] = " ".join(names.get(link, link) for link in str(holder[key]).split())
    return ds


def blanked(variable: xr.Variable, blank: Mask) -> xr.Variable:
    """Integers become floats to hold the blanks, and remember their type for the file."""
    variable, values = variable.to_base_variable(), variable.values
    if not blank.any():
        return variable
    if values.dtype.kind in "iub":
        variable.encoding = {"dtype": np.dtype("i1") if values.dtype.kind == "b" else values.dtype} | variable.encoding
        values = values.astype(np.promote_types(values.dtype, np.float32))
    is_object = values.dtype.kind == "O" and not isinstance(values.flat[0], str)
    nothing = np.nan if is_object else _BLANKS[values.dtype.kind]
    return variable.copy(data=np.where(blank, np.array(nothing, values.dtype), values))


def take(variable: xr.Variable, dim: Hashable, rows: Integers) -> xr.Variable:
    """The given rows, where -1 is a blank one."""
    values = variable.values.take(rows, variable.dims.index(dim))
    taken = xr.Variable(variable.dims, values, variable.attrs, variable.encoding)
    return blanked(taken, _along(rows < 0, variable, dim))


def is_blank(values: np.ndarray) -> Mask:
    return pd.isna(values) | (values == _BLANKS[values.dtype.kind] if values.dtype.kind in "SUO" else False)


def keep_position(name: Hashable, variable: xr.Variable, dim: Hashable, new: Mask) -> xr.Variable:
    """A position or a name that never changes holds in the new cells too."""
    if is_flag(name, variable) or not (is_position(name, variable) or variable.dtype.kind in "SUO"):
        return variable
    values, axis = variable.values, variable.dims.index(dim)
    blank = is_blank(values)
    first = np.take_along_axis(values, blank.argmin(axis, keepdims=True), axis)
    constant = ((values == first) | blank).all(axis, keepdims=True)
    return variable.copy(data=np.where(new & constant, first, values))


def parallel_dims(ds: xr.Dataset, dim: str) -> list[Hashable]:
    """OceanSITES gives the position of each row on dimensions of its own, as long as time's."""
    timed = {other for variable in ds.variables.values() if dim in variable.dims for other in variable.dims}
    named = [other for other in ds.dims if str(other).lower() in ("latitude", "longitude", "position")]
    return [other for other in named if other not in timed and ds.sizes[other] == ds.sizes[dim] > 1]


def with_rows(ds: xr.Dataset, dim: str, time: str, times: Floats) -> xr.Dataset:
    """The Dataset on the given times, which include its own."""
    stamps = ds.variables[time].values
    return rebuilt(ds, on_rows(ds, dim, time, Clock.of(stamps).numbers(stamps), times))


def on_rows(ds: xr.Dataset, dim: str, time: str, given: Floats, times: Floats) -> dict[Hashable, xr.Variable]:
    """The variables that change when rows at the `given` times are spread among more."""
    stamps = ds.variables[time]
    earlier = np.searchsorted(given, times, "right") - 1
    new = given[earlier] != times
    rows, before = np.where(new, -1, earlier), earlier.clip(0)
    changed: dict[Hashable, xr.Variable] = {}
    for along in (dim, *parallel_dims(ds, dim)):
        for name, variable in ds.variables.items():
            if name == time or name == bounds_of(stamps):
                if along == dim and is_dates(variable) == is_dates(stamps):
                    changed[name] = _continued(variable, dim, before, new, (times - given[before])[new])
                elif along == dim:
                    changed[name] = take(variable, dim, rows)
            elif name == dim and variable.dtype.kind in "iu":  # it counts the rows
                changed[name] = xr.Variable(dim, np.arange(len(times), dtype=np.int32), variable.attrs)
            elif name == along:  # a coordinate may have no blanks
                changed[name] = take(variable, along, before)
            elif along in variable.dims:
                changed[name] = keep_position(name, take(variable, along, rows), along, _along(new, variable, along))
    return changed


def _along(mask: Mask, variable: xr.Variable, dim: Hashable) -> Mask:
    return mask.reshape([-1 if each == dim else 1 for each in variable.dims])


def _continued(variable: xr.Variable, dim: str, earlier: Integers, new: Mask, later: Floats) -> xr.Variable:
    """Stamps, or their bounds, in new rows that lie so much later than the rows before them."""
    ordered = variable.to_base_variable().transpose(dim, ...)
    clock, given = Clock.of(ordered.values), ordered.values.reshape(len(ordered), -1)
    numbers = clock.numbers(given[earlier[new]]) + later[:, None]
    if variable.ndim > 1 and clock.dated and later.min(initial=np.inf) > 27 * clock.day:
        known = clock.numbers(given)
        if np.ptp(np.ptp(known, axis=1)) > 0:  # months and years differ in length
            numbers = np.column_stack([clock.on_calendar(*pair) for pair in zip(numbers.T, known.T, strict=True)])
    added = _as_stored(clock.stamps(numbers), variable)
    values = given[earlier].astype(np.promote_types(given.dtype, added.dtype))
    values[new] = added
    values = values.reshape(-1, *ordered.shape[1:])
    return xr.Variable(ordered.dims, values, variable.attrs, variable.encoding).transpose(*variable.dims)


def _as_stored(stamps: np.ndarray, like: xr.Variable) -> np.ndarray:
    """Days as doubles miss 10:00 by a fraction of a microsecond. New stamps must too, to be stored with the rest."""
    if stamps.dtype.kind != "M" or "units" not in like.encoding or like.encoding.get("dtype") != np.float64:
        return stamps
    coder = xr.coders.CFDatetimeCoder()
    encoding = {key: like.encoding[key] for key in ("units", "calendar", "dtype") if key in like.encoding}
    stored = coder.decode(coder.encode(xr.Variable("row", stamps.ravel(), encoding=encoding))).values
    return stored.reshape(stamps.shape) if stored.dtype == stamps.dtype else stamps
