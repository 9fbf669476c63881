"""Which variables are measurements, and which only go with them: flags, positions, counters, earlier results."""

import re
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache

import numpy as np
import xarray as xr

from ocean_gapfill.cf.providers import EPIC_INSTRUMENT, EPIC_NAMES, EPIC_QUALITY, EPIC_SOURCE, EPIC_VARIABLES
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.units import family

COMPANIONS = ("_fill_flag", "_standard_error", "_lower", "_upper", "_original", "_samples")
REJECTED_TITLE = "rejected values of"

FLAG_WORDS = r"(^|_)(qc|qf|qv|qa|qartod|flags?|quality|subflag)(_|$)|_(q|dm)$"
_FLAG_TITLES = r"^(quality|qc)_(control_)?(flag|code)|(^|_)flags?$"
_LEVELS = r"(nominal_|sensor_|instrument_)?(depth|deph|altitude)"
_LEVELS_OR_NOT = r"z|height|level|(bin|cell|sensor|instrument)(_(id|index|number|no))?"
_POSITIONS = r"((gps|precise|nominal|buoy|station|platform)_)?(lat|lon|long|latitude|longitude)(_(dd|deg\w*|[nesw]))?"
_STATIONS = r"(station|platform|buoy|site|mooring)(_(id|name|code|number))?"
_BOOKKEEPING = (
    r"(decimal_)?(year|day)|yr|month|hour|minute|second|doy|jday|julian_day|year_?day|day_?of_?year|date(num)?|epoch"
    r"|(unix_|elapsed_)?time(_?stamp|_?step|_of_day)?"
    r"|index|row|rec|record|scan|burst|sample|ens|ensemble|deployment|cycle|profile|seq|sequence|checksum|wmo|crs|n"
    r"|(\w+_)?(id|code|serial|counter|number|num|no|status|mode|source_index|bnds|bounds)"
    r"|(instrument|sensor)(_(type|index))?"
    r"|(number|num|n)_?(of_)?(obs|samples|pings|sat)\w*|(obs|observations?|samples?|records?|pings?|msg)_count"
)
# The same, as a long name says it.
_BOOKKEEPING_TITLES = (
    r"(record|sample|ensemble|burst|scan|sequence|serial|deployment)_(number|no|counter|index)\w*|(\w+_)?counter"
    r"|number_of_(\w+_)?(observations|samples|records|pings)\w*|(\w+_)?(instrument|sensor)_(code|type|id)"
)
_ABOUT_ANOTHER = r"count|n|nobs|source|unc|uncertainty|error|err|standard_error(_given)?|accuracy"


def text(variable: xr.Variable, attribute: str) -> str:
    return str(variable.attrs.get(attribute, "")).strip()


@lru_cache(maxsize=4096)
def words(name: Hashable) -> str:
    """A name as lower-case words, without its numbers.

    >>> words("waveFlagPrimary"), words("Wind Speed (10 m)")
    ('wave_flag_primary', 'wind_speed_m')
    """
    return "_".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", str(name)).lower()))


def bounds_of(variable: xr.Variable) -> str:
    """The name of the variable that holds a coordinate's bounds, if any."""
    return str(variable.attrs.get("bounds", variable.encoding.get("bounds", "")))


def epic_code(name: Hashable, variable: xr.Variable) -> int | None:
    if (code := text(variable, "epic_code").removesuffix(".0")).isdecimal():
        return int(code)
    return int(str(name).rpartition("_")[2]) if re.fullmatch(EPIC_VARIABLES, str(name)) else None


def standard_name(name: Hashable, variable: xr.Variable) -> str:
    return text(variable, "standard_name") or EPIC_NAMES.get(epic_code(name, variable) or 0, "")


def is_flag(name: Hashable, variable: xr.Variable) -> bool:
    return (
        not {"flag_values", "flag_masks", "flag_meanings"}.isdisjoint(variable.attrs)
        or text(variable, "standard_name").endswith("_flag")
        or (epic_code(name, variable) or 0) // 1000 in (EPIC_QUALITY, EPIC_SOURCE, EPIC_INSTRUMENT)
        or (_is_unitless(variable) and re.search(FLAG_WORDS, words(name)) is not None)
        or (_is_unitless(variable) and re.search(_FLAG_TITLES, words(text(variable, "long_name"))) is not None)
    )


