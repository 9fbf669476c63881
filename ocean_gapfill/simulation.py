"""A simulated buoy, reanalysis and array whose truth is known, for the demo, the notebooks and the tests."""

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.fill_flags import ESTIMATED
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.validation.criteria import band_offsets, errors

DEPTHS = np.array([1.0, 10.0, 25.0])
HOURS_BETWEEN_STORMS = 15 * 24
M2_HOURS = 12.4206
HOURS_BETWEEN_SITES, NEIGHBOURS_CORRELATION = 2, 0.95  # of the weather that travels along an array

# name: standard name, units, instrument, standard deviation of a reading
SENSORS = {
    "air_pressure": ("air_pressure_at_mean_sea_level", "hPa", "barometer", 0.1),
    "wind_speed": ("wind_speed", "m s-1", "anemometer", 0.0),
    "wind_gust": ("wind_speed_of_gust", "m s-1", "anemometer", 0.0),
    "wind_direction": ("wind_from_direction", "degree", "anemometer", 0.0),
    "wave_height": ("sea_surface_wave_significant_height", "m", "accelerometer", 0.04),
    "air_temperature": ("air_temperature", "degree_Celsius", "thermometer", 0.05),
    "sea_temperature": ("sea_water_temperature", "degree_Celsius", "thermistors", 0.01),
}


def simulate_buoy(seed: int = 0, days: int = 90) -> tuple[xr.Dataset, xr.Dataset]:
    """An hourly mid-latitude buoy, as `(truth, gappy)`.

    Pressure drives the wind; the wind raises waves, carries heat and mixes the sea; the air warms the sea. There
    are annual, daily and tidal cycles, and storms. Each instrument has its own dropouts and outages, and the whole
    buoy falls silent now and then. The first and last rows are complete.

    Parameters
    ----------
    seed
        Fixes the weather and the gaps.
    days
        The record's length, from 1 March 2024.

    Returns
    -------
    The complete record, and the same with gaps.

    Examples
    --------
    >>> truth, gappy = simulate_buoy(days=10)
    >>> dict(gappy.sizes)
    {'time': 240, 'depth': 3}
    """
    if days < 2:
        raise InputError(f"A simulated buoy needs at least 2 days, not {days}.")
    rng = np.random.default_rng(seed)
    hours = np.arange(days * 24, dtype=float)
    weather = _weather(hours, rng)
    truth = _readings(weather | _sea(hours, weather, rng), rng)
    truth.attrs = {
        "title": "Simulated buoy",
        "source": f"Simulated, not measured: ocean_gapfill.simulation.simulate_buoy(seed={seed}, days={days})",
        "Conventions": "CF-1.8",
    }
    return truth, _with_outages(truth, rng)


def simulate_reanalysis(truth: xr.Dataset, seed: int = 0) -> xr.Dataset:
    """A small grid around a simulated buoy, laid out as ERA5 is, that knows its weather as imperfectly as a model does.

    It is three-hourly and in other units. It is smooth and biased, its waves are too low, its errors grow with the
    distance from the buoy, and its north-eastern corner is land.

    Parameters
    ----------
    truth
        The complete record from `simulate_buoy`.
    seed
        Fixes the model's errors.

    Returns
    -------
    The variables `u10`, `v10`, `msl`, `t2m`, `sst` and `swh` on 4 × 4 points.

    Examples
    --------
    >>> dict(simulate_reanalysis(simulate_buoy(days=10)[0]).sizes)
    {'valid_time': 80, 'latitude': 4, 'longitude': 4}
    """
    rng, count = np.random.default_rng([seed, 1]), truth.sizes["time"]
    bearing, speed = np.radians(truth.wind_direction.values), truth.wind_speed.values
    # name: what the model would give if it were only biased, the size of its error, and its units
    fields = {
        "u10": (-0.9 * speed * np.sin(bearing), 0.8, "m s**-1"),
        "v10": (-0.9 * speed * np.cos(bearing), 0.8, "m s**-1"),
        "msl": (100 * truth.air_pressure.values + 40, 50, "Pa"),
        "t2m": (truth.air_temperature.values + 272.7, 0.35, "K"),
        "sst": (_follow(truth.sea_temperature.values[:, 0], 24) + 273.4, 0.08, "K"),
        "swh": (0.85 * truth.wave_height.values, 0.12, "m"),
    }
    north, east = np.array([0.35, 0.1, -0.15, -0.4]), np.array([-0.4, -0.15, 0.1, 0.35])  # degrees from the buoy
    remoteness = np.hypot(north[:, None], east) / 0.25
    variables = {}
    for name, (values, error, units) in fields.items():
        local_errors = np.column_stack([_red_noise(count, 12, rng) for _ in remoteness.flat]).reshape(count, 4, 4)
        field = (values + error * _red_noise(count, 24, rng))[:, None, None] + error * remoteness * local_errors
        if name in ("sst", "swh"):
            field[:, :2, 2:] = np.nan
        variables[name] = (("valid_time", "latitude", "longitude"), field[::3].astype(np.float32), {"units": units})
    coords = {
        "valid_time": truth.time.values[::3],
        "latitude": ("latitude", float(truth.latitude) + north, {"units": "degrees_north"}),
        "longitude": ("longitude", (float(truth.longitude) + east) % 360, {"units": "degrees_east"}),
    }
    source = "Simulated, not a real reanalysis: ocean_gapfill.simulation.simulate_reanalysis"
    return xr.Dataset(variables, coords, {"title": "Simulated reanalysis", "source": source})


