"""The phase space of a series: its delay, dimension, embedding and smoothness."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from ocean_gapfill.cf.inputs import as_array, as_dataset, is_timed
from ocean_gapfill.core.checks import check_seed, whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.phase_space import histogram, trajectory
from ocean_gapfill.phase_space.delay import by_autocorrelation, by_mutual_information, check_embeddable, longest_delay
from ocean_gapfill.phase_space.dimension import LARGEST_DIMENSION, choose_dimension, false_shares
from ocean_gapfill.record import read_record
from ocean_gapfill.transforms.channels import real_channels

DELAY_METHODS = ("mutual_information", "autocorrelation", "rotation_angle")
CLUSTERS = 7  # the paper's
MOST_DIMENSIONS = 50  # beyond them all neighbours are about equally far


def time_delay(
    series: Any,
    method: str = "mutual_information",
    *,
    quaternion: bool = False,
    max_delay: int | None = None,
    bins: int | None = None,
    seed: int = 0,
) -> int:
    """The delay for an embedding.

    Parameters
    ----------
    series : DataArray, Dataset, pandas object or array
        With time first. Several columns are one vector series. Gaps are allowed.
    method, quaternion, max_delay, bins, seed
        As in `delay_curve`.

    Returns
    -------
    int
        The delay, in time steps.

    Examples
    --------
    >>> time_delay(np.sin(2 * np.pi * np.arange(2000) / 38), "autocorrelation")
    10
    """
    curve = delay_curve(series, method, quaternion=quaternion, max_delay=max_delay, bins=bins, seed=seed)
    return curve.attrs["delay"]


def delay_curve(
    series: Any,
    method: str = "mutual_information",
    *,
    quaternion: bool = False,
    max_delay: int | None = None,
    bins: int | None = None,
    seed: int = 0,
) -> xr.DataArray:
    """How much a series depends on its past, at each delay.

    Parameters
    ----------
    series : DataArray, Dataset, pandas object or array
        With time first. Several columns are one vector series. Gaps are allowed.
    method : str
        "mutual_information" takes the first clear minimum, or else the first delay that leaves four fifths of it.
        "autocorrelation" takes the first zero, or else the first value below 1/e. "rotation_angle" is the mutual
        information of quaternions' angles alone.
    quaternion : bool
        The four columns are the w, x, y and z of rotations, so that q and −q are the same.
    max_delay : int, optional
        In time steps. By default a quarter of the series, and at most 500.
    bins : int, optional
        Intervals of a scalar's histogram (by default 6 to 32, by its length), or K-means clusters of a vector's (7).
    seed : int
        Of the K-means starts.

    Returns
    -------
    DataArray
        The measure over `delay`. The attributes `delay` and `rule` give the choice.

    Examples
    --------
    >>> curve = delay_curve(np.sin(2 * np.pi * np.arange(2000) / 38), "autocorrelation")
    >>> curve.attrs["delay"], curve.attrs["rule"]
    (10, 'first zero')
    """
    if method not in DELAY_METHODS:
        raise InputError(f"There is no method {method!r} for a delay. Choose from: {', '.join(DELAY_METHODS)}.")
    check_seed(seed)
    if max_delay is not None:
        max_delay = whole_number("max_delay", max_delay)
    if bins is not None:
        bins = whole_number("bins", bins, 2, histogram.MOST_BINS)

    values = _values(series)
    if method == "rotation_angle":
        values = histogram.rotation_angle(values)[:, None]
    elif quaternion:
        values = histogram.rotations(values)
    check_embeddable(values)
    longest = longest_delay(len(values), max_delay)

    if method == "autocorrelation":
        curve = by_autocorrelation(values, longest)
        attrs: dict[str, Any] = {"long_name": "autocorrelation"}
    else:
        curve = by_mutual_information(_binned(values, bins, seed), longest)
        attrs = {"long_name": "mutual information", "units": "bit"}
    attrs |= {"delay": curve.delay, "rule": curve.rule}
    return xr.DataArray(curve.values, {"delay": np.arange(longest + 1)}, name=method, attrs=attrs)


def embedding_dimension(series: Any, delay: int | None = None, max_dimension: int = LARGEST_DIMENSION) -> int:
    """The number of delays that unfold the attractor, by false nearest neighbours.

    It is the first dimension with at most 1% of false neighbours. Noise keeps the share above that in any dimension,
    and then it is the first that comes within 2 points of the lowest share: look at `false_neighbours`.

    Parameters
    ----------
    series : DataArray, Dataset, pandas object or array
        With time first. Several columns are one vector series. Gaps are allowed.
    delay : int, optional
        In time steps. By default it is that of `time_delay`.
    max_dimension : int
        The largest dimension that is tried.

    Returns
    -------
    int
        The dimension.

    Examples
    --------
    >>> embedding_dimension(np.sin(np.arange(2000) / 6), delay=9)
    2
    """
    return false_neighbours(series, delay, max_dimension).attrs["dimension"]


def false_neighbours(series: Any, delay: int | None = None, max_dimension: int = LARGEST_DIMENSION) -> xr.DataArray:
    """The share of nearest neighbours that one more coordinate pulls apart, in each dimension.

    Parameters
    ----------
    series : DataArray, Dataset, pandas object or array
        With time first. Several columns are one vector series. Gaps are allowed.
    delay : int, optional
        In time steps. By default it is that of `time_delay`.
    max_dimension : int
        The largest dimension that is tried.

    Returns
    -------
    DataArray
        The shares over `dimension`. The attributes give the `delay` and the chosen `dimension`.

    Examples
    --------
    >>> shares = false_neighbours(np.sin(np.arange(2000) / 6), delay=9)
    >>> float(shares.sel(dimension=2))
    0.0
    """
    values = _values(series)
    check_embeddable(values)
    delay = time_delay(values) if delay is None else whole_number("delay", delay)
    shares = false_shares(values, delay, whole_number("max_dimension", max_dimension, 1, MOST_DIMENSIONS))
    attrs = {"long_name": "share of false neighbours", "delay": delay, "dimension": choose_dimension(shares)}
    return xr.DataArray(shares, {"dimension": np.arange(1, len(shares) + 1)}, name="false_neighbours", attrs=attrs)


def embed(series: Any, delay: int = 1, dimension: int = 3) -> xr.DataArray:
    """The states of a series in its delay space.

    Parameters
    ----------
    series : DataArray, Dataset, pandas object or array
        With time first. Several columns are one vector series. Gaps are allowed.
    delay : int
        Time steps between a state's coordinates.
    dimension : int
        The number of those.

    Returns
    -------
    DataArray
        `(state, lag)` for a scalar series, or `(state, lag, component)` for a vector one. Gaps stay NaN.

    Examples
    --------
    >>> embed([1, 2, 3, 4, 5], delay=2, dimension=2).values.tolist()
    [[1.0, 3.0], [2.0, 4.0], [3.0, 5.0]]
    """
    values = _values(series)
    states = trajectory.embed(values, whole_number("delay", delay), whole_number("dimension", dimension))
    lags = {"lag": delay * np.arange(dimension)}
    result = xr.DataArray(states.reshape(len(states), dimension, -1), lags, ("state", "lag", "component"))
    return result.squeeze("component") if values.shape[1] == 1 else result


def trajectory_loss(series: Any, delay: int = 1, dimension: int = 3) -> float:
    """What PhaSpaSto makes least: the variance of the length of the embedded path's second difference (eq. 9).

    Parameters
    ----------
    series : DataArray, pandas object or array
        One series. Gaps are allowed.
    delay, dimension : int
        Of the embedding, as in `embed`.

    Returns
    -------
    float
        The loss, in the series' units squared. It leaves out the states that a gap touches.

    Examples
    --------
    >>> trajectory_loss([0, 1, 4, 9, 16, 25], dimension=1)  # a parabola bends evenly
    0.0
    """
    return loss_surface(series, [delay], [dimension]).item()


def loss_surface(
    series: Any, delays: Iterable[int] = range(1, 11), dimensions: Iterable[int] = range(1, 7)
) -> xr.DataArray:
    """The `trajectory_loss` of many embeddings.

    Parameters
    ----------
    series : DataArray, pandas object or array
        One series. Gaps are allowed.
    delays, dimensions : iterable of int
        Every pair of them is tried.

    Returns
    -------
    DataArray
        The loss over `(dimension, delay)`, and NaN where the series is too short or too gappy.

    Examples
    --------
    >>> loss_surface(np.sin(np.arange(100) / 3), delays=[1, 2, 3], dimensions=[2, 3]).shape
    (2, 3)
    """
    values = _values(series)
    if values.shape[1] > 1:
        raise InputError(f"The trajectory loss is that of one series, and there are {values.shape[1]}. Select one.")
    delays = [whole_number("delay", delay) for delay in delays]
    dimensions = [whole_number("dimension", dimension) for dimension in dimensions]
    if not delays or not dimensions:
        raise InputError("The loss surface is empty. Give at least one delay and one dimension.")
    trajectory.count_states(len(values), min(delays), min(dimensions), spare=2)  # refuses a series that is too short

    losses = [[trajectory.loss(values[:, 0], delay, dimension) for delay in delays] for dimension in dimensions]
    if np.isnan(losses).all():
        raise InputError("Every state of the trajectory touches a gap. Fill the series, or embed it more tightly.")
    axes = {"dimension": dimensions, "delay": delays}
    return xr.DataArray(losses, axes, name="trajectory_loss", attrs={"long_name": "trajectory loss"})


def _values(series: Any) -> Floats:
    """`(time, component)` values on a regular grid, with directions as points on a circle."""
    if not is_timed(series):
        return as_array(series)
    panel, *others = read_record(as_dataset(series)).panels
    if others:
        raise InputError("The variables are sampled at different rates. Select those of one rate.")
    return real_channels(panel).values


def _binned(values: Floats, bins: int | None, seed: int) -> Floats:
    """Each row's position in a histogram: among intervals for a scalar series, and among clusters for a vector."""
    if values.shape[1] == 1:
        return histogram.intervals(values[:, 0], bins)
    return histogram.clusters(values, bins or CLUSTERS, np.random.default_rng(seed))