def is_level(name: Hashable, variable: xr.Variable) -> bool:
    return (
        standard_name(name, variable) in ("depth", "height", "altitude")
        or (text(variable, "axis") == "Z" and "pressure" not in standard_name(name, variable))
        or _is_called(name, _LEVELS)
    )


def is_station(name: Hashable, variable: xr.Variable) -> bool:
    return text(variable, "cf_role") == "timeseries_id" or _is_called(name, _STATIONS)


def may_be_level(name: Hashable, variable: xr.Variable) -> bool:
    """Such a column is a level if it tells rows of the same time apart, and else may well be a measurement."""
    return is_level(name, variable) or "positive" in variable.attrs or _is_called(name, _LEVELS_OR_NOT)


def is_position(name: Hashable, variable: xr.Variable) -> bool:
    """Whether it says where the measurements were made."""
    return (
        standard_name(name, variable) in ("latitude", "longitude", "projection_x_coordinate", "projection_y_coordinate")
        or text(variable, "axis") in ("X", "Y")
        or (family(text(variable, "units")) == "position" and "dir" not in f"{name} {variable.attrs}".lower())
        or re.fullmatch(_POSITIONS, words(name)) is not None
        or is_level(name, variable)
        or is_station(name, variable)
    )


def companions_of(name: Hashable, variables: Mapping[Hashable, xr.Variable]) -> list[str]:
    """The variables that an earlier fill, or reading, put beside this one."""
    if f"{name}_fill_flag" in variables:
        return [f"{name}{suffix}" for suffix in COMPANIONS if f"{name}{suffix}" in variables]
    original = variables.get(f"{name}_original")
    return [f"{name}_original"] if original is not None and REJECTED_TITLE in text(original, "long_name") else []


def measurements(ds: xr.Dataset, time_dims: Iterable[Hashable], settings: Settings) -> dict[str, str]:
    """The names of the variables that hold measurements, each with its dimension of time."""
    variables, time_dims = ds.variables, set(time_dims)
    attached = {companion for name in variables for companion in companions_of(name, variables)}
    attached |= set(map(bounds_of, variables.values()))
    numeric = {
        str(name): str(dims[0])
        for name in ds.data_vars
        if variables[name].dtype.kind in "fiu" and name not in attached and name not in settings.ignore
        if len(dims := [dim for dim in variables[name].dims if dim in time_dims]) == 1
        if variables[name].size and not {"instance_dimension", "sample_dimension"} & set(variables[name].attrs)
    }
    declared = {*settings.quantities, *settings.directions, *settings.predictors}
    found = {name: dim for name, dim in numeric.items() if name in declared or not _is_carried(name, variables)}
    if not found and len(ds.data_vars) == 1:  # whoever hands over one variable means that one
        return {name: dim for name, dim in numeric.items() if not is_flag(name, variables[name])}
    return found


def _is_carried(name: str, variables: Mapping[Hashable, xr.Variable]) -> bool:
    variable = variables[name]
    standard, stem = standard_name(name, variable), re.fullmatch(rf"(.+?)_({_ABOUT_ANOTHER})", name, re.IGNORECASE)
    return (
        is_flag(name, variable)
        or is_position(name, variable)
        or re.search(r"^time$|number_of_observations| (standard_error|detection_minimum)$", standard) is not None
        or " since " in text(variable, "given_units")
        or (stem is not None and stem[1] in variables)
        or (not standard and _is_bookkeeping(name, variable))
    )


def _is_bookkeeping(name: str, variable: xr.Variable) -> bool:
    if not _is_unitless(variable):
        return words(name) == "time"
    if _is_called(name, _BOOKKEEPING) or words(name) in ("time", "unnamed"):
        return True
    if re.fullmatch(_BOOKKEEPING_TITLES, words(text(variable, "long_name"))):
        return True
    counts_rows = variable.dtype.kind in "iu" and variable.ndim == 1 and variable.size > 2
    return words(name) == "count" or (counts_rows and bool((np.diff(variable.values) == 1).mean() > 0.9))


def _is_called(name: Hashable, pattern: str) -> bool:
    """A name with a number in it is a measurement's: `NO3`, or one column each for `depth_10` and `buoy_46012`."""
    return re.fullmatch(pattern, words(name)) is not None and not re.search(r"\d", str(name))


def _is_unitless(variable: xr.Variable) -> bool:
    units = text(variable, "units")
    return family(units) in ("", "ratio", "count")
