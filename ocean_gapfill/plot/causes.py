"""Information flows: between all series, and through time."""

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.plot import style
from ocean_gapfill.plot.traces import plotted_time

SIZE = "size of normalized flow (%)"
MOST_NUMBERED = 14  # series; in a larger matrix the cells are too small for their figures


def flow(flows: xr.Dataset, ax: Axes | None = None, false_discovery_rate: float = 0.05) -> Axes:
    """The matrix of flows. Significant ones are coloured by size, and the rest are grey.

    Parameters
    ----------
    flows : Dataset
        From `information_flow`, without a window.
    ax : Axes, optional
        Where to draw; by default on a new figure.
    false_discovery_rate : float
        The expected share of false flows among those coloured.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from ocean_gapfill import information_flow
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> flow(information_flow(simulate_buoy(days=20)[1]), Figure().add_subplot()).get_ylabel()
    'from (cause)'
    """
    if flows["normalized_flow"].ndim != 2:
        raise InputError("These flows change with time. Draw them with plot.moving_flow, or select one window.")
    flows = flows.transpose("source", "target")
    ax = style.axes(ax, 7, 5.8)
    size = np.where(
        flows["adjusted_p_value"] <= false_discovery_rate, 100 * abs(flows["normalized_flow"].values), np.nan
    )
    largest = np.nanmax(size, initial=1)
    colours = colormaps["YlGnBu"].with_extremes(bad="#eceef0")
    image = ax.imshow(size, cmap=colours, vmin=0, vmax=largest, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=SIZE, shrink=0.7)
    if max(size.shape) <= MOST_NUMBERED:
        for row, column in np.argwhere(np.isfinite(size)):
            value = size[row, column]
            ink = "white" if value > 0.55 * largest else "black"
            ax.text(column, row, f"{value:.{int(value < 9.95)}f}", ha="center", va="center", size="small", color=ink)
    turn = 45 if len(size) <= MOST_NUMBERED else 90
    style.name_ticks(
        ax.xaxis,
        list(flows["target"].values),
        30,
        rotation=turn,
        va="center" if turn == 90 else "top",
        ha="right",
        rotation_mode="anchor",
    )
    style.name_ticks(ax.yaxis, list(flows["source"].values), 30)
    ax.set(xlabel="to (effect)", ylabel="from (cause)")
    ax.spines[:].set_visible(False)
    return ax


def moving_flow(
    flows: xr.Dataset,
    links: list[tuple[str, str]] | None = None,
    ax: Axes | None = None,
    false_discovery_rate: float = 0.05,
) -> Axes:
    """Flows in a moving window, with a mark where they are significant.

    Parameters
    ----------
    flows : Dataset
        From `information_flow`, with a window.
    links : list of (source, target), optional
        What to draw; by default the five pairs with the most significant flow.
    ax : Axes, optional
        Where to draw; by default on a new figure.
    false_discovery_rate : float
        The expected share of false flows among those marked, in each window.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from ocean_gapfill import information_flow
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> flows = information_flow(simulate_buoy(days=20)[1], ["wind_speed", "wave_height"], window="10D")
    >>> moving_flow(flows, [("wind_speed", "wave_height")], Figure().add_subplot()).lines[0].get_label()
    'wind_speed → wave_height'
    """
    if "time" not in flows.dims:
        raise InputError("These flows do not change with time. Compute them with a window, or use plot.flow.")
    size, significant = 100 * abs(flows["normalized_flow"]), flows["adjusted_p_value"] <= false_discovery_rate
    totals = size.where(significant).sum("time").to_series().reorder_levels(["source", "target"])
    totals = totals[[source != target for source, target in totals.index]]
    if unknown := [link for link in links or () if tuple(link) not in totals.index]:
        raise InputError(f"There is no link {unknown[0]}. Pair two of: {', '.join(flows['source'].values)}.")
    ax = style.axes(ax, 10, 3.6)
    time, label = plotted_time(flows["time"])
    for index, (source, target) in enumerate(links or totals.nlargest(5).index):
        link = {"source": source, "target": target}
        name = f"{style.plain(source)} → {style.plain(target)}"
        marks = {"markevery": significant.sel(link).values, "ms": 4, **style.line(index)}
        ax.plot(style.as_numbers(time), size.sel(link), label=name, **marks)
    ax.set(ylabel=SIZE, ylim=(0, None))
    style.time_axis(ax, time, label)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small", title="marked: significant")
    return ax
