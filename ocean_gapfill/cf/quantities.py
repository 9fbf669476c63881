"""What a variable measures, and its physical bounds: from its standard name, provider code, name or units."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.providers import UNCERTAINTY_ATTRIBUTES
from ocean_gapfill.cf.roles import standard_name, text, words
from ocean_gapfill.cf.settings import Settings, setting_for
from ocean_gapfill.cf.units import convert, family, same_units
from ocean_gapfill.core.panel import Floats, Quantity, Series

Q = Quantity
ANY, POSITIVE = (-np.inf, np.inf), (0.0, np.inf)
ANGLE = ("degree", "bearing", "radian", "position")
TEMPERATURE = ("celsius", "kelvin", "fahrenheit", "degree")
SHARE = ("percent", "ratio")


class Kind(NamedTuple):
    quantity: Quantity
    families: tuple[str, ...]  # of the units that it can have; empty for any
    bounds: tuple[float, float]  # temperatures in degrees Celsius, shares in percent
    pattern: str  # whole words of a standard name, a column's name or a long name


_WATER = r"(sea_)?water|sea(_surface)?|current|curr?|ocean"
_COMPONENT = r"[uvwxyz]|(east|north|up)(ward)?|vertical|along\w*|cross\w*"
# A statistic of a quantity does not share its physics, whatever else the variable's names say.
_STATISTICS = (
    Kind(
        Q.OTHER, (), POSITIVE, r"sd|std|stdev|stddev|standard_dev(iation)?|variance(?!_spectral)|variability|spr(ead)?"
    ),
    Kind(Q.OTHER, (), ANY, r"anom|anomaly|diff|difference|tendency|ptdy|change|residual|gradient|bias|log"),
)
# The first match counts.
_KINDS = (
    Kind(Q.OTHER, ANGLE, ANY, r"(gust|waves?|wv|swell)_(\w+_)?(dir|direction)|mwd|gdr|gdir|vmdr|vped|wave_dp"),
    Kind(Q.WIND_DIRECTION, ANGLE, ANY, r"wind_?(\w+_)?(dir|direction)|wdir|wd|drct"),
    Kind(Q.CURRENT_DIRECTION, ANGLE, ANY, rf"({_WATER})_(\w+_)?(dir|direction)|direction_of_sea_water|hcdt|cdir"),
    Kind(Q.OTHER, ANGLE, ANY, r"[a-z]{0,4}dir|direction|heading|hdg|bearing|azimuth|yaw|course|orientation"),
    Kind(Q.WIND_GUST, ("speed",), POSITIVE, r"gusts?|gst|gspd|wgst"),
    Kind(Q.WIND_EASTWARD, ("speed",), ANY, r"(eastward|zonal|u|x)_wind|wind_(speed_)?(u|east\w*)|uwnd|wspe|wspu|wu"),
    Kind(
        Q.WIND_NORTHWARD,
        ("speed",),
        ANY,
        r"(northward|meridional|v|y)_wind|wind_(speed_)?(v|north\w*)|vwnd|wsp[nv]|wv$",
    ),
    Kind(Q.WIND_SPEED, ("speed",), POSITIVE, r"wind_?(speed|spd)|wspd|ws|^wind$"),
    Kind(Q.CURRENT_EASTWARD, ("speed",), ANY, rf"(eastward|u)_({_WATER}|velocity)|current_(u|east)|ucur|ewct|uo"),
    Kind(Q.CURRENT_NORTHWARD, ("speed",), ANY, rf"(northward|v)_({_WATER}|velocity)|current_(v|north)|vcur|nsct|vo"),
    Kind(Q.OTHER, ("speed",), ANY, rf"({_COMPONENT})_speed|speed_({_COMPONENT})"),
    Kind(Q.CURRENT_SPEED, ("speed",), POSITIVE, rf"({_WATER})_(speed|spd)|hcsp|cspd"),
    Kind(Q.DEW_POINT, TEMPERATURE, (-100, 60), r"dew_?(point|pt)|dewp|dewt"),
    Kind(Q.AIR_TEMPERATURE, TEMPERATURE, (-90, 60), r"air_?(temp|temperature|t)|atmp|dryt|t_?air|temp_air"),
    Kind(Q.WATER_TEMPERATURE, TEMPERATURE, (-3, 40), rf"({_WATER})_?(\w+_)?temp(erature)?|sst|wtmp|otmp"),
    Kind(Q.HUMIDITY, SHARE, (0, 100), r"(?<!specific_)(?<!absolute_)humidity|rh|relh|rhum"),
    # These share their units with air pressure and with rain.
    Kind(Q.OTHER, (), ANY, r"stress|tau[xy]?|(vapou?r|water)_pressure|evap(oration)?|emp"),
    Kind(Q.AIR_PRESSURE, ("air pressure",), POSITIVE, r"(air|barometric|atmospheric|level)_pressure|m?slp|baro|atms"),
    Kind(Q.SALINITY, ("salinity", "ratio"), POSITIVE, r"salinity|p?sal|sss"),
    Kind(Q.DENSITY, ("density",), ANY, r"sigma_?(t|theta)|water_(potential_)?density|^dens(ity)?"),
    Kind(Q.WAVE_HEIGHT, ("length",), POSITIVE, r"(waves?|swell)_(\w+_)?(height|ht|hs)|height_of_wave|wvht|swh|vhm"),
    Kind(Q.WAVE_HEIGHT, ("length",), POSITIVE, r"hs|hm|hsig|hmax|vavh|vzmx"),
    Kind(Q.WAVE_PERIOD, ("period",), POSITIVE, r"(waves?|wv|swell)_(\w+_)?period|[adw]pd|tp|tz|vtpk|vtza"),
    Kind(Q.SEA_LEVEL, ("length",), ANY, r"(sea|water)_(level|surface_height)|tide|slev|ssh|watlev"),
    Kind(Q.OTHER, SHARE, (0, 100), r"(time|area)_fraction|percent_(time|good)|cloud_cover"),
    Kind(Q.RAIN, ("rain", "length", "speed"), POSITIVE, r"rain(fall)?|precip(itation)?|prcp|prrt"),
    Kind(Q.OTHER, ("flux",), ANY, r"net"),
    Kind(Q.SUNLIGHT, ("flux",), POSITIVE, r"short_?wave|solar|photosynthetic|par|swr|swrad|srad"),
    Kind(Q.OTHER, ("flux",), POSITIVE, r"(down|up)welling_longwave|lwrad"),
    Kind(Q.OTHER, TEMPERATURE[:3], (-273.15, np.inf), r"temp(erature)?"),
    Kind(Q.OTHER, (), POSITIVE, r"speed|conductivity|cndc|visibility|vis|turbidity|chlorophyll|oxygen|humidity"),
    Kind(Q.OTHER, (), POSITIVE, r"concentration|(mole|mass)_fraction|per_unit_mass|fugacity|partial_pressure"),
    Kind(Q.OTHER, (), POSITIVE, r"(spectral|energy)_density"),
)
_BY_UNITS = {
    "bearing": Kind(Q.OTHER, ANGLE, ANY, ""),
    "air pressure": Kind(Q.AIR_PRESSURE, (), POSITIVE, ""),
    "kelvin": Kind(Q.OTHER, (), POSITIVE, ""),
    "percent": Kind(Q.OTHER, (), POSITIVE, ""),
    "concentration": Kind(Q.OTHER, (), POSITIVE, ""),
    "rain": Kind(Q.RAIN, (), POSITIVE, ""),
}
_UNKNOWN = Kind(Q.OTHER, (), ANY, "")


def describe(name: str, variable: xr.Variable, observed: Floats) -> Series:
    """What the file says of a variable. Its observations can only overrule that, as those of an anomaly do."""
    units = text(variable, "units")
    kind = _recognise(name, variable, family(units))
    lower, upper = _bounds(kind, units)
    if kind.families == SHARE and family(units) != "percent" and observed.size:
        upper = 100.0 if np.median(observed) > 1.5 else 1.0
    if _contradicts(observed, *_readable(kind, lower, upper, observed)):
        kind, (lower, upper) = _UNKNOWN, ANY
    whole_circle = family(units) == "degree" and observed.size > 0 and 340 < np.ptp(observed) <= 360
    circular = kind.families == ANGLE or (kind is _UNKNOWN and whole_circle)
    valid = valid_range(variable)
    bounds = ANY if circular else (max(lower, valid[0]), min(upper, valid[1]))
    series = Series(name, name, "", units, kind.quantity, bool(circular), *bounds, _sensor_error(variable))
    return replace(series, instrument=text(variable, "instrument"))


def with_settings(series: Series, settings: Settings) -> Series:
    """The user's word overrules the file's."""
    names = (series.label, series.variable)
    if quantity := setting_for(settings.quantities, *names):
        kind = _UNKNOWN if quantity == Q.OTHER else next(kind for kind in _KINDS if kind.quantity == quantity)
        lower, upper = _bounds(kind, series.units)
        series = replace(series, quantity=kind.quantity, circular=kind.families == ANGLE, lower=lower, upper=upper)
    if set(names) & set(settings.directions):
        series = replace(series, circular=True, lower=-np.inf, upper=np.inf)
    lower, upper = setting_for(settings.bounds, *names, (series.lower, series.upper))
    return replace(
        series,
        lower=-np.inf if lower is None else float(lower),
        upper=np.inf if upper is None else float(upper),
        sensor_error=setting_for(settings.sensor_error, *names, series.sensor_error),
        predictor_only=bool(set(names) & set(settings.predictors)),
        depth=setting_for(settings.depths, *names, series.depth),
        running_total=series.running_total or bool(set(names) & set(settings.running_totals)),
    )


def has_fitting_name(variable: xr.Variable) -> bool:
    """False where the units show the standard name to be a slip, such as a height in degrees Celsius."""
    units, name = family(text(variable, "units")), words(text(variable, "standard_name"))
    kinds = [kind for kind in _KINDS if _says(kind, name)]
    return units in ("", "other") or not kinds or any(_admits(kind, units) for kind in kinds)


def valid_range(variable: xr.Variable) -> tuple[float, float]:
    """CF's `valid_range`, `valid_min` and `valid_max`. What makes no sense as a range sets no limit."""
    both = numbers_in(variable.attrs.get("valid_range", ""))
    lower, upper = both if len(both) == 2 else ANY
    lower = next(iter(numbers_in(variable.attrs.get("valid_min", ""))), lower)
    upper = next(iter(numbers_in(variable.attrs.get("valid_max", ""))), upper)
    return (lower, upper) if lower < upper else ANY


