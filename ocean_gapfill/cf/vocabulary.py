"""The words by which a variable's names tell its role and its quantity. A new quantity is one more row here.

A name is split into words, and abbreviations are written out, so `MaxWSpd` and `maximum wind speed` say the same.
A phrase in a table matches a name that has all of its words, in any order. Phrases are parted by commas.
"""

import re
from collections.abc import Hashable
from enum import StrEnum, auto
from functools import lru_cache
from math import inf
from typing import NamedTuple

from ocean_gapfill.core.panel import Quantity as Q

# What is written out, and the words that stand for it.
_ABBREVIATIONS = {
    "temperature": "temp tmp",
    "air temperature": "atmp atemp dryt tair airt",
    "water temperature": "sst wtemp wtmp otmp stmp sstp",
    "dew point": "dewp dewt dewpt",
    "water": "sea ocean",
    "current": "cur curr",
    "speed": "spd",
    "velocity": "vel",
    "direction": "dir drn heading hdg bearing azimuth yaw course orientation",
    "wind": "wnd winds",
    "wind speed": "wspd ws",
    "wind direction": "wdir wd drct",
    "gust": "gusts gst gspd wgst",
    "gust direction": "gdr gdir",
    "eastward": "u x east zonal",
    "northward": "v y north meridional",
    "upward": "w z up vertical",
    "eastward wind": "uwnd wspe wspu wu wnde",
    "northward wind": "vwnd wspn wspv wndn",
    "current speed": "hcsp cspd",
    "current direction": "hcdt cdir",
    "eastward current": "ucur ewct uo",
    "northward current": "vcur nsct vo",
    "wave": "waves wv swell",
    "height": "ht hgt",
    "wave height": "hs hm hsig hmax wvht swh wwh vhm vavh vzmx vcar vcmx",
    "wave period": "tp tz apd dpd wpd swp wwp vtpk vtza",
    "wave direction": "mwd vmdr vped",
    "pressure": "pres press",
    "air pressure": "slp mslp baro atms bp bpr",
    "air": "barometric atmospheric",
    "humidity": "rh relh rhum hum",
    "salinity": "sal psal sss",
    "density": "dens",
    "water level": "slev ssh watlev wl",
    "rain": "rainfall precipitation precip prcp prrt prate",
    "shortwave": "solar photosynthetic par swr swrad srad ghi",
    "longwave": "lwrad lrad",
    "conductivity": "cndc cond",
    "visibility": "vis",
    "turbidity": "turb",
    "chlorophyll": "chl chla",
    "evaporation": "evap emp",
    "stress": "tau taux tauy",
    "vapor": "vapour",
    "deviation": "sd std stdev stddev dev",
    "spread": "spr",
    "anomaly": "anom",
    "difference": "diff",
    "tendency": "ptdy",
    "maximum": "max",
    "total": "tot",
    "cumulative": "cum cumul accum accumulated",
    "number": "no num n",
    "record": "rec records",
    "sample": "samples",
    "observation": "obs observations",
    "ensemble": "ens",
    "ping": "pings",
    "satellite": "sats satellites",
    "sequence": "seq",
    "checksum": "crc chksum cksum",
    "year": "yr",
    "latitude": "lat",
    "longitude": "lon long",
    "depth": "deph",
    "station": "stn",
    "flag": "flags subflag qc qf qv qa qartod qn",
}


class Role(StrEnum):
    """What a variable is to the record. Only measurements are filled, and only they and predictors are learned from."""

    MEASUREMENT = auto()
    PREDICTOR = auto()
    IGNORED = auto()
    FLAG = auto()
    LEVEL = auto()
    POSITION = auto()
    STATION = auto()
    TIME = auto()
    COUNTER = auto()
    CODE = auto()
    COMPANION = auto()  # it speaks of another variable: a count, an error, what an earlier fill added
    TEXT = auto()


class RoleName(NamedTuple):
    role: Role
    phrases: str
    others: str | None  # the only other words that the name may have; None for any
    whole_numbers: bool = False  # `wave_number` and `first_mode` are measurements, as their fractions show


PLACE_NAMES = (
    RoleName(Role.LEVEL, "depth, altitude", "nominal sensor instrument"),
    RoleName(
        Role.POSITION,
        "latitude, longitude, bot depth",  # the last is Ocean Data View's depth of the sea bed
        "gps precise nominal buoy station platform dd deg degree degrees n e s w",
    ),
    RoleName(Role.STATION, "station, platform, buoy, site, mooring, location", "id name code number"),
)
# A column of these is a level if it tells rows of the same time apart.
POSSIBLE_LEVEL = RoleName(Role.LEVEL, "z, height, level, bin, cell, sensor, instrument", "id index number")
# These hold for variables without units or a standard name only. The first match counts.
BOOKKEEPING_NAMES = (
    RoleName(
        Role.TIME,
        "time, date, datenum, epoch, year, month, day, hour, minute, second, doy, jday, yday",
        "decimal julian unix elapsed of stamp step",
    ),
    RoleName(Role.TIME, "timestamp, days since, hours since, minutes since, seconds since", None),
    RoleName(Role.CODE, "serial number, instrument code, sensor code", None),
    RoleName(Role.COUNTER, "sequence number, record number, number of samples, number of observations", None),
    RoleName(
        Role.COUNTER,
        "index, row, record, scan, burst, sample, ensemble, deployment, cycle, profile, sequence, count, unnamed",
        "number of observation ping msg",
    ),
    RoleName(Role.COUNTER, "counter, number, bnds, bounds", None, whole_numbers=True),
    RoleName(Role.CODE, "id, instrument, sensor, wmo, crs", "type index"),
    RoleName(
        Role.CODE,
        "id, code, serial, status, mode, type, checksum, version, historical, provisional, source index",
        None,
        True,
    ),
)
# After another variable's name, as in `sst_count`.
COMPANION_SUFFIXES = (
    *("count", "n", "nobs", "source", "unc", "uncertainty", "error", "err", "accuracy"),
    *("standard_error", "standard_error_given"),
)


