"""A table whose rows name their station or depth, as a Dataset by time and place."""

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.layouts import Layout
from ocean_gapfill.cf.pivot import codes, find_places
from ocean_gapfill.cf.roles import is_position, may_be_level
from ocean_gapfill.cf.rows import is_blank, rebuilt
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.vocabulary import names_station


def by_time_and_place(table: xr.Dataset, time: str) -> xr.Dataset:
    """The columns of one dimension of rows, on the time and on each place that the rows name."""
    stamps = table.variables[time].values
    times = Clock.of(stamps).numbers(stamps)
    columns = {str(name): column for name, column in table.variables.items() if name != time}
    places = find_places(columns, codes(times), {})
    for name in places.keys() & columns.keys():
        _check_spellings(name, columns[name].values)
    ds = Layout(table, time, times, places).unpack() if places else table.swap_dims({table[time].dims[0]: time})
    fixed = {
        name: fixed_to_place
        for name, variable in ds.variables.items()
        if name not in ds.dims and _says_where(str(name), variable)
        if (fixed_to_place := _without_time(variable)) is not None
    }
    return rebuilt(ds, fixed).set_coords([time, *fixed])


def _check_spellings(name: str, labels: np.ndarray) -> None:
    if labels.dtype.kind != "O":
        return
    spellings: dict[str, str] = {}
    for label in map(str, pd.unique(labels)):
        if not label:
            raise InputError(f"some rows name no {name}. Fill that column in every row.")
        if (other := spellings.setdefault(label.casefold().rstrip("."), label)) != label:
            raise InputError(f"column {name} has both {other!r} and {label!r}. Spell each place in one way.")


def _says_where(name: str, variable: xr.Variable) -> bool:
    return is_position(name, variable) or may_be_level(name, variable) or names_station(name)


def _without_time(variable: xr.Variable) -> xr.Variable | None:
    """A name or position that never changes, or never at one place, as a variable of that place alone."""
    values = variable.values
    if variable.ndim == 1 and is_blank(values).any():
        return None
    for place in (None, *variable.dims[1:]):
        by_place = values.reshape(1, -1) if place is None else np.moveaxis(values, variable.dims.index(place), 0)
        distinct = [pd.unique(own[~is_blank(own)]) for own in by_place]
        if all(len(own) == 1 for own in distinct):
            fixed = np.concatenate(distinct)
            return (
                xr.Variable((), fixed.reshape(()), variable.attrs)
                if place is None
                else xr.Variable(place, fixed, variable.attrs)
            )
    return None
