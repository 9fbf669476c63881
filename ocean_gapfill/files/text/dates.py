"""Dates and times of day as people write them."""

import re

import numpy as np
import pandas as pd

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.vocabulary import cleaned

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)")
_MONTH_AND_YEAR = re.compile(r"(\d\d?)[-/](\d{4})")
_MONTH_IN_WORDS = re.compile(r"(?=.*[a-z]{3})(?:.*\d{4}.*|\d\d?\W*[a-z]+\W*\d\d)", re.IGNORECASE)
_CLOCK = re.compile(r"(\d\d?)[:.]([0-5]\d)(?:[:.]([0-5]\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)
# A time of day, wherever it stands in a cell. With points for colons it can only follow the day.
_CLOCK_IN_CELL = re.compile(
    r"[,T _-]*(?<![\d.])(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\b\.?)?)"
    r"|[ -](\d\d?\.\d\d(?:\.\d\d)?)$",
    re.IGNORECASE,
)
# What may follow a time of day: an offset, with or without UTC before it, or a zone's abbreviation or name.
_ZONED = re.compile(
    r"(.*?(?:\d:\d\d|T\d\d)[\d:.,]*(?: ?[ap]\.?m\b\.?)?+) ?\(?((?:utc|gmt|z)? ?[-+−]\d[\d:]*|[a-z][a-z_/]*)\)?"
    r"(?: \([a-z ]+\))?\s*",
    re.IGNORECASE,
)
_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_EARLIEST, _LATEST = pd.Timestamp("1678-01-01"), pd.Timestamp("2262-01-01")  # what nanoseconds can hold


def shapes_of(texts: list[str]) -> list[str]:
    """Each text with zeros for its digits. A million times have a handful of shapes to try a pattern on."""
    shapes = "\0".join(texts).translate(_AS_ZEROS).split("\0")
    return shapes if len(shapes) == len(texts) else texts


def without_zones(cells: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    """The cells without the zone that follows their time of day; and those zones, if there are any."""
    texts = cells.tolist()
    shapes = shapes_of(texts)
    spans = {shape: (found.end(1), *found.span(2)) for shape in set(shapes) if (found := _ZONED.fullmatch(shape))}
    if not spans:
        return cells, None
    cuts = [spans.get(shape, (None, 0, 0)) for shape in shapes]
    times = [text[:end] for text, (end, _, _) in zip(texts, cuts, strict=True)]
    zones = [text[start:end] for text, (_, start, end) in zip(texts, cuts, strict=True)]
    return pd.Series(times, cells.index, object, cells.name), pd.Series(zones, cells.index, object)


def read_dates(cells: pd.Series, day_first: bool | None) -> np.ndarray:
    """Every cell as datetime64."""
    literal = cells.mask(cells.isin(["now", "today"]), "")  # pandas would read the clock
    stamps = pd.to_datetime(literal, format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
    if stamps.isna().any():
        parts = [_day_and_clock(cleaned(cell)) for cell in cells]
        days, clocks = (pd.Series(part, cells.index, object) for part in zip(*parts, strict=True))
        stamps = stamps.fillna(_days(days, day_first) + read_clocks(clocks))
    return checked(stamps, cells)


def _day_and_clock(text: str) -> tuple[str, str]:
    if not (found := _CLOCK_IN_CELL.search(text)):
        return text.rstrip("."), "0:00"
    return (text[: found.start()] + text[found.end() :]).strip(" ,."), found[1] or found[2]


def read_clocks(cells: pd.Series) -> pd.Series:
    """Times of day as the time since midnight, or NaT. Without colons they are hours, hhmm or hhmmss."""
    if (digits := cells.str.strip()).str.fullmatch(r"\d{1,6}").all():
        pairs = (digits.str.len().max() + 1) // 2
        cells = digits.str.zfill(2 * pairs).str.findall("..").str.join(":") + (":00" if pairs == 1 else "")
    return pd.to_timedelta(cells.map({text: _seconds(cleaned(text)) for text in cells.unique()}), unit="s").dt.round(
        "us"
    )


def checked(stamps: pd.Series, *columns: pd.Series) -> np.ndarray:
    """The stamps, unless one could not be read from its cells."""
    if (bad := ~stamps.between(_EARLIEST, _LATEST)).any():
        line = bad.idxmax()
        written = " ".join(cells[line] for cells in columns)
        raise InputError(f"line {line}: {written[:40]!r} is not a time. Write it like 2024-01-31 13:50, in UTC.")
    return stamps.to_numpy("datetime64[ns]")


def _seconds(text: str) -> float:
    found = _CLOCK.fullmatch(text)
    if not found or int(found[1]) > (12 if found[4] else 24):
        return np.nan
    hour, minute, second, half = found.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "p")
    return (hours * 60 + int(minute)) * 60 + float(second.replace(",", "."))


def _days(cells: pd.Series, day_first: bool | None) -> pd.Series:
    spellings = cells.drop_duplicates()
    fields = spellings.str.extract(f"^{_YEAR_LAST.pattern}$").dropna().astype(int)
    if (fields[2] <= 31).all() and fields[2].nunique() > max(fields[0].nunique(), fields[1].nunique()):
        line = fields.index[0]  # the last field moves fastest, as in 24-01-13, 24-01-14
        raise InputError(f"line {line}: the year is ambiguous in {spellings[line]!r}. Write years with four digits.")
    if day_first is None:
        day_first = _day_comes_first(fields[0], fields[1], spellings)
    days = pd.to_datetime(spellings.map(lambda text: _unambiguous(text, day_first)), format="mixed", errors="coerce")
    return cells.map(pd.Series(days.to_numpy(), spellings.to_numpy()))


def _day_comes_first(first: pd.Series, second: pd.Series, spellings: pd.Series) -> bool:
    """The order that the column itself proves, by a number over 12."""
    if (first > 12).any() or (second > 12).any() or (first == second).all():
        return bool((first > 12).sum() > (second > 12).sum())
    line = (first != second).idxmax()
    raise InputError(
        f"line {line}: day and month are ambiguous in {spellings[line]!r}. Say which comes first with --day-first or "
        "--month-first (the setting day_first)."
    )


def _unambiguous(text: str, day_first: bool) -> str:
    """The date with its month in words or its year first, so that pandas guesses nothing. Empty if it is no date."""
    if found := re.fullmatch(r"(\d{4})[-/](\d{3})", text):  # the day of the year
        return str(np.datetime64(found[1], "D") + int(found[2]) - 1) if 0 < int(found[2]) <= 366 else ""
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = found.groups("1")
    elif found := _YEAR_LAST.fullmatch(text):
        month, day, year = found.group(2, 1, 3) if day_first else found.groups()
    elif found := _MONTH_AND_YEAR.fullmatch(text):
        month, year, day = *found.groups(), "1"
    else:
        return text if _MONTH_IN_WORDS.fullmatch(text) or re.fullmatch(r"\d{8}", text) else ""
    return f"{full_year(int(year))}-{month:0>2}-{day:0>2}" if int(month) <= 12 else ""


def full_year(year: int) -> int:
    """Two digits stand for 1969 to 2068, as in POSIX."""
    return year if year >= 100 else year + (1900 if year >= 69 else 2000)
