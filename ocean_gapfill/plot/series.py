"""One filled series with its band."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.plot import style
from ocean_gapfill.plot.traces import Trace, one_trace

DENSE = 3000  # with more points than this, marks merge, so they are drawn fine and saved as an image
SPARSE = 200  # with fewer, there is room for a dot at each
STRIP_HEIGHT = 0.025  # of the Axes: the marks along the time axis


def filled(ds: xr.Dataset, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw one series: observations in dark blue, estimates in orange within their band, and grey where it is empty.

    Estimates are marked again along the time axis, so that even one shows.

    Parameters
    ----------
    ds
        A result of `fill_gaps`. For a part, pass `ds.sel(time=slice(...))`.
    name
        A variable, or a series' label such as `"T_20[depth=25]"`. A record of one series needs no name.
    ax
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ocean_gapfill as og
    >>> sst = xr.DataArray([20.1, 20.3, np.nan, 20.2], {"time": [0, 1, 2, 3]}, name="sst", attrs={"units": "degC"})
    >>> filled(og.fill_gaps(sst, "linear")).get_ylabel()
    'sst (°C)'
    """
    trace = one_trace(ds, name)
    ax = style.axes(ax, 10, 3.4)
    time = style.as_numbers(trace.time)
    area: style.Look = {"lw": 0, "rasterized": len(time) > DENSE}
    along_time: style.Look = {"step": "mid", "transform": ax.get_xaxis_transform(), **area}

    key: list[Artist] = [_draw(ax, trace, trace.observed, trace.observed, "observed", color=style.OBSERVED, zorder=3)]
    if trace.estimated.any():
        joined = style.with_neighbours(trace.estimated)
        key.append(_draw(ax, trace, trace.estimated, joined, "estimated", color=style.ESTIMATED, zorder=2))
        for lower, upper in _band(trace, joined):
            ax.fill_between(time, lower, upper, step="mid" if trace.circular else None, fc=style.BAND, **area)
        key.append(Patch(color=style.BAND, label=trace.band_name))
        ax.fill_between(time, STRIP_HEIGHT * trace.estimated, fc=style.ESTIMATED, **along_time)
    if trace.empty.any():
        ax.fill_between(time, 1.0 * trace.empty, fc=style.MISSING, zorder=0, **along_time)
        key.append(Patch(color=style.MISSING, label="left empty"))
    marked = {"outlier, not used": (trace.outlier, "x", "black"), "set by hand": (trace.manual, "o", style.MANUAL)}
    for label, (rows, marker, colour) in marked.items():
        if rows.any():
            key += ax.plot(time[rows], trace.value[rows], marker, color=colour, label=label, zorder=4)

    if trace.circular:
        ax.set(ylim=(-15, 360), yticks=range(0, 361, 90))
    ax.set_ylabel(style.with_units(trace.label, trace.units))
    ax.margins(x=0)
    style.time_axis(ax, trace.time, trace.time_label)
    style.legend_above(ax, key)
    return ax


def _draw(ax: Axes, trace: Trace, points: Mask, line: Mask, label: str, **look: Any) -> Line2D:
    """A line, with a dot wherever a point would not show. Directions get dots alone: a line would cross the circle."""
    dense = len(trace.time) > DENSE
    if trace.circular:
        line, dots, width = points, points, 0.0
    else:
        stands_alone = points & (np.convolve(points, [1, 1, 1])[1:-1] == 1)
        dots = points if len(trace.time) < SPARSE else stands_alone
        width = 0.6 if dense else 1.1
    look |= {"lw": width, "marker": "o", "markevery": dots, "ms": 1 if dense else 2.5, "mew": 0, "rasterized": dense}
    return ax.plot(style.as_numbers(trace.time), np.where(line, trace.value, np.nan), label=label, **look)[0]


def _band(trace: Trace, joined: Mask) -> list[tuple[Floats, Floats]]:
    """A band closes on the observations beside it. A direction's band is cut in two where it passes north."""
    if not trace.circular:
        edge = np.where(joined, trace.value, np.nan)
        return [(np.where(trace.estimated, trace.lower, edge), np.where(trace.estimated, trace.upper, edge))]
    lower, upper = (np.where(trace.estimated, end, 0) for end in (trace.lower, trace.upper))
    wraps = lower > upper
    return [(lower, np.where(wraps, 360, upper)), (np.zeros_like(upper), np.where(wraps, upper, 0))]
