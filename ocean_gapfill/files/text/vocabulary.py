"""How people spell the names of columns, units and missing values."""

import re
import unicodedata

import xarray as xr

from ocean_gapfill.cf.roles import is_station, may_be_level
from ocean_gapfill.cf.units import family

# Each set holds names as `key` gives them.
STAMPS = {
    *("time", "date", "datetime", "timestamp", "datetimestamp", "validtime", "obstime", "sampletime", "sampledate"),
    *("isodatetime", "obsdate", "epoch", "unixtime", "t"),
    *("datum", "zeit", "uhrzeit", "tijd", "tid", "dato", "fecha", "hora", "heure", "data"),
}
CLOCK_NAMES = {"time", "hhmm", "hhmmss", "hrmn", "hourminute", "zeit", "uhrzeit", "tijd", "tid", "hora", "heure"}
PARTS = {
    "year": {"year", "yyyy", "yy", "yr", "jahr", "aa", "aaaa", "ano", "año", "annee", "année"},
    "month": {"month", "mo", "mon", "monat", "mes", "mois"},
    "day": {"day", "dd", "dy", "tag", "dia", "día", "jour"},
    "day_of_year": {"doy", "dayofyear", "yearday", "yday", "julianday", "jday", "jd"},
    "hour": {"hour", "hh", "hr", "stunde"},
    "minute": {"minute", "mn", "min", "mi"},
    "second": {"second", "ss", "sec"},
}
ZONES = {"tz", "tzcd", "timezone", "zone", "utcoffset", "tzoffset", "timezonecode"}
POSITIONS = {"latitude": "latitude", "lat": "latitude", "longitude": "longitude", "lon": "longitude"}
MISSING = {"", "nan", "-nan", "nat", "na", "n/a", "n.a.", "nd", "null", "none", "missing", "mm", "?", "."}
# In a column of text these are words like any other. All but M are the USGS's reasons for giving no value.
MISSING_AMONG_NUMBERS = {"M", "Dis", "Eqp", "Fld", "Ice", "Pr", "Rat", "Ssn", "***  Temporarily unavailable"}
SPREADSHEET_ERROR = r"#(?:N/A|NV|[A-Z/0]+[!?])"

