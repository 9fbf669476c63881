"""The text files of NOAA's National Data Buoy Center. What their columns mean is in `cf.providers`."""

import re

import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import AS_WRITTEN, ZONE_BASIS
from ocean_gapfill.files.signatures import COMPRESSION_SUFFIX
from ocean_gapfill.files.text.dataset import to_dataset
from ocean_gapfill.files.text.table import Table

# 46029h2012.txt is a year, 46029a2012.txt a month, and 44013.txt or 44013.spec the last 45 days.
_FILE_NAME = re.compile(
    r"((?=[a-z]*\d)[a-z\d]{5})(?:[a-z\d]\d{4}|_5day)?\.(?:txt|cwind|ocean|spec|supl|adcp|dart|srad|rain)"
    rf"(?:{COMPRESSION_SUFFIX})?",
    re.IGNORECASE,
)


def is_ndbc(table: Table) -> bool:
    """Any logger may head its times YY MM DD HH, so in other capitals it takes NDBC's names of the wind too."""
    header = " ".join(table.cells.columns)
    return re.match(r"(?:YY)?YY MM DD hh |(?i:(?:YY)?YY MM DD hh .*WSPD GST )", header) is not None


def read_ndbc(table: Table, settings: Settings, file_name: str) -> xr.Dataset:
    """The table, with what its file does not say: whose it is, its zone and its station."""
    ds = to_dataset(table, settings).assign_attrs(source="NDBC text")
    if ds["time"].attrs[ZONE_BASIS] == AS_WRITTEN:
        ds["time"].attrs[ZONE_BASIS] = "UTC, as in all of NDBC's files"
    if station := _FILE_NAME.fullmatch(file_name):
        ds.attrs["platform_code"] = station[1].upper()
    return ds
