"""Draw docs/faults.png: python docs/draw_faults.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import ocean_gapfill as og

HOURS = np.arange(4000)
rng = np.random.default_rng(0)


def weather(memory=0.98):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(len(HOURS)))


def during(start, stop):
    return (start <= HOURS) & (stop > HOURS)


squall = during(1650, 1653)
sea = 14 + 0.4 * weather()
sea[during(1450, 1530)] = sea[1449]
series = {
    "wind_speed": ("m s-1", 7 + 1.5 * weather() + 10 * squall + 7 * during(1200, 1201)),
    "air_temperature": (
        "degree_C",
        13 + 0.6 * weather() - 4 * squall + during(1800, 1880) * rng.normal(0, 1, len(HOURS)),
    ),
    "sea_temperature": ("degree_C", sea + 2 * during(1080, 1160)),
    "salinity": ("1", 33 + 0.1 * weather() - 1.2 * during(1250, 1750) * ((HOURS - 1250) / 500) ** 2),
}
times = pd.date_range("2024-03-01", periods=len(HOURS), freq="h")
ds = xr.Dataset({name: ("time", x.round(2), {"units": units}) for name, (units, x) in series.items()}, {"time": times})
findings = og.find_faults(ds)

figure, panels = plt.subplots(len(series), sharex=True, figsize=(9, 5.5), layout="constrained")
for ax, name in zip(panels, series, strict=True):
    shown = ds[name].isel(time=slice(1000, 2000))
    ax.plot(shown.time, shown, color="#17405e", lw=0.8)
    ax.set_title(f"{name} ({ds[name].units})".removesuffix(" (1)"), loc="left", fontsize=9)
    ax.spines[["top", "right"]].set_visible(False)
    for finding in findings[findings["variable"] == name].itertuples():
        faulty = shown.sel(time=slice(finding.start, finding.end))
        ax.plot(faulty.time, faulty, ".", color="#d55e00", ms=3)
        ax.annotate(f"  {finding.kind}", (finding.end, float(faulty[-1])), color="#d55e00", va="center")
panels[0].annotate("  squall, kept", (times[1653], float(ds.wind_speed[1652])), va="top")
figure.savefig(Path(__file__).with_name("faults.png"), dpi=90)
