"""What clock a table's times were read from: its zone, its changes for summer, and its way with midnight."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import AS_WRITTEN
from ocean_gapfill.cf.zones import AMERICAN, as_utc, offset_of, runs_backward, second_passes, setting_zone, zone_of
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.text.table import Table
from ocean_gapfill.files.text.vocabulary import ZONES, cleaned, key, names_level, names_station, stated

_DAY = np.timedelta64(1, "D")
_ZONE_IN_HEADING = re.compile(
    r"(?i:UTC|GMT) ?[-+−] ?\d[\d:.]*|(?<=[\s(\[])[-+]\d\d:?\d\d\b"  # an offset
    r"|[A-Z][a-z]+/[A-Z][a-z]\w+|[A-Z]{3,4}/[A-Z]{3,4}|(?i:utc|gmt)|(?<![A-Z])[A-Z]{3,4}(?![A-Za-z])"  # a name
)
_TIMES_ARE = re.compile(r"\btimes? (?:are|is|in)\b[^;\n]*?(?=\. |;|$)", re.IGNORECASE | re.MULTILINE)
# One zone for each of the common rules by which clocks go back.
_SUMMER_RULES = (
    "America/New_York",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Helsinki",
    "Australia/Sydney",
    "Pacific/Auckland",
)


class Times(NamedTuple):
    stamps: np.ndarray
    basis: str = AS_WRITTEN  # the zone, and what it rests on
    notes: tuple[str, ...] = ()


def with_midnights_mended(stamps: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Some loggers end each day with 00:00 under that day's date. The order of the rows shows it."""
    forward = stamps[::-1] if runs_backward(stamps) else stamps
    starts = np.flatnonzero(np.append(True, forward[1:] != forward[:-1]))  # rows of one time count as one
    times = forward[starts]
    is_midnight = times == times.astype("M8[D]")
    after_own_day = np.append(False, (times[:-1] > times[1:]) & (times[:-1] < times[1:] + _DAY))
    before_next_day = np.append(times[1:] > times[:-1] + _DAY, True)
    early = is_midnight & after_own_day & before_next_day
    if 2 * early.sum() <= is_midnight[1:].sum() or not early[:-1].any():
        return stamps, []
    # A midnight that follows a gap has no row of its own day before it, but the same clock wrote it.
    early |= is_midnight & before_next_day & np.append(False, times[:-1] < times[1:] + _DAY)
    early[0] = is_midnight[0] and before_next_day[0]
    mended = forward + _DAY * np.repeat(early, np.diff(starts, append=len(forward)))
    note = f"Midnight bears the date of the day that it ends, so {early.sum():,} times were moved on by a day."
    return mended if forward is stamps else mended[::-1], [note]


def in_utc(
    stamps: np.ndarray,
    in_cells: pd.Series | None,
    table: Table,
    rows: pd.Series,
    headings: list[str],
    settings: Settings,
) -> Times:
    """The stamps of these rows in UTC, by the zone that the file or the settings state; or else as they were written.

    A zone beside each time comes first, then the setting, then a heading or the lines above the header.
    """
    places = [cells[rows].to_numpy() for name, cells in table.cells.items() if names_station(name) or names_level(name)]
    column = next((name for name, cells in table.cells.items() if key(name) in ZONES and _holds_zones(cells)), None)
    if in_cells is not None or column:
        zones = in_cells if in_cells is not None else table.cells[column][rows]
        source = "each time" if in_cells is not None else f"the column {column}"
        if times := _by_row(stamps, zones, source, places, settings):
            return times
    if zone := setting_zone(settings):
        return _converted(stamps, zone, f"{settings.time_zone} by the setting time_zone", places)
    labels = " ".join(f"{heading} {table.units.get(heading, '')}" for heading in headings)
    in_preamble = stated(table.preamble, r"time[ _]?zone|utc[ _]offset|tz")
    if re.fullmatch(r"[1-9][\d.]*", in_preamble):  # navigators count zones to the west, and everyone else to the east
        return Times(stamps, notes=(_unknown_zone(in_preamble),))
    in_prose = " ".join(_TIMES_ARE.findall(table.preamble))
    for spellings, source in (
        (_ZONE_IN_HEADING.findall(labels), "in the heading"),
        ([in_preamble, *_ZONE_IN_HEADING.findall(f"{in_preamble} {in_prose}")], "above the header"),
    ):
        for spelling in spellings:
            if zone := zone_of(spelling):
                return _converted(stamps, zone, f"{spelling} {source}", places)
    times = _without_summer_time(stamps, places)
    unknown = re.search(r"\b[A-Z]{1,3}T\b", f"{labels} {in_preamble}")
    return times._replace(notes=(_unknown_zone(unknown[0]),)) if unknown and not times.notes else times


