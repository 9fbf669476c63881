"""Open files, known by their content, as one record."""

import bz2
import gzip
import lzma
import os
import tempfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr

from ocean_gapfill.cf.clock import is_dates
from ocean_gapfill.cf.normal_form import in_normal_form
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import is_utc, with_zone_stated
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.merging import merge
from ocean_gapfill.files.netcdf import open_netcdf
from ocean_gapfill.files.signatures import Format, format_of
from ocean_gapfill.files.stores import read_parquet, read_zarr
from ocean_gapfill.files.text import read_text
from ocean_gapfill.files.workbook import read_workbook
from ocean_gapfill.record.record import checked_settings

MOST_UNZIPPED_BYTES = 1_000_000_000
_COMPRESSED: dict[Format, Callable[[Path], Any]] = {
    Format.GZIP: gzip.open,
    Format.BZIP2: bz2.open,
    Format.XZ: lzma.open,
}


def open_record(*paths: str | os.PathLike[str], settings: Settings | None = None) -> xr.Dataset:
    """Read one or more files into one Dataset in memory.

    Parameters
    ----------
    *paths
        NetCDF, text tables (CSV, NDBC, Sea-Bird .cnv and others), workbooks, Parquet or Zarr, compressed or not.
        A format is known by its content. Several files merge across variables and years; a variable that another
        site also has takes that site's name as a suffix.
    settings
        What you know that the files do not say, such as `day_first` or `time_zone`.

    Returns
    -------
    xarray.Dataset
        Values unpacked, with NaN for missing, and rows in order of time. Values that a quality flag rejects are
        still there, beside their flags.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "buoy.csv")
    ...     _ = path.write_text("time;sst (degC)\\n13.01.2024 00:00;10,5\\n13.01.2024 01:00;10,3\\n")
    ...     ds = open_record(path)
    >>> ds.sst.values.tolist(), ds.sst.units
    ([10.5, 10.3], 'degC')
    """
    settings, files = checked_settings(settings), list(dict.fromkeys(_flattened(paths)))
    if not files:
        raise InputError("No file is named. Give the path of at least one.")
    if settings.time_zone is None or len(files) == 1:
        return merge({path: _decoded(path, settings) for path in files}, settings)
    # Beside a logger on local time, a provider's file in UTC must stay as it is. Only reading shows which is which.
    records = {path: _decoded(path, replace(settings, time_zone=None)) for path in files}
    zoneless = {path for path in files if not is_utc(records[path])} or set(files)
    records = {
        path: _decoded(path, settings) if path in zoneless else with_zone_stated(ds) for path, ds in records.items()
    }
    return merge(records, settings)


def _flattened(paths: Iterable) -> Iterable[Path]:
    for path in paths:
        if isinstance(path, str | os.PathLike):
            yield Path(path).expanduser()
        elif isinstance(path, list | tuple):
            yield from _flattened(path)
        else:
            raise InputError(f"A {type(path).__name__} is no path. Give the paths of the files.")


def _decoded(path: Path, settings: Settings) -> xr.Dataset:
    """One file in normal form. Any error names it."""
    try:
        with ExitStack() as stack:
            return in_normal_form(_stored(path, settings, stack), settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Give the path of a data file.") from error


def _stored(path: Path, settings: Settings, stack: ExitStack) -> xr.Dataset:
    """A file's contents as they are stored, and lazy where its format allows."""
    match format_of(path):
        case Format.NETCDF:
            return stack.enter_context(open_netcdf(path))
        case Format.ZARR:
            return read_zarr(path)
        case Format.PARQUET:
            return _titled(read_parquet(path, settings))
        case Format.WORKBOOK:
            sheets = read_workbook(path, settings)
            return merge({Path(name): in_normal_form(_titled(ds), settings) for name, ds in sheets.items()}, settings)
        case Format.TEXT:
            return _titled(read_text(path, settings))
        case compressed:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.name)
            return _stored(_unzipped(path, _COMPRESSED[compressed], copy), settings, stack)


def _unzipped(path: Path, opener: Callable[[Path], Any], target: Path) -> Path:
    try:
        with opener(path) as source, target.open("wb") as copy:
            while piece := source.read(2**20):
                if copy.tell() + len(piece) > MOST_UNZIPPED_BYTES:
                    raise InputError(
                        f"Unzipped, it is over the limit of {MOST_UNZIPPED_BYTES:,} bytes. Unzip it yourself."
                    )
                copy.write(piece)
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # from the system, such as a full disk. gzip's and bz2's own have no number
            raise
        raise InputError("It is a compressed file that is truncated or damaged. Download or copy it again.") from error
    return target


def _titled(ds: xr.Dataset) -> xr.Dataset:
    """CF wants each variable to have a name among its attributes, and a table gives only headings."""
    if "Conventions" not in ds.attrs:
        for name, variable in ds.variables.items():
            if variable.dims == (name,) and is_dates(variable):
                variable.attrs.setdefault("standard_name", "time")
            elif "standard_name" not in variable.attrs:
                variable.attrs.setdefault("long_name", name)
    return ds
