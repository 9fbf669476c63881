"""Units as providers spell them, sorted into the families that the rules need."""

import re
from functools import lru_cache

_DEGREES = r"(?:deg(?:ree)?s?|°|º)"
_TIME = r"(?:s|secs?|seconds?|hr?|hour)"
_FAMILIES = {
    "": r"|none|unknown|n/?a|-",
    "celsius": rf"{_DEGREES}?(c|celsius|centigrade|celcius){_DEGREES}?",
    "kelvin": rf"{_DEGREES}?(k|kelvins?)",
    "fahrenheit": rf"{_DEGREES}?(f|fahrenheit)",
    "bearing": rf"{_DEGREES}\(?(t|m|mag|magnetic|.*(true|clockwise|fromnorth).*)\)?",
    "position": rf"{_DEGREES}(n|e|w|north|east|west)",
    "degree": rf"(arc|angular)?{_DEGREES}",
    "radian": r"rad(ian)?s?",
    "percent": r"(%|percent(age)?|pct)(rh|relativehumidity)?",
    "ratio": r"1(\.0)?|fraction|dimensionless",
    "salinity": r"psu|pss-?(78)?|ppt|1e-0?3|0?\.001|g/kg|gkg-1",
    "rain": r"(mm|in|inch|inches)(/(hr?|hour|d|day)|(hr?|hour|d|day)-1)|kgm-2(s-1)?|kg/m2(/s)?",
    "speed": rf"([ckm]?m|(centi|kilo|milli)?met(er|re)s?)((/|per){_TIME}|{_TIME}-1)|knots?|kts?|kn|mph",
    "air pressure": r"[hk]?pa|(hecto|kilo)?pascals?|mb|mbars?|millibars?|inhg|mmhg",
    "length": r"[cm]?m|(centi|milli)?met(er|re)s?|ft|feet|foot|in|inch(es)?",
    "period": r"s|secs?|seconds?",
    "flux": r"(w|watts?)(/m2|m-2)|(u|µ|micro)(mol|e|einsteins?)(photons)?(/m2/s|m-2s-1)",
    "density": r"kg(/m3|m-3)",
    "concentration": r"([muµn]|milli|micro)(g|grams?|l|mol|moles?)(/(l|kg|m3)|(l|kg)-1|m-3)|[nf]tu|fnu|pp[mb]",
}
# Families whose members are all of one size.
_UNSCALED = {name: name for name in ("celsius", "kelvin", "fahrenheit", "radian", "percent", "period", "density")} | {
    "degree": "degree",
    "bearing": "degree",
    "ratio": "1",
    "salinity": "1",
}
_SYMBOLS = {
    r"met(er|re)s?": "m",
    r"sec(ond)?s?": "s",
    r"hours?|hr": "h",
    r"watts?": "w",
    r"hectopascals?|millibars?|mbars?|^mb$": "hpa",
    r"decibars?": "dbar",
    r"knots?|kts": "kt",
    r"feet|foot": "ft",
    "centi": "c",
    "milli": "m",
    "micro|µ": "u",
    r"(?:/|per)([a-z]+)(\d)": r"\1-\2",
    r"(?:/|per(?!cent))([a-z]+)": r"\1-1",
}


@lru_cache(maxsize=256)
def family(units: str) -> str:
    """The family's name; "" for no units, and "other" for the rest.

    >>> family("degree_Celsius"), family("cm/s"), family("W m**-2"), family("dbar")
    ('celsius', 'speed', 'flux', 'other')
    """
    return next((name for name, pattern in _FAMILIES.items() if re.fullmatch(pattern, _bare(units))), "other")


def convert(value: float, units: str) -> float:
    """A temperature in degrees Celsius or a percentage, in the given units of the same thing."""
    scale, offset = {"kelvin": (1, 273.15), "fahrenheit": (1.8, 32), "ratio": (0.01, 0)}.get(family(units), (1, 0))
    return value * scale + offset


def same_units(one: str, other: str) -> bool:
    """Whether two spellings mean the same.

    >>> same_units("m s-1", "meters/second"), same_units("hPa", "millibars"), same_units("m/s", "cm/s")
    (True, True, False)
    """
    return _symbol(one) == _symbol(other)


def _bare(units: str) -> str:
    return re.sub(r"[\s_^*{}]|(?<=[a-z])\.", "", units.lower().replace("²", "2").replace("³", "3"))


def _symbol(units: str) -> str:
    if family(units) in _UNSCALED:
        return _UNSCALED[family(units)]
    symbol = _bare(units)
    for pattern, short in _SYMBOLS.items():
        symbol = re.sub(pattern, short, symbol)
    return symbol