def _unknown_zone(spelling: str) -> str:
    return f"The time zone {spelling!r} is unknown, so times stay as written (setting time_zone)."


def _holds_zones(cells: pd.Series) -> bool:
    """A column called just "zone" may as well name a region, or a zone of the map."""
    return key(str(cells.name)) != "zone" or (len(first := cells.iloc[0]) > 2 and zone_of(first) is not None)


def _converted(stamps: np.ndarray, zone: tzinfo, source: str, places: list[np.ndarray]) -> Times:
    if zone == UTC:
        return Times(stamps, f"UTC, stated as {source}")
    return Times(as_utc(stamps, zone, places), f"UTC, converted from {source}")


def _by_row(
    stamps: np.ndarray, cells: pd.Series, source: str, places: list[np.ndarray], settings: Settings
) -> Times | None:
    positions, spellings = pd.factorize(cells.to_numpy())
    spellings = [cleaned(spelling) for spelling in spellings]
    # CST is Chicago's beside CDT, or in the column that the USGS writes.
    is_american = cells.name == "tz_cd" or not {"CDT", "ADT"}.isdisjoint(spellings)
    zones = [
        timezone(timedelta(hours=AMERICAN[spelling])) if is_american and spelling in AMERICAN else zone_of(spelling)
        for spelling in spellings
    ]
    unknown = [spelling for spelling, zone in zip(spellings, zones, strict=True) if zone is None and spelling]
    if len(spellings) == 1 and zones[0] is None:
        if settings.time_zone is None and unknown:
            return Times(stamps, notes=(_unknown_zone(unknown[0]),))
        return None
    if unknown:
        line = cells.index[np.argmax(positions == spellings.index(unknown[0]))]
        raise InputError(f"line {line}: the time zone {unknown[0][:40]!r} is unknown. Write it like +02:00.")
    utc = stamps.copy()
    for position, zone in enumerate(zones):
        own = positions == position
        if zone := zone or setting_zone(settings):
            utc[own] = as_utc(stamps[own], zone, [place[own] for place in places])
    is_utc = all(not offset_of(spelling) for spelling in spellings) and (utc == stamps).all()
    return Times(utc, f"UTC, {'as stated' if is_utc else 'converted by the zone'} in {source}")


def _without_summer_time(stamps: np.ndarray, places: list[np.ndarray]) -> Times:
    """Times that state no zone, but live an hour twice on the very night that clocks go back, as standard time.

    As written, that hour's values would be lost as repeats, and the record would jump by an hour twice a year.
    """
    local = pd.DatetimeIndex(stamps)
    small_hours = np.flatnonzero((local.day_of_week == 6) & (local.hour < 4))
    times = pd.Series(stamps[small_hours[:: -1 if runs_backward(stamps) else 1]])
    if not (times.diff() <= pd.Timedelta(0)).any():
        return Times(stamps)
    repeats = pd.DataFrame(dict(enumerate([stamps, *places]))).duplicated().sum()
    for zone in map(ZoneInfo, _SUMMER_RULES):
        second = second_passes(stamps, zone, places)
        zoned = local.tz_localize(zone, ambiguous=~second, nonexistent="NaT")
        if second.any() and not zoned.hasnans and repeats < 2 * second.sum():
            standard = min(zone.utcoffset(pd.Timestamp(local[0].year, month, 1)) or timedelta(0) for month in (1, 7))
            note = (
                f"The clocks went back on {local[second][0]:%Y-%m-%d}, so summer times were moved an hour earlier, to "
                "standard time. For UTC, give the setting time_zone."
            )
            basis = "local standard time: no zone is stated, but the clocks change"
            return Times((zoned.tz_convert(None) + standard).to_numpy(stamps.dtype), basis, (note,))
    return Times(stamps)
