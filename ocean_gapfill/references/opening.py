"""Read references for one record."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.inputs import Data
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.progress import track
from ocean_gapfill.files import open_record
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.reference_use import ReferenceUse
from ocean_gapfill.references.derived import in_station_terms, with_derived
from ocean_gapfill.references.grids import GridFile
from ocean_gapfill.references.informing import References
from ocean_gapfill.references.positions import Position, position_of
from ocean_gapfill.references.products import Station, products_of
from ocean_gapfill.references.series import Origin, OutsideSeries, observations_of
from ocean_gapfill.references.sites import Period, SiteFile, sites_of
from ocean_gapfill.references.sources import damaged, listed, sorted_sources

Source = str | os.PathLike[str] | Data
Given = Source | Sequence[Source] | References | None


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
    if not (given := listed(references)):
        return References()
    if uses is not None and not any(use.variable for use in uses):
        if not uses:
            raise InputError("The model was fitted without references, so it can use none. Fit it again with them.")
        return References()  # none of them helped
    station = _station(record)
    points = None if uses is None else _points(uses)
    reading = Settings(day_first=record.settings.day_first)  # the rest speaks of the record's own variables
    with ExitStack() as stack:
        sources = sorted_sources(given, stack)
        offers = [*_grid_offers(sources.grids, record, station, points)]
    for origin, data in _stations(sources.station_files, sources.station_data, reading):
        offers.append((origin, _station_offer(origin, data, record, reading)))

    origins: dict[str, Origin] = {}
    offered: list[OutsideSeries] = []
    for number, (origin, series) in enumerate(offers, start=1):
        name = f"{origin.reference} ({number})" if origin.reference in origins else origin.reference
        origins[name] = origin._replace(reference=name)
        offered += [replace(each, origin=each.origin._replace(reference=name)) for each in series]
    return References(tuple(origins.values()), tuple(offered), station.position)


def as_neighbours(neighbours: Sequence[tuple[Origin, Record]], record: Record) -> References:
    """What the other sites of an array offer. One that shares no time with the record offers nothing."""
    offered = [
        each
        for origin, neighbour in neighbours
        for each in with_derived(observations_of(neighbour, origin))
        if _same_calendar(each.clock, _clock(record)) and _overlaps(each, _period(record))
    ]
    origins = tuple(origin for origin, _ in neighbours)
    return References(origins, tuple(offered), position_of(record.dataset, record.settings))


def _station(record: Record) -> Station:
    depths = {series.depth for panel in record.panels for series in panel.series}
    below_surface = sorted(depth for depth in depths if depth is not None and depth >= 0)
    return Station(position_of(record.dataset, record.settings), _period(record), tuple(below_surface))


def _points(uses: Sequence[ReferenceUse]) -> list[Position]:
    placed = [(use.latitude, use.longitude) for use in uses if use.kind == "grid"]
    return [Position(north, east) for north, east in dict.fromkeys(placed) if north is not None and east is not None]


def _grid_offers(
    files: Sequence[GridFile], record: Record, station: Station, points: Sequence[Position] | None
) -> Iterator[tuple[Origin, list[OutsideSeries]]]:
    for file in files:
        _check_calendar(file.name, file.clock, record)
    for product in products_of(files, station, points):
        if not product.overlaps:
            raise _no_overlap(product.name, product.period, record)
        try:
            at_points = list(product.read(station, points))
        except (OSError, RuntimeError) as error:
            raise damaged(product.name) from error
        offered = []
        with _naming(product.name):
            for point, ds in track(at_points, f"Reading {product.name}"):
                observed = observations_of(read_record(in_station_terms(ds)), Origin(product.name, "grid", point))
                offered += with_derived(observed)
        yield Origin(product.name, "grid"), offered


def _stations(paths: Sequence[Path], data: dict[str, Data], reading: Settings) -> Iterator[tuple[Origin, Data]]:
    """The record of each station. One may come as many files."""
    opened = {path: open_record(path, settings=reading) for path in paths}
    files = {path: SiteFile.of(path, ds, reading) for path, ds in opened.items()}
    for site in sites_of(list(files.values())):
        first = files[site.paths[0]]
        ds = opened[first.path] if len(site.paths) == 1 else open_record(*site.paths, settings=reading)
        yield Origin(first.station or first.path.name, "station", site.position, first.station or ""), ds
    for name, each in data.items():
        with _naming(name):
            file = SiteFile.of(Path(name), read_record(each, reading).dataset, reading)
        yield Origin(file.station or name, "station", file.position, file.station or ""), each


def _station_offer(origin: Origin, data: Data, record: Record, reading: Settings) -> list[OutsideSeries]:
    with _naming(origin.reference):
        reference = read_record(in_station_terms(data) if isinstance(data, xr.Dataset) else data, reading)
    _check_calendar(origin.reference, _clock(reference), record)
    observed = observations_of(reference, origin)
    offered = [each for each in observed if _overlaps(each, _period(record))]
    if observed and not offered:
        period = min(each.times[0] for each in observed), max(each.times[-1] for each in observed)
        raise _no_overlap(origin.reference, period, record)
    return with_derived(offered)


@contextmanager
def _naming(reference: str) -> Iterator[None]:
    """A fault in a reference must not pass for one in the record."""
    try:
        yield
    except InputError as error:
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
