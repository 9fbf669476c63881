"""Inputs and clocks that the speed tables share."""

import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

COMMAND = (sys.executable, "-m", "ocean_gapfill")

# A child starts with its parent's peak memory, so a small process stands between this one and the one measured.
_METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def cpu_seconds(work, repeats=3, patience=1.0):
    """The least of a few runs, or of fewer where they take long."""
    seconds = []
    while len(seconds) < repeats and sum(seconds) < patience:
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def wall_seconds(*command, **environment):
    start = time.perf_counter()
    output_of(*command, env=os.environ | environment)
    return time.perf_counter() - start


def peak_bytes(*command):
    return int(output_of(sys.executable, "-c", _METER, *command))


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode:
        raise RuntimeError(f"{command} failed:\n{result.stderr}")
    return result.stdout


def profiler(rows, bins, step="h", seed=0):
    """A simulated current profiler: tide and eddies that are smooth in depth, with about 17% missing.

    Cells drop out singly, each bin has outages of its own, and now and then the whole instrument is silent.
    """
    rng = np.random.default_rng(seed)
    times = pd.date_range("2000-01-01", periods=rows, freq=step)
    hours = ((times - times[0]) / pd.Timedelta("1h")).to_numpy()[:, None]
    eddies = lfilter([0.3], [1, -0.95], lfilter([0.44], [1, -0.9], rng.standard_normal((rows, bins)), axis=1), axis=0)
    tide = np.cos(2 * np.pi * hours / 12.42 + np.arange(bins) / 30)
    values = 0.2 * (eddies + tide) + 0.01 * rng.standard_normal((rows, bins))
    values[rng.random((rows, bins)) < 0.05] = np.nan
    for column, share in [(slice(None), 0.03), *((column, 0.1) for column in range(bins))]:
        for start in rng.integers(1, rows, max(1, round(share * rows / 28))):  # the mean length is 28
            values[start : start + round(3 * 33 ** rng.random()), column] = np.nan
    attrs = {"standard_name": "eastward_sea_water_velocity", "units": "m s-1"}
    return xr.Dataset({"u": (("time", "depth"), values, attrs)}, {"time": times, "depth": 4.0 * np.arange(1, bins + 1)})
