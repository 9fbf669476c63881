"""Units. The grammar is that of UDUNITS, as in CF. This adds the spellings that providers use besides."""

import re
from functools import lru_cache

import numpy as np
from cf_units import Unit, suppress_errors

_DEGREES = r"(?:deg(?:ree)?s?|°|º)"
# Units that UDUNITS would misread ("C" is its coulomb) or cannot tell apart (a bearing from a latitude): the family,
# the pattern of the whole text without case or spaces, and the unit that it stands for.
_WHOLE_SPELLINGS = (
    ("", r"|none|unknown|unitless|n/?a|-+", None),
    ("celsius", rf"{_DEGREES}?(c|celsius|centigrade|celcius){_DEGREES}?(\(?its-?90\)?)?", "degC"),
    ("kelvin", rf"{_DEGREES}?(k|kelvins?)", "K"),
    ("fahrenheit", rf"{_DEGREES}?(f|fahrenheit)", "degF"),
    ("bearing", rf"{_DEGREES}\(?(t|m|mag|magnetic|.*(true|clockwise|fromnorth).*)\)?", "degree"),
    ("position", rf"{_DEGREES}(n|e|w|north|east|west)(\(.*\))?", "degree"),
    ("degree", rf"(arc|angular|compass)?{_DEGREES}", "degree"),
    ("degree", rf"(10'?s|tens)(of)?{_DEGREES}", "10 degree"),
    ("radian", r"rad(ian)?s?", "radian"),
    ("percent", r"(%|percent(age)?|pct)(rh|relativehumidity)?", "percent"),
    ("ratio", r"1(\.0)?|fraction|dimensionless", "1"),
    ("count", r"counts?|rn|#", None),
    ("clock", r"hh:?mm(:?ss)?", None),
    ("salinity", r"psu|pss-?(78)?|practicalsalinityunits?", None),
    ("salinity", r"ppt|‰|1e-0?3|0?\.001|g/kg|gkg-1", "0.001"),
    ("concentration", r"[nf]tu|fnu", None),
    ("concentration", r"ppmv?|partspermillion", "ppm"),
    ("speed", r"ms-1", "m/s"),  # and not "per millisecond"
    ("speed", r"cms-1", "cm/s"),
    ("period", r"s", "s"),  # a lone S is never siemens here
)
# Single words, in lower case, that UDUNITS lacks or takes for something else: its "mb" is a millibarn.
_WORDS = {
    "mb": "mbar",
    "mbars": "mbar",
    "hpa": "hPa",
    "kpa": "kPa",
    "pa": "Pa",
    "db": "dbar",
    "inhg": "inHg",
    "mmhg": "mmHg",
    "kn": "knot",
    "mph": "mile/hour",
    "kph": "km/hour",
    "kmh": "km/hour",
    "mps": "m/s",
    "nmi": "nautical_mile",
    "secs": "s",
    "w": "W",
    "wm": "W m",
    "kgm": "kg m",
    "mgm": "mg m",
    "mv": "mV",
    "micromol": "umol",
    "ue": "umol",
    "microeinsteins": "umol",
    "photons": "",
}
# The other families: a unit of the same dimension, and the sizes, in that unit, that belong to the family.
_BY_DIMENSION = (
    ("rain", "m s-1", 0, 1e-4),  # millimetres or inches in a minute, or slower
    ("rain", "kg m-2", 1, 1),
    ("rain", "kg m-2 s-1", 0, 1),
    ("speed", "m s-1", 0, np.inf),
    ("air pressure", "Pa", 1, 5000),  # pascals to inches of mercury; not microatmospheres, nor decibars
    ("length", "m", 1e-3, 1),
    ("period", "s", 1, 1),
    ("flux", "W m-2", 0, np.inf),
    ("flux", "umol m-2 s-1", 1, 1),
    ("density", "kg m-3", 1, 1),
    ("concentration", "kg m-3", 0, 1),
    ("concentration", "mol m-3", 0, np.inf),
    ("concentration", "mol kg-1", 0, np.inf),
    ("concentration", "1", 0, 1e-3),
)
_ROUNDING = 1e-9