class Kind(NamedTuple):
    quantity: Q
    families: tuple[str, ...]  # of the units that it can have; empty for any
    bounds: tuple[float, float]  # temperatures in degrees Celsius, shares in percent
    phrases: str = ""


ANY, POSITIVE = (-inf, inf), (0.0, inf)
ANGLE = ("degree", "bearing", "radian", "position")
TEMPERATURE = ("celsius", "kelvin", "fahrenheit", "degree")
SHARE = ("percent", "ratio")
_SPEED, _LENGTH, _FLUX = ("speed",), ("length",), ("flux",)
_ABOVE_ABSOLUTE_ZERO = (-273.15, inf)

UNKNOWN = Kind(Q.OTHER, (), ANY)
# A statistic of a quantity does not share its physics, whatever else the variable's names say.
STATISTICS = (
    Kind(Q.OTHER, (), ANY, "anomaly, difference, tendency, change, residual, gradient, bias, log, depression"),
    Kind(Q.OTHER, (), POSITIVE, "deviation, variance, variability, spread"),
)
# The first match counts, so a row of OTHER stands before the quantity whose words it shares.
KINDS = (
    Kind(Q.OTHER, ANGLE, ANY, "gust direction, wave direction, wave dp"),
    Kind(Q.WIND_DIRECTION, ANGLE, ANY, "wind direction"),
    Kind(Q.CURRENT_DIRECTION, ANGLE, ANY, "current direction, water direction"),
    Kind(Q.OTHER, ANGLE, ANY, "direction"),
    Kind(Q.OTHER, _SPEED, ANY, "eastward gust, northward gust, upward gust, upward wind, upward velocity, stokes"),
    Kind(Q.OTHER, _SPEED, POSITIVE, "sound, ice speed, wave speed, platform speed, minimum wind, min wind"),
    Kind(Q.OTHER, (), ANY, "stress, chill"),
    Kind(Q.WIND_GUST, _SPEED, POSITIVE, "gust, maximum wind speed"),
    Kind(Q.WIND_EASTWARD, _SPEED, ANY, "eastward wind"),
    Kind(Q.WIND_NORTHWARD, _SPEED, ANY, "northward wind"),
    Kind(Q.CURRENT_EASTWARD, _SPEED, ANY, "eastward current, eastward water, eastward velocity"),
    Kind(Q.CURRENT_NORTHWARD, _SPEED, ANY, "northward current, northward water, northward velocity"),
    Kind(Q.OTHER, _SPEED, ANY, "eastward speed, northward speed, upward speed, along, alongshore, cross, across"),
    Kind(Q.WIND_SPEED, _SPEED, POSITIVE, "wind speed, =wind"),  # "=" asks for the whole name
    Kind(Q.CURRENT_SPEED, _SPEED, POSITIVE, "current speed, water speed"),
    Kind(Q.DEW_POINT, TEMPERATURE, (-100, 60), "dew point"),
    Kind(
        Q.OTHER,
        TEMPERATURE,
        _ABOVE_ABSOLUTE_ZERO,
        "ice temperature, snow temperature, soil temperature, internal temperature, oxygen temperature",
    ),
    Kind(Q.AIR_TEMPERATURE, TEMPERATURE, (-90, 60), "air temperature, air t"),
    Kind(Q.WATER_TEMPERATURE, TEMPERATURE, (-3, 40), "water temperature"),
    Kind(Q.OTHER, (), POSITIVE, "specific humidity, absolute humidity, partial pressure, fugacity"),
    Kind(Q.HUMIDITY, SHARE, (0, 100), "humidity"),
    Kind(Q.AIR_PRESSURE, ("air pressure",), POSITIVE, "air pressure, level pressure"),
    Kind(Q.OTHER, (), ANY, "vapor pressure, water pressure, evaporation"),
    Kind(Q.SALINITY, ("salinity", "ratio"), POSITIVE, "salinity"),
    Kind(Q.DENSITY, ("density",), ANY, "sigma t, sigma theta, water density, =density"),
    Kind(Q.WAVE_HEIGHT, _LENGTH, POSITIVE, "wave height"),
    Kind(Q.WAVE_PERIOD, ("period",), POSITIVE, "wave period"),
    Kind(Q.SEA_LEVEL, _LENGTH, ANY, "water level, water surface height, tide"),
    Kind(Q.OTHER, SHARE, (0, 100), "time fraction, area fraction, percent time, percent good, cloud cover"),
    Kind(Q.RAIN, ("rain", "length", "speed"), POSITIVE, "rain"),
    Kind(Q.OTHER, _FLUX, ANY, "net"),
    Kind(Q.SUNLIGHT, _FLUX, POSITIVE, "shortwave, short wave"),
    Kind(Q.OTHER, _FLUX, POSITIVE, "downwelling longwave, upwelling longwave, =longwave"),
    Kind(Q.OTHER, TEMPERATURE[:3], _ABOVE_ABSOLUTE_ZERO, "temperature"),
    Kind(Q.OTHER, (), POSITIVE, "speed, conductivity, visibility, turbidity, chlorophyll, oxygen, humidity"),
    Kind(Q.OTHER, (), POSITIVE, "concentration, mole fraction, mass fraction, per unit mass"),
    Kind(Q.OTHER, (), POSITIVE, "spectral density, energy density"),
)
# Where the names say nothing.
KIND_OF_UNITS = {
    "bearing": Kind(Q.OTHER, ANGLE, ANY),
    "air pressure": Kind(Q.AIR_PRESSURE, (), POSITIVE),
    "kelvin": Kind(Q.OTHER, (), POSITIVE),
    "percent": Kind(Q.OTHER, (), POSITIVE),
    "concentration": Kind(Q.OTHER, (), POSITIVE),
    "rain": Kind(Q.RAIN, (), POSITIVE),
}
# What follows one of these only qualifies the quantity: conductivity *at reference temperature* is no temperature.
_QUALIFIERS = {"at", "above", "below", "due", "assuming", "from"}
_WRITTEN_OUT = {short: full.split() for full, shorts in _ABBREVIATIONS.items() for short in shorts.split()}
_KNOWN_WORDS = {
    *_WRITTEN_OUT,
    *(word for full in _ABBREVIATIONS for word in full.split()),
    *(word for row in (*KINDS, *BOOKKEEPING_NAMES) for word in re.findall(r"\w+", row.phrases)),
    "stamp",
}


