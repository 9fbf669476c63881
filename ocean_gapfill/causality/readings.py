"""Which series are readings of one thing, and so must neither cause nor hide each other.

A second reading helps to forecast the first, for it averages out the sensor's noise, and each leaves the other nothing
to add as a driver. A copy (a gust, a twin sensor) is therefore represented by one reading. The parts of one thing
(a wind's speed, direction and components) all stay, as a group.
"""

from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from ocean_gapfill.causality.conditioning import correlation, standardised
from ocean_gapfill.core.panel import Floats, Panel, Quantity, Series

_THINGS = (
    {Quantity.WIND_SPEED, Quantity.WIND_GUST, Quantity.WIND_DIRECTION, Quantity.WIND_EASTWARD, Quantity.WIND_NORTHWARD},
    {Quantity.CURRENT_SPEED, Quantity.CURRENT_DIRECTION, Quantity.CURRENT_EASTWARD, Quantity.CURRENT_NORTHWARD},
    {Quantity.WAVE_HEIGHT, Quantity.WAVE_PERIOD},
    {Quantity.DEW_POINT, Quantity.HUMIDITY},
)
_WORTH_COMPARING = 0.6  # the correlation of twins whose noise is nearly as large as their signal
_SAME_SIGNAL = 0.97  # the correlation of twins, once their noise is allowed for; real ones drift a little
_FEWEST_PAIRS = 30
_ENOUGH_COVERED = 0.5  # of a copy's observations; with less, its representative would lose too much of the record


class Readings(NamedTuple):
    """By label."""

    represented_by: dict[str, str]
    group: dict[str, str]  # named after one of its series


def find_readings(anomalies: Panel, sites: dict[str, str]) -> Readings:
    """From the series' quantities, depths and `sites`, and from their values, with a direction as its sine."""
    series, values = anomalies.series, standardised(anomalies.values)
    observed, closeness = np.isfinite(values), abs(correlation(values))

    def precedence(column: int) -> tuple[bool, bool, int, str]:
        this = series[column]
        return (
            this.quantity is Quantity.WIND_GUST,
            this.quantity is Quantity.OTHER,
            -observed[:, column].sum(),
            this.label,
        )

    def together(one: Series, other: Series) -> bool:
        same_depth = one.depth == other.depth or None in (one.depth, other.depth)
        return same_depth and sites.get(one.label) == sites.get(other.label)

    represented_by, group, kept = dict[str, str](), dict[str, str](), list[int]()
    for column in sorted(range(len(series)), key=precedence):
        this = series[column]
        near = sorted((other for other in kept if together(this, series[other])), key=lambda i: -closeness[column, i])
        alike = (other for other in near if closeness[column, other] > _WORTH_COMPARING)
        original = next((other for other in alike if _is_copy(this, series[other], values[:, [column, other]])), None)
        if original is None:
            group[this.label] = _group_of(this, [series[other] for other in near], group)
        else:
            group[this.label] = group[series[original].label]
        if original is not None and observed[observed[:, column], original].mean() >= _ENOUGH_COVERED:
            represented_by[this.label] = series[original].label
        else:
            kept.append(column)
    return Readings(represented_by, group)


def _group_of(part: Series, near: list[Series], group: dict[str, str]) -> str:
    """The thing that a series is a part of. Of two winds in one table, it is the one that is named most alike."""
    complete = {group[other.label] for other in near if other.quantity is part.quantity is not Quantity.WAVE_PERIOD}
    others = [
        other.label
        for other in near
        if group[other.label] not in complete and any({part.quantity, other.quantity} <= thing for thing in _THINGS)
    ]
    return group[get_close_matches(part.label, others, n=1, cutoff=0)[0]] if others else part.label


def _is_copy(one: Series, other: Series, values: Floats) -> bool:
    quantities = {one.quantity, other.quantity}
    if quantities == {Quantity.WIND_GUST, Quantity.WIND_SPEED}:
        return True
    return len(quantities - {Quantity.OTHER}) < 2 and one.circular == other.circular and are_twins(values)


def are_twins(pair: Floats) -> bool:
    """Whether two standardised series are one signal, each with noise of its own, and neither leading.

    White noise adds to a series' variance, but not to its covariance C with the step before. So the signals'
    correlation is √(C_ab C_ba / (C_aa C_bb)). A series that follows the other agrees better with its past.
    """
    rows = np.hstack([pair[1:], pair[:-1]])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < _FEWEST_PAIRS:
        return False
    rows -= rows.mean(axis=0)
    now, before = rows[:, :2], rows[:, 2:]
    same_time, lagged = now.T @ now, now.T @ before
    if same_time[0, 1] ** 2 > _SAME_SIGNAL * same_time[0, 0] * same_time[1, 1]:
        same_signal = True
    else:
        has_memory = (lagged.diagonal() > _WORTH_COMPARING**2 * same_time.diagonal()).all()
        same_signal = has_memory and lagged[0, 1] * lagged[1, 0] > _SAME_SIGNAL**2 * lagged[0, 0] * lagged[1, 1]
    # Each series' product with the other's change is negative on average, unless it follows the other.
    lead = np.sign(same_time[0, 1]) * now * (before - now)[:, ::-1]
    follows = lead.sum(axis=0) > 0
    return bool(same_signal and not follows.any())
