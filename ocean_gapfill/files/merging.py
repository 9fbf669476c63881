"""Several files as one record: the same series end to end, and different ones side by side."""

from itertools import chain, count
from pathlib import Path

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.conventions import known_columns
from ocean_gapfill.cf.decoding import with_missing_blanked
from ocean_gapfill.cf.roles import COMPANIONS
from ocean_gapfill.cf.rows import on_rows, rebuilt, renamed
from ocean_gapfill.cf.seal import sealed
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import is_utc, with_notes
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.files.agreement import relinked
from ocean_gapfill.files.joining import combined_attributes, join, prepared
from ocean_gapfill.files.sites import Source, is_elsewhere, relations
from ocean_gapfill.sampling.rates import usual_step
from ocean_gapfill.sampling.schedule import nearest


def merge(records: dict[Path, xr.Dataset], settings: Settings) -> xr.Dataset:
    """Decoded files as one record, which needs no more decoding."""
    if len(records) == 1:
        return sealed(next(iter(records.values())), settings)
    sources = prepared(records, settings)
    if len({Clock.of(each.ds[time].values).dated for each in sources for time in each.axes.values()}) > 1:
        raise InputError(
            f"Some of {', '.join(map(str, records))} have dates and some plain numbers for time. Give them all dates."
        )
    families = _families(sources)
    first, *others = _yielding_lone_levels([join(family, settings) for family in families])
    for other in others:
        first = Source.of(first.path, _beside(first, other, settings), settings)
    ds = with_missing_blanked(first.ds, settings, _settled(families))
    return sealed(with_notes(ds, _zone_notes(sources)), settings)


def _settled(families: list[list[Source]]) -> set[str]:
    """The series whose missing values are all known: they come from one file, or their provider documents its codes.

    The others show what their pieces could not. A day of nothing but 99.0 is a code only beside other days.
    """
    names: set[str] = set()
    unsettled: set[str] = set()
    for family in families:
        for source in family:
            documented = {name for name, known in known_columns(source.ds).items() if known.documented_codes}
            names |= source.names.keys()
            unsettled |= source.names.keys() - documented if len(family) > 1 else set()
    return names - unsettled


def _zone_notes(sources: list[Source]) -> list[str]:
    """Times in no stated zone may well be local, and would then be hours off those in UTC."""
    in_utc = {is_utc(source.ds): source.path.name for source in reversed(sources)}
    if len(in_utc) == 1:
        return []
    return [
        f"{in_utc[True]} is in UTC, and {in_utc[False]} states no time zone, so it was taken to be in UTC too "
        "(setting time_zone)."
    ]


def _families(sources: list[Source]) -> list[list[Source]]:
    """Files that continue one another. One that names no site must not tie two sites together."""
    related, continuing = relations(sources)
    family = np.arange(len(sources))  # of each file, known by its first
    for index in range(len(sources)):
        for other in np.unique(family[continuing[index] & (family != family[index])]):
            own, theirs = np.flatnonzero(family == family[index]), np.flatnonzero(family == other)
            pairs = np.ix_(own, theirs)
            if (continuing[pairs] | ~related[pairs]).all():
                family[own] = family[theirs] = min(own[0], theirs[0])
    return [[sources[index] for index in np.flatnonzero(family == first)] for first in np.unique(family)]


def _yielding_lone_levels(sources: list[Source]) -> list[Source]:
    """A string of depths keeps the name `depth`, which labels its series, whichever file comes first."""
    used = {str(name) for source in sources for name in (*source.ds.dims, *source.ds.variables)}
    long = {dim for source in sources for dim, size in source.ds.sizes.items() if size > 1}
    lone = [[str(d) for d, n in each.ds.sizes.items() if n == 1 and d in long - set(each.axes)] for each in sources]
    return [
        source._replace(ds=renamed(source.ds, {dim: _free(dim, [], used) for dim in dims}))
        for source, dims in zip(sources, lone, strict=True)
    ]


def _free(name: str, tags: list[str], used: set[str]) -> str:
    """The name with the first tag, or else number, that is not used yet. It is from now on."""
    new = next(candidate for tag in chain(tags, count(2)) if (candidate := f"{name}_{tag}") not in used)
    used.add(new)
    return new


