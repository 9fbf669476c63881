"""Draw docs/causes.png, from the simulated buoy and a simulated array: python docs/draw_causes.py"""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import pyplot
from scipy.signal import lfilter

import ocean_gapfill as og
from ocean_gapfill.simulation import simulate_buoy

# Each site's position, and the days that a wave in the thermocline takes to reach it from the one before
SITES = {"A": (0.0, 165.0, 0), "B": (2.0, -175.0, 9), "C": (-2.0, -160.0, 7), "D": (0.0, -140.0, 9)}

rng, time = np.random.default_rng(0), pd.date_range("2010", periods=3000)
array, depth = {}, np.zeros(len(time))
for name, (latitude, longitude, days) in SITES.items():
    depth = lfilter([1], [1, -0.7], rng.normal(size=len(time)) + 0.25 * np.roll(depth, days))
    place = {"time": time, "latitude": latitude, "longitude": longitude}
    array[name] = xr.Dataset({"thermocline_depth": ("time", 150 + 10 * depth)}, place)

figure, (left, right) = pyplot.subplots(1, 2, figsize=(11.5, 4.6), layout="constrained")
og.plot.graph(og.causal_graph(simulate_buoy()[1]), ax=left).set_title("Simulated buoy", loc="left")
og.plot.sites(og.causal_graph(array), ax=right).set_title("Simulated array", loc="left")
figure.savefig(Path(__file__).with_name("causes.png"), dpi=120)
