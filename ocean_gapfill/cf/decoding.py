"""A Dataset, however it was opened, as plain values in memory: unpacked, dated, and NaN where CF says missing."""

import math
import warnings
from collections.abc import Container, Hashable

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf import evidence
from ocean_gapfill.cf.axes import is_named_time, time_axes
from ocean_gapfill.cf.companions import original_of
from ocean_gapfill.cf.conventions import KnownColumn, known_columns, with_conventions
from ocean_gapfill.cf.inputs import from_objects, from_pandas
from ocean_gapfill.cf.limits import check_grid, check_series
from ocean_gapfill.cf.profiles import with_profiles_unpacked
from ocean_gapfill.cf.providers import HUGE, MISSING_ATTRIBUTES
from ocean_gapfill.cf.quality import set_aside
from ocean_gapfill.cf.quantities import numbers_in, valid_range
from ocean_gapfill.cf.roles import COMPANIONS, companions_of, measurements
from ocean_gapfill.cf.rows import rebuilt, renamed
from ocean_gapfill.cf.seal import is_sealed
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.stamps import decode_times
from ocean_gapfill.cf.zones import in_utc
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Mask

VALID = ("valid_range", "valid_min", "valid_max")
_PACKING = ("scale_factor", "add_offset")
_CODING = (*_PACKING, "_FillValue", "missing_value", "_Unsigned")
_UNWRITTEN = {"int16": -32767, "int32": -2147483647, "uint16": 65535, "uint32": 4294967295}  # NetCDF's default fill


def decode(data: xr.Dataset | xr.DataArray, settings: Settings) -> xr.Dataset:
    """Codes for missing, and values outside a valid range, move to `X_original`. Decoding twice changes nothing."""
    if isinstance(data, xr.Dataset) and is_sealed(data, settings):
        return data.copy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", xr.SerializationWarning)
        ds = with_profiles_unpacked(_with_dates(_unpacked(_as_dataset(data))))
        return with_missing_blanked(in_utc(ds, settings), settings)


def with_missing_blanked(ds: xr.Dataset, settings: Settings, settled: Container[Hashable] = ()) -> xr.Dataset:
    """The last step of decoding, which a record that was put together from decoded parts needs for what is new in it.

    The `settled` variables have been through it as they are.
    """
    ds = with_conventions(ds, settings)
    measured = _checked_measurements(ds, settings)
    ds = ds.compute()
    if given := _in_the_way_of_companions(ds, measured):
        ds = renamed(ds, {name: f"{name}_given" for name in given})
        measured = measurements(ds, measured.values(), settings)
    known = known_columns(ds)
    changed: dict[Hashable, xr.Variable] = {}
    for name, variable in ds.variables.items():
        if name in settled:
            continue
        if name in measured:
            changed |= _masked(ds, str(name), known.get(str(name)), settings)
        elif variable.dtype.kind in "fiu" and _is_packed(variable) and not set(VALID).isdisjoint(variable.attrs):
            # What is only carried along keeps its values, but its range must still describe them.
            changed[name] = _with_unpacked_range(variable)
    return rebuilt(ds, changed) if changed else ds


def _as_dataset(data: xr.Dataset | xr.DataArray) -> xr.Dataset:
    data = from_pandas(data)
    if isinstance(data, xr.DataArray):
        data = data.to_dataset(name="value" if data.name is None or data.name in data.coords else data.name)
    if not isinstance(data, xr.Dataset):
        raise InputError(
            f"The record is a {type(data).__name__}, not an xarray Dataset or DataArray, nor a pandas DataFrame. "
            "Read a file with open_record(path)."
        )
    if stacked := [dim for dim in data.dims if isinstance(data.indexes.get(dim), pd.MultiIndex)]:
        data = data.reset_index(stacked)
    if unboxed := {name: plain for name in data.data_vars if (plain := _unboxed(data.variables[name])) is not None}:
        data = data.assign(unboxed)
    numbered = {name: str(name) for name in data.data_vars if not isinstance(name, str)}
    return data.rename(numbered) if numbered else data


def _unboxed(variable: xr.Variable) -> xr.Variable | None:
    """A column as pandas may hand it over (nullable, categorical, or numbers as objects) in a type of NumPy's."""
    is_numpy = isinstance(variable.dtype, np.dtype)
    if (
        variable.dtype.kind == "M"
        or isinstance(variable.dtype, pd.PeriodDtype)
        or (is_numpy and variable.dtype != object)
    ):
        return None
    values = from_objects(np.asarray(variable.values, object))
    return None if is_numpy and values.dtype == object else xr.Variable(variable.dims, values, variable.attrs)


