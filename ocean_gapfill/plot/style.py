"""What all pictures share. The hues are Okabe and Ito's, which stay apart in every kind of colour blindness."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from ocean_gapfill.cf.units import same_units

Look = dict[str, Any]  # Matplotlib's keywords

OBSERVED = "#17405e"
ESTIMATED = "#d55e00"
BAND = "#f6cfa6"
CLIMATOLOGY = "#cc79a7"
MANUAL = "#56b4e9"
MISSING = "#c9cdd2"  # whatever is left empty, in every picture and in the report
RULE = "#eceef0"
GREY = "#6f7780"
LINES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000")
MARKERS = "osD^vP*"

_SYMBOLS = {"degC": "°C", "degree": "°", "percent": "%"}
_POWER = re.compile(r"(?<=[a-zA-Z])(?<!\d[eE])(?:\*\*|\^)?(-?[123])\b")
_SUPERSCRIPTS = str.maketrans("-123", "⁻¹²³")


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    """The user's Axes, or those of a new figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: object, longest: int = 48) -> str:
    """Text from a file, which Matplotlib must not read as a formula, and which must leave room for the picture."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return text.replace("$", r"\$")


def readable_units(units: str) -> str:
    """
    >>> readable_units("degree_Celsius"), readable_units("W m-2"), readable_units("m s**-1"), readable_units("1e-3")
    ('°C', 'W m⁻²', 'm s⁻¹', '1e-3')
    """
    if units in ("", "1"):
        return ""
    if symbol := next((symbol for unit, symbol in _SYMBOLS.items() if same_units(units, unit)), None):
        return symbol
    return _POWER.sub(lambda power: power[1].translate(_SUPERSCRIPTS), units)


def with_units(name: object, units: str) -> str:
    units = readable_units(units)
    return plain(name) + (f" ({plain(units)})" if units else "")


def time_axis(ax: Axes, time: np.ndarray, label: str) -> None:
    """Dates label themselves; other times need a name."""
    if time.dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=4, maxticks=11)
        # By the ticks' spacing, from years to seconds. Matplotlib's own corner text names the last tick's month.
        formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
        firsts = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
        corners = ["", "%Y", "%Y", "%Y", "%d %b %Y", "%d %b %Y"]
        formatter = dates.ConciseDateFormatter(locator, None, formats, corners, firsts)
        ax.xaxis.set(major_locator=locator, major_formatter=formatter)
    else:
        ax.set_xlabel(plain(label))


def as_numbers(time: np.ndarray) -> np.ndarray:
    """Times as Matplotlib places them."""
    return dates.date2num(time) if time.dtype.kind == "M" else time.astype(float)


def name_ticks(axis: Axis, labels: Sequence[object], most: int = 40, **style: Any) -> None:
    """Name rows or columns: all, or evenly spaced ones where there are too many to read."""
    places = range(0, len(labels), math.ceil(len(labels) / most))
    axis.set_ticks(places, [plain(labels[place], 32) for place in places], **style)
    axis.set_tick_params(length=0, labelsize="medium" if len(labels) <= most // 2 else "x-small")


def legend_above(ax: Axes, handles: Sequence[Any] | None = None) -> None:
    """Outside the Axes, where it covers no data."""
    handles = ax.get_legend_handles_labels()[0] if handles is None else handles
    ax.legend(
        handles=handles,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=min(len(handles), 5),
        frameon=False,
        fontsize="small",
        borderaxespad=0.1,
        columnspacing=1.2,
    )


def line(index: int) -> Look:
    """Lines differ in their marks too, so that they survive a grey print."""
    return {"color": LINES[index % len(LINES)], "marker": MARKERS[index % len(MARKERS)]}


def with_neighbours(mask: np.ndarray) -> np.ndarray:
    """Each stretch and the point at either end, so that lines of two colours meet."""
    return np.convolve(mask, [1, 1, 1])[1:-1] > 0
