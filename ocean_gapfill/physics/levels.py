"""Which series are levels of one profile."""

from collections import defaultdict
from collections.abc import Sequence

from ocean_gapfill.core.panel import Quantity, Series


def profiles(series: Sequence[Series]) -> list[tuple[int, ...]]:
    """The columns of each thing that is measured at several depths, from the top down.

    The levels may be one variable with a depth axis, or one variable each, as in a table.

    >>> profiles([Series("a", "T", depth=50.0), Series("b", "wind"), Series("c", "T", depth=10.0)])
    [(2, 0)]
    """
    found: dict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
    for column, each in enumerate(series):
        if each.depth is not None and not each.exogenous:
            measured = each.variable if each.place or each.quantity is Quantity.OTHER else each.quantity
            found[measured, each.units].append((each.depth, column))
    several = (levels for levels in found.values() if len({depth for depth, _ in levels}) > 1)
    return [tuple(column for _, column in sorted(levels)) for levels in several]
