"""Records of several sites: along a dimension of one Dataset, or as a Dataset each."""

import os
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.places import place_values
from ocean_gapfill.cf.roles import is_level, is_position, is_station
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.labels import series_label
from ocean_gapfill.core.panel import Panel, Series
from ocean_gapfill.files import open_record
from ocean_gapfill.record import Record
from ocean_gapfill.references.positions import Position, position_of
from ocean_gapfill.references.sites import SiteFile, run_side_by_side, sites_of


class Site(NamedTuple):
    name: str
    position: Position | None


def open_sites(*paths: str | os.PathLike[str], settings: Settings | None = None) -> dict[str, xr.Dataset]:
    """Open files as one record for each site, which `causal_graph` and `information_flow` take in place of a Dataset.

    Parameters
    ----------
    *paths : path
        Files that `open_record` reads. A site may come as many, by variable or by year.
    settings : Settings, optional
        How to read them.

    Returns
    -------
    dict
        The record of each site, by its name.

    Examples
    --------
    >>> list(open_sites("data/simulated_buoy.nc"))
    ['simulated_buoy']
    """
    if len(paths) > 1:
        unique = dict.fromkeys(map(Path, paths))
        files = [SiteFile.of(path, open_record(path, settings=settings), settings) for path in unique]
        sites = sites_of(files)
        site_of = {path: site.name for site in sites for path in site.paths}
        if any(site_of[a.path] != site_of[b.path] and _are_two_sites(a, b) for a, b in combinations(files, 2)):
            return {site.name: open_record(*site.paths, settings=settings) for site in sites}
    ds = open_record(*paths, settings=settings)
    return {Path(paths[0]).stem: ds}


def _are_two_sites(one: SiteFile, other: SiteFile) -> bool:
    """Different names of files are not enough: `wind.csv` and `waves.csv` are one buoy's."""
    both_say_where = (one.station and other.station) or (one.position and other.position)
    shared = one.periods.keys() & other.periods.keys()
    return bool(both_say_where) or any(run_side_by_side(one.periods[name], other.periods[name]) for name in shared)


def labelled_by_site(panel: Panel, site: str) -> Panel:
    """With the labels that its series would have along a dimension of stations."""

    def labelled(series: Series) -> Series:
        place = ",".join(filter(None, [f"station={site}", series.place]))
        return replace(series, label=series_label(series.variable, place), place=place)

    return replace(panel, series=tuple(map(labelled, panel.series)))


def sites_within(record: Record) -> dict[str, Site]:
    """By label, for the series that lie along a dimension of stations."""
    ds = record.dataset
    timelines = {mapped.timeline.dim: mapped.timeline for mapped in record.mapped_panels}
    along = {dim: _sites_along(ds, str(dim)) for dim in ds.dims if dim not in timelines and _is_of_sites(ds, str(dim))}
    found = {}
    for time, timeline in timelines.items():
        for column in timeline.columns:
            across = {dim: size for dim, size in ds.variables[column.series.variable].sizes.items() if dim != time}
            for dim, index in zip(across, np.unravel_index(column.index, tuple(across.values())), strict=True):
                if dim in along:
                    found[column.series.label] = along[dim][index]
    return found


def _is_of_sites(ds: xr.Dataset, dim: str) -> bool:
    along = {name: each for name, each in ds.variables.items() if each.dims == (dim,) and not is_level(name, each)}
    return ds.sizes[dim] > 1 and any(is_station(name, each) or is_position(name, each) for name, each in along.items())


def _sites_along(ds: xr.Dataset, dim: str) -> list[Site]:
    positions = xr.Dataset({name: each for name, each in ds.variables.items() if is_position(name, each)})
    return [
        Site(name.strip(), position_of(positions.isel({dim: index}, missing_dims="ignore")))
        for index, name in enumerate(place_values(ds, dim).astype(str).tolist())
    ]
