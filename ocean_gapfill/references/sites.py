"""Group files by the site that they come from."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import xarray as xr

from ocean_gapfill.cf.roles import is_level
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.files.signatures import bare_name
from ocean_gapfill.files.sites import Source
from ocean_gapfill.references.positions import Position, position_of

WATCH_CIRCLE_KM = 17.0  # a deep mooring swings, and is laid again, within this distance
SAME_NAME_KM = 110.0  # a station keeps its name when it is moved
_DATE_IN_NAME = re.compile(r"[-_. ]?(?<!\d)(19|20)\d\d([-_]?\d\d){0,2}(?!\d)")

Period = tuple[float, float]


class SiteFile(NamedTuple):
    """What one file says of where and when it was measured."""

    path: Path
    station: str | None
    position: Position | None
    periods: dict[str, Period]  # of each variable, which is named with its depth if it has just one

    @classmethod
    def of(cls, path: Path, ds: xr.Dataset, settings: Settings | None = None) -> "SiteFile":
        source = Source.of(path, ds, settings or Settings())
        periods = {}
        for name, dim in source.names.items():
            coords = ds[name].coords.items()
            depths = [str(each.item()) for key, each in coords if each.size == 1 and is_level(key, each.variable)]
            times = source.times(dim)
            periods[" ".join([name, *depths])] = (float(times.min()), float(times.max()))
        return cls(path, source.station, position_of(ds), periods)

    @property
    def stem(self) -> str:
        """The file's name without its date and its extensions."""
        return _DATE_IN_NAME.sub("", bare_name(self.path))


class Site(NamedTuple):
    """The files of one station, in the order given."""

    name: str  # the station's own, or else its first file's; no two sites have the same
    paths: tuple[Path, ...]
    position: Position | None


def sites_of(files: Sequence[SiteFile]) -> list[Site]:
    """Each file joins the first site that one of its files speaks for, and none against."""
    groups: list[list[SiteFile]] = []
    for file in files:
        for group in groups:
            if any(_look_alike(file, each) for each in group) and not any(_differ(file, each) for each in group):
                group.append(file)
                break
        else:
            groups.append([file])
    sites: dict[str, Site] = {}
    for group in groups:
        first = group[0]
        stations = [file.station for file in group if file.station]
        names = [*stations, bare_name(first.path), str(first.path)]
        name = next(name for name in names if name not in sites)
        position = next((file.position for file in group if file.position), None)
        sites[name] = Site(name, tuple(file.path for file in group), position)
    return list(sites.values())


def run_side_by_side(one: Period, other: Period) -> bool:
    """Whether two series share most of the shorter one's time. The pieces of one series hardly overlap."""
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared > min(one[1] - one[0], other[1] - other[0]) / 2


def _look_alike(one: SiteFile, other: SiteFile) -> bool:
    """By the stations' names, or else their positions, or else the files' names."""
    if one.station and other.station:
        return one.station.casefold() == other.station.casefold()
    if one.position and other.position:
        return bool(one.position.distance_to(*other.position) < WATCH_CIRCLE_KM)
    return one.stem == other.stem


def _differ(one: SiteFile, other: SiteFile) -> bool:
    named = bool(one.station and other.station)
    if named and not _look_alike(one, other):
        return True
    if one.position and other.position:
        if one.position == other.position:
            return False
        if one.position.distance_to(*other.position) > (SAME_NAME_KM if named else WATCH_CIRCLE_KM):
            return True
    elif named:
        return False
    # Close by is not enough: two gauges in one harbour measure the same thing at the same time.
    shared = one.periods.keys() & other.periods.keys()
    return any(run_side_by_side(one.periods[name], other.periods[name]) for name in shared)