@lru_cache(maxsize=1024)
def family(units: str) -> str:
    """The name of the group that the units belong to; "" for no units, and "other" for the rest.

    >>> family("degree_Celsius"), family("cm/s"), family("W m**-2"), family("dbar")
    ('celsius', 'speed', 'flux', 'other')
    """
    if spelling := _whole_spelling(units):
        return spelling[0]
    for name, like, smallest, largest in _BY_DIMENSION:
        sizes = _between(_parsed(units), _parsed(like))
        if sizes and smallest * (1 - _ROUNDING) <= sizes[0] <= largest * (1 + _ROUNDING):
            return name
    return "other"


def is_understood(units: str) -> bool:
    """False for text that is no unit to us, and so says nothing for or against a quantity."""
    return _whole_spelling(units) is not None or _parsed(units) is not None


@lru_cache(maxsize=1024)
def conversion(source: str, target: str) -> tuple[float, float] | None:
    """The scale and offset that turn values in one unit into the other, or None if that cannot be done safely.

    >>> conversion("cm/s", "m s-1"), conversion("°C", "K"), conversion("m", "s")
    ((0.01, 0.0), (1.0, 273.15), None)
    """
    if _squeezed(source) == _squeezed(target) and not (_parsed(source) and _parsed(target)):
        return 1.0, 0.0
    families = {family(source), family(target)}
    if families == {""}:
        return 1.0, 0.0
    if _is_magnetic(source) != _is_magnetic(target):
        return None
    if "salinity" in families:
        return (1.0, 0.0) if _is_one_salinity(source, target) else None
    angles = {"bearing", "position", "degree", "radian"}
    if families & angles and families - angles:  # to UDUNITS an angle is a plain number
        return None
    return _between(_parsed(source), _parsed(target))


def same_units(one: str, other: str) -> bool:
    """Whether two spellings mean the same.

    >>> same_units("m s-1", "meters/second"), same_units("hPa", "millibars"), same_units("m/s", "cm/s")
    (True, True, False)
    """
    return conversion(one, other) == (1.0, 0.0)


def convert(value: float, source: str, target: str) -> float:
    """A value in other units. It stays as it is where they cannot be converted, as when one of them is not given."""
    scale, offset = conversion(source, target) or (1.0, 0.0)
    return value * scale + offset


def _squeezed(units: str) -> str:
    return re.sub(r"[\s_^*{}]|(?<=[a-z])\.", "", units.lower())


@lru_cache(maxsize=1024)
def _whole_spelling(units: str) -> tuple[str, str | None] | None:
    squeezed = _squeezed(units)
    return next(((name, unit) for name, pattern, unit in _WHOLE_SPELLINGS if re.fullmatch(pattern, squeezed)), None)


@lru_cache(maxsize=1024)
def _parsed(units: str) -> Unit | None:
    if spelling := _whole_spelling(units):
        return Unit(spelling[1]) if spelling[1] else None
    text = units.translate(str.maketrans("²³⁻¹μµ", "23-1uu", "{}"))
    if (text.isupper() and len(text) > 1) or text == "M":  # loggers write MM/HR, and mean no megametres
        text = text.lower()
    text = re.sub(r"[A-Za-z]+", lambda word: _WORDS.get(word[0].lower(), word[0]), text)
    try:
        with suppress_errors():
            unit = Unit(text)
    except ValueError:
        return None
    return unit if unit.is_udunits() and not unit.is_time_reference() else None


def _between(source: Unit | None, target: Unit | None) -> tuple[float, float] | None:
    # UDUNITS also converts between reciprocals, such as seconds and hertz, which no scale and offset do.
    if source is None or target is None or not source.is_convertible(target):
        return None
    zero, one, two = source.convert(np.arange(3.0), target)
    if not np.isfinite(zero) or not np.isclose(two - one, one - zero, rtol=1e-6, atol=0):
        return None
    return float(f"{one - zero:.12g}"), round(float(zero), 10)


def _is_magnetic(units: str) -> bool:
    return family(units) == "bearing" and re.search(r"mag|m\)?$", _squeezed(units)) is not None


def _is_one_salinity(one: str, other: str) -> bool:
    """Practical salinity is written as PSU, 1 or 0.001, all for the same 35. Grams in a kilogram are 0.16 more."""
    practical = [family(units) == "salinity" and _parsed(units) is None for units in (one, other)]
    if any(practical):
        by_mass = any("kg" in units.lower() for units in (one, other))
        return {family(one), family(other)} <= {"salinity", "ratio"} and not by_mass
    return family(one) == family(other)
