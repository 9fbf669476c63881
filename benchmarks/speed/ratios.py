"""Pairs of like work, timed in one run. Each function is one row of a table, and can be run alone."""

import os
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import ocean_gapfill as og
from benchmarks.data import DATA, records_in
from benchmarks.faults import cases as fault_cases
from benchmarks.long_outages import cases as outage_cases
from benchmarks.long_outages import peers as outage_peers
from benchmarks.long_outages.score import fill as fill_outages
from benchmarks.speed.measuring import COMMAND, cpu_seconds, output_of, wall_seconds
from benchmarks.yardstick import cases as yardstick_cases
from benchmarks.yardstick import peers as yardstick_peers
from ocean_gapfill.simulation import simulate_buoy

HEADER = "work", "s", "compared with", "s", "ratio"

# SaQC brings many packages with it, so it may live in another environment, beside this package's dependencies.
SAQC_PYTHON = os.environ.get("SAQC_PYTHON", sys.executable)
_SAQC = """
import sys, time, warnings
from benchmarks.faults import cases, peers
warnings.simplefilter("ignore")
records = [ds for _, ds in cases.clean_records(cases.CLEAN, sys.argv[1])]
peers.run(peers.saqc, records[0].isel(time=slice(500)))
start = time.process_time()
for ds in records:
    peers.run(peers.saqc, ds)
print(time.process_time() - start)
"""


def yardstick(quick):
    records = [case.gappy for case in yardstick_cases.cases(only="2017/outages" if quick else "")]
    ours = partial(og.fill_gaps, max_gap="36500D")
    theirs, ours = _in_turn(records, partial(yardstick_peers.run, "dynamic_factor"), ours)
    yield _row("statsmodels' `DynamicFactorMQ` on the short gaps", theirs, "the default fill", ours)


def long_outages(quick):
    records = [case.gappy for case in outage_cases.cases(only="chesapeake/0" if quick else "")]
    theirs, ours = _in_turn(records, partial(outage_peers.run, "regression"), fill_outages)
    yield _row("scikit-learn's ridge regression on the long outages", theirs, "the default fill", ours)


def faults(quick):
    only = "2017" if quick else ""
    records = [ds for _, ds in fault_cases.clean_records(fault_cases.CLEAN, only)]
    (ours,) = _in_turn(records, og.find_faults)
    theirs = float(output_of(SAQC_PYTHON, "-c", _SAQC, only, cwd=Path(__file__).parents[2]))
    yield _row("`find_faults` on the records without faults", ours, "SaQC", theirs)


def report(quick):
    (record,) = (path for path in records_in(yardstick_cases.RECORDS) if path.stem == "ndbc_44014")
    fill = (*COMMAND, "fill", record, "-o", "filled.nc", "--overwrite")
    commands = ((*fill, "--report", "report.html"), fill)
    wall_seconds(*commands[0])  # compilation, and the cache of fonts
    with_report, without = (min(wall_seconds(*each) for _ in range(1 if quick else 3)) for each in commands)
    yield _row("`fill --report` of NDBC 44014, as a process", with_report, "`fill`", without)


def merged(quick):
    def open_and_fill(*paths):
        return lambda: og.fill_gaps(og.open_record(*paths))

    folder = DATA / "provider-files" / "files"
    one, six = open_and_fill(folder / "met0n165e_dy.cdf"), open_and_fill(*sorted(folder.glob("*0n165e_dy.cdf")))
    one()
    yield _row("opening and filling a TAO buoy's six files", cpu_seconds(six), "its weather file", cpu_seconds(one))


def upsample(quick):
    ds = _nine_series(days=10 if quick else 120)
    name = next(iter(ds))
    og.upsample(ds[name][:100])
    among_nine = cpu_seconds(partial(og.upsample, ds, variables=[name]))
    alone = cpu_seconds(partial(og.upsample, ds[name]))
    yield _row("`upsample` of one variable of nine", among_nine, "that variable alone", alone)


def variables(quick):
    ds = _nine_series(days=10 if quick else 730)
    og.fill_gaps(ds)
    one = cpu_seconds(partial(og.fill_gaps, ds, variables=[next(iter(ds))]))
    yield _row("`fill_gaps` of one variable of nine", one, "all nine", cpu_seconds(partial(og.fill_gaps, ds)))


def _nine_series(days):
    buoy = simulate_buoy(seed=1, days=days)[1]
    columns = np.hstack([variable.values.reshape(len(variable), -1) for variable in buoy.values()]).T
    return xr.Dataset({f"x{number}": ("time", columns[number]) for number in range(9)}, {"time": buoy.time})


def _in_turn(records, *tools):
    """Each tool's CPU seconds over all records. They take turns, so that a busy spell slows them alike."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for tool in tools:
            tool(records[0])  # imports and compilation
        seconds = [[cpu_seconds(partial(tool, ds), repeats=1) for tool in tools] for ds in records]
    return np.sum(seconds, axis=0)


def _row(first, first_seconds, second, second_seconds):
    return first, first_seconds, second, second_seconds, first_seconds / second_seconds


PARTS = [(HEADER, part) for part in (yardstick, long_outages, faults, report, merged, upsample, variables)]
