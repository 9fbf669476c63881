"""Three ways to put an error bar on linear interpolation, side by side (Lepot, Aubin and Clemens, 2017)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtri

from ocean_gapfill.cf.inputs import as_dataset
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Series
from ocean_gapfill.methods.lepot import semivariance, sides, weigh_neighbours, with_sensor_error
from ocean_gapfill.methods.propagation import propagated, simulated
from ocean_gapfill.record import read_record

APPROACHES = ("mse", "propagation", "monte_carlo")


def interpolation_uncertainty(
    series: Any,
    variable: str | None = None,
    *,
    sensor_error: float | None = None,
    correlation: float = 0.0,
    distribution: Any = None,
    autocovariance: Callable[[Floats], Floats] | None = None,
    level: float = 0.95,
    seed: int = 0,
) -> xr.Dataset:
    """One series' linear interpolation `value`, with `standard_error`, `lower` and `upper` by `approach`.

    "mse" (eqs. 20 and 25) counts what the process may have done in the gap. "propagation" (eq. 18) and "monte_carlo"
    (section 4.2, the shortest interval) count the sensor's error alone, and understate a gap. At an observation each
    gives the sensor's error. Open ends are left empty.

    variable: the name or label of the series, where there are several.
    sensor_error: the standard deviation of one reading; by default from the variable's uncertainty attributes.
    correlation: between the errors of the two readings, for "propagation" and "monte_carlo".
    distribution: the shape of a reading's error for "monte_carlo", as a frozen `scipy.stats` distribution.
    autocovariance: that of the process without the sensor's error, as a function of the lag in steps. By default it is
        estimated from the readings, which hold that error already.

    >>> result = interpolation_uncertainty([10, np.nan, 10], sensor_error=1)
    >>> result.standard_error.isel(time=1).values.round(1)
    array([1. , 0.7, 0.7])
    """
    times, values, about = _one_series(series, variable)
    sensor = about.sensor_error if sensor_error is None else sensor_error
    if sensor is None:
        raise InputError(f"The sensor's error for {about.label} is not known. Give it as sensor_error.")
    _check(sensor, correlation, level)
    mean, total = _interpolate(values, sensor, autocovariance)
    rows, earlier, later = sides(values)
    mean[rows[earlier == later]] = np.nan
    weight = np.ones(len(values))
    weight[rows] = (later - rows) / np.maximum(later - earlier, 1)

    draws = simulated(weight, correlation, level, distribution and distribution.ppf, np.random.default_rng(seed))
    bands = _normal(total, level), _normal(sensor * propagated(weight, correlation), level), sensor * np.array(draws)
    error, lower, upper = np.stack(bands, axis=1)
    parts = {"standard_error": np.where(np.isnan(mean), np.nan, error), "lower": mean + lower, "upper": mean + upper}
    units = {"units": about.units} if about.units else {}
    return xr.Dataset(
        {"value": ("time", mean, units), "interpolated": ("time", np.isnan(values) & ~np.isnan(mean))}
        | {name: (("approach", "time"), part, units) for name, part in parts.items()},
        {"approach": list(APPROACHES), "time": times},
        {"series": about.label, "sensor_error": sensor, "level": level},
    )


def _normal(error: Floats, level: float) -> Floats:
    half_width = ndtri(0.5 + level / 2) * error
    return np.array([error, -half_width, half_width])


def _interpolate(values: Floats, sensor: float, autocovariance: Callable | None) -> tuple[Floats, Floats]:
    """The straight line and its total uncertainty (eq. 25)."""
    if autocovariance is None:
        mean, error = weigh_neighbours(values, semivariance(values), optimal=False)
        return mean, np.sqrt(with_sensor_error(error, sensor))
    lags = np.arange(len(values), dtype=float)
    covariance = np.broadcast_to(np.asarray(autocovariance(lags), float), lags.shape)
    if not (abs(covariance) <= covariance[0]).all():
        raise InputError("The autocovariance is not a process's. Give a finite one that is largest at lag 0.")
    mean, error = weigh_neighbours(values, covariance[0] - covariance, optimal=False)
    return mean, np.sqrt(error + sensor**2)


def _one_series(series: Any, variable: str | None) -> tuple[np.ndarray, Floats, Series]:
    record = read_record(as_dataset(series))
    found = [
        (record.times(i), column, about)
        for i, panel in enumerate(record.panels)
        for column, about in zip(panel.values.T, panel.series, strict=True)
        if not about.predictor_only
    ]
    chosen = [one for one in found if variable in (None, one[2].label, one[2].variable)]
    if len(chosen) != 1:
        raise InputError(f"Name one series as variable, out of: {', '.join(about.label for *_, about in found)}.")
    _, values, about = chosen[0]
    if about.circular:
        raise InputError(f"{about.label} is a direction, which these formulas do not fit. Give one of its components.")
    if np.count_nonzero(~np.isnan(values)) < 2:
        raise InputError(f"{about.label} has fewer than two observations. Give a series with some to interpolate.")
    return chosen[0]


def _check(sensor: float, correlation: float, level: float) -> None:
    if not 0 <= sensor < np.inf:
        raise InputError(f"sensor_error is {sensor}. Give a standard deviation, 0 or more.")
    if not -1 <= correlation <= 1:
        raise InputError(f"correlation is {correlation}. Give a number from -1 to 1.")
    if not 0 < level < 1:
        raise InputError(f"level is {level}. Give a number between 0 and 1, such as 0.95.")
