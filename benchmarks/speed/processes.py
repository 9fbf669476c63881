"""What only a whole process shows: start-up, compilation, peak memory and parallel work."""

import sys
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.data import DATA
from benchmarks.speed.measuring import COMMAND, peak_bytes, profiler, wall_seconds
from ocean_gapfill.simulation import simulate_buoy

FILL = (*COMMAND, "fill", "--overwrite")
MEMORY_HEADER = "`fill` of", "peak memory, GB"


def start(quick):
    record = DATA / "yardstick" / "records" / "tao_0n165e_2017.nc"
    if not record.exists():
        profiler(730, 6, "D").to_netcdf(record := Path("simulated_two_years.nc"))
    commands = {
        '`python -c "import xarray, netCDF4, scipy.linalg"`': (
            sys.executable,
            "-c",
            "import xarray, netCDF4, scipy.linalg",
        ),
        "`ocean-gapfill --help`": (*COMMAND, "--help"),
        f"`fill {record.name}`, later runs": (*FILL, record, "-o", "filled.nc"),
    }
    cache = {"NUMBA_CACHE_DIR": str(Path("cache").absolute())}
    first = wall_seconds(*FILL, record, "-o", "filled.nc", **cache)
    rounds = [[wall_seconds(*command, **cache) for command in commands.values()] for _ in range(1 if quick else 5)]
    seconds = [median(column) for column in zip(*rounds, strict=True)]
    for name, taken in zip([*commands, "the same, first run, with compilation"], [*seconds, first], strict=True):
        yield name, taken, taken / seconds[0]


def memory(quick):
    papa = DATA / "yardstick" / "large" / "papa_2013_2023.nc"
    rows = 20_000 if quick else 2_000_000
    profiler(rows, 10, "10min").to_netcdf("long.nc")
    if papa.exists() and not quick:
        yield f"`{papa.name}`", peak_bytes(*FILL, papa, "-o", "filled.nc") / 1e9
    yield f"{rows:,} simulated rows of 10 series", peak_bytes(*FILL, "long.nc", "-o", "filled.nc") / 1e9


def silence(quick):
    days = 1 if quick else 104
    bursts = profiler(2000, 1, "s")
    pause = np.where(np.arange(2000) < 1000, 0, days).astype("timedelta64[D]")
    bursts.assign_coords(time=bursts.time + pause).to_netcdf("bursts.nc")
    peak = peak_bytes(*FILL, "bursts.nc", "-o", "filled.nc", "--max-gap", "1h")
    yield f"2,000 readings at 1 s, around a gap of {days} days that is left empty", peak / 1e9


def each(quick):
    count, days = (4, 10) if quick else (100, 120)
    records = [f"buoy_{seed}.nc" for seed in range(count)]
    for seed, record in enumerate(records):
        simulate_buoy(seed, days)[1].to_netcdf(record)
    wall_seconds(*FILL, records[0], "-o", "compiled.nc")
    serial, parallel = (
        wall_seconds(*FILL, *records, "--each", "--workers", workers, "-o", "filled") for workers in "12"
    )
    yield f"{count} simulated buoys of {days} days, cluster start included", serial, parallel, parallel / serial


PARTS = [
    (("command", "wall time, s", "over the bare imports"), start),
    (MEMORY_HEADER, memory),
    (MEMORY_HEADER, silence),
    (("`fill --each`", "one process, s", "two workers, s", "ratio"), each),
]
