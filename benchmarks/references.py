"""Filling from outside the file: references as grids, arrays as files, real ERA5, and what both cost.

usage: python -m benchmarks.references [grids] [arrays] [nain] [decoys] [memory] [sites] [--only TEXT]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import ocean_gapfill as og
from benchmarks.data import DATA
from benchmarks.long_outages.cases import RECORDS, cases, pooled_errors, references
from benchmarks.long_outages.score import fill as fill_directly
from benchmarks.yardstick.score import geometric_mean
from ocean_gapfill.record import read_record
from ocean_gapfill.references import open_references
from ocean_gapfill.simulation import simulate_array, simulate_buoy, with_silence

EVERY_GAP = "36500D"
MEMORY_CAP = 2_000_000_000  # bytes of address space


def grids(folder, only):
    """Each product's real series, at one point of a simulated grid, against the same series given in the record."""

    def from_grid(gappy):
        names = references(gappy)
        grid_around(gappy, names).to_netcdf(folder / "grid.nc")
        return og.fill_gaps(gappy.drop_vars(names), references=[folder / "grid.nc"], max_gap=EVERY_GAP)

    return side_by_side("reference", only, from_grid)


def grid_around(record, names):
    """7 x 7 points. The nearest are land, and the real series lies two cells out, among noisy and unrelated ones."""
    rng, fields = np.random.default_rng(0), {}
    for name in names:
        series = record[name].dropna("time")
        field = np.empty((len(series), 7, 7), np.float32)
        for row, column in np.ndindex(7, 7):
            unrelated = np.roll(series.values, rng.integers(len(series) // 8, 7 * len(series) // 8))
            share = rng.choice([0.3, 0.6, 1.0])
            field[:, row, column] = (1 - share) * series.values + share * unrelated
        field[:, 2, 1] = series.values
        field[:, :, 3:] = np.nan
        fields[name] = xr.DataArray(field, {"time": series.time}, ("time", "lat", "lon"), attrs=series.attrs)
    offsets = 0.25 * np.arange(-3, 4)
    latitude, longitude = float(record.latitude) - offsets, (float(record.longitude) + offsets) % 360
    return xr.Dataset(fields).assign_coords(lat=latitude, lon=longitude)


def arrays(folder, only):
    """Each real array as one file a station, against the same array as one Dataset."""

    def from_files(gappy):
        paths = [folder / f"station{number}.nc" for number in range(gappy.sizes["station"])]
        for number, path in enumerate(paths):
            gappy.isel(station=number).to_netcdf(path)
        outcomes = og.fill_array(paths, folder / "filled", workers=1, overwrite=True, max_gap=EVERY_GAP)
        assert [outcome.status for outcome in outcomes] == ["filled"] * len(paths), outcomes
        results = [xr.load_dataset(outcome.output).reset_coords(drop=True) for outcome in outcomes]
        return xr.concat([each.reindex(time=gappy.time) for each in results], "station", data_vars="all")

    return side_by_side("array", only, from_files)


def side_by_side(kind, only, fill):
    kinds = {path.stem: xr.open_dataset(path).attrs["kind"] for path in RECORDS.glob("*.nc")}
    chosen = [case for case in cases(only=only) if kinds[case.record] == kind]
    ours = pooled_errors((case, fill(case.gappy)) for case in chosen)
    direct = pooled_errors((case, fill_directly(case.gappy)) for case in chosen)
    table = pd.DataFrame(
        {"rmse_ratio": ours.rmse / direct.rmse, "coverage": ours.coverage, "coverage_direct": direct.coverage}
    )
    return table.groupby("record").agg({"rmse_ratio": geometric_mean, "coverage": "mean", "coverage_direct": "mean"})


def nain(folder, only):
    """A real tide gauge, with each April and March hidden in turn, filled with and without real ERA5."""
    gauge = og.open_record(DATA / "references" / "nain_sea_level.csv")
    (time_name,) = gauge.SLEV.dims
    months = gauge[time_name].dt.strftime("%Y-%m")
    options = {"settings": og.Settings(latitude=56.55, longitude=-61.68), "max_gap": "40D"}
    with xr.open_dataset(DATA / "references" / "era5_nain.nc") as era5:
        given = {"alone": None, "wind": era5[["u10", "v10"]].load(), "all_of_era5": era5.load()}
    rows = {}
    for month in (f"{year}-{month:02}" for year in (2018, 2019, 2020) for month in (3, 4)):
        hidden = (months == month) & gauge.SLEV.notnull()
        if only in month and hidden.any():
            gappy, truth = gauge.where(~hidden), gauge.SLEV[hidden]
            fills = {name: og.fill_gaps(gappy, references=each, **options) for name, each in given.items()}
            rows[month] = {name: float(np.sqrt(((ds.SLEV - truth) ** 2).mean())) for name, ds in fills.items()}
    table = pd.DataFrame(rows).T
    table.loc["all"] = np.sqrt((table**2).mean())
    return table.assign(gain_of_wind=1 - table.wind / table.alone)


def decoys(folder, only):
    """A simulated buoy, and a grid of 100 series that wander as it does and have nothing to do with it."""
    taken = 0
    for seed in range(20):
        truth, gappy = simulate_buoy(seed)
        memory = np.exp(-1 / np.array([6, 24, 100, 500]))
        noise = np.random.default_rng(seed).normal(size=(4, gappy.sizes["time"], 5, 5))
        fields = {f"field{i}": lfilter([1], [1, -memory[i]], noise[i], axis=0) for i in range(4)}
        offsets = 0.25 * np.arange(-2, 3)
        coords = {"time": truth.time, "lat": 45 + offsets, "lon": -30 + offsets}
        grid = xr.Dataset({name: (tuple(coords), field) for name, field in fields.items()}, coords)
        record = read_record(with_silence(gappy, 900, 1400))
        taken += len(open_references(grid, record).inform(record.panels[0]).series) - len(record.panels[0].series)
    return pd.DataFrame({"series_filled": 20 * 9, "decoys_offered_to_each": 100, "taken": taken}, ["20 buoys"])


def memory(folder, only):
    """The command, with its address space capped, on a simulated global grid. Unwritten parts take no disk."""
    truth, gappy = simulate_buoy(days=210)
    with_silence(gappy, 2000, 3000)[["wave_height"]].to_netcdf(folder / "buoy.nc")
    with netCDF4.Dataset(folder / "global.nc", "w") as file:
        axes = {"time": np.arange(truth.sizes["time"]), "latitude": np.linspace(90, -90, 721)}
        for name, values in (axes | {"longitude": np.arange(1440) / 4}).items():
            file.createDimension(name, len(values))
            file.createVariable(name, float, name)[:] = values
        file["time"].units = "hours since 2024-03-01"
        waves = file.createVariable("swh", "f4", tuple(file.dimensions), contiguous=True, fill_value=False)
        noise = np.random.default_rng(0).normal(0, 0.1, (truth.sizes["time"], 1, 3))
        waves[:, 180:181, 1319:1322] = truth.wave_height.values[:, None, None] + noise
        waves[-1, -1, -1] = 0
    line = [sys.executable, "-m", "ocean_gapfill", "fill", "buoy.nc", "--reference", "global.nc", "-o", "filled.nc"]
    start = time.perf_counter()
    process = subprocess.Popen(
        line, cwd=folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    row = {
        "grid_gb": (folder / "global.nc").stat().st_size / 1e9,
        "cap_gb": MEMORY_CAP / 1e9,
        "peak_gb": usage.ru_maxrss / 1e6,
        "seconds": time.perf_counter() - start,
        "gain": og.references_used(xr.load_dataset(folder / "filled.nc")).gain.max(),
    }
    return pd.DataFrame(row, ["fill --reference"])


def sites(folder, only):
    """CPU time of `fill_array` in one process, on simulated moorings."""
    paths = [folder / f"mooring{number:03}.nc" for number in range(100)]
    for path, (_, gappy) in zip(paths, simulate_array(100), strict=True):
        gappy.to_netcdf(path)
    seconds = {}
    for count in (2, 10, 100):  # the first pays for the imports
        start = time.process_time()
        outcomes = og.fill_array(paths[:count], folder / f"filled{count}", workers=1)
        seconds[count] = time.process_time() - start
        assert [outcome.status for outcome in outcomes] == ["filled"] * count
    return pd.DataFrame({"10": seconds[10], "100": seconds[100], "ratio": seconds[100] / seconds[10]}, ["seconds"])


def main():
    parts = {part.__name__: part for part in (grids, arrays, nain, decoys, memory, sites)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}; all by default")
    parser.add_argument("--only", default="", help='part of a "record/repeat" name, or of a month at Nain')
    args = parser.parse_args()
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            print(parts[name].__doc__, parts[name](Path(folder), args.only).round(3).to_string(), "", sep="\n")


if __name__ == "__main__":
    main()
