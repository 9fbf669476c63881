"""Many series against time: where the gaps are, and a variable's section through depth."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats
from ocean_gapfill.plot import style
from ocean_gapfill.plot.traces import Trace, traces, traces_named

COLUMNS = 900  # about one a pixel
STRIP_CELLS = 10  # a series' strip is this many cells high
A_SLIVER = 0.01  # of a row: less than this in a column is rounding
MOST_CRISP_STRIPS = 40  # more are thinner than a few pixels, and some would vanish unless they were smoothed
HATCH: style.Look = {"hatch": "////", "ec": "white", "lw": 0}
STRIP_COLOURS = {  # from the top of a strip down
    "observed": style.OBSERVED,
    "set by hand": style.MANUAL,
    "estimated": style.ESTIMATED,
    "climatology": style.CLIMATOLOGY,
    "missing": style.MISSING,
}
BLANK = len(STRIP_COLOURS)


class VerticalAxis(NamedTuple):
    """A variable's series in order, with the edges of their cells in a section."""

    layers: list[Trace]
    edges: Floats
    upward: bool
    label: str  # empty where the places are no levels, and are just counted

    @classmethod
    def of(cls, layers: list[Trace]) -> "VerticalAxis":
        if not has_levels(layers):
            return cls(layers, _cell_edges(np.arange(len(layers), dtype=float)), False, "")
        depths = np.array([trace.depth for trace in layers], float)
        upward = bool((depths <= 0).all())
        levels = -depths if upward else depths
        edges = _cell_edges(np.sort(levels))
        if levels.min() >= 0:
            edges = edges.clip(min=0)  # no water above the surface
        in_order = [layers[index] for index in np.argsort(levels)]
        return cls(in_order, edges, upward, "height (m)" if upward else "depth (m)")


def gaps(ds: xr.Dataset | xr.DataArray, ax: Axes | None = None) -> Axes:
    """Draw a strip for each series: what is observed, estimated and missing.

    Where many rows share a pixel, a colour's height is its share of them, and even one missing row shows.

    Parameters
    ----------
    ds
        A raw record, or a result of `fill_gaps`.
    ax
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = gaps(xr.DataArray([1, np.nan, 3, 4], {"time": [0, 1, 2, 3]}, name="sst"))
    >>> [text.get_text() for text in ax.get_legend().texts]
    ['observed', 'missing']
    """
    shown = traces(ds)
    ax = style.axes(ax, 10, min(0.9 + 0.27 * len(shown), 8))
    edges = _column_edges(shown)
    strips = np.concatenate([_strip(trace, edges) for trace in shown])
    colours = np.array([to_rgb(colour) for colour in (*STRIP_COLOURS.values(), "white")])

    extent = (edges[0], edges[-1], len(shown) - 0.5, -0.5)
    interpolation = "nearest" if len(shown) < MOST_CRISP_STRIPS else None
    ax.imshow(colours[strips], aspect="auto", extent=extent, interpolation=interpolation)
    style.name_ticks(ax.yaxis, [trace.label for trace in shown])
    ax.spines["left"].set_visible(False)
    style.time_axis(ax, shown[0].time, shown[0].time_label)
    key = [Patch(color=colour, label=kind) for kind, colour in STRIP_COLOURS.items()]
    style.legend_above(ax, [patch for code, patch in enumerate(key) if code in strips])
    return ax


