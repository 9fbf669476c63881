"""From what a model writes to what a station measures: rates, speeds, directions and humidity."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import DAY
from ocean_gapfill.cf.roles import text
from ocean_gapfill.cf.units import conversion
from ocean_gapfill.core.labels import series_label
from ocean_gapfill.core.panel import Floats, Quantity, Series
from ocean_gapfill.references.series import OutsideSeries
from ocean_gapfill.transforms.channels import angle_of

HOUR = 3600.0
# ECMWF's files give most variables no standard name, or "unknown".
ECMWF_NAMES = {
    **dict.fromkeys(["u10", "u10n", "u100"], "eastward_wind"),
    **dict.fromkeys(["v10", "v10n", "v100"], "northward_wind"),
    **dict.fromkeys(["fg10", "i10fg"], "wind_speed_of_gust"),
    "t2m": "air_temperature",
    "d2m": "dew_point_temperature",
    "msl": "air_pressure_at_mean_sea_level",
    "sst": "sea_surface_temperature",
    "swh": "sea_surface_wave_significant_height",
    "mwd": "sea_surface_wave_from_direction",
    "ssrd": "surface_downwelling_shortwave_flux_in_air",
    "tp": "lwe_precipitation_rate",
}
_ECMWF_UNITS = {"tp": "m", "msl": "Pa"}  # elsewhere these names are a wave period and a sea level
# The units of an accumulated field: those of its rate, and the factor from "so much a second".
_RATES = {"J m-2": ("W m-2", 1.0), "m": ("mm h-1", 1000 * HOUR)}
_ECMWF_WATER_TOTALS = ("tp", "cp", "lsp", "e", "ro")
PACKING_NOISE = 1e-3  # of the largest value: a total that falls by less has only been rounded
# Components, the quantities that they give, the names of those, and the turn to the direction that stations report.
_VECTORS = (
    (Quantity.WIND_EASTWARD, Quantity.WIND_NORTHWARD, Quantity.WIND_SPEED, Quantity.WIND_DIRECTION, 180),
    (Quantity.CURRENT_EASTWARD, Quantity.CURRENT_NORTHWARD, Quantity.CURRENT_SPEED, Quantity.CURRENT_DIRECTION, 0),
)


def in_station_terms(ds: xr.Dataset) -> xr.Dataset:
    """One point of a model, with standard names for ECMWF's short ones, and accumulated fields as rates."""
    ds = ds.copy()
    for name in list(ds.data_vars):
        variable = ds.variables[name]
        units = text(variable, "units")
        is_unnamed = text(variable, "standard_name") in ("", "unknown")
        if name in ECMWF_NAMES and is_unnamed and _ECMWF_UNITS.get(str(name), units) == units:
            variable.attrs["standard_name"] = ECMWF_NAMES[str(name)]
        if (rate := _rate_of(str(name), ds[name])) is not None:
            ds[name] = rate
    return ds


def with_derived(offered: Sequence[OutsideSeries]) -> list[OutsideSeries]:
    """The series of one point or station, and what follows from them where it is not there already."""
    by_place: dict[str, dict[Quantity, list[OutsideSeries]]] = defaultdict(lambda: defaultdict(list))
    for each in sorted(offered, key=lambda each: each.series.label):
        by_place[each.series.place][each.series.quantity].append(each)
    return [*offered, *(each for found in by_place.values() for each in (*_polar(found), *_humidity(found)))]


def relative_humidity(temperature: Floats, dew_point: Floats) -> Floats:
    """Percent over water, from degrees Celsius, by the Magnus formula with Alduchov and Eskridge's constants.

    >>> relative_humidity(np.array([20.0, 20.0]), np.array([20.0, 10.0])).round()
    array([100.,  53.])
    """
    saturation, vapour = (np.exp(17.625 * each / (243.04 + each)) for each in (temperature, dew_point))
    return np.minimum(100 * vapour / saturation, 100)