def _unpacked(ds: xr.Dataset) -> xr.Dataset:
    """Let xarray apply the attributes that it has not applied yet. It stays lazy."""
    pending = {*_CODING, "coordinates", "_Encoding"}
    if not any(pending & set(variable.attrs) or variable.dtype == "S1" for variable in ds.variables.values()):
        return ds
    ds = ds.copy()
    for variable in ds.variables.values():
        if variable.dtype.kind == "S":
            variable.attrs.pop("_FillValue", None)  # a blank is as good as NaN, and keeps them characters
        if variable.dtype.kind in "OU":
            variable.attrs.pop("_Encoding", None)  # it is text already, and xarray would decode it again
        for key in set(_CODING) & set(variable.attrs):
            variable.encoding.pop(key, None)
            if key != "_Unsigned" and variable.dtype.kind in "fiu" and isinstance(variable.attrs[key], str):
                numbers = numbers_in(variable.attrs.pop(key))
                variable.attrs |= {key: numbers[0]} if numbers else {}
        if variable.dtype.kind == "f":
            variable.attrs.pop("_Unsigned", None)
    return xr.decode_cf(ds, decode_times=False, decode_timedelta=False)


def _with_dates(ds: xr.Dataset) -> xr.Dataset:
    decoded = decode_times(dict(ds.variables))
    for name in ds.data_vars:
        # xarray may take a wave period in "seconds" for a span of time.
        if decoded[name].dtype.kind == "m" and not is_named_time(name):
            units = decoded[name].encoding.get("units", "seconds")
            attrs = {key: value for key, value in decoded[name].attrs.items() if key != "dtype"} | {"units": units}
            tick = pd.Timedelta(1, units).to_timedelta64()
            decoded[name] = xr.Variable(decoded[name].dims, decoded[name].values / tick, attrs)
    changed = {name: variable for name, variable in decoded.items() if variable is not ds.variables[name]}
    ds = rebuilt(ds, changed) if changed else ds
    if "time" in ds.dims and not _has_time(ds):
        ds = ds.assign_coords(time=np.arange(ds.sizes["time"]))
    return ds


def _has_time(ds: xr.Dataset) -> bool:
    try:
        return bool(time_axes(ds))
    except InputError:
        return False