def _beside(first: Source, second: Source, settings: Settings) -> xr.Dataset:
    """A name that means something else in the second is changed: its depths never join the first's."""
    ds, other = first.ds, second.ds
    shared: dict[str, str] = {}
    for dim in second.axes:
        if match := _shared_axis(first, second, dim, set(shared.values()), settings):
            shared[dim] = match
            own, theirs = first.times(match), second.times(dim)
            close = nearest(own, theirs)
            theirs = np.where(np.abs(close - theirs) < _tolerance(own), close, theirs)
            ds, other = _on_both(ds, other, first.axes[match], second.axes[dim], own, theirs)
    aligned = {**shared, **{second.axes[dim]: first.axes[match] for dim, match in shared.items()}}
    other = relinked(second._replace(ds=other), _new_names(ds, other, first, second, aligned) | aligned, settings)
    added = {name: variable for name, variable in other.variables.items() if name not in ds.variables}
    merged = rebuilt(ds, added).set_coords([name for name in other.coords if name in added])
    merged.attrs = combined_attributes([ds.attrs, other.attrs])
    return merged


def _tolerance(times: np.ndarray) -> float:
    """Other epochs and units leave the same instant a little apart."""
    return min(1.0, np.diff(times).min(initial=100) / 100)


def _shared_axis(first: Source, second: Source, dim: str, taken: set[str], settings: Settings) -> str | None:
    """An axis of the first with the same step and phase. Predictors keep theirs, which may be far longer."""
    if all(name in settings.predictors for name, along in second.names.items() if along == dim):
        return None
    theirs, clock = second.times(dim), Clock.of(second.ds[second.axes[dim]].values)
    for match, time in first.axes.items():
        own = first.times(match)
        filled = any(name not in settings.predictors for name, along in first.names.items() if along == match)
        if filled and match not in taken and Clock.of(first.ds[time].values).calendar == clock.calendar:
            step, apart = usual_step(own, clock), np.abs(nearest(own, theirs) - theirs)
            in_phase = np.abs(apart - np.round(apart / step) * step) < _tolerance(own)
            if np.isclose(step, usual_step(theirs, clock), rtol=1e-3) and (
                in_phase.mean() > 0.9 or (clock.months_in(step) and apart.min() == 0)
            ):
                return match
    return None


def _on_both(
    ds: xr.Dataset, other: xr.Dataset, time: str, their_time: str, own: np.ndarray, theirs: np.ndarray
) -> tuple[xr.Dataset, xr.Dataset]:
    """Both on the union of their rows, each row with the stamp that it was given."""
    times, first = np.unique(np.append(own, theirs), return_index=True)
    stamps = np.append(ds[time].values, other[their_time].values)[first]
    widened = []
    for each, name, rows in ((ds, time, own), (other, their_time, theirs)):
        given = each.variables[name]
        changed = on_rows(each, str(given.dims[0]), name, rows, times) if len(times) > len(rows) else {}
        widened.append(rebuilt(each, changed | {name: xr.Variable(given.dims, stamps, given.attrs, given.encoding)}))
    return widened[0], widened[1]


def _new_names(ds: xr.Dataset, other: xr.Dataset, first: Source, second: Source, aligned: dict[str, str]) -> dict:
    taken = {*map(str, ds.variables), *map(str, ds.dims)}
    used, names = taken | {*map(str, other.variables), *map(str, other.dims)}, {}
    tags = [tag for tag in second.tags if tag not in first.tags]
    tags = tags if is_elsewhere(first, second) else tags[-1:]

    for dim in map(str, other.dims):
        if dim in taken and dim not in aligned and not _same_dimension(ds, other, dim, second):
            names[dim] = _free(dim, [], used)
    for name in second.names:
        if name in taken:
            names[name] = _free(name, tags, used)
            names |= {name + end: names[name] + end for end in COMPANIONS if name + end in other.variables}
    for name in map(str, other.variables):
        if name in taken and name not in names and name not in aligned:
            variable = other.variables[name]
            same = names.keys().isdisjoint(variable.dims) and variable.equals(ds.variables.get(name))
            names |= {} if same else {name: _free(name, tags, used)}
    return names


def _same_dimension(ds: xr.Dataset, other: xr.Dataset, dim: str, second: Source) -> bool:
    if dim in second.axes or ds.sizes.get(dim) != other.sizes[dim]:
        return False
    return dim not in ds.variables if dim not in other.variables else other.variables[dim].equals(ds.variables.get(dim))
