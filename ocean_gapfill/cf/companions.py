"""A filled variable and those beside it, with their CF attributes."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.providers import CF_UNITS, NON_CF_NAMES
from ocean_gapfill.cf.quantities import has_fitting_name, valid_range
from ocean_gapfill.cf.roles import COMPANIONS, original_attributes, text
from ocean_gapfill.cf.units import convert

SAMPLE = "sample"
_CLOCKWISE = "The band runs clockwise from lower to upper."


class Parts(NamedTuple):
    """The arrays of one filled variable, each in its shape; `samples` has one more axis in front."""

    value: np.ndarray
    standard_error: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    fill_flag: np.ndarray
    original: np.ndarray | None
    samples: np.ndarray | None


def with_companions(
    name: str, given: xr.Variable, parts: Parts, level: float, full_circle: float | None
) -> dict[str, xr.Variable]:
    """`full_circle` is a whole turn in the variable's units, or None if it is no direction."""

    def companion(values: np.ndarray, title: str, **attrs: Any) -> xr.Variable:
        dims = (SAMPLE, *given.dims)[-values.ndim :]
        return xr.Variable(dims, values, {"long_name": f"{title} {name}", **_units(given), **attrs})

    band: dict[str, Any] = {"level": level}
    if full_circle:
        band |= {"comment": _CLOCKWISE, "full_circle": full_circle}
    standard = text(given, "standard_name")
    is_cf = standard and " " not in standard and standard not in NON_CF_NAMES and has_fitting_name(given)
    error_name = {"standard_name": f"{standard} standard_error"} if is_cf else {}
    beside = {
        f"{name}_standard_error": companion(parts.standard_error, "standard error of", **error_name),
        f"{name}_lower": companion(parts.lower, f"lower end of the {100 * level:g}% band of", **band),
        f"{name}_upper": companion(parts.upper, f"upper end of the {100 * level:g}% band of", **band),
        f"{name}_fill_flag": xr.Variable(given.dims, parts.fill_flag, _flag_attributes(name)),
    }
    if parts.original is not None:
        beside[f"{name}_original"] = original_of(name, given, parts.original)
    links = [link for link in text(given, "ancillary_variables").split() if link.removeprefix(name) not in COMPANIONS]
    attrs = given.attrs | _ranges(given, parts.value)
    if " " not in name:  # spaces part the links
        attrs["ancillary_variables"] = " ".join([*links, *beside])
    if parts.samples is not None:  # its extra dimension bars it from the ancillary variables
        beside[f"{name}_samples"] = companion(parts.samples, "plausible records of")
    kept = {key: given.encoding[key] for key in ("coordinates", "grid_mapping") if key in given.encoding}
    if np.dtype(given.encoding.get("dtype", given.dtype)) == parts.value.dtype:
        kept |= {key: given.encoding[key] for key in ("_FillValue", "missing_value") if key in given.encoding}
    return {name: xr.Variable(given.dims, parts.value, attrs, kept), **beside}


def with_full_circle(ds: xr.Dataset, name: str) -> xr.Dataset:
    """A result of version 0.1.0 marks a direction's band by its comment alone. Give it today's attribute."""
    ends = [end for end in (f"{name}_lower", f"{name}_upper") if end in ds.variables]
    old = [
        end for end in ends if text(ds.variables[end], "comment") == _CLOCKWISE and "full_circle" not in ds[end].attrs
    ]
    full_circle = convert(360.0, "degree", text(ds.variables[name], "units"))
    return ds.assign({end: ds[end].assign_attrs(full_circle=full_circle) for end in old}) if old else ds


def original_of(name: str, given: xr.Variable, values: np.ndarray) -> xr.Variable:
    return xr.Variable(given.dims, values, original_attributes(name) | _units(given))


def _units(given: xr.Variable) -> dict[str, str]:
    return {"units": CF_UNITS.get(units, units)} if (units := text(given, "units")) else {}


def _flag_attributes(name: str) -> dict[str, Any]:
    return {
        "long_name": f"origin of each value of {name}",
        "standard_name": "status_flag",
        "flag_values": np.array(list(FillFlag), np.int8),
        "flag_meanings": " ".join(flag.name.lower() for flag in FillFlag),
    }


def _ranges(given: xr.Variable, values: np.ndarray) -> dict[str, Any]:
    """Ranges in the values' own type. The valid one must admit every estimate, or other readers would mask it."""
    stated = [key for key in ("actual_range", "valid_range", "valid_min", "valid_max") if key in given.attrs]
    if not stated or np.isnan(values).all():
        return {}
    actual, (lower, upper) = np.array([np.nanmin(values), np.nanmax(values)]), valid_range(given)
    with np.errstate(over="ignore"):
        valid = np.array([min(lower, actual[0]), max(upper, actual[1])], values.dtype)
    ranges = {"actual_range": actual, "valid_range": valid, "valid_min": valid[0], "valid_max": valid[1]}
    return {key: ranges[key] for key in stated if np.isfinite(ranges[key]).all()}
