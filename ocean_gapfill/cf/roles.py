"""Which variables are measurements, and which only go with them: flags, positions, counters, earlier results."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf import evidence
from ocean_gapfill.cf.providers import EPIC_INSTRUMENT, EPIC_NAMES, EPIC_QUALITY, EPIC_SOURCE, EPIC_VARIABLES
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.units import family
from ocean_gapfill.cf.vocabulary import (
    BOOKKEEPING_NAMES,
    COMPANION_SUFFIXES,
    KINDS,
    PLACE_NAMES,
    POSSIBLE_LEVEL,
    Role,
    is_called,
    says,
    words,
)
from ocean_gapfill.core.panel import Floats

COMPANIONS = ("_fill_flag", "_standard_error", "_lower", "_upper", "_original", "_samples")
BY_THE_SETTINGS = "by the settings"
_ORIGINAL_OF = "rejected_values_of"  # the attribute by which `X_original` names its variable
_SAMPLE_SIZE = 2000  # values that are enough to tell a code from a measurement
_LEVEL, _POSITION, _STATION = PLACE_NAMES


class Assignment(NamedTuple):
    role: Role
    basis: str  # what it rests on, as a phrase: "by its name"
    dim: str  # of time

    @property
    def is_measured(self) -> bool:
        return self.role in (Role.MEASUREMENT, Role.PREDICTOR)


def text(variable: xr.Variable, attribute: str) -> str:
    return str(variable.attrs.get(attribute, "")).strip()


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
    if not {"flag_values", "flag_masks", "flag_meanings"}.isdisjoint(variable.attrs):
        return True
    if text(variable, "standard_name").endswith("_flag"):
        return True
    if (epic_code(name, variable) or 0) // 1000 in (EPIC_QUALITY, EPIC_SOURCE, EPIC_INSTRUMENT):
        return True
    if not _is_unitless(variable) or variable.dtype.kind in "Mm":
        return False
    # A long name may mention flags in passing, so it must begin or end with them.
    title = words(text(variable, "long_name"))
    is_titled = title.endswith(("flag", "flags")) or says("flag, quality code", " ".join(title.split("_")[:3]))
    if is_titled or says("flag", name):
        return True
    # `air_quality` and `discharge_q` may be measurements, which their fractions would show.
    may_be_flag = says("quality", name) or words(name).endswith(("_q", "_dm"))
    return may_be_flag and (variable.dtype.kind != "f" or evidence.are_whole(_sample(variable)))


def is_level(name: Hashable, variable: xr.Variable) -> bool:
    return (
        standard_name(name, variable) in ("depth", "height", "altitude")
        or (text(variable, "axis") == "Z" and "pressure" not in standard_name(name, variable))
        or is_called(_LEVEL, name)
    )


def is_station(name: Hashable, variable: xr.Variable) -> bool:
    return text(variable, "cf_role") == "timeseries_id" or is_called(_STATION, name)


def may_be_level(name: Hashable, variable: xr.Variable) -> bool:
    """Such a column is a level if it tells rows of the same time apart, and else may well be a measurement."""
    if is_level(name, variable) or "positive" in variable.attrs:
        return True
    return is_called(POSSIBLE_LEVEL, name) and words(name) not in ("w", "up", "vertical")


def is_position(name: Hashable, variable: xr.Variable) -> bool:
    """Whether it says where the measurements were made."""
    return _is_horizontal(name, variable) or is_level(name, variable) or is_station(name, variable)


def names_coordinate(name: Hashable, axis: str) -> bool:
    """Whether a name such as `gps_lat` is that of the "latitude", or of the "longitude"."""
    return is_called(_POSITION, name) and says(axis, name)


def original_attributes(name: str) -> dict[str, str]:
    return {"long_name": f"rejected values of {name}", _ORIGINAL_OF: name}


def companions_of(name: Hashable, variables: Mapping[Hashable, xr.Variable]) -> list[str]:
    """The variables that an earlier fill, or reading, put beside this one."""
    if f"{name}_fill_flag" in variables:
        return [f"{name}{suffix}" for suffix in COMPANIONS if f"{name}{suffix}" in variables]
    original = variables.get(f"{name}_original")
    if original is None:
        return []
    # Version 0.1.0 set no attribute. Its rejected values lie just where the variable has none.
    is_ours = _ORIGINAL_OF in original.attrs or _is_complement(original, variables[name])
    return [f"{name}_original"] if is_ours else []


def attached_variables(variables: Mapping[Hashable, xr.Variable]) -> set[str]:
    """The variables that are only a part of another: its companions, or its bounds."""
    companions = {companion for name in variables for companion in companions_of(name, variables)}
    return companions | set(map(bounds_of, variables.values()))


def measurements(ds: xr.Dataset, time_dims: Iterable[Hashable], settings: Settings) -> dict[str, str]:
    """The names of the variables that hold measurements, predictors among them, each with its dimension of time."""
    assigned = assign_roles(ds, time_dims, settings)
    return {name: each.dim for name, each in assigned.items() if each.is_measured}


def assign_roles(ds: xr.Dataset, time_dims: Iterable[Hashable], settings: Settings) -> dict[str, Assignment]:
    """The role of each data variable that runs along one dimension of time."""
    variables, time_dims = ds.variables, set(time_dims)
    attached = attached_variables(variables)
    is_result = any(name.endswith("_fill_flag") for name in attached)
    assigned, guessed = {}, []
    for name in map(str, ds.data_vars):
        variable = variables[name]
        dims = [str(dim) for dim in variable.dims if dim in time_dims]
        if len(dims) != 1 or not variable.size or {"instance_dimension", "sample_dimension"} & set(variable.attrs):
            continue
        if name in attached:
            found = Role.COMPANION, "by its name"
        elif stated := _by_settings(name, variable, settings) or _by_description(name, variables):
            found = stated
        elif shown := _by_values(name, variable, dims[0], is_result):
            found = shown
            guessed.append(name)
        else:
            found = Role.MEASUREMENT, "nothing says otherwise"
        assigned[name] = Assignment(*found, dims[0])

    if not any(each.is_measured for each in assigned.values()):
        # Whoever hands over one variable means that one, and a guess must not leave a record with nothing to fill.
        lone = [name for name, each in assigned.items() if each.role not in (Role.FLAG, Role.TEXT, Role.IGNORED)]
        for name in lone if len(ds.data_vars) == 1 else guessed:
            assigned[name] = Assignment(Role.MEASUREMENT, "there is nothing else to fill", assigned[name].dim)
    return assigned


def _by_settings(name: str, variable: xr.Variable, settings: Settings) -> tuple[Role, str] | None:
    if name in settings.ignore:
        return Role.IGNORED, BY_THE_SETTINGS
    if variable.dtype.kind in "fiu":
        if name in settings.predictors:
            return Role.PREDICTOR, BY_THE_SETTINGS
        if name in (*settings.quantities, *settings.directions, *settings.running_totals):
            return Role.MEASUREMENT, BY_THE_SETTINGS
    if name in settings.flag_meanings or any(name in flags for flags in settings.flags.values()):
        return Role.FLAG, BY_THE_SETTINGS
    return None


def _by_description(name: str, variables: Mapping[Hashable, xr.Variable]) -> tuple[Role, str] | None:
    """What the variable's type, names and attributes say."""
    variable = variables[name]
    standard, described = standard_name(name, variable), "by its name or attributes"
    if f"{name}_fill_flag" in variables and variable.dtype.kind in "fiu":
        return Role.MEASUREMENT, "it was filled before"
    if is_flag(name, variable):
        return Role.FLAG, described
    for role, has_role in ((Role.LEVEL, is_level), (Role.STATION, is_station), (Role.POSITION, _is_horizontal)):
        if has_role(name, variable):
            return role, described
    if "cf_role" in variable.attrs:
        return Role.CODE, "by its attribute cf_role"
    if variable.dtype.kind not in "fiu":
        return Role.TIME if variable.dtype.kind in "Mm" else Role.TEXT, "by its type"
    if standard == "time" or words(name) == "time":
        return Role.TIME, described
    if family(text(variable, "units")) == "clock" or " since " in text(variable, "given_units"):
        return Role.TIME, "by its units"
    if standard.endswith(("number_of_observations", " standard_error", " detection_minimum")):
        return Role.COMPANION, "by its standard name"
    stems = (name[: -len(suffix) - 1] for suffix in COMPANION_SUFFIXES if name.lower().endswith(f"_{suffix}"))
    if any(stem in variables for stem in stems):
        return Role.COMPANION, "by its name"
    if standard or not _is_unitless(variable):
        return Role.MEASUREMENT, "by its standard name" if standard else "it has units"
    for row in BOOKKEEPING_NAMES:
        # A long name is a sentence, in which only the rows that allow other words can be trusted.
        titles = (name, text(variable, "long_name")) if row.others is None else (name,)
        if any(is_called(row, title) for title in titles):
            if not row.whole_numbers:
                return row.role, "by its name"
            if evidence.are_whole(_sample(variable)):
                return row.role, "by its name and its whole numbers"
    return (Role.COUNTER, "by its name") if name.strip("_ ") == "#" else None


