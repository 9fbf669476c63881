"""Time zones as files and people write them, and times in a zone as UTC."""

import re
from collections.abc import Sequence
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.roles import is_station, may_be_level
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import AS_WRITTEN, ZONE_BASIS
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Mask

# Hours east of Greenwich. Left out are those with several meanings at sea: IST, SST, and CST and AST but in AMERICAN.
ABBREVIATIONS = {
    **{"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1},
    **{"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2},
    **{"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11},
    **{"NZST": 12, "NZDT": 13, "NST": -3.5, "NDT": -2.5, "BRT": -3, "ADT": -3, "EST": -5, "EDT": -4, "CDT": -5},
    **{"MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10},
}
AMERICAN = {"CST": -6, "AST": -4}  # also China's and Arabia's standard time
# Clocks that change with the season, as a heading names both of their times.
_SEASONAL = {
    **{"GMT/BST": "Europe/London", "WET/WEST": "Europe/Lisbon", "EET/EEST": "Europe/Helsinki"},
    **{"CET/CEST": "Europe/Berlin", "MEZ/MESZ": "Europe/Berlin"},
    **{"AEST/AEDT": "Australia/Sydney", "ACST/ACDT": "Australia/Adelaide", "NZST/NZDT": "Pacific/Auckland"},
    **{"NST/NDT": "America/St_Johns", "AST/ADT": "America/Halifax", "EST/EDT": "America/New_York"},
    **{"CST/CDT": "America/Chicago", "MST/MDT": "America/Denver", "PST/PDT": "America/Los_Angeles"},
    **{"AKST/AKDT": "America/Anchorage"},
}
_OFFSET = re.compile(r"(?:UTC?|GMT|Z)? ?([-+]?) ?(\d\d?)(?::?([0-5]\d)|(\.\d+))?(?::00)? ?h?", re.IGNORECASE)
LARGEST_OFFSET = 14  # hours: the Line Islands


def offset_of(zone: str) -> timedelta | None:
    """How far a zone's clocks are ahead of UTC. As in UDUNITS, one without a sign lies east.

    >>> [str(offset_of(zone)) for zone in ("UTC+8", "5:30", "CEST", "local")]
    ['8:00:00', '5:30:00', '2:00:00', 'None']
    """
    zone = zone.strip("()[] ").replace("−", "-")
    if zone.upper() in ABBREVIATIONS:
        return timedelta(hours=ABBREVIATIONS[zone.upper()])
    if not (found := _OFFSET.fullmatch(zone)) or int(found[2]) > LARGEST_OFFSET:
        return None
    size = timedelta(hours=int(found[2]) + float(found[4] or 0), minutes=int(found[3] or 0))
    return -size if found[1] == "-" else size


def zone_of(zone: str) -> tzinfo | None:
    """An offset, an abbreviation or a name such as "America/Halifax"; None if it is none of these."""
    if (offset := offset_of(zone)) is not None:
        return timezone(offset)
    zone = _SEASONAL.get(zone, _SEASONAL.get("/".join(reversed(zone.split("/"))), zone))
    try:
        return ZoneInfo(zone) if re.fullmatch(r"\w+(/[\w+-]+)+", zone) else None
    except (ZoneInfoNotFoundError, OSError):
        return None


def as_utc(stamps: np.ndarray, zone: tzinfo, places: Sequence[np.ndarray] = ()) -> np.ndarray:
    """Clock times in a zone as UTC. `places` are the columns that tell the rows of different series apart."""
    local = pd.DatetimeIndex(stamps)
    summer = ~second_passes(stamps, zone, places)
    utc = local.tz_localize(zone, ambiguous=summer, nonexistent="NaT").tz_convert(None)
    if (skipped := utc.isna() & local.notna()).any():
        raise InputError(
            f"{local[skipped][0]} never was in {zone}, where the clocks went forward then. If the logger kept "
            'standard time all year, give the setting time_zone as an offset, such as "-05:00".'
        )
    return utc.to_numpy(stamps.dtype)


def second_passes(stamps: np.ndarray, zone: tzinfo, places: Sequence[np.ndarray] = ()) -> Mask:
    """The rows after the clocks went back, within the hour that came twice. Only the order of rows tells."""
    local = pd.DatetimeIndex(stamps)
    twice = np.flatnonzero(local.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna() & local.notna())
    twice = twice[::-1] if runs_backward(stamps) else twice
    times = pd.Series(stamps[twice])
    groups = [times.dt.normalize(), *(place[twice] for place in places)]
    went_back = times.groupby(groups, dropna=False).diff() <= pd.Timedelta(0)
    second = np.zeros(len(stamps), bool)
    second[twice] = went_back.groupby(groups, dropna=False).cummax()
    return second


def runs_backward(stamps: np.ndarray) -> bool:
    """Whether the newest row comes first, as in real-time files."""
    return bool((stamps[1:] < stamps[:-1]).sum() > (stamps[1:] > stamps[:-1]).sum())


def setting_zone(settings: Settings) -> tzinfo | None:
    zone = None if settings.time_zone is None else zone_of(settings.time_zone)
    if zone is None and settings.time_zone is not None:
        raise InputError(
            f'The setting time_zone cannot be {settings.time_zone!r}. Write it like "America/Halifax" or "-04:00".'
        )
    return zone


def in_utc(ds: xr.Dataset, settings: Settings) -> xr.Dataset:
    """Apply the setting `time_zone` to times that state no zone. They then state one, so it is applied only once."""
    if (zone := setting_zone(settings)) is None:
        return ds
    for dim, name in time_axes(ds).items():
        time = ds.variables[name]
        states_zone = re.search(r"[-+](?!00:00)\d\d:\d\d$", time.encoding.get("units", ""))
        if time.dtype.kind != "M" or time.attrs.get(ZONE_BASIS, AS_WRITTEN) != AS_WRITTEN or states_zone:
            continue
        columns = {key: each for key, each in ds.variables.items() if each.dims == time.dims == (dim,)}
        places = [each.values for key, each in columns.items() if is_station(key, each) or may_be_level(key, each)]
        utc = as_utc(time.values.ravel(), zone, places).reshape(time.shape)
        basis = {ZONE_BASIS: f"UTC, converted from {settings.time_zone} by the setting time_zone"}
        changed = {name: xr.Variable(time.dims, utc, time.attrs | basis)}
        if (bounds := ds.variables.get(time.attrs.get("bounds", ""))) is not None and bounds.dtype.kind == "M":
            changed[time.attrs["bounds"]] = bounds + xr.Variable(time.dims, utc - time.values)
        ds = ds.assign(changed)
    return ds
