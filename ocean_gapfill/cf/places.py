"""Where each of a variable's series was measured, in words: `depth=25`, `station=46012`."""

from collections.abc import Hashable
from itertools import product

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.depths import is_vertical
from ocean_gapfill.cf.roles import is_level, is_station, names_coordinate, standard_name, text
from ocean_gapfill.core.labels import series_label
from ocean_gapfill.core.panel import Mask

WIDEST_SITE = 5  # degrees; over so little, the sun and the tides are alike enough for one position to do


def as_columns(values: np.ndarray, variable: xr.Variable, dim: str) -> np.ndarray:
    """An array in the variable's shape as `(time, place)`."""
    axis = variable.dims.index(dim)
    return (np.moveaxis(values, axis, 0) if axis else values).reshape(variable.shape[axis], -1)


def from_columns(columns: np.ndarray, variable: xr.Variable, dim: str) -> np.ndarray:
    """The reverse, which leaves any leading axes as they are."""
    axis, lead = variable.dims.index(dim), columns.ndim - 2
    others = [size for i, size in enumerate(variable.shape) if i != axis]
    values = columns.reshape(*columns.shape[:-1], *others)
    return np.moveaxis(values, lead, lead + axis) if axis else values


def labelled_columns(ds: xr.Dataset, name: str, dim: str, sampled: Mask) -> list[tuple[int, str, str]]:
    """The column, label and place of each series; `sampled` says which cells of the columns hold anything.

    Copernicus gives all variables one bare axis of levels, and each lives on some only. The others are no series.
    """
    across = _across(ds, name, dim)
    places = dict(enumerate(_place_names(ds, across, across)))
    used = np.flatnonzero(sampled.any(axis=0)).tolist()
    if used and any(other not in ds.variables and not _stations(ds, other) for other in across):
        places = {column: place for column, place in places.items() if column in used}
    if len(places) == 1:
        return [(column, name, "") for column in places]
    return [(column, series_label(name, place), place) for column, place in places.items()]


def column_stations(ds: xr.Dataset, name: str, dim: str) -> list[str]:
    """The place of each of a variable's columns, without its level. The levels of one profile share it."""
    across = _across(ds, name, dim)
    if not across:
        return [""]
    vertical = {other for key, each in ds.variables.items() if is_vertical(key, each, dim) for other in each.dims}
    return _place_names(ds, across, [other for other in across if other not in vertical or _stations(ds, other)])


def place_values(ds: xr.Dataset, dim: Hashable) -> np.ndarray:
    """What tells the positions along a dimension apart: its coordinate, station names, depths, or else numbers."""
    variables = ds.variables
    levels = [
        each
        for name, each in variables.items()
        if dim in each.dims and each.dtype.kind in "fiu" and is_level(name, each)
    ]
    for variable in [*([variables[dim]] if dim in variables else []), *_stations(ds, dim), *levels]:
        values = variable.values
        if variable.ndim > 1:
            values = pd.DataFrame(as_columns(values, variable, str(dim)).T).median().to_numpy().round(2)
        if len(set(map(_spell, values))) == ds.sizes[dim] and not pd.isna(values).any():
            return values
    return np.arange(ds.sizes[dim])


def site_coordinate(ds: xr.Dataset, axis: str) -> float | None:
    """The record's "latitude" or "longitude", if it says one and its stations lie close together."""
    stated = [
        -variable.values if text(variable, "units") == "degrees_west" else variable.values
        for name, variable in ds.variables.items()
        if variable.dtype.kind in "fiu" and "flag" not in text(variable, "standard_name")
        if standard_name(name, variable) == axis or names_coordinate(name, axis)
    ]
    stated += [
        value
        for key, value in ds.attrs.items()
        if names_coordinate(key, axis) or str(key).lower() == f"geospatial_{axis[:3]}_min"
    ]
    for values in stated:
        numbers = pd.to_numeric(np.ravel(values), errors="coerce").astype(float)
        if (numbers := numbers[np.abs(numbers) <= (90 if axis == "latitude" else 360)]).size:
            low, middle, high = np.quantile(numbers, [0.05, 0.5, 0.95])
            return float(middle) if high - low < WIDEST_SITE else None
    return None


def _across(ds: xr.Dataset, name: str, dim: str) -> list[Hashable]:
    return [other for other, size in ds.variables[name].sizes.items() if other != dim and size > 1]


def _place_names(ds: xr.Dataset, across: list[Hashable], shown: list[Hashable]) -> list[str]:
    parts = [
        [f"{dim}={_spell(value)}" for value in place_values(ds, dim)] if dim in shown else [""] * ds.sizes[dim]
        for dim in across
    ]
    return [",".join(filter(None, place)) for place in product(*parts)]


def _stations(ds: xr.Dataset, dim: Hashable) -> list[xr.Variable]:
    return [each for name, each in ds.variables.items() if each.dims == (dim,) and is_station(name, each)]


def _spell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return np.format_float_positional(np.float32(value), trim="-")
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip()