def section(ds: xr.Dataset | xr.DataArray, name: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a variable against time and its other dimension, such as depth. Estimates are hatched, and gaps grey.

    Parameters
    ----------
    ds
        A raw record, or a result of `fill_gaps`.
    name
        The variable. A record of one variable needs no name.
    ax
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from ocean_gapfill.simulation import simulate_buoy
    >>> section(simulate_buoy(days=5)[1], "sea_temperature").get_ylabel()
    'depth (m)'
    """
    layers = traces_named(ds, name)
    first = layers[0]
    if len(layers) < 2:
        raise InputError(f"{first.label} has one place only, so it has no section. Draw it with plot.filled.")
    ax = style.axes(ax, 10, 4)
    ax.set_facecolor(style.MISSING)
    vertical, edges = VerticalAxis.of(layers), _column_edges(layers)

    values = [_column_means(trace, edges) for trace in vertical.layers]
    limits: style.Look = {"vmin": 0, "vmax": 360} if first.circular else {}
    mesh = ax.pcolormesh(edges, vertical.edges, values, rasterized=True, cmap=colour_map(first), **limits)
    ax.figure.colorbar(mesh, ax=ax, label=style.with_units(first.variable, first.units), pad=0.015)
    for trace, top, bottom in zip(vertical.layers, vertical.edges, vertical.edges[1:], strict=False):
        mostly_estimated = _totals(trace, trace.estimated, edges) > _totals(trace, trace.observed, edges)
        hatched_to = np.where(np.append(mostly_estimated, False), bottom, top)
        ax.fill_between(edges, top, hatched_to, step="post", fc="none", rasterized=True, **HATCH)

    ax.set_ylim(*vertical.edges[[0, -1] if vertical.upward else [-1, 0]])
    if vertical.label:
        ax.set_ylabel(vertical.label)
    else:
        style.name_ticks(ax.yaxis, [trace.label for trace in vertical.layers])
    style.time_axis(ax, first.time, first.time_label)
    if any(trace.estimated.any() for trace in layers):
        style.legend_above(ax, [Patch(label="mostly estimated", fc=style.GREY, **HATCH)])
    return ax


def has_levels(layers: list[Trace]) -> bool:
    """Whether each of a variable's series lies at a depth or height of its own."""
    depths = {trace.depth for trace in layers}
    return None not in depths and len(depths) == len(layers) > 1


def colour_map(trace: Trace) -> str:
    return "twilight" if trace.circular else "viridis"


def _cell_edges(centres: Floats) -> Floats:
    """Halfway between centres, and as far beyond the first and the last."""
    half_steps = np.diff(centres) / 2 if len(centres) > 1 else np.array([0.5])
    between = centres[:-1] + np.diff(centres) / 2
    return np.r_[centres[0] - half_steps[0], between, centres[-1] + half_steps[-1]]


def _row_edges(trace: Trace) -> Floats:
    return _cell_edges(style.as_numbers(trace.time))


def _column_edges(shown: list[Trace]) -> Floats:
    ends = np.array([_row_edges(trace)[[0, -1]] for trace in shown])
    columns = min(COLUMNS, max(len(trace.time) for trace in shown))
    return np.linspace(ends.min(), ends.max(), columns + 1)


def _totals(trace: Trace, amounts: np.ndarray, edges: Floats) -> Floats:
    """The sum within each column; a row that straddles columns is shared between them."""
    running_total = np.r_[0, np.cumsum(amounts)]
    return np.diff(np.interp(edges, _row_edges(trace), running_total))


def _column_means(trace: Trace, edges: Floats) -> Floats:
    known = np.isfinite(trace.value)
    values = np.exp(1j * np.radians(trace.value)) if trace.circular else trace.value
    count = _totals(trace, known, edges)
    means = _totals(trace, np.where(known, values, 0), edges) / count.clip(min=A_SLIVER)
    if trace.circular:
        means = np.angle(means, deg=True) % 360
    return np.where(count > A_SLIVER, means, np.nan)


def _strip(trace: Trace, edges: Floats) -> np.ndarray:
    """`(cell, column)`: each cell's place in `STRIP_COLOURS`, with a blank cell above and below."""
    rows = _totals(trace, np.ones(len(trace.time)), edges)
    from_the_bottom = (trace.empty, trace.climatology, trace.estimated & ~trace.climatology, trace.manual)
    counts = np.array([_totals(trace, kind, edges) for kind in from_the_bottom]).round(2)
    shares = np.cumsum(counts, axis=0) / rows.clip(min=A_SLIVER)
    heights = np.ceil(STRIP_CELLS * shares - 1e-3)  # rounded up, so that one row in a thousand shows
    cell_heights = np.arange(STRIP_CELLS)[::-1]
    codes = (cell_heights[:, None, None] < heights).sum(axis=1)
    codes = np.where(rows > A_SLIVER, codes, BLANK)
    return np.pad(codes, ((1, 1), (0, 0)), constant_values=BLANK).astype(np.int8)
