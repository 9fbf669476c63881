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
from ocean_gapfill.cf.limits import check_grid, check_series
from ocean_gapfill.cf.roles import is_station, may_be_level
from ocean_gapfill.cf.rows import blanked, keep_position, rebuilt
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers, Mask


@dataclass(frozen=True)
class Layout:
    """A Dataset in which each row has its own time and its own place."""

    source: xr.Dataset
    time: str
    times: Floats  # of each row
    places: dict[str, Integers]  # each row's position along each dimension of place
    link: str | None = None  # the variable that counts, or indexes, each station's rows

    @classmethod
    def of(cls, ds: xr.Dataset) -> "Layout | None":
        """None for an orthogonal Dataset."""
        (dim, time), *_ = time_axes(ds).items()
        stamps = ds.variables[time]
        link, places = _stations_of_rows(ds, dim, stamps)
        places = places or _place_columns(ds, dim, time)
        return cls(ds, time, Clock.of(stamps.values).numbers(stamps.values).ravel(), places, link) if places else None

    @property
    def _row_dims(self) -> tuple[Hashable, ...]:
        return self.source.variables[self.time].dims

    @property
    def _element(self) -> str:
        return next(iter(time_axes(self.source)))

    def unpack(self) -> xr.Dataset:
        """A row that repeats both time and place stays a row of its own."""
        ds, known = self.source, np.flatnonzero(np.isfinite(self.times))
        if not known.size:
            raise InputError(f"Every time stamp in {self.time} is missing. Give the rows their times.")
        keys = pd.DataFrame({"": self.times, **self.places}).iloc[known]
        repeat = keys.groupby(list(keys)).cumcount()
        row = keys.groupby([keys[""], repeat]).ngroup().to_numpy()
        sizes = {dim: ds.sizes.get(dim, index.max() + 1) for dim, index in self.places.items()}
        check_series({self.time: int(np.prod(list(sizes.values())))})
        check_grid(int(row.max()) + 1, int(np.prod(list(sizes.values()))))
        source = np.full((row.max() + 1, *sizes.values()), -1)
        source[(row, *(index[known] for index in self.places.values()))] = known
        changed: dict[Hashable, xr.Variable | None] = {self.link: None}
        for name, variable in ds.variables.items():
            if name == self.time or (name in sizes and name not in ds.dims):
                others = tuple(axis for axis, dim in enumerate((self.time, *sizes)) if dim != name)
                changed[name] = self._gathered(variable, source.max(others), (name,))
            elif name == self._element:
                changed[name] = None  # a count of rows means nothing once they move
            elif self._element in variable.dims and name != self.link:
                changed[name] = self._gathered(variable, source, (self.time, *sizes))
        return rebuilt(ds, changed)

    def pack(self, ds: xr.Dataset) -> xr.Dataset:
        """A result in the layout of the source, with the rows of its gaps added."""
        stamps = ds.variables[self.time].values
        dims, known = (self.time, *self.places), np.isfinite(self.times)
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
                packed = variable.to_base_variable().isel({dim: index[dim] for dim in dims if dim in variable.dims})
                packed = packed.transpose(..., *orders.get(frozenset(packed.dims) - {SAMPLE}, ()))
                changed[name] = self._padded(name, packed, padding)
        if self.link:
            link = self.source.variables[self.link]
            values = np.bincount(cells[1], minlength=link.size) if "sample_dimension" in link.attrs else cells[1]
            changed[self.link] = xr.Variable(link.dims, values.astype(np.int32), link.attrs)
        return rebuilt(ds, changed).reset_coords([dim for dim in dims if dim in self.source.data_vars])

    def _gathered(self, variable: xr.Variable, source: Integers, dims: tuple[Hashable, ...]) -> xr.Variable:
        sizes = dict(self.source.variables[self.time].sizes)
        rest = [dim for dim in variable.dims if dim not in sizes]
        flat = variable.to_base_variable().set_dims(sizes | {dim: variable.sizes[dim] for dim in rest}).values
        values = flat.reshape(-1, *flat.shape[len(sizes) :])[source]
        gathered = xr.Variable((*dims, *rest), values, variable.attrs, variable.encoding)
        return blanked(gathered, (source < 0).reshape(source.shape + (1,) * len(rest)))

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
            return np.nonzero(kept.T)[::-1], None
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
        if variable.attrs.get("sample_dimension") == dim and variable.ndim == 1:
            counts = np.nan_to_num(variable.values).astype(int)
            if counts.min() < 0 or counts.sum() != ds.sizes[dim]:
                raise InputError(
                    f"{name} counts {counts.sum():,} rows, but {dim} has {ds.sizes[dim]:,}. "
                    "Use the whole ragged array, as it was published."
                )
            return str(name), {str(variable.dims[0]): np.repeat(np.arange(len(counts)), counts)}
        if (station := variable.attrs.get("instance_dimension")) and variable.dims == (dim,):
            index = variable.values
            if not ((index >= 0) & (index < ds.sizes.get(station, np.inf))).all():
                raise InputError(f"{name} points outside the dimension {station}. Count the stations from 0.")
            return str(name), {station: index.astype(int)}
    return None, {}


def _place_columns(ds: xr.Dataset, dim: str, time: str) -> dict[str, Integers]:
    """In a flat table, the stations, and any levels that tell rows of the same time apart."""
    columns = {str(name): each for name, each in ds.variables.items() if each.dims == (dim,) and name != time}
    places: dict[str, Integers] = {}
    for is_place in (is_station, may_be_level):
        for name in (name for name, column in columns.items() if is_place(name, column)):
            index, distinct = pd.factorize(columns[name].values, sort=True)
            if 1 < len(distinct) <= len(index) / 2 and index.min() >= 0:
                keys = pd.DataFrame({"": ds.variables[time].values, **places})
                told_apart = keys.duplicated().sum() - keys.assign(**{name: index}).duplicated().sum()
                if told_apart > len(index) / 10 or (is_place is is_station and not places):
                    places[name] = index
    return places


def _gaps(ds: xr.Dataset, dims: tuple[str, ...], given: Mask) -> Mask:
    """The cells that hold an estimate, or a gap between a place's first and last row."""
    inside = np.maximum.accumulate(given) & np.maximum.accumulate(given[::-1])[::-1]
    found = np.zeros_like(given)
    for name, variable in ds.variables.items():
        if str(name).endswith("_fill_flag") and set(dims) <= set(variable.dims):
            flags = variable.transpose(*dims, ...).values.reshape(*given.shape, -1)
            found |= np.isin(flags, ESTIMATED).any(axis=-1) | (inside & (flags == FillFlag.MISSING).any(axis=-1))
    return found
