"""How deep each series was measured, in metres down. A height above the surface is negative."""

import math
import re
from collections.abc import Hashable, Mapping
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
_IN_AIR = "air, wind, gust, humidity, dew point, rain, shortwave, longwave, agl, asl"


def read_levels(ds: xr.Dataset, dim: str) -> dict[str, xr.Variable]:
    """The variables that give the level of others, in metres down and without the dimension of time."""
    return {
        str(name): _metres_down(name, variable, dim)
        for name, variable in ds.variables.items()
        if is_vertical(name, variable, dim)
    }


def depths_of(ds: xr.Dataset, name: str, dim: str, levels: Mapping[str, xr.Variable] | None = None) -> Floats:
    """The depth of each of a variable's columns, in the order of `as_columns`. NaN where nothing says it.

    `levels` saves finding them anew for each variable.
    """
    variable, levels = ds.variables[name], read_levels(ds, dim) if levels is None else levels
    across = {other: size for other, size in variable.sizes.items() if other != dim}
    levels = {key: level for key, level in levels.items() if key != name and set(level.dims) <= set(across)}
    is_in_air = _is_called(_IN_AIR, name, variable)
    # A level along one of the variable's own axes is surely its own. One for the whole file yields to its own word.
    if along_its_axes := [level for level in levels.values() if level.ndim]:
        most_distinct = max(along_its_axes, key=lambda level: np.unique(level.values).size)
        depths = most_distinct.set_dims(across).values.ravel()
    elif (stated := _stated_depth(name, variable)) is not None:
        depths = np.full(math.prod(across.values()), stated)
    else:
        # Of several, DEP03 is the depth of SPD03. An altitude is the site's, and a wave buoy's depth is the sea's.
        own = [level for key, level in levels.items() if len(levels) == 1 or _number(key) == _number(name) != ""]
        is_its_own = len(own) == 1 and own[0].values >= 0 and not is_in_air and not _is_called("wave", name, variable)
        depths = np.full(math.prod(across.values()), own[0].values if is_its_own else np.nan)
    return 0.0 - np.abs(depths) if is_in_air else depths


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
            return _in_metres(abs(float(lengths[0][0])), lengths[0][1])
    return None


def _number(name: str) -> str:
    return name[len(name.rstrip("0123456789")) :]


def _is_called(phrases: str, name: str, variable: xr.Variable) -> bool:
    titles = (name, standard_name(name, variable), text(variable, "long_name"))
    return any(says(phrases, title) for title in titles)


def _in_metres(length: Any, units: str) -> Any:
    """A decibar stays as it is: it is a metre of sea water to within 2%, enough to tell which levels are near."""
    scale, _ = conversion(units, "m") or (1.0, 0.0)
    return length * scale
