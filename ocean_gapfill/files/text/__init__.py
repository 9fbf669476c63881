"""Records as text: providers' and loggers' tables, people's CSV, and our own CSV."""

import os
import re
from pathlib import Path

import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.dataset import to_dataset
from ocean_gapfill.files.text.ndbc import is_ndbc, read_ndbc
from ocean_gapfill.files.text.restoring import metadata_column, restore
from ocean_gapfill.files.text.seabird import is_seabird, read_seabird
from ocean_gapfill.files.text.table import read_table
from ocean_gapfill.files.text.writing import write_csv

__all__ = ["parse_text", "read_text", "write_csv"]

MOST_BYTES = 2**30


def read_text(path: str | os.PathLike[str], settings: Settings | None = None) -> xr.Dataset:
    """A text file in UTF-8, UTF-16 or Windows-1252. Its format is known by its content."""
    from bs4.dammit import UnicodeDammit

    path = Path(path)
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"it holds over {MOST_BYTES >> 30} GiB of text. Split it, or convert it to NetCDF.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
    head = text[:4096]
    if len(re.findall(r"[\0-\x08\x0e-\x1f]", head)) > len(head) / 20:
        raise InputError(
            "it is neither NetCDF nor text, but of a binary format that is not read. "
            "Export it as CSV or NetCDF from the program that made it."
        )
    return parse_text(text, settings or Settings(), path.name)


def parse_text(text: str, settings: Settings, file_name: str = "") -> xr.Dataset:
    lines = re.split(r"\r*\n|\r", text) if "\r" in text else text.split("\n")
    if is_seabird(lines):
        return read_seabird(lines, settings)
    table = read_table(lines)
    if is_ndbc(table):
        return read_ndbc(table, settings, file_name)
    if heading := metadata_column(table):
        return restore(table, heading, settings)
    return to_dataset(table, settings)
