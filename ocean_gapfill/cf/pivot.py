"""Rows that each name their time and place, as arrays of time by place."""

import math
import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.limits import check_grid, check_series
from ocean_gapfill.cf.roles import is_flag, is_position, is_station, may_be_level
from ocean_gapfill.cf.rows import blanked, is_blank
from ocean_gapfill.cf.tally import Dropped, counted
from ocean_gapfill.core.panel import Floats, Integers, Mask

# A column is a place if it tells apart this share of the rows. Fewer repeated times are a logger's accidents.
TOLD_APART = 0.1
# Measured depths belong to one level while they lie closer than this share of the distance between levels.
SAME_LEVEL = 0.25


class Pivot(NamedTuple):
    """Which row of a table each cell of an array holds."""

    dims: tuple[str, ...]  # the time first
    rows: Integers  # -1 where there is none

    @classmethod
    def of(cls, positions: Mapping[str, Integers], sizes: Mapping[Hashable, int] | None = None) -> "Pivot":
        """From each row's position along the time and each place, where -1 leaves the row out.

        A row that repeats both time and place gets a time of its own, next to the first.
        """
        time, *places = positions
        keys = pd.DataFrame(positions)
        keys = keys[(keys >= 0).all(axis=1)]
        repeat = keys.groupby(list(keys)).cumcount()
        along_time = keys.groupby([keys[time], repeat]).ngroup().to_numpy()
        shape = [(sizes or {}).get(place, keys[place].max() + 1) for place in places]
        check_series({" by ".join(places): math.prod(map(int, shape))})
        check_grid(int(along_time.max()) + 1, math.prod(map(int, shape)))
        rows = np.full((along_time.max() + 1, *shape), -1)
        rows[(along_time, *(keys[place] for place in places))] = keys.index
        return cls(tuple(positions), rows)

    def gather(self, column: xr.Variable, dims: tuple[str, ...] | None = None) -> xr.Variable:
        """A variable whose first dimension is the table's rows, on all the dimensions or on those that it varies on."""
        dims = self.dims if dims is None else dims
        rows = self.rows.max(axis=tuple(axis for axis, dim in enumerate(self.dims) if dim not in dims))
        rest = column.dims[1:]
        gathered = xr.Variable((*dims, *rest), column.values[rows, ...], column.attrs, column.encoding)
        return blanked(gathered, np.reshape(rows < 0, np.shape(rows) + (1,) * len(rest)))


def with_losses(column: xr.Variable, lost: Mapping[Dropped, Mask]) -> xr.Variable:
    """The column with a count of its values in the rows that a pivot leaves out."""
    column = column.copy(deep=False)
    if column.dtype.kind in "fiu":
        for why, rows in lost.items():
            column.attrs = counted(column.attrs, why, int((~is_blank(column.values[rows])).sum()))
    return column


def codes(values: np.ndarray) -> Integers:
    """Each value's rank among the distinct ones, and -1 for a missing one."""
    return pd.factorize(values, sort=True)[0]


def find_places(
    columns: Mapping[str, xr.Variable], times: Integers, known: Mapping[str, Integers]
) -> dict[str, Integers]:
    """The places of a table's rows: those known, a station, and what else tells apart rows of the same time."""
    places = dict(known)
    for name, column in columns.items():
        if not places and _names_stations(name, column) and (index := _label_codes(column.values)).max() > 0:
            places[name] = index
    groups = _groups(times, places)
    repeats = _repeats(groups)
    if repeats <= TOLD_APART * len(times):
        return places
    for name in sorted(columns.keys() - places.keys(), key=lambda name: (_preference(name, columns[name]), name)):
        column = columns[name]
        if (kind := _preference(name, column)) == _NO_PLACE:
            break
        dim, index = name, _label_codes(column.values)
        if kind == _LEVEL and column.dtype.kind in "fiu":
            dim, index = level_codes(name, column.values, groups)
        finer = _groups(groups, {dim: index})
        if repeats - _repeats(finer) > TOLD_APART * len(times) and index.max() < len(times) / 2:
            places[dim], groups, repeats = index, finer, _repeats(finer)
    return places


def level_codes(name: str, depths: np.ndarray, profiles: Integers) -> tuple[str, Integers]:
    """The dimension of levels, and each row's position on it. `profiles` numbers the rows' times and stations.

    Nominal depths are the levels themselves. Depths that were measured differ a little each time: they are grouped
    into levels, and stay a variable beside them.
    """
    index = codes(depths)
    rows = pd.DataFrame({"profile": profiles, "depth": depths.astype(float), "level": index}).dropna()
    if not _are_measured(rows):
        return name, index
    rows = rows.sort_values(["profile", "depth"])
    distances = rows.groupby("profile").depth.diff()
    levels = _clusters(rows.depth.to_numpy(), SAME_LEVEL * distances[distances > 0].median())
    distinct = rows.assign(level=levels).drop_duplicates(["profile", "depth"])
    if distinct.duplicated(["profile", "level"]).any():  # the levels heave by more than their distance, as on a tide
        levels = rows.groupby("profile").depth.rank(method="dense").to_numpy(int) - 1
    index[rows.index] = levels
    return f"{name}_level", index


def _are_measured(rows: pd.DataFrame) -> bool:
    """Whether depths come and go from one profile to the next, where a nominal one lasts for a deployment."""
    if rows.empty or rows.level.nunique() <= rows.groupby("profile").size().max():
        return False
    profiles = rows.groupby("level").profile
    lifetimes = profiles.max() - profiles.min() + 1
    return bool(len(rows) < 3 * len(lifetimes) or len(rows) < lifetimes.sum() / 2)


def _clusters(values: Floats, distance: float) -> Integers:
    distinct, positions = np.unique(values, return_inverse=True)
    return np.cumsum(np.diff(distinct, prepend=distinct[0]) > distance)[positions]


_BIN, _LEVEL, _LABEL, _POSITION, _NO_PLACE = range(5)


def _preference(name: str, column: xr.Variable) -> int:
    """Of two columns that tell the same rows apart, the lower is taken."""
    if is_flag(name, column):
        return _NO_PLACE
    if re.fullmatch(r"(bin|cell|sensor|instrument)_?(index|number|no|id)", name, re.IGNORECASE):
        return _BIN
    if may_be_level(name, column):
        return _LEVEL
    if column.dtype.kind in "OSU":
        return _LABEL
    if is_position(name, column):
        return _POSITION
    return _LEVEL if column.attrs.get("axis") == "Z" else _NO_PLACE


def _names_stations(name: str, column: xr.Variable) -> bool:
    return is_station(name, column) and not (column.dtype.kind == "f" and (column.values % 1 > 0).any())


def _label_codes(labels: np.ndarray) -> Integers:
    return codes(labels.astype(str) if labels.dtype.kind in "OS" and not pd.isna(labels).any() else labels)


def _groups(times: Integers, places: Mapping[str, Integers]) -> Integers:
    """A number for each combination of place and time, rising with time within each place."""
    return pd.DataFrame({**places, "": times}).groupby([*places, ""]).ngroup().to_numpy() if places else times


def _repeats(groups: Integers) -> int:
    dated = groups[groups >= 0]
    return len(dated) - len(pd.unique(dated))
