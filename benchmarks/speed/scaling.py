"""How the time grows with ten times the input. Each function gives rows of one table, and can be run alone."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import ocean_gapfill as og
from benchmarks.speed.measuring import cpu_seconds, profiler
from ocean_gapfill.simulation import simulate_array, simulate_buoy

HEADER = "work", "small input", "s", "ten times that, s", "ratio"
METHODS = "auto", *og.methods.METHODS


def rows(quick):
    count = 300 if quick else 10_000
    small, large = profiler(count, 5), profiler(10 * count, 5)
    for method in METHODS:
        yield _row(f"`{method}`, 5 series", f"{count:,} rows", partial(og.fill_gaps, method=method), small, large)
    yield _row("`find_faults`, 5 series", f"{count:,} rows", og.find_faults, small, large)


def series(quick):
    count, bins = (300, 3) if quick else (2_000, 20)
    yield _row(
        f"`auto`, {count:,} rows", f"{bins} series", og.fill_gaps, profiler(count, bins), profiler(count, 10 * bins)
    )


def gap(quick):
    """One series is out for the gap's length, beside a record of fixed size and four series that run on."""
    length = 100 if quick else 5_000

    def with_gap(length_of_gap):
        ds = profiler(2 * length + length_of_gap, 5)
        ds.u[length : length + length_of_gap, 2] = np.nan
        return ds

    small, large, size = with_gap(length), with_gap(10 * length), f"a gap of {length:,} rows"
    for method in METHODS:
        yield _row(f"`{method}`, 5 series", size, partial(og.fill_gaps, method=method, max_gap="36500D"), small, large)
    yield _row("`find_faults`, 5 series", size, og.find_faults, small, large)


def lone_gap(quick):
    """One series, which is nearly all one gap: here nothing but the gap's length counts."""
    length = 100 if quick else 20_000

    def with_gap(length_of_gap):
        ds = profiler(2000 + length_of_gap, 1)
        ds.u[1000:-1000] = np.nan
        return ds

    for method in ("auto", "ifbn", "bridge", "phaspasto"):
        fill = partial(og.fill_gaps, method=method, max_gap="36500D")
        yield _row(f"`{method}`, 1 series", f"a gap of {length:,} rows", fill, with_gap(length), with_gap(10 * length))


def files(quick):
    days = 30 if quick else 365
    buoy = simulate_buoy(seed=1, days=days)[1]
    paths = [Path(f"day{day:03}.nc") for day in range(days)]
    for day, path in enumerate(paths):
        buoy.isel(time=slice(24 * day, 24 * day + 24)).to_netcdf(path)
    few = paths[: days // 10]
    yield _row("`open_record`", f"{len(few)} daily files", lambda paths: og.open_record(*paths), few, paths)


def sites(quick):
    count, days = (2, 15) if quick else (10, 90)
    paths = [Path(f"site{site:03}.nc") for site in range(10 * count)]
    for path, (_, gappy) in zip(paths, simulate_array(len(paths), days=days), strict=True):
        gappy.to_netcdf(path)

    def fill_array(paths):
        outcomes = list(og.fill_array(paths, tempfile.mkdtemp(dir="."), workers=1))
        assert {outcome.status for outcome in outcomes} == {"filled"}, outcomes

    yield _row(f"`fill_array`, {days} days", f"{count} sites", fill_array, paths[:count], paths)


def _row(name, size, work, small, large):
    work(small)  # imports and compilation
    before, after = (cpu_seconds(partial(work, given)) for given in (small, large))
    return name, size, before, after, after / before


PARTS = [(HEADER, part) for part in (rows, series, gap, lone_gap, files, sites)]
