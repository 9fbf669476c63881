"""Three ways to put an error bar on linear interpolation, side by side (Lepot, Aubin and Clemens, 2017)."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from scipy.special import ndtri

from ocean_gapfill.cf.inputs import as_dataset
from ocean_gapfill.core.checks import check_level, check_seed
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.labels import listed
from ocean_gapfill.core.panel import Floats, Series
from ocean_gapfill.methods.lepot import Sides, semivariance, weigh_neighbours, with_sensor_error
from ocean_gapfill.methods.propagation import propagated, simulated
from ocean_gapfill.record import read_record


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
    """One series' linear interpolation, with its error bar by each of three approaches.

    "mse" (eqs. 20 and 25) counts what the process may have done in the gap. "propagation" (eq. 18) and "monte_carlo"
    (section 4.2, the shortest interval) count the sensor's error alone, and understate a gap. At an observation each
    gives the sensor's error. Open ends are left empty.

    Parameters
    ----------
    series : Dataset, DataArray, pandas object or array
        The record.
    variable : str, optional
        The name or label of the series, where there are several.
    sensor_error : float, optional
        The standard deviation of one reading. By default it comes from the variable's uncertainty attributes.
    correlation : float
        Between the errors of the two readings, for "propagation" and "monte_carlo".
    distribution : frozen `scipy.stats` distribution, optional
        The shape of a reading's error, for "monte_carlo". By default it is normal.
    autocovariance : callable, optional
        That of the process without the sensor's error, as a function of the lag in steps. By default it is estimated
        from the readings, which hold that error already.
    level : float
        The share of true values that the band should hold.
    seed : int
        Of the Monte Carlo draws.

    Returns
    -------
    Dataset
        `value` and `interpolated` over time, and `standard_error`, `lower` and `upper` over `approach` and time.

    Examples
    --------
    >>> result = interpolation_uncertainty([10, np.nan, 10], sensor_error=1)
    >>> result.standard_error.isel(time=1).values.round(1)
    array([1. , 0.7, 0.7])
    """
    times, values, about = _one_series(series, variable)
    sensor = about.sensor_error if sensor_error is None else sensor_error
    if sensor is None:
        raise InputError(f"The sensor's error for {about.label} is not known. Give it as sensor_error.")
    _check_errors(sensor, correlation)
    check_level(level)
    check_seed(seed)

    line, total_error = _interpolate(values, sensor, autocovariance)
    sides = Sides.of(values)
    line[sides.rows[sides.earlier == sides.later]] = np.nan  # open ends
    weight = np.ones(len(values))
    weight[sides.rows] = sides.linear_weight

    quantile = None if distribution is None else distribution.ppf
    unit_band = simulated(weight, correlation, level, quantile, np.random.default_rng(seed))
    bands = {
        "mse": _normal_band(total_error, level),
        "propagation": _normal_band(sensor * propagated(weight, correlation), level),
        "monte_carlo": sensor * np.array(unit_band),
    }
    error, below, above = np.stack(list(bands.values()), axis=1)

    units = {"units": about.units} if about.units else {}
    dims = ("approach", "time")
    return xr.Dataset(
        {
            "value": ("time", line, units),
            "interpolated": ("time", np.isnan(values) & ~np.isnan(line)),
            "standard_error": (dims, np.where(np.isnan(line), np.nan, error), units),
            "lower": (dims, line + below, units),
            "upper": (dims, line + above, units),
        },
        coords={"approach": list(bands), "time": times},
        attrs={"series": about.label, "sensor_error": sensor, "level": level},
    )


def _normal_band(error: Floats, level: float) -> Floats:
    """The standard error, and the band's two edges as offsets from the estimate."""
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
    """The times, values and description of the series that is meant."""
    record = read_record(as_dataset(series))
    targets = record.wanted(None)
    chosen = [each for each in targets if variable in (None, each.label, each.variable)]
    if len(chosen) != 1:
        raise InputError(f"Name one series as variable, out of: {listed(each.label for each in targets)}.")
    (about,) = chosen
    if about.circular:
        raise InputError(f"{about.label} is a direction, which these formulas do not fit. Give one of its components.")

    columns = [
        (record.times(number), values)
        for number, panel in enumerate(record.panels)
        for each, values in zip(panel.series, panel.values.T, strict=True)
        if each.label == about.label and not each.predictor_only
    ]
    if len(columns) > 1:
        raise InputError(f"{about.label} changes its sampling rate. Select a period with one rate.")
    ((times, values),) = columns
    if np.count_nonzero(~np.isnan(values)) < 2:
        raise InputError(f"{about.label} has fewer than two observations. Give a series with some to interpolate.")
    return times, values, about


def _check_errors(sensor: float, correlation: float) -> None:
    if not 0 <= sensor < np.inf:
        raise InputError(f"sensor_error is {sensor}. Give a standard deviation, 0 or more.")
    if not -1 <= correlation <= 1:
        raise InputError(f"correlation is {correlation}. Give a number from -1 to 1.")