def _by_values(name: str, variable: xr.Variable, dim: str, is_result: bool) -> tuple[Role, str] | None:
    if variable.dims != (dim,) or any(says(kind.phrases, name) for kind in KINDS):
        return None
    values = _sample(variable)
    if not values.size or not evidence.are_whole(values):
        return None
    is_complete = variable.dtype.kind in "iu" or variable.size >= evidence.FEWEST_VALUES
    has_gaps = not is_result and np.isnan(variable.values).any()  # a fill leaves a counter blank in the rows it adds
    if is_complete and evidence.counts_rows(values) and not has_gaps:
        return Role.COUNTER, "it grows by one with each row"
    if evidence.is_clock_time(values):
        return Role.TIME, "its values are times of day, as hhmm"
    if evidence.is_checksum(values):
        return Role.CODE, "its values are as random as a checksum"
    if evidence.is_code(values):
        return Role.CODE, "it holds only a few whole numbers"
    return None


def _sample(variable: xr.Variable) -> Floats:
    """Some of the values, in order, without codes for missing. A variable of many series may not be loaded yet."""
    if variable.ndim > 1:
        variable = variable[tuple(slice(None, None, max(size // 30, 1)) for size in variable.shape)]
    values = variable.values.ravel()
    values = values[np.isfinite(values)][:_SAMPLE_SIZE].astype(float)
    return values[~evidence.among(values, evidence.missing_codes(values))]


def _is_complement(one: xr.Variable, other: xr.Variable) -> bool:
    if one.dims != other.dims or not one.dtype.kind == other.dtype.kind == "f":
        return False
    return bool((np.isnan(one.values) | np.isnan(other.values)).all())


def _is_horizontal(name: Hashable, variable: xr.Variable) -> bool:
    return (
        standard_name(name, variable) in ("latitude", "longitude", "projection_x_coordinate", "projection_y_coordinate")
        or text(variable, "axis") in ("X", "Y")
        or (family(text(variable, "units")) == "position" and "dir" not in f"{name} {variable.attrs}".lower())
        or is_called(_POSITION, words(name))
    )


def _is_unitless(variable: xr.Variable) -> bool:
    return family(text(variable, "units")) in ("", "ratio", "count")
