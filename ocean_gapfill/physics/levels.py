"""Which series are levels of one profile, and which levels are known best at each time."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ocean_gapfill.core.panel import Floats, Mask, Quantity, Series
from ocean_gapfill.core.runs import neighbours

OBSERVED, FIRST_ESTIMATE = 0.0, 1.0  # the rank of an observation, and the best that an estimate can have
REACH = 30  # rows over which a level's own observations count for more than a long record


def profiles(series: Sequence[Series]) -> list[tuple[int, ...]]:
    """The columns of each thing that is measured at several depths of one station, from the top down.

    The levels may be one variable with a depth axis, or one variable each, as in a table.

    >>> profiles([Series("a", "T", depth=50.0), Series("b", "wind"), Series("c", "T", depth=10.0)])
    [(2, 0)]
    """
    found: dict[tuple[str, str, str], list[tuple[float, int]]] = defaultdict(list)
    for column, each in enumerate(series):
        if each.depth is not None and not each.exogenous:
            found[_measured(each), each.units, each.station].append((each.depth, column))
    several = (levels for levels in found.values() if len({depth for depth, _ in levels}) > 1)
    return [tuple(column for _, column in sorted(levels)) for levels in several]


def _measured(series: Series) -> str:
    """What the levels of one profile have in common. Columns of no known quantity differ only in their numbers."""
    has_depth_axis = series.place != series.station
    if has_depth_axis:
        return series.variable
    return re.sub(r"[\d.]+", "#", series.variable) if series.quantity is Quantity.OTHER else series.quantity


def ranks(observed: Mask, values: Floats, counts: Floats, reach: int) -> Floats:
    """`(time, level)`: an estimate gives way to the cells of its profile that have a lower rank.

    Observations come first, then estimates by their distance in time from an observation of their level. Beyond
    `reach` rows that tells little, and the level that the fit saw most of, by `counts`, goes first.
    """
    before, after = neighbours(observed)
    rows = np.arange(len(observed))[:, None]
    since = np.where(before >= 0, rows - before, reach)
    until = np.where(after < len(observed), after - rows, reach)
    by_count = np.argsort(np.argsort(-counts, kind="stable")) / len(counts)
    rank = np.where(observed, OBSERVED, np.minimum(since, until).clip(max=reach) + by_count)
    return np.where(np.isnan(values), np.inf, rank)
