"""Read references for one record."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.inputs import Data
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.progress import track
from ocean_gapfill.files import open_record
from ocean_gapfill.files.merging import merge
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.reference_use import ReferenceUse
from ocean_gapfill.references.derived import in_station_terms, with_derived
from ocean_gapfill.references.grids import GridFile
from ocean_gapfill.references.informing import References
from ocean_gapfill.references.positions import Position, positions_of
from ocean_gapfill.references.products import FEWEST_POINTS, MOST_POINTS, OutOfReach, Station, only_land, products_of
from ocean_gapfill.references.series import Origin, OutsideSeries, observations_of
from ocean_gapfill.references.sites import Period, SiteFile, sites_of
from ocean_gapfill.references.sources import expanded, sorted_sources
from ocean_gapfill.transforms.channels import varies

Source: TypeAlias = str | os.PathLike[str] | Data
Given: TypeAlias = Source | Sequence[Source] | References | None


def open_references(references: Given, record: Record, uses: Sequence[ReferenceUse] | None = None) -> References:
    """Read what references offer to a record: a station's series, and a grid's at the wet points near the record's.

    Parameters
    ----------
    references
        Paths or Datasets, one or a list; None; or an earlier result of this function, which is returned as it is.
    record
        The record that is to be filled.
    uses
        What a model chose before. Grids are then read at those points, wherever the record says that it is.
    """
    if isinstance(references, References):
        return references
    if not (given := expanded(references)):
        return References()
    if uses is not None and not any(use.variable for use in uses):
        if not uses:
            raise InputError("The model was fitted without references, so it can use none. Fit it again with them.")
        return References()  # none of them helped
    positions = positions_of(record.dataset, record.settings)
    with ExitStack() as stack:
        sources = sorted_sources(given, stack)
        offers = _grid_offers(sources.grids, record, positions, None if uses is None else _points(uses))
    for origin, station in _stations(sources.station_files, sources.station_data, record.settings):
        offers.append((origin, _station_offer(origin, station, record)))

    origins: dict[str, Origin] = {}
    offered: list[OutsideSeries] = []
    for number, (origin, series) in enumerate(offers, start=1):
        name = f"{origin.reference} ({number})" if origin.reference in origins else origin.reference
        origins[name] = origin._replace(reference=name)
        offered += [replace(each, origin=each.origin._replace(reference=name)) for each in series]
    return References(tuple(origins.values()), tuple(offered), tuple(positions))


def as_neighbours(neighbours: Sequence[tuple[Origin, list[OutsideSeries]]], record: Record) -> References:
    """What the other sites of an array offer. One that shares no time with the record offers nothing."""
    offered = [
        each
        for _, observations in neighbours
        for each in with_derived(observations)
        if _same_calendar(each.clock, _clock(record)) and _overlaps(each, _period(record))
    ]
    origins = tuple(origin for origin, _ in neighbours)
    return References(origins, tuple(offered), tuple(positions_of(record.dataset, record.settings)))


def _points(uses: Sequence[ReferenceUse]) -> list[Position]:
    placed = [(use.latitude, use.longitude) for use in uses if use.kind == "grid"]
    return [Position(north, east) for north, east in dict.fromkeys(placed) if north is not None and east is not None]


def _grid_offers(
    files: Sequence[GridFile], record: Record, positions: Sequence[Position], points: Sequence[Position] | None
) -> list[tuple[Origin, list[OutsideSeries]]]:
    """The series of each product, around each of the record's stations. A grid need only reach one of those."""
    for file in files:
        _check_calendar(file.name, file.clock, record)
    depths = {series.depth for panel in record.panels for series in panel.series}
    below_surface = tuple(sorted(depth for depth in depths if depth is not None and depth >= 0))
    most_points = max(MOST_POINTS // max(len(positions), 1), FEWEST_POINTS)
    around: Sequence[Position | None] = positions if positions and points is None else [None]

    by_product: dict[int, tuple[str, dict[Position, xr.Dataset]]] = {}
    misses = []
    for position in around:
        station = Station(position, _period(record), below_surface, most_points)
        try:
            for product in products_of(files, station, points):
                if not product.overlaps(station.period):
                    raise _no_overlap(product.name, product.period, record)
                _, at_points = by_product.setdefault(id(product.parts[0].file), (product.name, {}))
                at_points |= product.read(station, points)
        except OutOfReach as miss:
            misses.append(miss)
    if len(misses) == len(around):
        raise misses[0]
    may_be_land = points is None  # a model's points are known to be wet, even in a week without rain
    return [(Origin(name, "grid"), _series_at(name, found, may_be_land)) for name, found in by_product.values()]


def _series_at(product: str, at_points: dict[Position, xr.Dataset], may_be_land: bool) -> list[OutsideSeries]:
    """A point may hold nothing but a count or a constant that stands for land. It is a fault only if all do."""
    offered, faults = [], []
    for point in track(list(at_points), f"Reading {product}"):
        try:
            record = _read(product, at_points[point], Settings())
        except InputError as fault:
            faults.append(fault)
        else:
            offered += with_derived(observations_of(record, Origin(product, "grid", point)))
    if not offered or (may_be_land and not any(varies(each.values) for each in offered)):
        raise faults[0] if faults else only_land(product)
    return offered


def _stations(paths: Sequence[Path], data: dict[str, Data], settings: Settings) -> Iterator[tuple[Origin, Record]]:
    """The record of each station. One may come as many files."""
    reading = Settings(day_first=settings.day_first)  # the other settings speak of the record that is filled
    opened = {path: open_record(path, settings=reading) for path in paths}
    files = {path: SiteFile.of(path, ds, reading) for path, ds in opened.items()}
    for site in sites_of(list(files.values())):
        first = files[site.paths[0]]
        ds = merge({path: opened[path] for path in site.paths}, reading)
        name = first.station or first.path.name
        yield Origin(name, "station", site.position, first.station or ""), _read(name, ds, reading)
    for name, each in data.items():
        record = _read(name, each, reading)
        file = SiteFile.of(Path(name), record.dataset, reading)
        yield Origin(file.station or name, "station", file.position, file.station or ""), record


def _station_offer(origin: Origin, station: Record, record: Record) -> list[OutsideSeries]:
    _check_calendar(origin.reference, _clock(station), record)
    observed = observations_of(station, origin)
    offered = [each for each in observed if _overlaps(each, _period(record))]
    if observed and not offered:
        period = min(each.times[0] for each in observed), max(each.times[-1] for each in observed)
        raise _no_overlap(origin.reference, period, record)
    return with_derived([each for each in offered if not _is_copy(each, record)])


def _is_copy(series: OutsideSeries, record: Record) -> bool:
    """Whether it only repeats the record's own values. It would fill no gap, and give every hidden value away."""
    for timeline in record.timelines:
        within = (series.times >= timeline.times[0]) & (series.times <= timeline.times[-1])
        rows, values = np.searchsorted(timeline.times, series.times[within]), series.values[within]
        for column in timeline.columns if len(rows) else ():
            # The first value alone tells most columns apart.
            if all(np.allclose(column.values[rows[:n]] * column.scale, values[:n], 1e-6, 0) for n in (1, len(rows))):
                return True
    return False


def _read(reference: str, data: Data, settings: Settings) -> Record:
    try:
        return read_record(in_station_terms(data) if isinstance(data, xr.Dataset) else data, settings)
    except InputError as error:  # a fault in a reference must not pass for one in the record
        raise InputError(f"The reference {reference}: {error}") from error


def _clock(record: Record) -> Clock:
    return record.mapped_panels[0].timeline.clock


def _period(record: Record) -> Period:
    times = [mapped.timeline.times for mapped in record.mapped_panels]
    return float(min(each[0] for each in times)), float(max(each[-1] for each in times))


def _overlaps(series: OutsideSeries, period: Period) -> bool:
    return bool(series.times[0] <= period[1] and series.times[-1] >= period[0])


def _same_calendar(one: Clock, other: Clock) -> bool:
    return (one.dated, one.year) == (other.dated, other.year)


def _check_calendar(name: str, clock: Clock, record: Record) -> None:
    if not _same_calendar(clock, _clock(record)):
        raise InputError(
            f"The reference {name} and the record count time differently: in other calendars, or only one in dates. "
            "Give both dates of the same calendar."
        )


def _no_overlap(name: str, period: Period, record: Record) -> InputError:
    show = _clock(record).show
    theirs, own = (" to ".join(map(show, each)) for each in (period, _period(record)))
    return InputError(
        f"The reference {name} does not overlap the record in time: it runs from {theirs}, and the record from {own}. "
        "Give one that covers the gaps, and some months of the observations."
    )
