"""Draw docs/draws.png from the simulated buoy: python docs/draw_draws.py"""

from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.dates import ConciseDateFormatter

import ocean_gapfill as og
from ocean_gapfill.plot.style import legend_above
from ocean_gapfill.simulation import simulate_buoy

truth, _ = simulate_buoy(days=240)
lost = slice(2400, 2880)  # twenty days in which the whole buoy is silent
shown = slice(lost.start - 200, lost.stop + 200)
gappy = truth[["wind_speed", "wave_height"]].copy(deep=True)
for variable in gappy.values():
    variable[lost] = np.nan
filled = og.fill_gaps(gappy, n_samples=3)

figure, ax = pyplot.subplots(figsize=(9, 3), layout="constrained")
draws = filled.wave_height_samples.transpose("time", "sample")[lost]
ax.plot(draws.time, draws, color="#9ec5e8", lw=0.8)[0].set_label("three draws")
ax.plot(truth.time[lost], truth.wave_height[lost], color="black", lw=0.9, ls=":", label="truth")
ax.plot(filled.time[lost], filled.wave_height[lost], color="#d55e00", lw=2, label="estimate")
ax.plot(gappy.time[shown], gappy.wave_height[shown], color="black", lw=1, label="observed")
ax.set_ylabel("simulated wave height (m)")
ax.margins(x=0)
ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
ax.spines[["top", "right"]].set_visible(False)
legend_above(ax)
figure.savefig(Path(__file__).with_name("draws.png"), dpi=130)
