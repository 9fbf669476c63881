"""Standard meteorological text of NOAA's National Data Buoy Center, in every generation of its header."""

import re
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import AS_WRITTEN, ZONE_BASIS
from ocean_gapfill.files.text.dataset import to_dataset
from ocean_gapfill.files.text.table import Table


class Column(NamedTuple):
    standard_name: str
    units: str
    missing: float = 99  # by column, since 99 degrees and 999 hPa are real readings


COLUMNS = {
    "WDIR": Column("wind_from_direction", "degree", 999),
    "WSPD": Column("wind_speed", "m s-1"),
    "GST": Column("wind_speed_of_gust", "m s-1"),
    "WVHT": Column("sea_surface_wave_significant_height", "m"),
    "DPD": Column("sea_surface_wave_period_at_variance_spectral_density_maximum", "s"),
    "APD": Column("sea_surface_wave_mean_period", "s"),
    "MWD": Column("sea_surface_wave_from_direction", "degree", 999),
    "PRES": Column("air_pressure_at_mean_sea_level", "hPa", 9999),
    "ATMP": Column("air_temperature", "degree_Celsius", 999),
    "WTMP": Column("sea_surface_temperature", "degree_Celsius", 999),
    "DEWP": Column("dew_point_temperature", "degree_Celsius", 999),
    "VIS": Column("visibility_in_air", "nautical_mile"),
    "PTDY": Column("", "hPa"),  # a change over three hours, where CF's tendency is a rate
    "TIDE": Column("water_surface_height_above_reference_datum", "ft"),
}
MODERN_NAMES = {"WD": "WDIR", "BAR": "PRES", "BARO": "PRES"}
# 46029h2012.txt is a year, 46029a2012.txt a month, and 44013.txt the last 45 days.
_FILE_NAME = re.compile(
    r"((?=[a-z]*\d)[a-z\d]{5})(?:[a-z\d]\d{4}|_5day)?\.(?:txt|cwind|ocean|spec|supl|adcp|dart|srad|rain)(?:\.gz)?",
    re.IGNORECASE,
)


def is_ndbc(table: Table) -> bool:
    return re.match(r"(?:YY)?YY MM DD hh ", " ".join(table.cells.columns)) is not None


def read_ndbc(table: Table, settings: Settings, file_name: str) -> xr.Dataset:
    """Columns keep the file's own names."""
    modern = {heading: MODERN_NAMES.get(heading.upper(), heading.upper()) for heading in table.cells}
    known = {heading: COLUMNS[name] for heading, name in modern.items() if name in COLUMNS}
    ds = to_dataset(table, settings, own_codes=known)
    if ds["time"].attrs[ZONE_BASIS] == AS_WRITTEN:
        ds["time"].attrs[ZONE_BASIS] = "UTC, as in all of NDBC's files"
    for name, column in known.items():
        if (variable := ds[name]).dtype.kind == "f":
            variable.values[variable.values == column.missing] = np.nan
            variable.attrs["units"] = column.units
            variable.attrs.update({"standard_name": column.standard_name} if column.standard_name else {})
    ds.attrs["source"] = "NDBC text"
    if station := _FILE_NAME.fullmatch(file_name):
        ds.attrs["platform_code"] = station[1].upper()
    return ds