def _rate_of(name: str, array: xr.DataArray) -> xr.Variable | None:
    """The mean rate over each step, if the field is an accumulation."""
    units = re.sub(r"\*\*|\^", "", text(array.variable, "units"))
    is_accumulated = units == "J m-2" or (units == "m" and name in _ECMWF_WATER_TOTALS)
    stamps = [dim for dim in array.dims if array[dim].dtype.kind == "M" and array.sizes[dim] == array.size > 2]
    if not (is_accumulated and stamps):
        return None
    times = (array[stamps[0]].values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    rate_units, factor = _RATES[units]
    rate = factor * _per_second(times, array.values.ravel().astype(float))
    attrs = {key: array.attrs[key] for key in ("long_name", "standard_name") if key in array.attrs}
    return xr.Variable(array.dims, rate.reshape(array.shape), attrs | {"units": rate_units})


def _per_second(times: Floats, totals: Floats) -> Floats:
    """ERA5 gives the total of the hour before each stamp, however seldom it is asked for.

    ERA5-Land and forecasts add up from the start of a run, at 00 or 12 UTC, and so fall just after those times only.
    """
    intervals = np.diff(times)
    step = float(np.median(intervals))
    regular = np.isclose(intervals, step)
    falls = regular & (np.diff(np.abs(totals)) < -PACKING_NOISE * np.nanmax(np.abs(totals), initial=0))
    time_of_day = times[:-1] % DAY
    starts_of_runs = np.unique(time_of_day[falls])
    if step > DAY / 4 or not np.isin(starts_of_runs, [0, DAY / 2]).all():
        return totals / min(step, HOUR)
    increments = np.where(np.isin(time_of_day, starts_of_runs), totals[1:], np.diff(totals))
    return np.r_[np.nan, np.where(regular, increments, np.nan)] / step


def _polar(found: dict[Quantity, list[OutsideSeries]]) -> Iterator[OutsideSeries]:
    """Speed and direction from components. A wind is named for where it comes from, a current for where it goes."""
    for eastward, northward, speed, direction, turn in _VECTORS:
        if len(found[eastward]) != len(found[northward]):
            continue
        for u, v in zip(found[eastward], found[northward], strict=True):
            times, east, north = _paired(u, v)
            if not found[speed]:
                yield _derived(speed, u, v, times, np.hypot(east, north), units=u.series.units, lower=0.0)
            if not found[direction]:
                yield _derived(direction, u, v, times, (angle_of(east, north) + turn) % 360, "degree", circular=True)


def _humidity(found: dict[Quantity, list[OutsideSeries]]) -> Iterator[OutsideSeries]:
    if found[Quantity.HUMIDITY] or not (found[Quantity.AIR_TEMPERATURE] and found[Quantity.DEW_POINT]):
        return
    air, dew = found[Quantity.AIR_TEMPERATURE][0], found[Quantity.DEW_POINT][0]
    air_scale, dew_scale = (conversion(each.series.units, "degC") for each in (air, dew))
    if air_scale and dew_scale:
        times, temperature, dew_point = _paired(air, dew)
        humidity = relative_humidity(air_scale[0] * temperature + air_scale[1], dew_scale[0] * dew_point + dew_scale[1])
        yield _derived(Quantity.HUMIDITY, air, dew, times, humidity, units="percent", lower=0.0, upper=100.0)


def _paired(one: OutsideSeries, other: OutsideSeries) -> tuple[Floats, Floats, Floats]:
    """The times that both have, and the values of each."""
    if one.times is other.times:
        return one.times, one.values, other.values
    times, own_rows, other_rows = np.intersect1d(one.times, other.times, assume_unique=True, return_indices=True)
    return times, one.values[own_rows], other.values[other_rows]


def _derived(
    quantity: Quantity,
    one: OutsideSeries,
    other: OutsideSeries,
    times: Floats,
    values: Floats,
    units: str,
    lower: float = -np.inf,
    upper: float = np.inf,
    circular: bool = False,
) -> OutsideSeries:
    """A series named for what it comes from: `wind_speed(u10,v10)`."""
    variable, place = f"{quantity}({one.series.variable},{other.series.variable})", one.series.place
    series = Series(series_label(variable, place), variable, place, units, quantity, circular)
    series = replace(series, lower=lower, upper=upper, depth=one.series.depth, station=one.series.station)
    return replace(one, series=series, times=times, values=values)
