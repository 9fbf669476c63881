"""What a user gives as references: paths, folders, patterns and Datasets, sorted into grids and stations."""

import glob
import gzip
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xarray as xr

from ocean_gapfill.cf.inputs import Data
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.signatures import Format, format_of
from ocean_gapfill.files.stores import read_zarr
from ocean_gapfill.references.grids import GridFile, damaged, grid_files, is_grid

_NETCDF_SIGNATURES = (b"CDF", b"\x89HD")


class Sources(NamedTuple):
    grids: list[GridFile]
    station_files: list[Path]
    station_data: dict[str, Data]  # by name


def expanded(references: Any) -> list[Path | Data]:
    """Each reference once, with a folder or a pattern such as `era5_*.nc` as the files that it stands for."""
    if references is None:
        return []
    if isinstance(references, xr.Dataset | xr.DataArray | pd.DataFrame):
        return [references]
    if isinstance(references, str | os.PathLike):
        path = Path(references).expanduser()
        if not (files := _files(path)):
            raise InputError(f"The reference {path} names no file. Give the path of a data file.")
        return [*files]
    if not isinstance(references, Sequence | Iterator) or isinstance(references, bytes):
        raise InputError(f"A {type(references).__name__} is no reference. Give a list of paths or Datasets.")
    found = [each for reference in references for each in expanded(reference)]
    return list({each if isinstance(each, Path) else id(each): each for each in found}.values())


def sorted_sources(references: Sequence[Path | Data], stack: ExitStack) -> Sources:
    """Grids are opened but not read, and stay usable until the stack is closed."""
    sources = Sources([], [], {})
    for number, reference in enumerate(references, start=1):
        if isinstance(reference, Path):
            grids = [ds for ds in _opened(reference, stack) if is_grid(ds)]
            sources.grids.extend(file for ds in grids for file in grid_files(ds, reference.name))
            if not grids:
                sources.station_files.append(reference)
            continue
        if isinstance(reference, xr.DataArray):
            reference = reference.to_dataset(name=reference.name or "value")
        opened_from = reference.encoding.get("source") if isinstance(reference, xr.Dataset) else None
        name = Path(opened_from).name if opened_from else f"reference {number}"
        if isinstance(reference, xr.Dataset) and is_grid(reference):
            sources.grids.extend(grid_files(reference.copy(), name))  # the copy cannot close the user's file
        else:
            sources.station_data[f"{name} ({number})" if name in sources.station_data else name] = reference
    return sources


def holds_grid(path: Path) -> bool:
    with ExitStack() as stack:
        return any(map(is_grid, _opened(path, stack)))


def _is_zarr(path: Path) -> bool:
    try:
        return path.is_dir() and format_of(path) is Format.ZARR
    except OSError:
        return False


def _files(path: Path) -> list[Path]:
    """Those that a file, a folder or a pattern stands for. A pattern may match folders."""
    if path.is_dir() and not _is_zarr(path):
        inside = [each for each in sorted(path.iterdir()) if not each.name.startswith(".")]
    elif os.path.lexists(path):  # even a broken link, which the reader will name
        return [path]
    else:
        inside = sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    return [file for each in inside for file in _files(each)]


def _opened(path: Path, stack: ExitStack) -> Iterator[xr.Dataset]:
    """The NetCDF or Zarr data in a file, undecoded and unread. Any other file has none."""
    try:
        if _is_zarr(path):
            yield read_zarr(path)
            return
        for file in _netcdf_files(path, stack):
            ds = stack.enter_context(xr.open_dataset(file, engine="netcdf4", decode_cf=False, cache=False))
            if _signature(file) == b"CDF" and ds.nbytes > file.stat().st_size:
                raise EOFError  # the library would read the missing end of a classic file as zeros
            yield ds
            ds.close()  # a product may have thousands of files; xarray opens it again when it is read
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a file that you can read.") from error
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path.name) from error


def _netcdf_files(path: Path, stack: ExitStack) -> list[Path]:
    """The file itself, or those packed in it: ERA5 comes as a zip when it holds accumulated fields."""
    signature = _signature(path)
    if signature.startswith(b"PK"):
        archive = stack.enter_context(zipfile.ZipFile(path))
        packed: list[Any] = [archive.open(name) for name in archive.namelist() if name.endswith(".nc")]
    elif signature.startswith(b"\x1f\x8b"):
        unzipped = stack.enter_context(gzip.open(path))  # noqa: SIM115
        packed = [unzipped] if unzipped.peek(3).startswith(_NETCDF_SIGNATURES) else []
    else:
        return [path] if signature in _NETCDF_SIGNATURES else []
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    files = [folder / f"{number}.nc" for number in range(len(packed))]
    for source, file in zip(packed, files, strict=True):
        with source, file.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return [file for file in files if _signature(file) in _NETCDF_SIGNATURES]


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(3)
