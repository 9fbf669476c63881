"""Whether two files continue the same series, or only use the same names for others."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.places import as_columns, site_coordinate
from ocean_gapfill.cf.providers import STATION_ATTRIBUTES
from ocean_gapfill.cf.roles import is_level, is_station, measurements
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.panel import Integers, Mask
from ocean_gapfill.sampling.schedule import nearest

WATCH_CIRCLE = 0.15  # degrees: a deep mooring swings, and is laid again, within some 15 km
SAME_STATION = 1.0  # degrees: a station keeps its name when it is moved
SAME_DEPTH, SAME_DEPTH_SHARE = 2, 0.1  # metres, or of the depth: how far off an instrument may be laid again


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
    return bool(_elsewhere([one, other])[0, 1])


def relations(sources: list[Source]) -> tuple[Mask, Mask]:
    """For each pair of files, whether they use a name in common, and whether they then continue the same series.

    Each file is looked at once. Only those that cover the same time have their values compared.
    """
    related = np.zeros((len(sources), len(sources)), bool)
    apart = _elsewhere(sources)
    for name in dict.fromkeys(name for source in sources for name in source.names):
        having = np.array([index for index, source in enumerate(sources) if name in source.names])
        pairs = np.ix_(having, having)
        related[pairs] = True
        depths = np.array([_single_depth(sources[index], name) for index in having])
        if not np.isnan(depths).all():
            tolerance = np.maximum(SAME_DEPTH, SAME_DEPTH_SHARE * np.minimum.outer(abs(depths), abs(depths)))
            apart[pairs] |= abs(np.subtract.outer(depths, depths)) > tolerance
        for one, other in (having[pair] for pair in _overlapping([sources[index] for index in having], name)):
            if not apart[one, other] and _run_side_by_side(sources[one], sources[other], name):
                apart[one, other] = apart[other, one] = True
    return related, related & ~apart


def _elsewhere(sources: list[Source]) -> Mask:
    """For each pair: by position where both give one, or else by the station's name."""
    stations = pd.factorize(np.array([(source.station or "").casefold() or None for source in sources], object))[0]
    both_named = np.logical_and.outer(stations >= 0, stations >= 0)
    same_name = both_named & np.equal.outer(stations, stations)
    distance = np.full(same_name.shape, np.nan, "f4")
    for axis in ("latitude", "longitude"):
        degrees = np.array([site_coordinate(source.ds, axis) for source in sources], "f4")
        distance = np.fmax(distance, abs((np.subtract.outer(degrees, degrees) + 180) % 360 - 180))
    return np.where(
        np.isnan(distance), both_named & ~same_name, distance > np.where(same_name, SAME_STATION, WATCH_CIRCLE)
    )


def _single_depth(source: Source, name: str) -> float:
    dims = set(source.ds.variables[name].dims)
    for key in source.ds.coords:
        level = source.ds.variables[key]
        if level.size == 1 and level.dtype.kind in "fiu" and set(level.dims) <= dims and is_level(key, level):
            return float(level.values.item())
    return np.nan


def _overlapping(sources: list[Source], name: str) -> Integers:
    """The pairs of files whose periods share more than an instant."""
    first, last = np.array([source.times(source.names[name])[[0, -1]] for source in sources]).T
    return np.argwhere(np.triu(np.less.outer(first, last) & np.greater.outer(last, first), 1))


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