def numbers_in(attribute: object) -> list[float]:
    """An attribute's numbers, even if they were written as text.

    >>> numbers_in("0b, 1b, -9b"), numbers_in(np.float32(2.5))
    ([0.0, 1.0, -9.0], [2.5])
    """
    if (array := np.ravel(np.asarray(attribute))).dtype.kind in "fiu":
        return array[~np.isnan(array)].astype(float).tolist()
    return [float(number) for number in re.findall(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", str(attribute))]


def _recognise(name: str, variable: xr.Variable, units: str) -> Kind:
    # A standard name that the units contradict is a slip, and the next name is asked.
    titles = (text(variable, "long_name"), text(variable, "sdn_parameter_name"))
    names = [words(each) for each in (standard_name(name, variable), name, *titles) if each]
    for kind in _STATISTICS:
        if any(_says(kind, each) for each in (*names[:2], words(text(variable, "cell_methods")))):
            return kind
    for each in names:
        # Units in a spelling that we do not know contradict no standard name.
        known_units = "" if units == "other" and each == words(standard_name(name, variable)) else units
        for kind in (*_STATISTICS, *_KINDS):
            if _admits(kind, known_units) and _says(kind, each):
                return kind
    return _BY_UNITS.get(units, _UNKNOWN)


def _admits(kind: Kind, units: str) -> bool:
    return not units or not kind.families or units in kind.families


def _bounds(kind: Kind, units: str) -> tuple[float, float]:
    lower, upper = kind.bounds
    scaled = "celsius" in kind.families or "percent" in kind.families
    own = "degC" if "celsius" in kind.families else "percent"
    return (convert(lower, own, units), convert(upper, own, units)) if scaled else kind.bounds


def _says(kind: Kind, name: str) -> bool:
    return re.search(rf"(?:^|_)(?:{kind.pattern})(?:_|$)", name) is not None


def _readable(kind: Kind, lower: float, upper: float, observed: Floats) -> tuple[float, float]:
    """What a sound sensor may report: a hygrometer reads over 100% in fog, and a dry rain gauge below 0."""
    if kind.families == ANGLE:
        return -180, 360
    if kind.quantity is Q.RAIN:
        return -observed.max(initial=0) / 5, upper
    return lower, upper * (1.1 if kind.families == SHARE else 1)


def _contradicts(observed: Floats, lower: float, upper: float) -> bool:
    """Whether the values lie well beyond the bounds too often, and too variously, for faults of a sensor."""
    if ((observed < lower) | (observed > upper)).sum() <= observed.size / 10:
        return False
    distinct = np.unique(observed)
    margin = 0.05 * np.ptp(np.quantile(distinct, [0.02, 0.98]))
    beyond = [((values < lower - margin) | (values > upper + margin)).mean() for values in (observed, distinct)]
    return bool(min(beyond) > 0.2)


def _sensor_error(variable: xr.Variable) -> float | None:
    """The first uncertainty attribute that is one number, bare or in the variable's own units."""
    attributes, units = {str(key).lower(): str(value) for key, value in variable.attrs.items()}, text(variable, "units")
    for key in UNCERTAINTY_ATTRIBUTES:
        stated = re.fullmatch(r"\s*(?:±|\+/?-)?\s*(\d*\.?\d+(?:[eE][-+]?\d+)?)\s*(.*?)\s*", attributes.get(key, ""))
        if stated and 0 < float(stated[1]) < 999 and (not stated[2] or _is_step_of(stated[2], units)):
            return float(stated[1])
    return None


def _is_step_of(stated: str, units: str) -> bool:
    return same_units(stated, units) or {family(stated), family(units)} == {"celsius", "kelvin"}
