"""A series in delay coordinates, and the curves from which its delay and dimension are chosen."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ocean_gapfill.core.checks import whole_number
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.embedding import time_delay
from ocean_gapfill.plot import style
from ocean_gapfill.plot.traces import one_trace

CLEAR_PATH = 625  # points; a longer path turns so often that it must be drawn finer, or merge into a blot


def attractor(
    ds: xr.Dataset | xr.DataArray, name: str | None = None, ax: Axes | None = None, delay: int | None = None
) -> Axes:
    """Draw a series against itself a delay later. The path is orange wherever a coordinate is an estimate.

    Parameters
    ----------
    ds
        A raw record, or a result of `fill_gaps`.
    name
        A variable, or a series' label. A record of one series needs no name.
    ax
        Where to draw. By default, on a new figure. On 3-D Axes, the third coordinate is twice the delay later.
    delay
        In time steps. By default, the observations' `time_delay`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> wave = xr.DataArray(np.sin(np.arange(100) / 4), {"time": np.arange(100)}, name="x")
    >>> attractor(wave, delay=6).get_ylabel()
    '6 steps later'
    """
    trace = one_trace(ds, name)
    delay = time_delay(np.where(trace.observed, trace.value, np.nan)) if delay is None else whole_number("delay", delay)
    lags = [0, delay, 2 * delay] if ax is not None and ax.name == "3d" else [0, delay]
    if lags[-1] >= len(trace.value) - 1:
        raise InputError(f"A delay of {delay} does not fit {len(trace.value)} steps. Give a shorter one.")
    rows = np.add.outer(lags, np.arange(len(trace.value) - lags[-1]))  # (coordinate, point)
    points, estimated = trace.value[rows], np.logical_or.reduce(trace.estimated[rows])

    ax = style.axes(ax, 5, 5)
    weight = min(1, (CLEAR_PATH / len(estimated)) ** 0.5)
    look: style.Look = {"lw": 0.3 + 0.7 * weight, "rasterized": True}
    if trace.circular:
        look |= {"ls": "", "marker": "."}
    ax.plot(*np.where(estimated, np.nan, points), color=style.OBSERVED, alpha=max(weight, 0.35), **look)
    if estimated.any():
        ax.plot(*np.where(style.with_neighbours(estimated), points, np.nan), color=style.ESTIMATED, **look)
        kinds = {"observed": style.OBSERVED, "with an estimate": style.ESTIMATED}
        style.legend_above(ax, [Line2D([], [], color=colour, label=kind) for kind, colour in kinds.items()])
    names = [trace.label, *("1 step later" if lag == 1 else f"{lag} steps later" for lag in lags[1:])]
    for axis, text in zip("xyz", names, strict=False):
        ax.set(**{f"{axis}label": style.with_units(text, trace.units)})
    return ax


def delay_curve(curve: xr.DataArray, ax: Axes | None = None) -> Axes:
    """Draw mutual information or autocorrelation against delay, with the chosen delay marked.

    Parameters
    ----------
    curve
        The result of `embedding.delay_curve`.
    ax
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from ocean_gapfill import embedding
    >>> delay_curve(embedding.delay_curve(np.sin(np.arange(200) / 4), "autocorrelation")).get_ylabel()
    'autocorrelation'
    """
    ax = style.axes(ax, 6, 3.6)
    ax.plot(curve["delay"], curve, color=style.LINES[0])
    if (chosen := curve.attrs.get("delay")) is not None:
        ax.plot(chosen, curve.sel(delay=chosen), "o", color=style.ESTIMATED, label=f"chosen delay: {chosen}")
        style.legend_above(ax)
    ax.set(xlabel="delay (time steps)", ylabel=_name_of(curve))
    return ax


def loss_surface(surface: xr.DataArray, ax: Axes | None = None) -> Axes:
    """Draw the trajectory loss over delay and dimension, with its least value marked.

    Parameters
    ----------
    surface
        The result of `embedding.loss_surface`.
    ax
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from ocean_gapfill import embedding
    >>> loss_surface(embedding.loss_surface(np.sin(np.arange(200) / 4), [1, 6], [2, 3])).get_ylabel()
    'embedding dimension'
    """
    surface = surface.transpose("dimension", "delay")
    ax = style.axes(ax, 6.5, 4)
    image = ax.imshow(surface, origin="lower", aspect="auto", cmap="viridis")
    ax.figure.colorbar(image, ax=ax, label=_name_of(surface))
    row, column = np.unravel_index(np.nanargmin(surface.values), surface.shape)
    ax.plot(column, row, "*", ms=13, mfc="white", mec="black", label="least loss")
    style.name_ticks(ax.xaxis, list(surface["delay"].values), 20)
    style.name_ticks(ax.yaxis, list(surface["dimension"].values), 20)
    ax.set(xlabel="delay (time steps)", ylabel="embedding dimension")
    style.legend_above(ax)
    return ax


def _name_of(values: xr.DataArray) -> str:
    name = values.attrs.get("long_name", str(values.name or "").replace("_", " "))
    return style.with_units(name, values.attrs.get("units", ""))
