"""Rows that each name their time and place, as arrays of time by place."""

import math
import re
from collections.abc import Hashable, Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.limits import check_grid, check_series
from ocean_gapfill.cf.roles import is_flag, is_level, is_position, is_station, may_be_level, text
from ocean_gapfill.cf.rows import blanked, is_blank
from ocean_gapfill.cf.tally import Dropped, counted
from ocean_gapfill.core.panel import Floats, Integers, Mask

# A column is a place if it tells apart this share of the rows. Fewer repeated times are a logger's accidents.
TOLD_APART = 0.1
# Measured depths belong to one level while they lie closer than this share of the distance between levels.
SAME_LEVEL = 0.25
DISTINCT_DEPTHS = 2  # metres: a depth that is measured, however coarsely, changes by less
FEWEST_TURNS = 10  # from one depth to another; an instrument that is laid again makes few
LEVELS = "_level"  # ends the name of a dimension of levels whose depths were measured


class _Kind(IntEnum):
    """Of two columns that tell the same rows apart, the lower kind is taken."""

    INDEX = 1
    LEVEL = 2
    LABEL = 3
    POSITION = 4
    PRESSURE = 5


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
    if values.dtype.kind == "f" and len(values) > 1 and (values[1:] > values[:-1]).all():  # as most times do
        return np.arange(len(values))
    return pd.factorize(values, sort=True)[0]


def find_places(
    columns: Mapping[str, xr.Variable], times: Integers, known: Mapping[str, Integers]
) -> dict[str, Integers]:
    """The places of a table's rows: those known, a station, and what else tells the rows of one time apart."""
    places = dict(known)
    for name, column in columns.items():
        if not places and _names_stations(name, column) and (index := _label_codes(column.values)).max() > 0:
            places[name] = index
    kinds = {name: kind for name, column in columns.items() if name not in places and (kind := _kind(name, column))}
    groups = _groups(times, places)
    for name in sorted(kinds, key=kinds.__getitem__):
        # A numbered depth, such as DEP09, is that of one bin in a wide table, and says nothing of the row's others.
        is_depth_of_row = is_level(name, columns[name]) and not re.search(r"\d", name)
        if is_depth_of_row and _take_turns(columns[name].values, groups):
            found = {name: codes(columns[name].values)}
        else:
            found = _telling_apart(name, columns[name].values, kinds[name], groups, places)
        if found:
            places |= found
            groups = _groups(times, places)
    return places


def _telling_apart(
    name: str, values: np.ndarray, kind: _Kind, groups: Integers, places: Mapping[str, Integers]
) -> dict[str, Integers]:
    """The column as a place, if it tells apart enough rows that share their time and their other places."""
    if not (repeats := _repeats(groups)):
        return {}
    stations = _groups(np.zeros_like(groups), places)
    enough = TOLD_APART * len(groups)
    if kind in (_Kind.INDEX, _Kind.LEVEL):  # one profiler among many single instruments has levels too
        enough /= stations.max() + 1
    if repeats <= enough:
        return {}
    if kind in (_Kind.LEVEL, _Kind.PRESSURE) and values.dtype.kind in "fiu":
        dim, index = level_codes(name, values, groups, stations)
    else:
        dim, index = name, _label_codes(values)
    told_apart = repeats - _repeats(_groups(groups, {dim: index}))
    is_place = told_apart > (0 if kind is _Kind.INDEX else enough) and index.max() < len(groups) / 2
    return {dim: index} if is_place else {}


def level_codes(
    name: str, depths: np.ndarray, profiles: Integers, stations: Integers | int = 0
) -> tuple[str, Integers]:
    """The dimension of levels, and each row's position on it. `profiles` numbers the rows' times and stations.

    Nominal depths are the levels themselves. Depths that were measured differ a little each time: they are grouped
    into each station's levels, and stay a variable beside them.
    """
    index = codes(depths)
    rows = pd.DataFrame(
        {"station": stations, "profile": profiles, "depth": depths.astype(float), "level": index}
    ).dropna()
    if not _are_measured(rows):
        return name, index
    for _, own in rows.sort_values(["profile", "depth"]).groupby("station"):
        distances = own.groupby("profile").depth.diff()
        levels = _clusters(own.depth.to_numpy(), SAME_LEVEL * distances[distances > 0].median())
        distinct = own.assign(level=levels).drop_duplicates(["profile", "depth"])
        if distinct.duplicated(["profile", "level"]).any():  # they heave by more than their distance, as on a tide
            levels = own.groupby("profile").depth.rank(method="dense").to_numpy(int) - 1
        index[own.index] = levels
    return f"{name}{LEVELS}", index


def _take_turns(depths: np.ndarray, order: Integers) -> bool:
    """Whether the rows go to and fro between distinct depths, as those of loggers with their own clocks or rates do."""
    if depths.dtype.kind not in "fiu":
        return False
    in_order = pd.Series(depths[np.argsort(order, kind="stable")], dtype=float).dropna()
    counts = in_order.value_counts().sort_index()
    if not 1 < len(counts) < len(in_order) / FEWEST_TURNS or np.diff(counts.index).min() < DISTINCT_DEPTHS:
        return False
    turns = (np.diff(in_order) != 0).sum()
    return bool(turns >= max(FEWEST_TURNS, (counts.sum() - counts.max()) / 2))


def _are_measured(rows: pd.DataFrame) -> bool:
    """Whether depths come and go from one profile to the next, where a nominal one lasts for a deployment."""
    if rows.empty or rows.level.nunique() <= rows.groupby("profile").size().max():
        return False
    profiles = rows.groupby("level").profile
    lifetimes = profiles.max() - profiles.min() + 1
    return bool(len(rows) < 3 * len(lifetimes) or len(rows) < lifetimes.sum() / 2)


def _clusters(values: Floats, distance: float) -> Integers:
    distinct, positions = np.unique(values, return_inverse=True)
    return np.cumsum(np.diff(distinct, prepend=distinct[0]) > distance, dtype=np.intp)[positions]


def _kind(name: str, column: xr.Variable) -> _Kind | None:
    """What kind of place a column would be, if any."""
    if is_flag(name, column):
        return None
    if re.fullmatch(r"(bin|cell|sensor|instrument)_?(index|number|no|id)", name, re.IGNORECASE):
        return _Kind.INDEX
    if may_be_level(name, column):
        return _Kind.LEVEL
    if column.dtype.kind in "OSU":
        return _Kind.LABEL
    if is_position(name, column):
        return _Kind.POSITION
    is_pressure = text(column, "standard_name") == "sea_water_pressure" or re.match(
        "dbar|decibar", text(column, "units")
    )
    return _Kind.PRESSURE if is_pressure or text(column, "axis") == "Z" else None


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
