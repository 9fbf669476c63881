"""A Dataset as it should be read."""

import xarray as xr

from ocean_gapfill.cf.decoding import decode
from ocean_gapfill.cf.layouts import Layout
from ocean_gapfill.cf.repeats import in_order
from ocean_gapfill.cf.settings import Settings


def in_normal_form(data: xr.Dataset | xr.DataArray, settings: Settings | None = None) -> xr.Dataset:
    """Decoded and in memory, in order of time, with repeated rows merged. A ragged layout keeps its own order."""
    settings = settings or Settings()
    ds = decode(data, settings)
    return ds if Layout.of(ds) else in_order(ds, settings)
