"""Numbers, times and lists as the report writes them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ocean_gapfill.cross_validation import describe_duration
from ocean_gapfill.plot.style import readable_units
from ocean_gapfill.plot.traces import Trace

MOST_NAMED = 12  # variables in one sentence
MOST_PLACES_NAMED = 2  # of one variable
UNDEFINED = "–"


def significant(value: float, like: float | None = None) -> str:
    """With the decimals that give `like`, or the value itself, three figures.

    >>> significant(0.012345), significant(-0.01234, like=1.5), significant(1234.5)
    ('0.0123', '−0.01', '1,234')
    """
    if not np.isfinite(value):
        return UNDEFINED
    size = abs(like or value)
    decimals = int(np.clip(2 - np.floor(np.log10(size)), 0, 12)) if size else 0
    return f"{value:z,.{decimals}f}".replace("-", "−")


def amount(value: float, units: str) -> str:
    """
    >>> amount(0.5, "m s-1"), amount(15.26, "degree")
    ('0.500 m s⁻¹', '15.3°')
    """
    return significant(value) + _after_number(units)


def with_symbols(sentence: str, units: str) -> str:
    """A sentence whose amounts are in a file's own spelling of the units, as the page writes them.

    >>> with_symbols("It leaps 8.1 degree_C up, from 3 degree_C.", "degree_C")
    'It leaps 8.1 °C up, from 3 °C.'
    """
    if not readable_units(units):
        return sentence
    return re.sub(rf"(?<=\d) {re.escape(units)}(?!\w)", lambda _: _after_number(units), sentence)


def _after_number(units: str) -> str:
    symbol = readable_units(units)
    return symbol if symbol in ("", "°") else f" {symbol}"


def percent(share: float, decimals: int = 1) -> str:
    """A share that is not quite none, or not quite all, never reads as such.

    >>> percent(0.25), percent(0.0001), percent(0)
    ('25.0%', '< 0.1%', '0%')
    """
    least = 10.0 ** -(decimals + 2)
    if share in (0, 1) or not np.isfinite(share):
        return f"{share:.0%}" if np.isfinite(share) else UNDEFINED
    if 0 < share < least / 2:
        return f"< {least:.{decimals}%}"
    return f"> {1 - least:.{decimals}%}" if 1 - least / 2 < share < 1 else f"{share:.{decimals}%}"


def moment(time: Any, step: Any) -> str:
    """A time, as finely as the record's step needs."""
    if not isinstance(time, np.datetime64):
        return f"{time:.8g}" if np.asarray(time).dtype.kind in "fiu" else str(time)
    unit: Any = "D" if step >= np.timedelta64(1, "D") else "m" if step >= np.timedelta64(1, "m") else "s"
    return str(np.datetime_as_string(time, unit)).replace("T", " ")


def duration(length: Any) -> str:
    return describe_duration(pd.Timedelta(length) if isinstance(length, np.timedelta64) else length)


def listed(items: Sequence[str], most: int = 6) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a", "b", "c"], most=1)
    ('a, b and c', 'a and 2 more')
    """
    *others, last = [*items[:most], *([f"{len(items) - most} more"] if len(items) > most else [])]
    return f"{', '.join(others)} and {last}" if others else last


def series_names(traces: Sequence[Trace]) -> str:
    """Each by its label; many of one variable, by their number."""
    labels = defaultdict(list)
    for trace in traces:
        labels[trace.variable].append(trace.label)
    names: list[str] = []
    for variable, own in labels.items():
        names += own if len(own) <= MOST_PLACES_NAMED else [f"{variable} ({len(own)} series)"]
    return listed(names, MOST_NAMED)
