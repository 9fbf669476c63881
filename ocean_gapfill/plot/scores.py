"""A table of `cross_validate` against gap length."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ocean_gapfill.core.errors import InputError
from ocean_gapfill.cross_validation import describe_duration, missing_time
from ocean_gapfill.plot import style

USUAL_CYCLE = "usual cycle"
DASHED: style.Look = {"color": style.GREY, "ls": "--", "lw": 1}
MOST_TICKS = 5  # lengths are named in words, which need room
LOWEST_COVERAGE_SHOWN = 80  # percent; on a narrower axis, chance would look like failure


def skill(table: pd.DataFrame, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw each method's RMSE against gap length, beside that of the usual cycle alone.

    Parameters
    ----------
    table
        The result of `cross_validate`.
    variable
        A series' label, or a variable, whose places are pooled. Without it, the curve is the median over all series
        of the RMSE over that of the usual cycle.
    ax
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ocean_gapfill as og
    >>> gappy = og.simulation.simulate_buoy(days=10)[1]
    >>> table = og.cross_validate(gappy[["wave_height"]], "linear", pattern="runs", repeats=1)
    >>> skill(table).get_ylabel()
    'RMSE (m)'
    """
    rows = _rows_of(table, variable)
    ax = style.axes(ax, 6, 4)
    if variable is None and rows["variable"].nunique() > 1:
        curves = relative_errors(rows)
        ax.set_ylabel("RMSE / usual cycle's RMSE")
    else:
        curves = errors(rows)
        ax.set_ylabel(style.with_units("RMSE", rows["units"].iloc[0]))
    _draw_methods(ax, curves.drop(columns=USUAL_CYCLE), rows)
    ax.plot(curves[USUAL_CYCLE].dropna(), label=USUAL_CYCLE, **DASHED)
    ax.set_ylim(bottom=0)
    style.legend_above(ax)
    return ax


def coverage(table: pd.DataFrame, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the share of hidden values inside each method's band, against gap length.

    Parameters
    ----------
    table
        The result of `cross_validate`.
    variable
        A series' label, or a variable. By default all series are pooled.
    ax
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ocean_gapfill as og
    >>> gappy = og.simulation.simulate_buoy(days=10)[1]
    >>> table = og.cross_validate(gappy[["wave_height"]], "linear", pattern="runs", repeats=1)
    >>> coverage(table).get_ylabel()
    'inside the band (%)'
    """
    rows = _rows_of(table, variable)
    ax = style.axes(ax, 6, 4)
    _draw_methods(ax, percent_covered(rows), rows)
    if level := table.attrs.get("level"):
        ax.axhline(100 * level, label=f"stated {100 * level:g}%", **DASHED)
    lowest = min(ax.get_ylim()[0], LOWEST_COVERAGE_SHOWN)
    ax.set(ylabel="inside the band (%)", ylim=(lowest, 100.5))
    style.legend_above(ax)
    return ax


def errors(rows: pd.DataFrame) -> pd.DataFrame:
    """The RMSE over all hidden values, with a row for each gap length and a column for each method."""
    usual = rows[rows["method"] == rows["method"].iloc[0]]  # all methods met the same gaps
    usual = usual.assign(method=USUAL_CYCLE, mse=usual["climatology_rmse"] ** 2)
    return _mean_by_length(pd.concat([rows, usual], ignore_index=True), "mse") ** 0.5


def relative_errors(rows: pd.DataFrame) -> pd.DataFrame:
    """As `errors`, but the median over series of the RMSE over the usual cycle's, so that units do not matter."""
    usual = rows["climatology_rmse"].where(rows["climatology_rmse"] > 0)  # a constant series has none
    ratios = rows["mse"] ** 0.5 / usual
    medians = ratios.groupby([_length_classes(rows), rows["method"]]).median().unstack()
    return medians[rows["method"].unique()].assign(**{USUAL_CYCLE: 1.0})


def percent_covered(rows: pd.DataFrame) -> pd.DataFrame:
    return 100 * _mean_by_length(rows, "coverage")


def length_names(lengths: pd.Index, rows: pd.DataFrame) -> list[str]:
    """The gap lengths of these curves, in words."""
    if rows["gap_duration"].dtype.kind == "m":
        return [describe_duration(pd.Timedelta(days=length).round("ms")) for length in lengths]
    return [describe_duration(length) for length in lengths]


def _rows_of(table: pd.DataFrame, variable: str | None) -> pd.DataFrame:
    if variable is None:
        return table
    labels = table["variable"]
    rows = table[(labels == variable) | labels.str.startswith(f"{variable}[")]
    if rows.empty:
        raise InputError(f"The table has no variable {variable!r}. Choose from: {', '.join(labels.unique()[:20])}.")
    return rows


def _length_classes(rows: pd.DataFrame) -> pd.Series:
    """The length at which each row is drawn, in days if time is dates. Several series share doubling classes."""
    length = missing_time(rows)
    if length.dtype.kind == "m":
        length = length / pd.Timedelta("1D")
    if rows["variable"].nunique() == 1:
        return length
    doublings = np.ceil(np.log2(length / length.min()) - 1e-6)
    return length.groupby(doublings).transform("max")


def _mean_by_length(rows: pd.DataFrame, criterion: str) -> pd.DataFrame:
    weighted = pd.DataFrame({"total": rows[criterion] * rows["count"], "count": rows["count"]})
    sums = weighted.groupby([_length_classes(rows), rows["method"]]).sum()
    return (sums["total"] / sums["count"]).unstack()[rows["method"].unique()]


def _draw_methods(ax: Axes, curves: pd.DataFrame, rows: pd.DataFrame) -> None:
    for index, (method, curve) in enumerate(curves.items()):
        first_on_top = 3 - index / 100
        ax.plot(curve.dropna(), label=style.plain(method), ms=4, lw=1.5, zorder=first_on_top, **style.line(index))

    lengths = curves.index
    least_ratio = (lengths[-1] / lengths[0]) ** (1 / (MOST_TICKS - 0.8))
    ticks = [lengths[0]]
    for length in lengths:
        if length > least_ratio * ticks[-1]:
            ticks.append(length)
    ax.set(xscale="log", xlabel="gap length")
    ax.set_xticks(ticks, length_names(pd.Index(ticks), rows))
    ax.minorticks_off()
    ax.grid(axis="y", color=style.RULE)
