"""Which series are readings of one thing, and so must neither cause nor hide each other.

A second reading helps to forecast the first, for it averages out the sensor's noise, and each leaves the other nothing
to add as a driver. A copy (a gust, a twin sensor) is therefore represented by one reading. The parts of one thing
(a wind's speed, direction and components) all stay, as a group.
"""

from difflib import get_close_matches
from itertools import product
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
_PRECEDENCE = {  # which reading stands for a thing; the other known quantities have 1
    Quantity.WIND_SPEED: 0,
    Quantity.CURRENT_SPEED: 0,
    Quantity.WAVE_HEIGHT: 0,
    Quantity.OTHER: 2,
    Quantity.WIND_GUST: 3,
}
_WORTH_COMPARING = 0.8  # the correlation of twins whose noise is half their signal; below it, one may be an effect
_ENOUGH_MEMORY = 0.35  # correlation with the step before; with less, signal cannot be told from noise
_SAME_SIGNAL = 0.97  # the correlation of twins, once their noise is allowed for; real ones drift a little
_SAME_SENSOR = 0.9  # it is enough where the record says that both measure one quantity at one depth
_DERIVED = 0.03  # of the variance of a series' changes: what rounding, and the curve of the equation of state, leave
_LEAD = 4.0  # standard errors by which a follower agrees better with the other's past than with its present
_FEWEST_PAIRS = 30  # of consecutive rows in common, without which a correlation says little
_ENOUGH_COVERED = 0.5  # of a copy's observations; with less, its representative would lose too much of the record


class Readings(NamedTuple):
    """By label."""

    represented_by: dict[str, str]
    group: dict[str, str]  # named after one of its series


def find_readings(anomalies: Panel, sites: dict[str, str]) -> Readings:
    """From the series' quantities, depths and `sites`, and from their values, with a direction as its sine."""
    series, values = anomalies.series, standardised(anomalies.values)
    observed, closeness = np.isfinite(values), abs(correlation(values))

    def precedence(column: int) -> tuple[int, int, str]:
        return _PRECEDENCE.get(series[column].quantity, 1), -observed[:, column].sum(), series[column].label

    represented_by, group, kept = dict[str, str](), dict[str, str](), list[int]()
    for column in sorted(range(len(series)), key=precedence):
        this = series[column]
        near = sorted(
            (other for other in kept if _together(this, series[other], sites)), key=lambda i: -closeness[column, i]
        )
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


def find_derived(panel: Panel, sites: dict[str, str]) -> dict[str, tuple[str, str]]:
    """The series that a temperature and a salinity give, such as density, conductivity or the speed of sound.

    Any two of the three would leave the third nothing to add as a driver. The values must still hold their cycles.
    """
    change, derived = np.diff(panel.values, axis=0), {}
    temperatures, salinities, others = (
        [column for column, series in enumerate(panel.series) if series.quantity in quantities]
        for quantities in ({Quantity.WATER_TEMPERATURE}, {Quantity.SALINITY}, {Quantity.DENSITY, Quantity.OTHER})
    )

    def beside(column: int, candidates: list[int]) -> list[int]:
        return [other for other in candidates if _together(panel.series[column], panel.series[other], sites)]

    for salinity in salinities:
        for temperature, other in product(beside(salinity, temperatures), beside(salinity, others)):
            rows = change[:, [temperature, salinity, other]]
            rows = rows[np.isfinite(rows).all(axis=1)]
            if len(rows) >= _FEWEST_PAIRS:
                given, computed = rows[:, :2], rows[:, 2]
                misfit = computed - given @ np.linalg.lstsq(given, computed)[0]
                if misfit @ misfit < _DERIVED * (computed @ computed):
                    derived[panel.labels[other]] = panel.labels[temperature], panel.labels[salinity]
    return derived


def _together(one: Series, other: Series, sites: dict[str, str]) -> bool:
    same_depth = one.depth == other.depth or None in (one.depth, other.depth)
    return same_depth and sites.get(one.label) == sites.get(other.label)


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
    if len(quantities - {Quantity.OTHER}) > 1 or one.circular != other.circular:
        return False
    if Quantity.OTHER in quantities and one.units and other.units and one.units != other.units:
        return False
    said_to_be = Quantity.OTHER not in quantities and one.depth is not None and one.depth == other.depth
    return are_twins(values, _SAME_SENSOR if said_to_be else _SAME_SIGNAL)


def are_twins(pair: Floats, least_correlation: float) -> bool:
    """Whether two series are one signal, each with noise of its own, and neither following the other.

    White noise lowers a series' correlation r with the step before as much as that with its twin. So the signals'
    squared correlation is r_ab r_ba / (r_aa r_bb), wherever the series have memory enough to tell it.
    """
    rows = np.hstack([pair[1:], pair[:-1]])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < _FEWEST_PAIRS:
        return False
    correlations = correlation(rows)
    same_time, lagged = correlations[0, 1], correlations[:2, 2:]
    memory, crossed = lagged.diagonal(), np.fliplr(lagged).diagonal()
    squared = crossed.prod() / memory.prod() if (memory > _ENOUGH_MEMORY).all() else 0.0
    follows = 1 - crossed**2 < (1 - same_time**2) * (1 - _LEAD / np.sqrt(len(rows)))
    return bool(max(squared, same_time**2) > least_correlation**2 and not follows.any())
