"""Open files, known by their content, as one record."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterable
from pathlib import Path

import xarray as xr

from ocean_gapfill.cf.clock import is_dates
from ocean_gapfill.cf.normal_form import tidy
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.merging import merge
from ocean_gapfill.files.netcdf import SIGNATURES, read_netcdf
from ocean_gapfill.files.text import read_text
from ocean_gapfill.record.record import checked_settings

MOST_UNZIPPED_BYTES = 1_000_000_000


def open_record(*paths: str | os.PathLike[str], settings: Settings | None = None) -> xr.Dataset:
    """Read NetCDF, NDBC text or CSV files, gzipped or not, into one Dataset in memory.

    Values are unpacked, with NaN for missing, and rows are in order of time. Those that a quality flag rejects
    are still there, beside their flags. Several files merge across variables and years; a variable that another
    site also has takes that site's name as a suffix.
    """
    settings, files = checked_settings(settings), list(dict.fromkeys(_flattened(paths)))
    if not files:
        raise InputError("No file is named. Give the path of at least one.")
    records = {}
    for path in files:
        try:
            records[path] = _read(path, settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}. Give the path of a data file.") from error
    return merge(records, settings) if len(files) > 1 else records[files[0]]


def _flattened(paths: Iterable) -> Iterable[Path]:
    for path in paths:
        if isinstance(path, str | os.PathLike):
            yield Path(path).expanduser()
        elif isinstance(path, list | tuple):
            yield from _flattened(path)
        else:
            raise InputError(f"A {type(path).__name__} is no path. Give the paths of the files.")


def _read(path: Path, settings: Settings) -> xr.Dataset:
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in SIGNATURES:
        return read_netcdf(path, signature, settings)
    if signature.startswith(b"\x1f\x8b"):
        with tempfile.TemporaryDirectory() as folder:
            return _read(_unzipped(path, Path(folder, path.name)), settings)
    return tidy(_titled(read_text(path, settings)), settings)


def _unzipped(path: Path, target: Path) -> Path:
    try:
        with gzip.open(path) as source, target.open("wb") as copy:
            while piece := source.read(2**20):
                if copy.tell() + len(piece) > MOST_UNZIPPED_BYTES:
                    raise InputError(
                        f"Unzipped, it is over the limit of {MOST_UNZIPPED_BYTES:,} bytes. Unzip it yourself."
                    )
                copy.write(piece)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError("It is a gzip file that is truncated or damaged. Download or copy it again.") from error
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
