"""Whether two files continue the same series, or only use the same names for others."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.places import as_columns, site_coordinate
from ocean_gapfill.cf.providers import STATION_ATTRIBUTES
from ocean_gapfill.cf.roles import is_level, is_station, measurements
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.sampling.schedule import nearest

WATCH_CIRCLE = 0.15  # degrees: a deep mooring swings, and is laid again, within some 15 km
SAME_STATION = 1.0  # degrees: a station keeps its name when it is moved


class Source(NamedTuple):
    """One file's record, or several joined."""

    path: Path
    ds: xr.Dataset
    names: dict[str, str]  # its measurements, each with its dimension of time
    axes: dict[str, str]

    @classmethod
    def of(cls, path: Path, ds: xr.Dataset, settings: Settings) -> "Source":
        axes = time_axes(ds)
        return cls(path, ds, measurements(ds, axes, settings), axes)

    @property
    def station(self) -> str | None:
        named = [v.values.item() for k, v in self.ds.variables.items() if v.size == 1 and is_station(k, v)]
        stated = [*(self.ds.attrs[key] for key in STATION_ATTRIBUTES if key in self.ds.attrs), *named]
        spelled = [(each.decode("latin-1") if isinstance(each, bytes) else str(each)).strip() for each in stated]
        return next(filter(None, spelled), None)

    @property
    def tags(self) -> list[str]:
        """What may tell its variables from another file's."""
        return [re.sub(r"\W+", "_", tag) for tag in (self.station, self.path.name.partition(".")[0]) if tag]

    def times(self, dim: str) -> np.ndarray:
        stamps = self.ds.variables[self.axes[dim]].values
        return Clock.of(stamps).numbers(stamps)


def is_elsewhere(one: Source, other: Source) -> bool:
    """By position where both give one, or else by the station's name."""
    pairs = [[site_coordinate(each.ds, axis) for each in (one, other)] for axis in ("latitude", "longitude")]
    distances = [abs((a - b + 180) % 360 - 180) for a, b in pairs if a is not None and b is not None]
    names = {one.station.casefold(), other.station.casefold()} if one.station and other.station else set()
    if distances:
        return max(distances) > (SAME_STATION if len(names) == 1 else WATCH_CIRCLE)
    return len(names) > 1


def continues(one: Source, other: Source) -> bool:
    shared = [name for name in one.names if name in other.names]
    if not shared or is_elsewhere(one, other):
        return False
    return not any(_at_other_depths(one, other, name) or _run_side_by_side(one, other, name) for name in shared)


def _at_other_depths(one: Source, other: Source, name: str) -> bool:
    first, second = (
        [c.item() for key, c in each.ds[name].coords.items() if c.size == 1 and is_level(key, c.variable)]
        for each in (one, other)
    )
    return bool(first and second and abs(first[0] - second[0]) > max(2, 0.1 * abs(first[0])))


def _run_side_by_side(one: Source, other: Source, name: str) -> bool:
    """Two versions of one series agree where they overlap, but for rounding. Two instruments do not."""
    if any(each.ds[name].size > each.ds.sizes[each.names[name]] for each in (one, other)):
        return False  # their places are told apart by their coordinates
    times, values = [], []
    for each in (one, other):
        column = as_columns(each.ds[name].values, each.ds.variables[name], each.names[name])[:, 0]
        times.append(each.times(each.names[name])[np.isfinite(column)])
        values.append(column[np.isfinite(column)].astype(float))
    if min(map(len, times)) < 10:
        return False
    overlap = min(each[-1] for each in times) - max(each[0] for each in times)
    if overlap < min(map(np.ptp, times)) / 2:
        return False
    step, other_step = (np.median(np.diff(each)) for each in times)
    match = nearest(times[1], times[0])
    near = np.abs(match - times[0]) <= min(step, other_step) / 2
    if near.sum() < 10:
        return False  # one lies in a gap of the other
    differences = values[0][near] - values[1][np.searchsorted(times[1], match[near])]
    in_step = 0.8 < step / other_step < 1.25 and np.median(np.abs(match - times[0])[near]) < step / 100
    return bool(np.median(np.abs(differences)) > (0.15 * values[0].std() if in_step else 0))
