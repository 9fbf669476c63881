"""Write a record as NetCDF 4 or CSV, so that it reads back exactly."""

import os
import re
import warnings
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import is_dates
from ocean_gapfill.cf.inputs import from_pandas
from ocean_gapfill.cf.layouts import orthogonal
from ocean_gapfill.cf.quantities import numbers_in
from ocean_gapfill.cf.roles import bounds_of
from ocean_gapfill.cf.rows import renamed
from ocean_gapfill.cf.stamps import STORAGE
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.atomic import check_writable, whole_file
from ocean_gapfill.files.text import write_csv

NETCDF_EXTENSIONS = (".nc", ".nc4", ".cdf", ".netcdf")
_KEPT = ("coordinates", "grid_mapping", "bounds", "char_dim_name")


def check_output(path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Refuse a path that `write_record` would refuse, before the work."""
    check_writable(path, overwrite)
    if Path(path).suffix.lower() not in (*NETCDF_EXTENSIONS, ".csv"):
        raise InputError(f"{path} names no format that can be written. End the name with .nc or .csv.")


def write_record(ds: xr.Dataset | pd.DataFrame, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a record or a result, whole or not at all, so that every value reads back exactly.

    Parameters
    ----------
    ds
        What to write.
    path
        Its extension chooses NetCDF 4 (.nc) or CSV (.csv).
    overwrite
        Whether a file that exists may be replaced.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_record(xr.Dataset({"sst": ("time", [10.5, 10.3])}, {"time": [0, 1]}), Path(folder, "buoy.nc"))
    ...     xr.load_dataset(Path(folder, "buoy.nc")).sst.values
    array([10.5, 10.3])
    """
    check_output(path, overwrite)
    ds = from_pandas(ds)
    if not isinstance(ds, xr.Dataset):
        raise InputError(f"A {type(ds).__name__} cannot be written as a record. Give a Dataset or a DataFrame.")
    ds = renamed(ds, {name: str(name) for name in ds.variables})
    with whole_file(path, overwrite) as partial, warnings.catch_warnings():
        warnings.simplefilter("ignore", xr.SerializationWarning)
        if partial.suffix.lower() == ".csv":
            write_csv(orthogonal(ds), partial)
            return
        try:
            _write_netcdf(_storable(ds), partial)
        except (AttributeError, RuntimeError, ValueError) as error:
            raise InputError(f"{path} cannot be written: {error}. Mend that, or write a .csv file.") from error


class _HeldBack(list[tuple[Any, Any]]):
    """Takes the place of xarray's writer of arrays, and only collects them with their places in the file."""

    def add(self, source: Any, target: Any) -> None:
        self.append((source, target))


def _write_netcdf(ds: xr.Dataset, path: Path) -> None:
    """Define every variable, and only then write values.

    The library goes through all the variables at each change from defining to writing. `to_netcdf` changes once for
    each variable, which takes seconds for a few hundred series.
    """
    arrays = _HeldBack()
    with xr.backends.NetCDF4DataStore.open(str(path.absolute()), mode="w", format="NETCDF4") as store:
        ds.dump_to_store(store, writer=arrays)
        for source, target in arrays:
            target[...] = np.asarray(source)


def _storable(ds: xr.Dataset) -> xr.Dataset:
    """Each variable's storage is chosen anew: what it was read with may not hold what it has become."""
    ds = renamed(ds, {name: str(name).replace("/", "_") for name in ds.variables}).copy()  # "/" parts groups
    ds.attrs, ds.encoding = _attributes(ds.attrs), {}
    bounds = {bounds_of(variable): name for name, variable in ds.variables.items()}
    for name, variable in sorted(ds.variables.items(), key=lambda item: item[0] in bounds):
        old, variable.attrs = variable.encoding, _attributes(variable.attrs)
        variable.encoding = {key: old[key] for key in _KEPT if key in old}
        if any(link not in ds.variables for link in str(old.get("coordinates", "")).split()):
            del variable.encoding["coordinates"]
        if is_dates(variable):
            shared = ds.variables[bounds[str(name)]].encoding if name in bounds else old
            variable.encoding |= _time_storage(variable, shared)
            if variable.encoding["units"] != old.get("units"):
                variable.attrs = {key: value for key, value in variable.attrs.items() if key not in STORAGE}
            elif "actual_range" in variable.attrs:
                stored = _stored(variable, variable.encoding).values
                variable.attrs["actual_range"] = np.array([np.nanmin(stored), np.nanmax(stored)])
        elif variable.dtype.kind in "fiu":
            variable.encoding |= _number_storage(variable, old)
        if (name in ds.coords or name in bounds) and not pd.isna(variable.values).any():
            variable.encoding.pop("missing_value", None)
            variable.encoding["_FillValue"] = None
        if variable.dtype.kind in "fiu" and variable.size > 1000:
            variable.encoding |= {"zlib": True, "complevel": 1}
    return ds


def _attributes(attrs: Mapping[Hashable, Any]) -> dict[str, Any]:
    """NetCDF holds numbers and text only, and reserves some names."""
    plain = {}
    for key, value in attrs.items():
        if not re.fullmatch(r"_(NCProperties|ChunkSizes|Netcdf4\w+)", str(key)):
            is_plain = isinstance(value, str) or (
                np.asarray(value, object).ndim < 2 and np.asarray(value).dtype.kind in "fiuU" and np.size(value) > 0
            )
            plain[str(key)] = value if is_plain else value.decode("latin-1") if isinstance(value, bytes) else str(value)
    return plain


def _number_storage(variable: xr.Variable, old: Mapping[Hashable, Any]) -> dict[str, Any]:
    """The file's own type and code for missing, provided that every value survives them."""
    values = variable.values
    if "_FillValue" in variable.attrs or "missing_value" in variable.attrs:  # never decoded, so stored as it is
        return {}
    known, dtype = values[~np.isnan(values)], np.dtype(old.get("dtype", values.dtype)).newbyteorder("=")
    with np.errstate(invalid="ignore", over="ignore"):
        if (
            "scale_factor" in old
            or "add_offset" in old
            or dtype.kind not in "iu"
            or (known.astype(dtype) != known).any()
        ):
            dtype = values.dtype
        codes = [code for key in ("_FillValue", "missing_value") for code in numbers_in(old.get(key, ""))]
        if dtype.kind != "f" and known.size < values.size:
            codes += [np.iinfo(dtype).min + 1, np.iinfo(dtype).max]
        fitting = [
            np.array(code).astype(dtype)[()]
            for code in codes
            if dtype.kind == "f" or np.array(code).astype(dtype) == code
        ]
    code = next((code for code in fitting if not (known == code).any()), None)
    if code is None or values.dtype.kind != "f":
        return {}
    return {"dtype": dtype, "_FillValue": code} | ({"missing_value": code} if "missing_value" in old else {})


def _time_storage(variable: xr.Variable, old: Mapping[Hashable, Any]) -> dict[str, Any]:
    """The file's own units if they hold every stamp exactly, or else the plainest that do."""
    storages = list(_time_storages(variable.values, old))
    return next((storage for storage in storages if _reads_back(variable, storage)), storages[-1])


def _reads_back(variable: xr.Variable, storage: dict[str, Any]) -> bool:
    stamps, coder = variable.values, xr.coders.CFDatetimeCoder(use_cftime=variable.dtype.kind == "O" or None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        back = coder.decode(_stored(variable, storage)).values
    if back.dtype.kind != stamps.dtype.kind:  # xarray reads dates before 1678 as cftime
        back = back.astype(str).astype(stamps.dtype)
    return bool(((back == stamps) | pd.isna(stamps)).all())


def _time_storages(stamps: np.ndarray, old: Mapping[Hashable, Any]) -> Iterator[dict[str, Any]]:
    known = stamps[pd.notna(stamps)]
    first = str(known.min())[:10] if known.size else "1970-01-01"
    calendar = (
        known[0].calendar if stamps.dtype.kind == "O" else "standard" if first > "1583" else "proleptic_gregorian"
    )
    own = [old["units"]] if " since " in old.get("units", "") else []
    for units in (*own, *(f"{unit} since {first}" for unit in ("seconds", "milliseconds", "microseconds"))):
        yield {"units": units, "calendar": old.get("calendar", calendar), "dtype": np.dtype("f8")}
    # Doubles first, since CF before 1.9 has no 64-bit integers.
    for dtype in ("f8", "i8") if stamps.dtype.kind == "M" else ():
        yield {"units": f"nanoseconds since {first}", "calendar": calendar, "dtype": np.dtype(dtype)}


def _stored(variable: xr.Variable, storage: Mapping[Any, Any]) -> xr.Variable:
    return xr.coders.CFDatetimeCoder().encode(xr.Variable(variable.dims, variable.values, encoding=storage))
