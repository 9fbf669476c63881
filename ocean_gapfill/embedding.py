"""The phase space of a series: its delay, dimension, embedding and smoothness.

Each function takes a DataArray, a Dataset, a pandas object or an array with time first. Several columns are one vector
series. Gaps are allowed, and delays are counted in time steps.
"""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr

from ocean_gapfill.cf.inputs import as_array, as_dataset, is_timed
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.phase_space import histogram, trajectory
from ocean_gapfill.phase_space.delay import by_autocorrelation, by_mutual_information, check_series, longest_delay
from ocean_gapfill.phase_space.dimension import LARGEST_DIMENSION, choose_dimension, false_shares
from ocean_gapfill.record import read_record
from ocean_gapfill.transforms.channels import real_channels

_METHODS = ("mutual_information", "autocorrelation", "rotation_angle")
_CLUSTERS = 7  # the paper's


def time_delay(
    series: Any,
    method: str = "mutual_information",
    *,
    quaternion: bool = False,
    max_delay: int | None = None,
    bins: int | None = None,
    seed: int = 0,
) -> int:
    """The delay for an embedding, in time steps. `delay_curve` describes the arguments.

    >>> time_delay(np.sin(2 * np.pi * np.arange(2000) / 38), "autocorrelation")
    10
    """
    return delay_curve(series, method, quaternion=quaternion, max_delay=max_delay, bins=bins, seed=seed).attrs["delay"]


def delay_curve(
    series: Any,
    method: str = "mutual_information",
    *,
    quaternion: bool = False,
    max_delay: int | None = None,
    bins: int | None = None,
    seed: int = 0,
) -> xr.DataArray:
    """How much a series depends on its past, at each delay. The attributes `delay` and `rule` give the choice.

    method: "mutual_information" takes the first clear minimum, or else the first delay that leaves four fifths of it.
        "autocorrelation" takes the first zero, or else the first value below 1/e. "rotation_angle" is the mutual
        information of quaternions' angles alone.
    quaternion: the four columns are the w, x, y and z of rotations, so that q and −q are the same.
    max_delay: by default a quarter of the series, and at most 500.
    bins: intervals of a scalar's histogram (by default 6 to 32, by its length), or K-means clusters of a vector's (7).
    seed: of the K-means starts.
    """
    if method not in _METHODS:
        raise InputError(f"There is no method {method!r} for a delay. Choose from: {', '.join(_METHODS)}.")
    values = _values(series)
    if method == "rotation_angle":
        values = histogram.rotation_angle(values)[:, None]
    elif quaternion:
        values = histogram.rotations(values)
    check_series(values)
    longest = longest_delay(len(values), None if max_delay is None else _count("max_delay", max_delay))
    bins = None if bins is None else _count("bins", bins, 2, histogram.MOST_BINS)
    if method == "autocorrelation":
        curve, attrs = by_autocorrelation(values, longest), {"long_name": "autocorrelation"}
    else:
        if values.shape[1] == 1:
            labels = histogram.intervals(values[:, 0], bins)
        else:
            labels = histogram.clusters(values, bins or _CLUSTERS, np.random.default_rng(seed))
        curve, attrs = by_mutual_information(labels, longest), {"long_name": "mutual information", "units": "bit"}
    choice = {"delay": curve.delay, "rule": curve.rule}
    return xr.DataArray(curve.values, {"delay": np.arange(longest + 1)}, name=method, attrs=attrs | choice)


def embedding_dimension(series: Any, delay: int | None = None, max_dimension: int = LARGEST_DIMENSION) -> int:
    """The number of delays that unfold the attractor, by false nearest neighbours. The delay is estimated unless given.

    It is the first dimension with at most 1% of false neighbours. Noise keeps the share above that in any dimension,
    and then it is the first that comes within 2 points of the lowest share: look at `false_neighbours`.
    """
    return false_neighbours(series, delay, max_dimension).attrs["dimension"]


def false_neighbours(series: Any, delay: int | None = None, max_dimension: int = LARGEST_DIMENSION) -> xr.DataArray:
    """The share of nearest neighbours that one more coordinate pulls apart, in each dimension."""
    values = _values(series)
    check_series(values)
    delay = time_delay(values) if delay is None else _count("delay", delay)
    shares = false_shares(values, delay, _count("max_dimension", max_dimension, 1, 50))
    attrs = {"long_name": "share of false neighbours", "delay": delay, "dimension": choose_dimension(shares)}
    return xr.DataArray(shares, {"dimension": np.arange(1, len(shares) + 1)}, name="false_neighbours", attrs=attrs)


def embed(series: Any, delay: int = 1, dimension: int = 3) -> xr.DataArray:
    """The states `(state, lag)` of a scalar series, or `(state, lag, component)` of a vector one. Gaps stay NaN.

    >>> embed([1, 2, 3, 4, 5], delay=2, dimension=2).values.tolist()
    [[1.0, 3.0], [2.0, 4.0], [3.0, 5.0]]
    """
    values = _values(series)
    states = trajectory.embed(values, _count("delay", delay), _count("dimension", dimension))
    lags = {"lag": delay * np.arange(dimension)}
    result = xr.DataArray(states.reshape(len(states), dimension, -1), lags, ("state", "lag", "component"))
    return result.squeeze("component") if values.shape[1] == 1 else result


def trajectory_loss(series: Any, delay: int = 1, dimension: int = 3) -> float:
    """What PhaSpaSto makes least: the variance of the length of the embedded path's second difference (eq. 9).

    It is in the series' units squared, and leaves out the states that a gap touches.
    """
    return loss_surface(series, [delay], [dimension]).item()


def loss_surface(
    series: Any, delays: Iterable[int] = range(1, 11), dimensions: Iterable[int] = range(1, 7)
) -> xr.DataArray:
    """The `trajectory_loss` of a scalar series over `(dimension, delay)`; NaN where it is too short or gappy."""
    values = _values(series)
    if values.shape[1] > 1:
        raise InputError(f"The trajectory loss is that of one series, and there are {values.shape[1]}. Select one.")
    axes = {"dimension": [_count("dimension", d) for d in dimensions], "delay": [_count("delay", d) for d in delays]}
    if not all(axes.values()):
        raise InputError("The loss surface is empty. Give at least one delay and one dimension.")
    trajectory.count_states(len(values), min(axes["delay"]), min(axes["dimension"]), spare=2)
    losses = [[trajectory.loss(values[:, 0], delay, size) for delay in axes["delay"]] for size in axes["dimension"]]
    if np.isnan(losses).all():
        raise InputError("Every state of the trajectory touches a gap. Fill the series, or embed it more tightly.")
    return xr.DataArray(losses, axes, name="trajectory_loss", attrs={"long_name": "trajectory loss"})


def _values(series: Any) -> Floats:
    """`(time, component)` values on a regular grid, with directions as points on a circle."""
    if not is_timed(series):
        return as_array(series)
    panel, *others = read_record(as_dataset(series)).panels
    if others:
        raise InputError("The variables are sampled at different rates. Select those of one rate.")
    return real_channels(panel).values


def _count(name: str, value: Any, least: int = 1, most: int = 10**9) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")
    return int(value)
