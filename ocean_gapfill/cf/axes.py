"""Find a Dataset's axes of time."""

import re
from collections.abc import Hashable

import xarray as xr

from ocean_gapfill.cf.clock import is_dates
from ocean_gapfill.cf.roles import bounds_of, is_flag, text, words
from ocean_gapfill.core.errors import InputError

_TIME_NAMES = r"t|(valid_)?time(_[a-z]+)?|date|date_?time|time_?stamp|year|month|day|hour|step"


def is_named_time(name: Hashable) -> bool:
    return re.fullmatch(_TIME_NAMES, words(name)) is not None


def time_axes(ds: xr.Dataset) -> dict[str, str]:
    """Each dimension of time, with the name of the variable that holds its stamps."""
    variables = ds.variables
    bounds = set(map(bounds_of, variables.values()))
    ranks = {
        name: _rank(name, variable, name in ds.coords) for name, variable in variables.items() if name not in bounds
    }
    axes: dict[str, str] = {}
    for name in sorted((name for name in ranks if ranks[name]), key=lambda name: -ranks[name]):
        dim = _along(variables[name], ds)
        crosses = any(dim in each.dims and not axes.keys().isdisjoint(each.dims) for each in variables.values())
        if not crosses and (not axes or ranks[name] > 2):
            axes[dim] = str(name)
    if not axes:
        raise InputError(
            f"There is no time axis among the dimensions ({', '.join(map(str, ds.dims)) or 'none'}). "
            'Give the record a coordinate of dates, or one of numbers named "time".'
        )
    return axes


def _rank(name: Hashable, variable: xr.Variable, is_coordinate: bool) -> int:
    """How sure it is that a variable is the time; 0 if it is not."""
    if variable.ndim not in (1, 2) or is_flag(name, variable):
        return 0
    is_index = variable.dims == (name,)
    declared = text(variable, "standard_name") == "time" or text(variable, "axis") == "T" or words(name) == "time"
    if is_dates(variable):
        return 6 + declared if is_index else 5 if declared else 2
    if variable.dtype.kind not in "fium":
        return 0
    if declared:
        return 4 if is_index else 3
    return int(is_coordinate and (variable.dtype.kind == "m" or is_named_time(name)))


def _along(time: xr.Variable, ds: xr.Dataset) -> str:
    """Stamps of the incomplete layout have two dimensions; the stations' is the one that has variables of its own."""
    own = {variable.dims[0] for variable in ds.variables.values() if variable.ndim == 1 and variable is not time}
    return str(max(reversed(time.dims), key=lambda dim: (time.sizes[dim] > 1, dim not in own, time.sizes[dim])))
