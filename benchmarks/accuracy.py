"""The tables of docs/accuracy.md.

Run as `python -m benchmarks.accuracy [TABLE ...]`, with $OCEAN_GAPFILL_DATA naming the folder that holds `yardstick/`
and `provider-files/`. The peers need statsmodels, scikit-learn, LightGBM and UTide.
"""

import sys
import tempfile
import time
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.integrate import solve_ivp
from threadpoolctl import threadpool_limits

import ocean_gapfill as og
from benchmarks.data import DATA
from benchmarks.long_outages import cases as long_cases
from benchmarks.long_outages import peers as long_peers
from benchmarks.long_outages import score as long_score
from benchmarks.yardstick import peers, score
from benchmarks.yardstick.cases import RECORDS, cases, errors, is_direction
from ocean_gapfill.core.runs import runs
from ocean_gapfill.methods import Dynamic

FIGURES = "vs_linear vs_best_peer worst_case worst_variable coverage lowest_coverage band_vs_peer"
DRAWS = 100
VARIANTS = {
    "`auto`": "auto",
    "`dynamic`": "dynamic",
    "`dynamic`, not seeded by flows": Dynamic(seeded=False),
    "`dynamic`, no arcs between series": Dynamic(candidates=0),
    "`regression`": "regression",
    "`ifbn,phaspasto`": "ifbn,phaspasto",
}
# Records that played no part in the design: a file, its years, and its variables by instrument.
UNSEEN = {
    "ndbc_46035": ("provider-files/files/46035h1998.txt", None, "WD WSPD GST,WVHT APD,BAR,ATMP,WTMP"),
    "ndbc_42035": (
        "provider-files/files/NOAA_NDBC_42035_2008met.nc",
        None,
        "wdir wspd gust,sig_wvht apd,sea_level_pressure,air_temp,sea_temp",
    ),
    "buoy_62081": ("provider-files/files/NO_TS_MO_62081.nc", ("2014", "2015"), "WDIR WSPD,TEMP,AIRT,ATMP"),
    "tide_gauge": ("provider-files/files/seadatanet_tide_gauge.nc", None, "ASLVZZ01"),
    "tao_1990s": ("provider-files/files/met0n165e_dy.cdf", ("1993", "2000"), "WU_422 WV_423,AT_21,T_25,RH_910"),
    "papa_2020": (
        "yardstick/large/papa_2013_2023.nc",
        ("2020", "2020"),
        "air_temperature,sst,humidity,air_pressure,salinity,shortwave,longwave",
    ),
}


def fill(method="auto", **options):
    return partial(og.fill_gaps, method=method, max_gap="36500D", **options)


