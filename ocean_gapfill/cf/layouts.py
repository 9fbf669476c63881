"""CF's ragged and incomplete layouts, and ERDDAP's tables, as arrays of time by place, and back again."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.companions import SAMPLE
from ocean_gapfill.cf.fill_flags import ESTIMATED, FillFlag
from ocean_gapfill.cf.pivot import LEVELS, Pivot, codes, find_places, with_losses
from ocean_gapfill.cf.quality import values_as_read
from ocean_gapfill.cf.roles import is_flag, text
from ocean_gapfill.cf.rows import blanked, keep_position, rebuilt
from ocean_gapfill.cf.tally import Dropped
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers, Mask


@dataclass(frozen=True)
class Layout:
    """A Dataset in which each row has its own time and its own place."""

    source: xr.Dataset
    time: str
    times: Floats  # of each row
    places: dict[str, Integers]  # each row's position along each dimension of place, or -1
    link: str | None = None  # the variable that counts, or indexes, each station's rows

    @classmethod
    def of(cls, ds: xr.Dataset) -> "Layout | None":
        """None for an orthogonal Dataset."""
        (dim, time), *_ = time_axes(ds).items()
        stamps = ds.variables[time]
        link, places = _stations_of_rows(ds, dim, stamps)
        times = Clock.of(stamps.values).numbers(stamps.values).ravel()
        if stamps.ndim == 1:
            columns = {str(name): each for name, each in ds.variables.items() if each.dims == (dim,)}
            columns = {name: column for name, column in columns.items() if name not in (time, link)}
            places = find_places(columns, codes(times), places)
        return cls(ds, time, times, places, link) if places else None

    @property
    def _placed(self) -> Mask:
        return np.all([index >= 0 for index in self.places.values()], axis=0)

    @property
    def _row_dims(self) -> tuple[Hashable, ...]:
        return self.source.variables[self.time].dims

    @property
    def _element(self) -> str:
        return next(iter(time_axes(self.source)))

    def unpack(self) -> xr.Dataset:
        """A row that repeats both time and place stays a row of its own."""
        ds, dated = self.source, np.isfinite(self.times)
        if not (dated & self._placed).any():
            raise InputError(f"Every time stamp in {self.time} is missing. Give the rows their times.")
        pivot = Pivot.of({self.time: codes(self.times), **self.places}, ds.sizes)
        lost = {Dropped.UNDATED: ~dated, Dropped.UNPLACED: dated & ~self._placed}
        changed: dict[Hashable, xr.Variable | None] = {self.link: None}
        for name, variable in ds.variables.items():
            if name == self.time or (name in self.places and name not in ds.dims):
                changed[name] = pivot.gather(self._as_column(variable), (str(name),))
            elif name == self._element:
                changed[name] = None  # a count of rows means nothing once they move
            elif self._element in variable.dims and name != self.link:
                column = self._as_column(variable)
                if variable.dtype.kind in "fiu" and not is_flag(name, variable):
                    as_read = self._as_column(variable.copy(data=values_as_read(ds, str(name))))
                    column.attrs = with_losses(as_read, lost).attrs
                changed[name] = pivot.gather(column)
        return rebuilt(ds, changed)

    def pack(self, ds: xr.Dataset) -> xr.Dataset:
        """A result in the layout of the source, with the rows of its gaps added."""
        stamps = ds.variables[self.time].values
        dims, known = (self.time, *self.places), np.isfinite(self.times) & self._placed
        given = np.zeros([ds.sizes[dim] for dim in dims], bool)
        rows = np.searchsorted(Clock.of(stamps).numbers(stamps), self.times[known])
        given[(rows, *(index[known] for index in self.places.values()))] = True
        cells, padding = self._cells(given | _gaps(ds, dims, given))
        index = {dim: xr.Variable(self._row_dims, cell) for dim, cell in zip(dims, cells, strict=True)}
        orders = {frozenset(variable.dims): variable.dims for variable in self.source.variables.values()}
        changed: dict[Hashable, xr.Variable] = {}
        for name, variable in ds.variables.items():
            if self.time in variable.dims or (name in self.places and name not in self.source.dims):
                if name not in dims:
                    new = xr.Variable(dims, ~given).set_dims(dict(variable.sizes)).values
                    variable = keep_position(name, variable, self.time, new)
                    if f"{name}{LEVELS}" in self.places and f"{name}_fill_flag" not in ds.variables:
                        variable = _interpolated(variable, self.time)
                packed = variable.to_base_variable().isel({dim: index[dim] for dim in dims if dim in variable.dims})
                packed = packed.transpose(..., *orders.get(frozenset(packed.dims) - {SAMPLE}, ()))
                changed[name] = self._padded(name, packed, padding)
        if self.link:
            link = self.source.variables[self.link]
            values = np.bincount(cells[1], minlength=link.size) if "sample_dimension" in link.attrs else cells[1]
            changed[self.link] = xr.Variable(link.dims, values.astype(np.int32), link.attrs)
        return rebuilt(ds, changed).reset_coords([dim for dim in dims if dim in self.source.data_vars])

    def _as_column(self, variable: xr.Variable) -> xr.Variable:
        """With one dimension of rows in front, also where the stamps have two."""
        sizes = dict(self.source.variables[self.time].sizes)
        rest = {dim: size for dim, size in variable.sizes.items() if dim not in sizes}
        values = variable.to_base_variable().set_dims(sizes | rest).values.reshape(-1, *rest.values())
        return xr.Variable((self._element, *rest), values, variable.attrs, variable.encoding)

    def _cells(self, kept: Mask) -> tuple[tuple[Integers, ...], Mask | None]:
        """The time and place of each row of the result, and which rows only pad it."""
        if len(self._row_dims) == 2:
            counts = kept.sum(axis=0)
            rows = np.argsort(~kept, axis=0, kind="stable")[: counts.max()]
            station = np.broadcast_to(np.arange(len(counts)), rows.shape)
            padding = np.arange(len(rows))[:, None] >= counts
            return (
                ((rows, station), padding) if self._row_dims[0] == self._element else ((rows.T, station.T), padding.T)
            )
        if self.link and "sample_dimension" in self.source.variables[self.link].attrs:
            station, row, *levels = np.nonzero(kept.swapaxes(0, 1))
            return (row, station, *levels), None
        return np.nonzero(kept), None

    def _padded(self, name: Hashable, variable: xr.Variable, padding: Mask | None) -> xr.Variable:
        if padding is not None:
            where = xr.Variable(self._row_dims, padding).set_dims(dict(variable.sizes)).values
            if str(name).endswith("_fill_flag"):
                return variable.copy(data=np.where(where, np.int8(FillFlag.NOT_SAMPLED), variable.values))
            variable = blanked(variable, where)
        was = self.source.variables.get(name)
        if was is not None and was.dtype.kind in "iu" and "dtype" in variable.encoding and not variable.isnull().any():
            return variable.copy(data=variable.values.astype(was.dtype))
        return variable


def orthogonal(ds: xr.Dataset) -> xr.Dataset:
    """The Dataset with one dimension of time that all places share, whatever its layout."""
    return layout.unpack() if (layout := Layout.of(ds)) else ds


def _stations_of_rows(ds: xr.Dataset, dim: str, stamps: xr.Variable) -> tuple[str | None, dict[str, Integers]]:
    if stamps.ndim == 2:
        axis = 1 - stamps.dims.index(dim)
        return None, {str(stamps.dims[axis]): np.indices(stamps.shape)[axis].ravel()}
    for name, variable in ds.variables.items():
        if text(variable, "sample_dimension") == dim and variable.ndim == 1:
            return str(name), {str(variable.dims[0]): instance_of_rows(ds, str(name), dim)}
        if (station := text(variable, "instance_dimension")) and variable.dims == (dim,):
            return str(name), {station: instance_of_rows(ds, str(name), dim)}
    return None, {}


def instance_of_rows(ds: xr.Dataset, link: str, dim: str) -> Integers:
    """The station or profile of each row of a ragged array, by its count or index variable.

    CF lets a file keep spare rows for later, which belong to none and get -1.
    """
    variable = ds.variables[link]
    if "sample_dimension" in variable.attrs:
        counts = np.nan_to_num(variable.values).astype(int)
        if counts.min() < 0 or counts.sum() > ds.sizes[dim]:
            raise InputError(
                f"{link} counts {counts.sum():,} rows, but {dim} has {ds.sizes[dim]:,}. "
                "Use the whole ragged array, as it was published."
            )
        return np.append(np.repeat(np.arange(len(counts)), counts), np.full(ds.sizes[dim] - counts.sum(), -1))
    instances, index = text(variable, "instance_dimension"), variable.values
    if ((index < 0) | (index >= ds.sizes.get(instances, np.inf))).any():
        raise InputError(f"{link} points outside the dimension {instances}. Count the stations from 0.")
    return np.nan_to_num(index, nan=-1).astype(int)


def _interpolated(depths: xr.Variable, time: str) -> xr.Variable:
    """An added row needs a depth, or nothing would say which level it belongs to."""
    ordered = depths.transpose(time, ...)
    columns = pd.DataFrame(ordered.values.reshape(len(ordered), -1)).interpolate(limit_direction="both")
    return ordered.copy(data=columns.to_numpy(depths.dtype).reshape(ordered.shape)).transpose(*depths.dims)


def _gaps(ds: xr.Dataset, dims: tuple[str, ...], given: Mask) -> Mask:
    """The cells that hold an estimate, or a gap between a place's first and last row."""
    inside = np.maximum.accumulate(given) & np.maximum.accumulate(given[::-1])[::-1]
    found = np.zeros_like(given)
    for name, variable in ds.variables.items():
        if str(name).endswith("_fill_flag") and set(dims) <= set(variable.dims):
            flags = variable.transpose(*dims, ...).values.reshape(*given.shape, -1)
            found |= np.isin(flags, ESTIMATED).any(axis=-1) | (inside & (flags == FillFlag.MISSING).any(axis=-1))
    return found
