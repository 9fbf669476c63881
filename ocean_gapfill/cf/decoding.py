"""A Dataset, however it was opened, as plain values in memory: unpacked, dated, and NaN where CF says missing."""

import math
import warnings
from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import is_named_time, time_axes
from ocean_gapfill.cf.companions import original_of
from ocean_gapfill.cf.limits import check_grid, check_series
from ocean_gapfill.cf.providers import HUGE, MISSING_ATTRIBUTES
from ocean_gapfill.cf.quality import set_aside
from ocean_gapfill.cf.quantities import numbers_in, valid_range
from ocean_gapfill.cf.roles import COMPANIONS, companions_of, measurements
from ocean_gapfill.cf.rows import renamed
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.stamps import decode_times
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Mask

VALID = ("valid_range", "valid_min", "valid_max")
_PACKING = ("scale_factor", "add_offset")
_CODING = (*_PACKING, "_FillValue", "missing_value", "_Unsigned")
_UNWRITTEN = {"int16": -32767, "int32": -2147483647, "uint16": 65535, "uint32": 4294967295}  # NetCDF's default fill


def decode(data: xr.Dataset | xr.DataArray, settings: Settings) -> xr.Dataset:
    """Values outside a valid range move to `X_original`. Decoding twice changes nothing."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", xr.SerializationWarning)
        ds = _with_dates(_unpacked(_as_dataset(data)))
        names = _checked_measurements(ds, settings)
        ds = _with_room_for_companions(ds.compute(), names)
        changed: dict[Hashable, xr.Variable] = {}
        for name in measurements(ds, names.values(), settings):
            changed |= _masked(ds, name)
    return ds.assign(changed) if changed else ds


def _as_dataset(data: xr.Dataset | xr.DataArray) -> xr.Dataset:
    if isinstance(data, xr.DataArray):
        data = data.to_dataset(name="value" if data.name is None or data.name in data.coords else data.name)
    if not isinstance(data, xr.Dataset):
        raise InputError(
            f"The record is a {type(data).__name__}, not an xarray Dataset or DataArray. "
            "Read a file with open_record(path), or convert a table with to_xarray()."
        )
    if stacked := [dim for dim in data.dims if isinstance(data.indexes.get(dim), pd.MultiIndex)]:
        data = data.reset_index(stacked)
    data = data.assign(
        {name: plain for name in data.data_vars if (plain := _unboxed(data.variables[name])) is not None}
    )
    return data.rename({name: str(name) for name in data.data_vars if not isinstance(name, str)})


def _unboxed(variable: xr.Variable) -> xr.Variable | None:
    """A column as pandas may hand it over (nullable, categorical, or numbers as objects) in a type of NumPy's."""
    is_numpy = isinstance(variable.dtype, np.dtype)
    if (
        variable.dtype.kind == "M"
        or isinstance(variable.dtype, pd.PeriodDtype)
        or (is_numpy and variable.dtype != object)
    ):
        return None
    values = np.asarray(variable.values, object)
    if pd.api.types.infer_dtype(values.ravel()) in ("floating", "integer", "mixed-integer-float"):
        return xr.Variable(variable.dims, np.where(pd.isna(values), np.nan, values).astype(float), variable.attrs)
    return None if is_numpy else xr.Variable(variable.dims, np.where(pd.isna(values), "", values), variable.attrs)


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
    if changed:
        coordinates = {name: changed.pop(name) for name in list(changed) if name in ds.coords}
        ds = ds.assign_coords(coordinates).assign(changed)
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


def _with_room_for_companions(ds: xr.Dataset, names: dict[str, str]) -> xr.Dataset:
    """A provider's own `X_standard_error` or `X_upper` is kept as `X_upper_given`."""
    ours = {companion for name in names for companion in companions_of(name, ds.variables)}
    taken = [name + suffix for name in names for suffix in COMPANIONS if name + suffix in ds.variables]
    return renamed(ds, {name: f"{name}_given" for name in taken if name not in ours})


def _masked(ds: xr.Dataset, name: str) -> dict[Hashable, xr.Variable]:
    """The variable if it has to change, and its rejected values if it has any."""
    variable = ds.variables[name]
    values, unwritten = variable.values, _unwritten(variable, ds.attrs)
    if not unwritten.any() and not any(key in variable.attrs or key in variable.encoding for key in VALID + _PACKING):
        return {}
    lower, upper, attrs = _unpacked_range(variable)
    invalid = ((values < lower) | (values > upper)) & ~unwritten
    if invalid.any() and not ((values >= lower) & (values <= upper)).any() and np.unique(values[invalid]).size > 2:
        # A range that a live sensor never meets belongs to other units, or to a packing that was lost on the way.
        invalid, attrs = np.zeros_like(invalid), {key: value for key, value in attrs.items() if key not in VALID}
    masked = xr.Variable(variable.dims, values, attrs, variable.encoding)
    if (invalid | unwritten).any():
        masked = masked.copy(data=np.where(invalid | unwritten, np.nan, values))
    if masked.dtype != variable.dtype or any(key in variable.encoding for key in _PACKING):
        masked.encoding = {}  # an estimate outside the packing would wrap round on writing
    if not invalid.any():
        return {name: masked}
    earlier = set_aside(ds, name)
    original = np.where(invalid, values, np.nan if earlier is None else earlier)
    return {name: masked, f"{name}_original": original_of(name, masked, original)}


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


def _unpacked_range(variable: xr.Variable) -> tuple[float, float, dict]:
    """The valid range in the units of the values, and the attributes that say so.

    CF gives it in packed units; one in floats, over packed integers, can only be unpacked already.
    """
    encoding, attrs = variable.encoding, dict(variable.attrs)
    stated = [key for key in VALID if key in attrs]
    lower, upper = valid_range(variable)
    typed = variable.dtype.type if variable.dtype.kind == "f" else float
    if not stated or not any(key in encoding for key in _PACKING):
        with np.errstate(over="ignore"):
            return typed(lower), typed(upper), attrs
    scale, offset = float(encoding.get("scale_factor", 1)), float(encoding.get("add_offset", 0))
    in_integers = np.dtype(encoding.get("dtype", float)).kind in "iu"
    if not (in_integers and np.asarray(attrs[stated[0]]).dtype.kind == "f"):
        lower, upper = sorted((lower * scale + offset, upper * scale + offset))
    # Unpacking rounds, so a value on the limit may come out just beyond it.
    slack = abs(scale) / 2 if in_integers else 0
    near = variable.values[(variable.values > lower - slack) & (variable.values < upper + slack)]
    lower, upper = near.min(initial=typed(lower)), near.max(initial=typed(upper))
    limits = {"valid_range": np.array([lower, upper]), "valid_min": lower, "valid_max": upper}
    return lower, upper, attrs | {key: limits[key] for key in stated}