def show(header, rows):
    print("| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in row) + " |", flush=True)
    print()


def compared(filler, records=RECORDS, others=None):
    others = pd.read_csv(score.PEERS) if others is None else others
    return score.compare(score.measure(filler, records, ""), others)


def figures(table):
    by_case, mean = score.summarise(table), score.geometric_mean
    accuracy = [mean(by_case.vs_linear), mean(by_case.vs_best_peer), by_case.vs_best_peer.max(), table.vs_linear.max()]
    return [*accuracy, by_case.coverage.mean(), by_case.coverage.min(), mean(by_case.band_vs_peer)]


def by_record(table):
    by_case = score.summarise(table)
    rows = [[f"`{name}`", *part.droplevel(0).vs_best_peer[::-1]] for name, part in by_case.groupby("record")]
    show(["record", "scattered", "outages", "blackouts"], rows)


def yardstick():
    tables = [compared(fill(seed=seed)) for seed in range(3)]
    show(["seed", *FIGURES.split()], [[seed, *figures(table)] for seed, table in enumerate(tables)])
    by_record(tables[0])
    print(tables[0].vs_linear.nlargest(5).round(2).to_string(), end="\n\n")


def ablation():
    def row(name, method):
        table = compared(fill(method))
        return [name, *figures(table)[1:5], figures(table)[6], round(score.summarise(table).seconds.sum())]

    header = ["method", "vs_best_peer", "worst_case", "worst_variable", "coverage", "band_vs_peer", "seconds"]
    show(header, (row(*variant) for variant in VARIANTS.items()))


def unseen_record(path, years, instruments):
    """The file's accepted observations on a regular grid, in the form of the yardstick's records."""
    read = og.fill_gaps(og.open_record(DATA / path), "linear")
    ds = xr.Dataset()
    for instrument in instruments.split(","):
        for name in instrument.split():
            values = read[name].where(read[f"{name}_fill_flag"].isin([0, 4])).squeeze()
            (clock,) = (axis for axis in values.coords.values() if axis.dtype.kind == "M")
            values = values.mean([dim for dim in values.dims if dim not in clock.dims], keep_attrs=True)
            units = values.attrs.get("units", "")
            attrs = {"instrument": instrument, "units": "degree" if name.lower().startswith("wd") else units}
            attrs |= {key: values.attrs[key] for key in ("standard_name", "long_name") if key in values.attrs}
            ds[name] = xr.DataArray(values.values, {"time": clock.dt.round("min").values}, attrs=attrs)
    return ds.sel(time=slice(*years)) if years else ds


@contextmanager
def unseen_folder():
    with tempfile.TemporaryDirectory() as folder:
        for name, source in UNSEEN.items():
            record = unseen_record(*source).assign_attrs(kind="alone")
            if name == "tide_gauge":  # the name by which the peers know to run UTide
                record = record.rename({source[2]: "sea_level"})
            record.to_netcdf(Path(folder, f"{name}.nc"))
        yield Path(folder)


def suits(peer, case):
    return "utide" not in peer or "sea_level" in case.truth


def unseen():
    with unseen_folder() as folder:
        names = ("linear", "pchip", "seasonal_linear", "iterative", "dynamic_factor", "utide")
        pairs = [(case, peer) for case in cases(folder) for peer in names if suits(peer, case)]
        others = [errors(case, peers.run(peer, case.gappy)).assign(peer=peer) for case, peer in pairs]
        table = compared(fill(), folder, pd.concat(others))
    show(FIGURES.split(), [figures(table)])
    by_record(table)
    print(table.vs_linear.nlargest(5).round(2).to_string(), end="\n\n")


def unseen_outages():
    with unseen_folder() as folder:
        chosen = list(long_cases.cases(folder))
    others = []
    for peer in long_peers.PEERS:
        results = ((case, long_peers.run(peer, case.gappy)) for case in chosen if suits(peer, case))
        others.append(long_cases.pooled_errors(results).reset_index().assign(peer=peer))
    start = time.process_time()
    ours = long_cases.pooled_errors((case, long_score.fill(case.gappy)) for case in chosen)
    long_score.report(long_score.compare(ours, pd.concat(others)), time.process_time() - start)


def kinds():
    """Simulated series on which the network is not at its best: error over that of `dynamic` alone."""

    def lorenz(rng):
        def rates(_, s):
            return 10 * (s[1] - s[0]), 28 * s[0] - s[1] - s[0] * s[2], s[0] * s[1] - 8 / 3 * s[2]

        start = rng.normal([-8, 8, 27])
        return solve_ivp(rates, (0, 21), start, t_eval=0.05 * np.arange(401), rtol=1e-9).y[0], np.arange(401) % 2 == 1

    def walk(rng, rows=60):
        return np.cumsum(rng.normal(size=rows)), np.arange(rows) % 15 > 10

    def drifting(rng):
        return np.cumsum(np.cumsum(0.002 * rng.normal(size=1500)) + 0.1 * rng.normal(size=1500)), (
            np.arange(1500) % 300 > 240
        )

    def error(make, method):
        logs = []
        for seed in range(20):
            values, hidden = make(np.random.default_rng(seed))
            hidden[-1] = False
            ds = xr.Dataset({"x": ("time", np.where(hidden, np.nan, values))}, {"time": np.arange(len(values))})
            logs.append(np.log(np.mean((og.fill_gaps(ds, method, max_gap=1e9).x.values - values)[hidden] ** 2)) / 2)
        return np.exp(np.mean(logs))

    series = {"Lorenz x, every other value missing": lorenz, "random walk of 60 steps": walk, "drift": drifting}
    methods = ("auto", "dynamic,bridge", "dynamic,kriging", "linear", "spline")
    rows = [
        [name, *np.divide([error(make, m) for m in methods], error(make, "dynamic"))] for name, make in series.items()
    ]
    show(["series", *(f"`{method}`" for method in methods)], rows)


def draws():
    """How often the 95% interval of a hidden run's mean, from its draws, holds its true mean."""

    def row(scenario, chosen):
        hits, roughness = [], []
        for case in chosen:
            settings = og.Settings(predictors=long_cases.references(case.gappy))
            filled = fill(n_samples=DRAWS, settings=settings)(case.gappy)
            for name in (name for name in case.truth if not is_direction(case.truth[name])):
                truth, given = (ds[name].values.reshape(len(ds.time), -1).T for ds in (case.truth, case.gappy))
                samples = (
                    filled[f"{name}_samples"].transpose(..., "sample", "time").values.reshape(len(truth), DRAWS, -1)
                )
                for true, hidden, drawn in zip(truth, np.isnan(given) & ~np.isnan(truth), samples, strict=True):
                    for start, stop in zip(*runs(hidden), strict=True):
                        low, high = np.quantile(drawn[:, start:stop].mean(axis=1), [0.025, 0.975])
                        hits.append(low <= true[start:stop].mean() <= high)
                    inner = hidden[1:] & hidden[:-1]
                    roughness.append(np.diff(drawn)[:, inner].std() / np.diff(true)[inner].std())
        return [scenario, len(hits), float(np.mean(hits)), float(np.median(roughness))]

    scenarios = {"days to weeks": cases(RECORDS, "outages"), "months": long_cases.cases(only="/0")}
    show(["gaps", "runs", "means covered", "step size over the true"], (row(*each) for each in scenarios.items()))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (yardstick, unseen, unseen_outages, ablation, kinds, draws)}
    warnings.simplefilter("ignore", UserWarning)  # the peers' own
    with threadpool_limits(1):
        for chosen in sys.argv[1:] or tables:
            tables[chosen]()
