"""Store what a release writes, so that every later release can be held to reading it.

Run it with the release installed, and name the folder to fill: `python make_fixtures.py 0.1.0`. The folder `0.1.0`
was made with commit 1496310. All records are simulated.
"""

import sys
from pathlib import Path

import gsw
import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import ocean_gapfill as og
from ocean_gapfill.simulation import simulate_buoy

METHODS = "auto dynamic ifbn bridge phaspasto kriging lepot linear nearest spline pchip climatology ifbn,phaspasto"
ROWS = 480


def red_noise(rng, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(ROWS + 500))[500:]


def mooring():
    """A record with every kind of physics that a model stores: ties, sunlight, rain, a constant and two rates."""
    rng, hours = np.random.default_rng(0), np.arange(ROWS)
    east, north = 3 + 4 * red_noise(rng, 0.95), 4 * red_noise(rng, 0.95)
    temperature, salinity = 12 + red_noise(rng, 0.98), 34 + 0.2 * red_noise(rng, 0.98)
    sun = np.maximum(np.sin(2 * np.pi * (hours - 6) / 24), 0) * (600 + 100 * red_noise(rng, 0.9))
    density = gsw.rho_t_exact(gsw.SR_from_SP(salinity), temperature, 0)
    instruments = [
        {
            "u": (east, "eastward_wind", "m s-1"),
            "v": (north, "northward_wind", "m s-1"),
            "speed": (np.hypot(east, north), "wind_speed", "m s-1"),
        },
        {"temperature": (temperature, "sea_water_temperature", "degC")},
        {"salinity": (salinity, "sea_water_practical_salinity", "1")},
        {"density": (density, "sea_water_density", "kg m-3")},
        {"sunlight": (sun + rng.normal(0, 0.2, ROWS), "surface_downwelling_shortwave_flux_in_air", "W m-2")},
        {"rain": (3 * np.maximum(red_noise(rng, 0.6) - 0.8, 0), "rainfall_rate", "mm/hr")},
        {"level": (np.sin(hours / 9) + 0.5 * np.sin(hours / 23), "sea_surface_height_above_geoid", "m")},
        {"waves": (np.where(hours % 3, np.nan, 2 + 0.4 * red_noise(rng, 0.97)), "sea_surface_wave_mean_height", "m")},
        {"constant": (np.full(ROWS, 7.0), "sea_water_turbidity", "1")},
    ]
    ds = xr.Dataset(coords={"time": pd.date_range("2020-06-01", periods=ROWS, freq="h")})
    for variables in instruments:
        lost = np.zeros(ROWS, bool)
        for length in (1, 2, 6, 20):
            start = rng.integers(5, ROWS - 30)
            lost[start : start + length] = True
        for name, (values, standard_name, units) in variables.items():
            ds[name] = ("time", np.where(lost, np.nan, values), {"standard_name": standard_name, "units": units})
    return ds.assign_attrs(source="Simulated, not measured")


def store(folder, name, record, method):
    model = og.fit(record, method)
    model.save(folder / f"{name}.model.nc", overwrite=True)
    og.write_record(model.fill(record), folder / f"{name}.filled.nc", overwrite=True)


def main(folder):
    buoy = simulate_buoy(days=15)[1][["wind_speed", "wind_gust", "wind_direction", "wave_height"]]
    for name, record in {"buoy": buoy, "mooring": mooring()}.items():
        og.write_record(record, folder / f"{name}.nc", overwrite=True)
    for method in METHODS.split():
        store(folder, f"buoy.{method.replace(',', '+')}", og.open_record(folder / "buoy.nc"), method)
    store(folder, "mooring.auto", og.open_record(folder / "mooring.nc"), "auto")
    og.write_record(og.open_record(folder / "buoy.auto.filled.nc"), folder / "buoy.auto.filled.csv", overwrite=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