def simulate_array(sites: int = 4, seed: int = 0, days: int = 90) -> list[tuple[xr.Dataset, xr.Dataset]]:
    """A line of hourly moorings along which the weather travels east. Each is silent once, for a sixth of the time.

    Parameters
    ----------
    sites
        The number of moorings, half a degree apart.
    seed
        Fixes the weather and the gaps.
    days
        The records' length, from 1 March 2024.

    Returns
    -------
    `(truth, gappy)` for each site, from west to east.

    Examples
    --------
    >>> [truth.attrs["platform_code"] for truth, _ in simulate_array(sites=2, days=10)]
    ['M1', 'M2']
    """
    rng, count = np.random.default_rng(seed), days * 24
    # name: mean, standard deviation, and memory in hours
    climate = {"air_pressure": (1016, 7, 72), "air_temperature": (13, 2, 36)}
    anomalies = {name: _red_noise(count + HOURS_BETWEEN_SITES * sites, climate[name][2], rng) for name in climate}
    records = []
    for site in range(sites):
        state = {}
        for name, (mean, spread, memory) in climate.items():
            upstream = anomalies[name][:-HOURS_BETWEEN_SITES]
            renewed = np.sqrt(1 - NEIGHBOURS_CORRELATION**2) * _red_noise(len(upstream), memory, rng)
            anomalies[name] = NEIGHBOURS_CORRELATION * upstream + renewed
            state[name] = mean + spread * anomalies[name][-count:]
        truth = _readings(state, rng).drop_vars("depth")
        truth["longitude"] = truth.longitude.copy(data=-30.0 + site / 2)
        source = "Simulated, not measured: ocean_gapfill.simulation.simulate_array"
        truth.attrs = {"platform_code": f"M{site + 1}", "source": source, "Conventions": "CF-1.8"}
        start = int(rng.integers(1, count - count // 6 - 1))
        records.append((truth, with_silence(truth, start, start + count // 6)))
    return records


def with_silence(record: xr.Dataset, start: int, stop: int) -> xr.Dataset:
    """A copy in which the whole station is out, from one row up to another.

    Parameters
    ----------
    record
        A simulated record.
    start, stop
        The first silent row, and the first after the silence.

    Returns
    -------
    The record, with NaN in those rows.

    Examples
    --------
    >>> with_silence(xr.Dataset({"sst": ("time", [1.0, 2.0, 3.0, 4.0])}), 1, 3).sst.values
    array([ 1., nan, nan,  4.])
    """
    silent = record.copy(deep=True)
    for variable in silent.data_vars.values():
        variable[{"time": slice(start, stop)}] = np.nan
    return silent


def compare_with_truth(truth: xr.Dataset, filled: xr.Dataset, linear: xr.Dataset) -> pd.DataFrame:
    """For each simulated variable: a fill's error and its band's coverage, beside linear interpolation's error.

    Parameters
    ----------
    truth
        The complete record from `simulate_buoy`.
    filled, linear
        Its gappy twin, filled by the method to judge and by the one to compare with.

    Returns
    -------
    A row for each variable, with the number of values `filled`, both errors, their `ratio`, and the `coverage`.

    Examples
    --------
    >>> import ocean_gapfill as og
    >>> truth, gappy = simulate_buoy(days=10)
    >>> linear = og.fill_gaps(gappy, "linear")
    >>> compare_with_truth(truth, linear, linear).ratio.unique()
    array([1.])
    """
    rows = []
    for name, (_, units, _, _) in SENSORS.items():
        gaps, circular = filled[f"{name}_fill_flag"].isin(ESTIMATED).values, units == "degree"
        true, lower, upper = (
            part.values[gaps] for part in (truth[name], filled[f"{name}_lower"], filled[f"{name}_upper"])
        )
        ours, plain = (np.sqrt(np.mean(errors(true, ds[name].values[gaps], circular) ** 2)) for ds in (filled, linear))
        below, above = band_offsets(true, lower, upper, circular)
        rows.append((name, units, gaps.sum(), ours, plain, ours / plain, np.mean((below <= 0) & (above >= 0))))
    return pd.DataFrame(rows, columns=["variable", "units", "filled", "rmse", "linear_rmse", "ratio", "coverage"])


def _weather(hours: Floats, rng: np.random.Generator) -> dict[str, Floats]:
    count = len(hours)
    lows = np.zeros(count)
    onsets = rng.choice(count, max(1, count // HOURS_BETWEEN_STORMS), replace=False)
    lows[onsets] = rng.uniform(400, 900, len(onsets))
    storms = _follow(_follow(_follow(lows, 8), 8), 8)
    anomaly = _follow(7 * _red_noise(count, 72, rng), 10) - storms
    east = 3 + _follow(-0.45 * anomaly, 3) + 2.0 * _red_noise(count, 10, rng)
    north = _follow(-5 * np.gradient(anomaly), 3) + 2.0 * _red_noise(count, 10, rng)
    speed = np.hypot(east, north)
    warmth = _season(hours) + 0.8 * _wave(hours - 15, 24) + _follow(0.25 * north, 8)
    return {
        "air_pressure": 1016 + anomaly + 0.4 * _wave(hours - 10, 12),
        "wind_speed": speed,
        "wind_gust": speed * (1 + rng.gamma(12, 0.02, count)) + 0.3,
        "wind_direction": np.degrees(np.arctan2(-east, -north)) % 360,
        "air_temperature": 13 + warmth + 0.6 * _red_noise(count, 18, rng),
    }


def _sea(hours: Floats, weather: dict[str, Floats], rng: np.random.Generator) -> dict[str, Floats]:
    count = len(hours)
    stress = weather["wind_speed"] ** 2
    swell = np.exp(0.25 * _red_noise(count, 48, rng))
    mixing = _follow(stress / 150, 24)
    surface = 7 + 0.5 * _follow(weather["air_temperature"], 72) - mixing + 0.15 * _red_noise(count, 48, rng)
    internal_tide = _wave(hours, M2_HOURS) + _red_noise(count, 12, rng)
    layers = [
        _follow(surface, 1 + depth)
        + 0.25 * np.exp(-depth / 5 - mixing) * _wave(hours - 16, 24)
        + depth * (0.008 * internal_tide - 0.06 * np.exp(-mixing))
        for depth in DEPTHS
    ]
    return {"wave_height": np.hypot(swell, _follow(0.02 * stress, 6)), "sea_temperature": np.column_stack(layers)}


def _readings(state: dict[str, Floats], rng: np.random.Generator) -> xr.Dataset:
    variables = {}
    for name in (name for name in SENSORS if name in state):
        standard_name, units, _, noise = SENSORS[name]
        values = state[name] + noise * rng.standard_normal(state[name].shape)
        attrs = {"standard_name": standard_name, "long_name": name.replace("_", " "), "units": units}
        variables[name] = (("time", "depth")[: values.ndim], values.round(3 if values.ndim > 1 else 2), attrs)
    times = pd.date_range("2024-03-01", periods=len(state["air_pressure"]), freq="h", unit="ns")
    coords = {
        "time": ("time", times, {"standard_name": "time", "axis": "T"}),
        "depth": ("depth", DEPTHS, {"standard_name": "depth", "units": "m", "positive": "down"}),
        "latitude": ((), 45.0, {"standard_name": "latitude", "units": "degrees_north"}),
        "longitude": ((), -30.0, {"standard_name": "longitude", "units": "degrees_east"}),
    }
    return xr.Dataset(variables, coords)


def _with_outages(truth: xr.Dataset, rng: np.random.Generator) -> xr.Dataset:
    count = truth.sizes["time"]
    blackouts = _outages(count, share=0.02, longest=24, rng=rng)
    lost: dict[tuple[str, int], Mask] = {}
    gappy = truth.copy(deep=True)
    for name, (_, _, instrument, _) in SENSORS.items():
        for place, series in enumerate(gappy[name].values.reshape(count, -1).T):
            if (instrument, place) not in lost:
                dropouts = rng.random(count) < 0.03
                lost[instrument, place] = blackouts | dropouts | _outages(count, share=0.1, longest=120, rng=rng)
            series[1:-1][lost[instrument, place][1:-1]] = np.nan
    return gappy


def _outages(count: int, share: float, longest: int, rng: np.random.Generator) -> Mask:
    """Runs of log-uniform length that add up to about `share` of the rows."""
    mask = np.zeros(count, bool)
    wanted = round(share * count)
    while wanted > 0:
        length = min(wanted, round(np.exp(rng.uniform(np.log(3), np.log(longest)))))
        start = rng.integers(count - length)
        mask[start : start + length] = True
        wanted -= length
    return mask


def _follow(forcing: Floats, hours: float) -> Floats:
    """The response of something that relaxes towards `forcing` with the given time constant."""
    return pd.Series(forcing).ewm(alpha=1 - np.exp(-1 / hours), adjust=False).mean().to_numpy()


def _red_noise(count: int, hours: float, rng: np.random.Generator) -> Floats:
    """A stationary first-order autoregression of unit variance."""
    memory = np.exp(-1 / hours)
    shocks = rng.standard_normal(count)
    shocks[1:] *= np.sqrt((1 + memory) / (1 - memory))
    return _follow(shocks, hours)


def _wave(hours: Floats, period: float) -> Floats:
    return np.cos(2 * np.pi * hours / period)


def _season(hours: Floats) -> Floats:
    """Warmest in mid-August, 167 days after the record starts."""
    return 4 * _wave(hours - 167 * 24, 365.2422 * 24)