@lru_cache(maxsize=4096)
def words(name: Hashable) -> str:
    """A name as lower-case words, without its numbers.

    >>> words("waveFlagPrimary"), words("Wind Speed (10 m)"), words("TotPAR")
    ('wave_flag_primary', 'wind_speed_m', 'tot_par')
    """
    return "_".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", str(name)).lower()))


@lru_cache(maxsize=4096)
def terms(name: Hashable) -> frozenset[str]:
    """The words that say what a name is of, with abbreviations written out.

    >>> sorted(terms("MaxWSpd at 10 m")), sorted(terms("airtemp"))
    (['maximum', 'speed', 'wind'], ['air', 'temperature'])
    """
    own = words(name).replace("from_direction", "direction").split("_")
    end = next((position for position, word in enumerate(own) if position and word in _QUALIFIERS), None)
    return frozenset(term for word in own[:end] for part in _parts(word) for term in _WRITTEN_OUT.get(part, [part]))


@lru_cache(maxsize=65536)
def says(phrases: str, name: Hashable) -> bool:
    """Whether the name has all the words of one of the phrases."""
    own = terms(name)
    return any(own == wanted if whole else wanted <= own for wanted, whole in _phrases(phrases))


@lru_cache(maxsize=16384)
def is_called(row: RoleName, name: Hashable) -> bool:
    """Whether the name says the role, and nothing else that the row does not allow."""
    if row.others is None:
        return says(row.phrases, name)
    if re.search(r"\d", str(name)) and words(name) != "unnamed":
        return False  # `NO3` is a measurement, and so are the columns `depth_10` and `buoy_46012`
    own = words(name).split("_")
    return says(row.phrases, name) and all(terms(word) <= _allowed(row) for word in own)


@lru_cache(maxsize=256)
def _phrases(phrases: str) -> list[tuple[frozenset[str], bool]]:
    return [(terms(phrase), phrase.startswith("=")) for phrase in phrases.split(", ")]


@lru_cache(maxsize=32)
def _allowed(row: RoleName) -> frozenset[str]:
    return frozenset().union(*map(terms, re.findall(r"\w+", f"{row.phrases} {row.others}")))


def _parts(word: str) -> list[str]:
    """Two words written as one: `windspeed`, `sdwdir`, `nobs`. A letter or two before `dir` only say of what."""
    if word in _KNOWN_WORDS:
        return [word]
    for cut in range(1, len(word) - 1):
        first, second = word[:cut], word[cut:]
        if (cut > 1 or (first == "n" and len(second) > 2)) and first in _KNOWN_WORDS and second in _KNOWN_WORDS:
            return [first, second]
    return ["dir"] if re.fullmatch(r"[a-z]{1,2}dir|dir[a-z]", word) and word != "nadir" else [word]
