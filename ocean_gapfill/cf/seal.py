"""Know a Dataset that is decoded already, so that `fill_gaps(open_record(path))` decodes once.

Between those two calls the user may change anything, also in place. So the mark is a checksum of all that decoding
looks at, and any change breaks it. It is kept in the Dataset's `encoding`, which no file stores.
"""

from collections.abc import Iterator
from zlib import crc32

import xarray as xr

from ocean_gapfill.cf.settings import Settings

_SEAL = "gapfill_decoded"


def sealed(ds: xr.Dataset, settings: Settings) -> xr.Dataset:
    """The Dataset, marked as decoded under these settings."""
    ds = ds.copy()
    ds.encoding[_SEAL] = tuple(_checksums(ds, settings))
    return ds


def is_sealed(ds: xr.Dataset, settings: Settings) -> bool:
    seal = ds.encoding.get(_SEAL)
    return seal is not None and all(was == now for was, now in zip(seal, _checksums(ds, settings), strict=True))


def _checksums(ds: xr.Dataset, settings: Settings) -> Iterator[int]:
    """The shapes come first, so that a large, lazy variable which was added since is not loaded."""
    described = [(name, each.dims, each.shape, each.dtype, each.attrs) for name, each in ds.variables.items()]
    yield crc32(ascii((settings, ds.attrs, list(ds.coords), described)).encode())
    for variable in ds.variables.values():
        yield crc32(variable.values.tobytes())