def _checked_measurements(ds: xr.Dataset, settings: Settings) -> dict[str, str]:
    """Refuse by shapes alone, before a large file is loaded."""
    axes = time_axes(ds)
    if not any(ds.sizes[dim] for dim in axes):
        raise InputError("The record has no rows. Select a period that holds data.")
    names = measurements(ds.drop_vars([name for name in axes.values() if name not in ds.coords]), axes, settings)
    if not names:
        raise InputError(
            f"There is no numeric variable to fill along {', '.join(axes)}. Text, flags, positions and counters "
            "are only carried along; if one of them is a measurement, name it in the setting quantities."
        )
    counts = {name: math.prod(ds.variables[name].shape) // ds.sizes[dim] for name, dim in names.items()}
    check_series(counts)
    for axis in axes:
        check_grid(ds.sizes[axis], sum(counts[name] for name, dim in names.items() if dim == axis))
    return names


def _in_the_way_of_companions(ds: xr.Dataset, names: dict[str, str]) -> list[str]:
    """A provider's own `X_standard_error` or `X_upper`, whose names the result needs."""
    ours = {companion for name in names for companion in companions_of(name, ds.variables)}
    taken = [name + suffix for name in names for suffix in COMPANIONS if name + suffix in ds.variables]
    return [name for name in taken if name not in ours]


def _masked(ds: xr.Dataset, name: str, known: KnownColumn | None, settings: Settings) -> dict[Hashable, xr.Variable]:
    """The variable if it has to change, and the values taken out of it that the file does not itself call missing."""
    variable = _with_unpacked_range(ds.variables[name])
    values, unwritten = variable.values, _unwritten(ds.variables[name], ds.attrs)
    if known and name not in settings.missing_codes:
        unwritten |= evidence.among(values, known.documented_codes)

    if name in settings.missing_codes:
        codes = list(settings.missing_codes[name])
    elif f"{name}_fill_flag" in ds.variables:
        codes = []  # an earlier fill has ruled on these values
    else:
        codes = _codes_in(values[~unwritten & ~np.isnan(values)], known)
    coded = evidence.among(values, codes)

    invalid = _outside_range(variable) & ~unwritten
    nothing_valid = invalid.any() and (invalid | unwritten | np.isnan(values)).all()
    if nothing_valid and np.unique(values[invalid]).size > 2:
        # A range that a live sensor never meets belongs to other units, or to a packing that was lost on the way.
        attrs = {key: value for key, value in variable.attrs.items() if key not in VALID}
        variable, invalid = xr.Variable(variable.dims, values, attrs, variable.encoding), np.zeros_like(invalid)

    rejected = (invalid | coded) & ~unwritten
    if (rejected | unwritten).any():
        variable = variable.copy(data=np.where(rejected | unwritten, np.nan, values))
        if variable.dtype != values.dtype:
            variable.encoding = {}
    changed: dict[Hashable, xr.Variable] = {} if variable is ds.variables[name] else {name: variable}
    if rejected.any():
        earlier = set_aside(ds, name)
        original = np.where(rejected, values, np.nan if earlier is None else earlier)
        changed[f"{name}_original"] = original_of(name, variable, original)
    return changed


def _codes_in(values: np.ndarray, known: KnownColumn | None) -> list[float]:
    """The codes that the values show. Where the headings are a provider's, its codes need only lie beyond the rest."""
    likely = known.column.missing if known else ()
    others = values[~evidence.among(values, likely)] if likely else values
    codes = evidence.missing_codes(others)
    if others.size < values.size:
        readings = others[~evidence.among(others, codes)]
        codes += [code for code in likely if (readings < code).all() or (readings > code).all()]
    return codes


def _outside_range(variable: xr.Variable) -> Mask:
    typed = variable.dtype.type if variable.dtype.kind == "f" else float
    with np.errstate(over="ignore"):
        lower, upper = map(typed, valid_range(variable))
    return (variable.values < lower) | (variable.values > upper)


def _unwritten(variable: xr.Variable, file_attrs: dict) -> Mask:
    values, encoding = variable.values, variable.encoding
    found = np.abs(values) > np.float32(HUGE) if values.dtype.kind == "f" else np.zeros(values.shape, bool)
    if not any(key in encoding for key in _PACKING):
        # xarray misses -99.9 as a float where the attribute is a double, or text.
        stated = [{**file_attrs, **variable.attrs, **encoding}.get(key, "") for key in MISSING_ATTRIBUTES]
        with np.errstate(over="ignore"):
            codes = np.array([code for each in stated for code in numbers_in(each)], np.result_type(values, "f4"))
        found |= np.isin(values, codes)
    if "_FillValue" not in encoding and (code := _UNWRITTEN.get(np.dtype(encoding.get("dtype", values.dtype)).name)):
        scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
        found |= np.abs(values - (float(code) * scale + offset)) < abs(scale) / 2
    return found


def _is_packed(variable: xr.Variable) -> bool:
    return any(key in variable.encoding for key in (*_PACKING, "_Unsigned"))


def _with_unpacked_range(variable: xr.Variable) -> xr.Variable:
    """A variable that was packed or unsigned in its file, with its valid range in the units of its values.

    It forgets its packing, outside which an estimate would wrap round on writing.
    """
    encoding = variable.encoding
    if not _is_packed(variable):
        return variable
    attrs, stored = dict(variable.attrs), np.dtype(encoding.get("dtype", float))
    stated = [key for key in VALID if key in attrs]
    if str(encoding.get("_Unsigned")).lower() == "true":  # a classic file can only store 250 as the byte -6
        signed = [key for key in stated if np.asarray(attrs[key]).dtype.kind == "i"]
        attrs |= {key: np.asarray(attrs[key], float) % 256**stored.itemsize for key in signed}
    unpacked = xr.Variable(variable.dims, variable.values, attrs)
    if not stated:
        return unpacked

    # CF gives the range in packed units. One in floats, over packed integers, can only be unpacked already.
    lower, upper = valid_range(unpacked)
    scale, offset = float(encoding.get("scale_factor", 1)), float(encoding.get("add_offset", 0))
    in_integers = stored.kind in "iu"
    if not (in_integers and np.asarray(variable.attrs[stated[0]]).dtype.kind == "f"):
        lower, upper = sorted((lower * scale + offset, upper * scale + offset))
    # Unpacking rounds, so a value on the limit may come out just beyond it.
    slack = abs(scale) / 2 if in_integers else 0
    values = variable.values if variable.dtype.kind == "f" else variable.values.astype(float)
    near = values[(values > lower - slack) & (values < upper + slack)]
    lower, upper = near.min(initial=values.dtype.type(lower)), near.max(initial=values.dtype.type(upper))
    limits = {"valid_range": np.array([lower, upper]), "valid_min": lower, "valid_max": upper}
    unpacked.attrs |= {key: limits[key] for key in stated}
    return unpacked
