"""One file of a gridded product: its axes, its cells near a position, and their values. Nothing else is read."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import Clock, is_dates
from ocean_gapfill.cf.roles import bounds_of, text
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.references.positions import Position, signed_degrees

MOST_STATIONS = 25  # along one dimension; more are the nodes of a mesh, of which only the nearest are read
WINDOW = 24  # cells on each side of a position that are looked at
SAME_POINT_KM = 0.05  # allows for coordinates in single precision
VALUES_IN_ONE_READ = 4_000_000
UNWRITTEN = 1e30  # NetCDF's default fill is above this, and some files leave it undeclared
# Dimensions whose members are versions of one field. Old ERA5 files hold each time under one `expver` only.
VERSIONS = ("expver", "number", "realization", "member")
_COORDINATES = {
    "latitude": (r"degrees?_?n(orth)?", r"(nav_|x)?lat(itude)?(_\w+)?"),
    "longitude": (r"degrees?_?e(ast)?", r"(nav_|x)?lon(g|gitude)?(_\w+)?"),
}


class Cells(NamedTuple):
    """Some cells of a grid, the nearest to a position first."""

    indices: Integers  # (cell, horizontal dimension)
    latitude: Floats
    longitude: Floats
    distance: Floats  # km

    def point(self, cell: int) -> Position:
        return Position.at(self.latitude[cell], self.longitude[cell])

    def find(self, point: Position) -> int | None:
        distance = point.distance_to(self.latitude, self.longitude)
        return int(distance.argmin()) if distance.min() < SAME_POINT_KM else None


@dataclass(frozen=True)
class GridFile:
    """The variables of a lazy Dataset that share a time axis and a horizontal grid: regular, curved or a mesh."""

    name: str
    ds: xr.Dataset
    time: xr.Variable
    latitude: xr.Variable
    longitude: xr.Variable
    variables: tuple[str, ...]

    @property
    def horizontal(self) -> tuple[Hashable, ...]:
        return tuple(dict.fromkeys([*self.latitude.dims, *self.longitude.dims]))

    @property
    def is_one_point(self) -> bool:
        return self.latitude.size == self.longitude.size == 1

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.time.values)

    @cached_property
    def times(self) -> Floats:
        return self.clock.numbers(self.time.values)

    @cached_property
    def period(self) -> tuple[float, float]:
        return float(np.nanmin(self.times)), float(np.nanmax(self.times))

    @property
    def extent(self) -> str:
        """Two opposite corners, for messages."""
        latitude, longitude = self.latitude.values, self.longitude.values
        corners = (Position.at(end(latitude), end(longitude)) for end in (np.nanmin, np.nanmax))
        return " to ".join(map(str, corners))

    def levels(self, name: str) -> list[Hashable]:
        """A variable's dimensions that are neither time nor horizontal."""
        own = (*self.time.dims, *self.horizontal, *VERSIONS)
        return [dim for dim in self.ds.variables[name].dims if dim not in own]

    def cells_near(self, position: Position) -> Cells:
        latitude, longitude = self.latitude.values.astype(float), self.longitude.values.astype(float)
        side = 2 * WINDOW + 1
        if len(self.horizontal) == 2 and latitude.ndim == 1:
            # A global grid at 1 km has too many cells to measure the distance to each.
            rows = np.argsort(np.abs(latitude - position.latitude))[:side]
            columns = np.argsort(np.abs(signed_degrees(longitude - position.longitude)))[:side]
            index = np.column_stack([np.repeat(rows, len(columns)), np.tile(columns, len(rows))])
            latitude, longitude = latitude[index[:, 0]], longitude[index[:, 1]]
        else:
            shape = [self.ds.sizes[dim] for dim in self.horizontal]
            index = np.indices(shape).reshape(len(shape), latitude.size).T
            latitude, longitude = latitude.ravel(), longitude.ravel()
        distance = position.distance_to(latitude, longitude)
        # Equally distant cells are taken in an order that does not depend on which way the axes run.
        order = np.lexsort([signed_degrees(longitude), latitude, distance.round(2)])[: side**2]
        order = order[np.isfinite(distance[order])]
        return Cells(index[order], latitude[order], longitude[order], distance[order])

    def read(self, name: str, rows: Integers, levels: dict[Hashable, Integers], index: Integers) -> np.ndarray:
        """A variable at some rows, levels and cells, as `(time, *levels, cell)` with NaN for missing."""
        variable = self.ds.variables[name]
        (time,) = self.time.dims
        versions = [dim for dim in variable.dims if dim in VERSIONS]
        shape = [len(each) for each in levels.values()]
        values = np.empty((len(rows), *shape, len(index)), np.promote_types(variable.dtype, np.float32))
        in_one_cell = prod(shape) * prod(variable.sizes[dim] for dim in versions)
        for box, inside in _boxes(index):
            in_one_row = in_one_cell * prod(each.stop - each.start for each in box)
            batch = max(VALUES_IN_ONE_READ // in_one_row, 1)
            offsets = index[inside] - np.array([each.start for each in box], int)
            window = dict(zip(self.horizontal, box, strict=True))
            for start in range(0, len(rows), batch):
                some = slice(start, start + batch)
                part = variable.isel({time: _as_slice(rows[some]), **levels, **window})
                try:
                    part = part.load().mean(versions) if versions else part.load()
                except (OSError, RuntimeError) as error:
                    raise damaged(self.name) from error
                block = part.transpose(time, *levels, *self.horizontal).values
                values[some][..., inside] = block[(..., *offsets.T)] if box else block[..., None]
        values[~(np.abs(values) < UNWRITTEN)] = np.nan
        return values


def damaged(name: str) -> InputError:
    return InputError(f"The reference {name} is truncated or damaged. Download or copy it again.")


def is_grid(ds: xr.Dataset) -> bool:
    """Whether a Dataset, decoded or not, is a field from which points are to be taken."""
    variables = ds.variables.values()
    if any({"sample_dimension", "instance_dimension"} & set(each.attrs) for each in variables):
        return False  # stations in a ragged layout
    time_dims = {dim for each in variables if each.ndim == 1 and _is_time(each) for dim in each.dims}
    fields = [each for name, each in ds.data_vars.items() if not _axis_of(name, each)]
    for latitude, longitude in _coordinate_pairs(ds):
        dims = {*latitude.dims, *longitude.dims}
        if dims & time_dims:
            continue  # a station's file may give its position at each time
        points = prod(ds.sizes[dim] for dim in dims)
        is_wide = points > (1 if len(dims) == 2 else MOST_STATIONS)
        # Even one point of ERA5 has versions to merge.
        if (is_wide or "expver" in ds.variables) and any(dims <= set(field.dims) for field in fields):
            return True
    return False


def grid_files(stored: xr.Dataset, name: str) -> list[GridFile]:
    """A grid's variables, unpacked on reading. Staggered grids, and the steps of a forecast, come as several."""
    try:
        ds = xr.decode_cf(stored, decode_timedelta=False, decode_coords=False)
    except (ValueError, OverflowError) as error:
        raise InputError(f"The times of the reference {name} cannot be read. Give them CF units.") from error
    bounds = {bounds_of(each) for each in ds.variables.values()}
    dated = [key for key, each in ds.variables.items() if key not in bounds and _is_time(each) and is_dates(each)]
    if not dated:
        raise InputError(f"The reference {name} has no dates. Give a grid with a time axis.")
    # A forecast's `time` is when it was started.
    time = max(dated, key=lambda key: (key == "valid_time", key in ds.dims, ds.variables[key].size))
    return [grid for part in _with_one_time_axis(ds, time) for grid in _by_horizontal_grid(part, time, name)]


def _with_one_time_axis(ds: xr.Dataset, time: Hashable) -> Iterator[xr.Dataset]:
    dims = ds.variables[time].dims
    if not dims:
        yield ds.set_coords(time).expand_dims(time)
    elif len(dims) == 1:
        yield ds
    else:
        steps = min(dims, key=ds.sizes.__getitem__)
        for step in range(ds.sizes[steps]):
            yield from _with_one_time_axis(ds.isel({steps: step}), time)


def _by_horizontal_grid(ds: xr.Dataset, time: Hashable, name: str) -> Iterator[GridFile]:
    """Each variable goes with the coordinates that span the most of its dimensions."""
    stamps = ds.variables[time]
    waiting = {key: each for key, each in ds.data_vars.items() if each.dtype.kind in "fiu"}
    for latitude, longitude in sorted(_coordinate_pairs(ds), key=lambda pair: -len({*pair[0].dims, *pair[1].dims})):
        dims = {*stamps.dims, *latitude.dims, *longitude.dims}
        fields = [key for key, each in waiting.items() if dims <= set(each.dims)]
        if fields:
            yield GridFile(name, ds, stamps, latitude, longitude, tuple(map(str, fields)))
        waiting = {key: each for key, each in waiting.items() if key not in fields}


def _coordinate_pairs(ds: xr.Dataset) -> list[tuple[xr.Variable, xr.Variable]]:
    """Each latitude with its longitude: on the same dimensions, or each on one of its own."""
    found: dict[str | None, list[xr.Variable]] = {"latitude": [], "longitude": [], None: []}
    bounds = {bounds_of(each) for each in ds.variables.values()}
    for name, variable in ds.variables.items():
        if name not in bounds:
            found[_axis_of(name, variable)].append(variable)
    pairs: dict[Hashable, tuple[xr.Variable, xr.Variable]] = {}
    for latitude, longitude in product(found["latitude"], found["longitude"]):
        if latitude.dims == longitude.dims or latitude.ndim == longitude.ndim == 1:
            pairs.setdefault((latitude.dims, longitude.dims), (latitude, longitude))
    return list(pairs.values())


def _axis_of(name: Hashable, variable: xr.Variable | xr.DataArray) -> str | None:
    """Whether it is a latitude, a longitude or neither."""
    if variable.dtype.kind not in "fiu" or variable.ndim > 2:
        return None
    standard_name, units = (str(variable.attrs.get(key, "")).lower() for key in ("standard_name", "units"))
    for axis, (usual_units, usual_names) in _COORDINATES.items():
        is_named = re.fullmatch(usual_names, str(name).lower())
        if standard_name == axis or is_named or (variable.dims == (name,) and re.fullmatch(usual_units, units)):
            return axis
    return None


def _is_time(variable: xr.Variable) -> bool:
    may_be_dates = variable.dtype.kind == "M" or (variable.dtype.kind == "O" and variable.ndim < 2)
    return " since " in text(variable, "units") or (may_be_dates and is_dates(variable))


def _boxes(index: Integers) -> Iterator[tuple[Sequence[slice], Integers]]:
    """Small boxes that hold all the cells, each with the cells in it. Cells across a grid's seam lie in two."""
    runs = []
    for along in index.T:
        used = np.unique(along)
        parts = np.split(used, np.flatnonzero(np.diff(used) > WINDOW) + 1)
        runs.append([slice(int(part[0]), int(part[-1]) + 1) for part in parts])
    for box in product(*runs):
        first, stop = np.array([(each.start, each.stop) for each in box], int).reshape(-1, 2).T
        inside = np.flatnonzero(((index >= first) & (index < stop)).all(axis=1))
        if len(inside):
            yield box, inside


def _as_slice(rows: Integers) -> slice | Integers:
    """Consecutive rows are read much faster as a slice."""
    return slice(int(rows[0]), int(rows[-1]) + 1) if (np.diff(rows) == 1).all() else rows
