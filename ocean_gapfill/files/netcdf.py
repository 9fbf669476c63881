"""Read a NetCDF file whole, or refuse it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netCDF4
import xarray as xr

from ocean_gapfill.cf.rows import rebuilt, renamed
from ocean_gapfill.core.errors import InputError

_CLASSIC, _CLASSIC_64_BIT_DATA = (b"CDF\x01", b"CDF\x02"), b"CDF\x05"
_DAMAGED = "It is a NetCDF file that is truncated or damaged. Download or copy it again."


@contextmanager
def open_netcdf(path: Path) -> Iterator[xr.Dataset]:
    """Undecoded and lazy, since xarray fails on some providers' files, and a huge one is to be refused unread."""
    with path.open("rb") as stream:
        signature = stream.read(4)
    if signature in _CLASSIC:
        _check_length(path)
    try:
        with netCDF4.Dataset(path) as file:
            stored = _flattened(file)
            if signature == _CLASSIC_64_BIT_DATA and stored.nbytes > path.stat().st_size:
                raise InputError(_DAMAGED)
            yield stored
    except (OSError, RuntimeError) as error:
        raise InputError(_DAMAGED) from error


def _flattened(group: netCDF4.Dataset) -> xr.Dataset:
    """A group with all those below it, whose names take their group's as a prefix: `anemometer_1_wind_speed`."""
    ds = xr.open_dataset(xr.backends.NetCDF4DataStore(group), decode_cf=False)
    for prefix, child in group.groups.items():
        below = _flattened(child)
        own = {*below.variables, *(dim for dim in below.dims if dim in child.dimensions)}
        below = renamed(below, {str(name): f"{prefix}_{name}" for name in own})
        ds = rebuilt(ds, below.variables)
    return ds


def _check_length(path: Path) -> None:
    """The NetCDF library reads the missing end of a classic file as zeros. SciPy's reader notices."""
    from scipy.io import netcdf_file

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of arrays that still map the file
        try:
            netcdf_file(file, mmap=True).close()
        except (ValueError, IndexError, KeyError, TypeError, MemoryError, OverflowError) as error:
            raise InputError(_DAMAGED) from error
