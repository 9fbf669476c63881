"""Parquet and Zarr, whose libraries are optional."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.inputs import from_pandas
from ocean_gapfill.cf.rows import rebuilt, renamed
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text import parse_text
from ocean_gapfill.files.text.dataset import legal_name
from ocean_gapfill.files.text.places import by_time_and_place
from ocean_gapfill.files.text.table import distinct
from ocean_gapfill.files.text.vocabulary import split_units


def read_parquet(path: Path, settings: Settings) -> xr.Dataset:
    _require("pyarrow", "Parquet")
    try:
        frame = pd.read_parquet(path, engine="pyarrow")
    except (OSError, ValueError) as error:
        raise InputError("It is a Parquet file that is truncated or damaged. Download or copy it again.") from error
    unnamed_rows = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    frame = frame.rename_axis("time") if frame.index.names == [None] and "time" not in frame else frame
    frame = frame.reset_index(drop=unnamed_rows)
    if not any(dtype.kind == "M" for dtype in frame.dtypes):  # its time is text, a count or parts, as in a CSV file
        return parse_text(frame.to_csv(index=False), settings)
    table = from_pandas(frame)
    time = next(iter(time_axes(table).values()))
    titles = {str(heading): split_units(str(heading)) for heading in table.variables}
    for heading, (_, units) in titles.items():
        table[heading].attrs |= {"units": units} if units and table[heading].dtype.kind != "M" else {}
    names = dict(zip(titles, distinct(legal_name(title) for title, _ in titles.values()), strict=True))
    return by_time_and_place(table.rename(names), names[time])


def read_zarr(path: Path) -> xr.Dataset:
    """Undecoded and lazy. Variables in groups take the group's name as a prefix, as those of NetCDF do."""
    _require("zarr", "Zarr")
    try:
        groups = xr.open_groups(path, engine="zarr", decode_cf=False, consolidated=False)
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(f"It is a Zarr store that xarray cannot open ({error}). Save it with to_zarr.") from error
    ds = groups.pop("/")
    for group, below in groups.items():
        prefix = group.strip("/").replace("/", "_")
        own = {*below.variables, *(dim for dim, size in below.sizes.items() if ds.sizes.get(dim, size) != size)}
        ds = rebuilt(ds, renamed(below, {str(name): f"{prefix}_{name}" for name in own}).variables)
    return ds


def _require(package: str, name: str) -> None:
    if find_spec(package) is None:
        raise InputError(f'Reading {name} needs {package}. Install it: pip install "ocean-gapfill[{name.lower()}]".')