_UNIT = (
    r"(?:[kcdmnuµμh]?(?:m|g|s|l|pa|bar|w|v|a|mol|hz|j)|deg\w*|°\s?\w?|[cfk%‰]|celsius|kelvin|psu|pss(?:-?78)?|"
    r"pp[tmb]|[nf][tn]u|mb|db|u?atm|µatm|kt|kts|kn|knots?|mph|n?mi|ft|feet|in|met(?:er|re)s?|percent|(?:milli|deci|micro|hecto|centi)(?:bars?|pascals?|met(?:er|re)s?)|sec|seconds?|min|"
    r"minutes?|hr?|hours?|d|days?|yr|mo|dy|mn|utc|gmt|true|ph|sigma-t|rfu|fnu)"
)
_UNITS = re.compile(
    rf"(?:1/)?{_UNIT}(?:\^?-?\d)?(?:\s*[ /.*_]\s*{_UNIT}(?:\^?-?\d)?)*"
    r"|1|1e-\d+|0\.0*1|\w+ since .+|[ymdhst]{2,4}(?:[-/.: ][ymdhst]{2,5})+z?",
    re.IGNORECASE,
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
DATE = re.compile(
    rf"(?:\d\d?:\d\d[\d:]*,? )?(?:\d{{1,4}}[-/]\d\d?|\d{{1,4}}\.\d\d?\.\d\d|\d{{8}}[T ]\d|"
    rf"(?:[a-z]+,? )?(?:\d\d?\.?[- ]?)?{_MONTH}\.?[- ,]*\d)",
    re.IGNORECASE,
)
CLOCK = re.compile(r"\d\d?:\d\d")
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,\s']*(?:[eE][-+]?\d+)?$")
_TIME_WORDS = re.compile(
    r"time|dat(?:e|um)|zeit|fecha|yyyy|epoch|unix|posix|since|julian|(?<![a-z])(?:year|month|day|hour|minute|second|[yj]day|doy)s?(?![a-z])"
)


def cleaned(text: str) -> str:
    """One spelling for characters that look alike, without space or control characters at the ends."""
    if text.isascii() and "\0" not in text:
        return text.strip()
    return re.sub(r"^[\s\0]+|[\s\0]+$", "", unicodedata.normalize("NFKC", text)).replace("−", "-")


def key(heading: str) -> str:
    """A heading reduced for look-up.

    >>> key("Date_Time (UTC)"), key("time_utc")
    ('datetime', 'time')
    """
    return re.sub(r"[(\[].*|[\W_]|(?<=[\W_])(?:utc|gmt).*", "", heading.lower())


def names_station(heading: str) -> bool:
    return is_station(heading, xr.Variable((), 0)) or key(heading).startswith("wmo")


def names_level(heading: str) -> bool:
    return may_be_level(split_units(heading)[0], xr.Variable((), 0))


def names_time(heading: str) -> bool:
    """Whether a heading is one that the time's own column would have."""
    name = key(heading)
    return name in STAMPS | PARTS["year"] | PARTS["month"] or name.startswith(("datetime", "timestamp"))


def speaks_of_time(heading: str) -> bool:
    """Whether a heading has any word of time in it, as "Epoch Time" and "MinutesInYear" do."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[](?!.* since ).*", "", heading)).lower()
    return _TIME_WORDS.search(words) is not None or any(key(heading) in names for names in PARTS.values())


def stated(preamble: str, name: str) -> str:
    """The value on a line such as "Latitude: 57.1" or "Time_zone,UTC", whose name matches a pattern."""
    line = rf'^[^\w\n]*(?:{name})"? *[:=,;\t][ \t",;]*([^\s",;][^\n"\t;]*?)[ \t",;]*$'
    found = re.search(line, preamble, re.IGNORECASE | re.MULTILINE)
    return found[1] if found else ""


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or re.fullmatch(rf"{SPREADSHEET_ERROR}|/+|\*+|-+", cell) is not None


def is_unit(text: str) -> bool:
    return _UNITS.fullmatch(text.strip("()[] ")) is not None


def trailing_units(heading: str) -> str:
    """Units that end a heading and stay in its name, as in "Temp °C". A short word may be anything.

    >>> [trailing_units(heading) for heading in ("Temp °C", "Dir (10s deg)", "Temp (5 m)", "Sensor A")]
    ['°C', '10s deg', '', '']
    """
    found = re.search(r"[(\[]([^()\[\]]+)[)\]]$| ([^\s)\]]+)$", heading)
    units = (found[1] or found[2]) if found else ""
    is_clear = re.search(r"[°/%]|\bdeg|^psu$|^hpa$|^[md]bar$|^[nf]tu$", units, re.IGNORECASE)
    return units if is_clear and (is_unit(units) or family(units) != "other") else ""


def split_units(heading: str, any_units: bool = False) -> tuple[str, str]:
    """The name and units in a heading.

    >>> split_units("wspd (m s-1)"), split_units("temp (1 m)")
    (('wspd', 'm s-1'), ('temp (1 m)', ''))
    >>> split_units("Temp, °C (LGR S/N: 20392468)")
    ('Temp', '°C')
    """
    if any_units and (found := re.fullmatch(r"(\w+) \((?!\d+ ?c?m\))(.+)\)", heading)):
        return found[1], found[2]
    for pattern in (r"(.*\S)\s*[(\[](.+)[)\]]", r"([^,]*\S), *([^(]*[^\s(])(?: *\(.*\))?"):
        if (found := re.fullmatch(pattern, heading)) and is_unit(found[2]):
            return found[1], found[2]
    return heading, ""
