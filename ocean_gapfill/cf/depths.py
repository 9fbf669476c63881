"""How deep each series was measured, in metres down. A height above the surface is negative."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.roles import is_flag, is_level, standard_name, text
from ocean_gapfill.cf.units import conversion, same_units
from ocean_gapfill.cf.vocabulary import says, words
from ocean_gapfill.core.panel import Floats

_DEPTH_ATTRIBUTES = ("sensor_depth", "instrument_depth", "nominal_depth", "instrument_nominal_depth", "depth")
_HEIGHT_ATTRIBUTES = ("sensor_height", "instrument_height", "height")
_LENGTH = r"(-?\d+(?:\.\d+)?)[ _]?(m|cm|ft|dbar|met(?:er|re)s?)"
_IN_AIR = "air, wind, gust, humidity, dew point, shortwave, longwave, agl, asl"


def depths_of(ds: xr.Dataset, name: str, dim: str) -> Floats:
    """The depth of each of a variable's columns, in the order of `as_columns`. NaN where nothing says it."""
    variable = ds.variables[name]
    across = {other: size for other, size in variable.sizes.items() if other != dim}
    levels = {
        str(key): _metres_down(key, level, dim)
        for key, level in ds.variables.items()
        if key != name and set(level.dims) <= set(variable.dims) and is_vertical(key, level, dim)
    }
    # A level along one of the variable's own axes is surely its own. One for the whole file yields to its own word.
    along_its_axes = [level for level in levels.values() if level.ndim]
    if along_its_axes:
        most_distinct = max(along_its_axes, key=lambda level: np.unique(level.values).size)
        return most_distinct.set_dims(across).values.ravel()
    depth = _stated_depth(name, variable)
    if depth is None:
        # Of several, DEP03 is the depth of SPD03.
        own = [level for key, level in levels.items() if len(levels) == 1 or _number(key) == _number(name) != ""]
        depth = float(own[0].values) if len(own) == 1 and not _is_in_air(name, variable) else np.nan
    return np.full(int(np.prod(list(across.values()))), depth)


def is_vertical(name: Hashable, variable: xr.Variable, time: str) -> bool:
    """Whether a variable gives the level of others: a depth, a height, or a pressure that does not change in time."""
    if variable.dtype.kind not in "fiu" or is_flag(name, variable):
        return False
    is_pressure_axis = time not in variable.dims and same_units(text(variable, "units"), "dbar")
    is_named_axis = variable.dims == (name,) and words(name) in ("z", "height")
    return is_level(name, variable) or is_pressure_axis or is_named_axis


def _metres_down(name: Hashable, level: xr.Variable, time: str) -> xr.Variable:
    """A level that moves with time, as on a mooring that is blown over, counts at its median."""
    values = _in_metres(level.values.astype(float), text(level, "units"))
    dims = [dim for dim in level.dims if dim != time]
    if time in level.dims:
        by_time = np.moveaxis(values, level.dims.index(time), 0)
        values = pd.DataFrame(by_time.reshape(len(by_time), -1)).median().to_numpy().reshape(by_time.shape[1:])
    direction = text(level, "positive").lower()
    if not direction:
        called_height = re.search("height|altitude", f"{words(name)} {standard_name(name, level)}")
        direction = "up" if called_height or not (values > 0).any() else "down"
    return xr.Variable(dims, 0.0 - values if direction == "up" else values)


def _stated_depth(name: str, variable: xr.Variable) -> float | None:
    """From an attribute such as `sensor_depth`, or from a name such as `Temp 25 m` or `wind_10m`."""
    for key in (*_DEPTH_ATTRIBUTES, *_HEIGHT_ATTRIBUTES):
        if stated := re.fullmatch(rf"{_LENGTH}?", text(variable, key)):
            metres = _in_metres(float(stated[1]), stated[2] or "m")
            return metres if key in _DEPTH_ATTRIBUTES else 0.0 - metres
    for title in (name, text(variable, "long_name")):
        lengths = re.findall(rf"(?<![\d.]){_LENGTH}(?![a-z/\d]|[ _]s)", title.lower())
        if len(lengths) == 1:
            metres = _in_metres(abs(float(lengths[0][0])), lengths[0][1])
            return 0.0 - metres if _is_in_air(name, variable) else metres
    return None


def _number(name: str) -> str:
    return name[len(name.rstrip("0123456789")) :]


def _is_in_air(name: str, variable: xr.Variable) -> bool:
    titles = (name, standard_name(name, variable), text(variable, "long_name"))
    return any(says(_IN_AIR, title) for title in titles)


def _in_metres(length: Any, units: str) -> Any:
    """A decibar stays as it is: it is a metre of sea water to within 2%, enough to tell which levels are near."""
    scale, _ = conversion(units, "m") or (1.0, 0.0)
    return length * scale
