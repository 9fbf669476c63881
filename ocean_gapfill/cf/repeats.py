"""Put rows in order of time, and merge those that share a stamp."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.quality import flags_by_variable, judge, spread_like, values_as_read
from ocean_gapfill.cf.roles import companions_of, measurements
from ocean_gapfill.cf.rows import is_blank, parallel_dims, rebuilt
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import Dropped, counted
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Integers, Mask


def in_order(ds: xr.Dataset, settings: Settings) -> xr.Dataset:
    """Of repeated values the first good one is kept, with its own flags."""
    axes = time_axes(ds)
    for dim, time in axes.items():
        if ds.sizes[dim]:
            stamps = ds.variables[time].values
            times = Clock.of(stamps).numbers(stamps)
            if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
                ds = _merged(ds, dim, times, settings)
    return ds


def _merged(ds: xr.Dataset, dim: str, times: np.ndarray, settings: Settings) -> xr.Dataset:
    dated = np.isfinite(times)
    if not dated.any():
        raise InputError(f"Every time stamp along {dim} is missing. Give the rows their times.")
    order = np.argsort(np.where(dated, times, np.inf), kind="stable")[: dated.sum()]
    starts = np.flatnonzero(np.append(True, np.diff(times[order]) > 0))
    changed: dict[Hashable, xr.Variable] = {}
    for name, flags in flags_by_variable(ds, measurements(ds, [dim], settings), settings).items():
        variable, states = ds.variables[name], judge(ds, name, flags, settings)
        axis = variable.dims.index(dim)
        best = _best_rows(states, axis, order, starts)
        for each in (name, *(flag.name for flag in flags), *companions_of(name, ds.variables)):
            if set(ds.variables[each].dims) == set(variable.dims):
                values = np.take_along_axis(spread_like(ds.variables[each], variable), best, axis)
                changed.setdefault(each, _like(ds.variables[each], variable.dims, values))
        as_read = values_as_read(ds, name)
        changed[name].attrs = _with_counts(changed[name].attrs, as_read, axis, dated, order, starts, best)
    for along in (dim, *parallel_dims(ds, dim)):
        for other, variable in ds.variables.items():
            if along in variable.dims and other not in changed:
                axis, values = variable.dims.index(along), variable.values
                best = _best_rows(is_blank(values), axis, order, starts)
                changed[other] = _like(variable, variable.dims, np.take_along_axis(values, best, axis))
    return rebuilt(ds, changed)


def _with_counts(
    attrs: dict, values: np.ndarray, axis: int, dated: Mask, order: Integers, starts: Integers, best: Integers
) -> dict:
    """A variable's attributes, with a count of its values in the rows that were not kept."""
    given = ~np.isnan(values)
    kept_rows = best.repeat(np.diff(starts, append=len(order)), axis)
    rows = order.reshape([-1 if each == axis else 1 for each in range(values.ndim)])
    passed_over = given.take(order, axis) & (rows != kept_rows)
    same = values.take(order, axis) == np.take_along_axis(values, kept_rows, axis)
    attrs = counted(attrs, Dropped.UNDATED, given.compress(~dated, axis).sum())
    attrs = counted(attrs, Dropped.IDENTICAL, (passed_over & same).sum())
    return counted(attrs, Dropped.DISAGREEING, (passed_over & ~same).sum())


def _best_rows(ranks: np.ndarray, axis: int, order: Integers, starts: Integers) -> Integers:
    """For each cell of each group of rows, the first row of the lowest rank."""
    position = np.arange(len(order)).reshape([-1 if i == axis else 1 for i in range(ranks.ndim)])
    keys = ranks.take(order, axis).astype(np.intp) * len(order) + position
    return order[np.minimum.reduceat(keys, starts, axis) % len(order)]


def _like(variable: xr.Variable, dims: tuple[Hashable, ...], values: np.ndarray) -> xr.Variable:
    return xr.Variable(dims, values, variable.attrs, variable.encoding).transpose(*variable.dims)
