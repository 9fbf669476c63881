"""Records as text: NDBC's tables, ERDDAP's and people's CSV, and our own CSV."""

import os

import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.files.text.dataset import to_dataset
from ocean_gapfill.files.text.ndbc import is_ndbc, read_ndbc
from ocean_gapfill.files.text.restoring import metadata_column, restore
from ocean_gapfill.files.text.table import read_table
from ocean_gapfill.files.text.writing import write_csv

__all__ = ["read_text", "write_csv"]


def read_text(path: str | os.PathLike[str], settings: Settings | None = None) -> xr.Dataset:
    """A text file, with its rows in the file's order. The format is known by its content."""
    day_first = settings.day_first if settings else None
    table = read_table(path)
    if is_ndbc(table):
        return read_ndbc(table, path)
    if heading := metadata_column(table):
        return restore(table, heading, day_first)
    return to_dataset(table, day_first)
