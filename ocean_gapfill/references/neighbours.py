"""Which of an array's sites are offered to each. Their number is bounded, so the cost grows linearly with the sites."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from ocean_gapfill.cf.places import as_columns
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.files.sites import Source
from ocean_gapfill.record.resampling import resample
from ocean_gapfill.references.sites import Site
from ocean_gapfill.sampling.schedule import Grid

MOST_NEIGHBOURS = 8  # the ring around a site of a lattice
OUTLINE_CELLS = 1000
LEAST_OVERLAP = 0.05  # of a site's time; a neighbour that shares less would take the place of a useful one


class Outline(NamedTuple):
    """A variable's course, coarsely."""

    variable: str
    times: Floats
    values: Floats


def outlines_of(path: Path, ds: xr.Dataset, settings: Settings) -> list[Outline]:
    """Of each variable, at its best observed level."""
    source = Source.of(path, ds, settings)
    outlines = []
    for name, dim in source.names.items():
        columns = as_columns(ds[name].values, ds.variables[name], dim).astype(float)
        values, times = columns[:, np.isfinite(columns).sum(axis=0).argmax()], source.times(dim)
        if times.shape == values.shape and (known := np.isfinite(values + times)).any():
            times, values = times[known], values[known]
            starts = np.arange(0, len(times), -(-len(times) // OUTLINE_CELLS))
            counts = np.diff(starts, append=len(times))
            outlines.append(Outline(name, *(np.add.reduceat(each, starts) / counts for each in (times, values))))
    return outlines


def likely_neighbours(sites: Sequence[Site], outlines: Sequence[Sequence[Outline]]) -> list[tuple[Site, ...]]:
    """For each site, the nearest of those that ran at the same time. Without positions, those that vary most alike."""
    if len(sites) <= MOST_NEIGHBOURS + 1 or not any(outlines):
        return [tuple(other for other in sites if other is not site) for site in sites]
    courses, owners = _on_one_grid(outlines)
    running = np.array([np.isfinite(courses[owners == number]).any(axis=0) for number in range(len(sites))], float)
    shared = running @ running.T
    overlapping = (shared > LEAST_OVERLAP * shared.diagonal()[:, None]) & ~np.eye(len(sites), dtype=bool)

    positions = [site.position for site in sites if site.position]
    if len(positions) == len(sites):
        remoteness = np.array([position.distance_to(*np.transpose(positions)) for position in positions])
    else:
        remoteness = -_likeness(courses, owners, len(sites))
    nearest = np.argsort(remoteness, axis=1, kind="stable")
    return [
        tuple(sites[other] for other in order[overlapping[number, order]][:MOST_NEIGHBOURS])
        for number, order in enumerate(nearest)
    ]


def _on_one_grid(outlines: Sequence[Sequence[Outline]]) -> tuple[Floats, np.ndarray]:
    """Each variable of each site over the whole array's time, as `(variable, cell)`, and the site of each."""
    start = min(each.times.min() for own in outlines for each in own)
    end = max(each.times.max() for own in outlines for each in own)
    grid = Grid(max(end - start, 1e-9) / (OUTLINE_CELLS - 1), start)
    courses, owners = [], []
    for number, own in enumerate(outlines):
        for variable in dict.fromkeys(each.variable for each in own):
            pieces = np.hstack([(each.times, each.values) for each in own if each.variable == variable])
            times, first = np.unique(pieces[0], return_index=True)
            courses.append(resample(times, pieces[1, first], grid, OUTLINE_CELLS))
            owners.append(number)
    return np.array(courses), np.array(owners)


def _likeness(courses: Floats, owners: np.ndarray, sites: int) -> Floats:
    """For each pair of sites, how well the ups and downs of any two of their variables agree."""
    # Signs are not swayed by units, seasons or wild readings.
    signs = np.nan_to_num(np.sign(np.diff(courses, axis=1))).astype(np.float32)
    signs /= np.maximum(np.linalg.norm(signs, axis=1, keepdims=True), 1)
    likeness = np.zeros((sites, sites))
    for number in range(sites):
        agreement = np.abs(signs[owners == number] @ signs.T).max(axis=0, initial=0)
        np.maximum.at(likeness[number], owners, agreement)
    return likeness
