"""A level's value from the levels above and below it: a cubic that never overshoots, row by row."""

from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers


class Interpolation(NamedTuple):
    """What its neighbours say of one level. The value is NaN in rows where it has none."""

    up: Integers  # how many levels away the upper neighbour is; zero for none
    down: Integers
    value: Floats
    separation: Floats  # 1 / (1 / distance up + 1 / distance down)
    gradient: Floats  # between the two neighbours, unsigned; zero where there is only one


@kernel
def nearest(rank: Floats, limit: Floats, rows: Integers, level: int, step: int, most: int) -> Integers:
    """In each of the rows, how many steps away the first level is that ranks under the row's limit, or zero."""
    away = np.zeros(len(rows), np.intp)
    for i, row in enumerate(rows):
        for count in range(1, most + 1):
            other = level + step * count
            if 0 <= other < rank.shape[1] and rank[row, other] < limit[i]:
                away[i] = count
                break
    return away


def interpolate(
    values: Floats, depths: Floats, closest: float, rows: Integers, level: int, up: Integers, down: Integers
) -> Interpolation:
    """Interpolate to one level of `(time, level)` values. No neighbour counts as nearer than `closest`."""
    return Interpolation(up, down, *_cubic(values, depths, closest, rows, level, up, down))


@kernel
def _cubic(
    values: Floats, depths: Floats, closest: float, rows: Integers, level: int, up: Integers, down: Integers
) -> tuple[Floats, Floats, Floats]:
    value, separation, gradient = np.full(len(rows), np.nan), np.ones(len(rows)), np.zeros(len(rows))
    for i, row in enumerate(rows):
        upper, lower = level - up[i], level + down[i]
        above, below = max(depths[level] - depths[upper], closest), max(depths[lower] - depths[level], closest)
        if up[i] and down[i]:
            span = above + below
            share = above / span
            slope = (values[row, lower] - values[row, upper]) / span
            bend = 0.0
            for neighbour, step, weight in ((upper, -1, 1 - share), (lower, 1, -share)):
                beyond = neighbour + step
                while 0 <= beyond < len(depths):
                    outer = (values[row, beyond] - values[row, neighbour]) / (depths[beyond] - depths[neighbour])
                    if np.isfinite(outer):
                        # The slope at a neighbour is the harmonic mean of those on its two sides, or zero at a turn.
                        bend += weight * ((2 * slope * outer / (slope + outer) if slope * outer > 0 else 0.0) - slope)
                        break
                    beyond += step
            value[i] = values[row, upper] + above * (slope + (1 - share) * bend)
            separation[i], gradient[i] = above * below / span, abs(slope)
        elif up[i]:
            value[i], separation[i] = values[row, upper], above
        elif down[i]:
            value[i], separation[i] = values[row, lower], below
    return value, separation, gradient


@kernel
def between_knots(values: Floats, knots: Floats) -> tuple[Integers, Floats]:
    """The knot below each value, and the share of the way to the next. Beyond the ends, nothing changes."""
    below, share = np.zeros(len(values), np.intp), np.zeros(len(values))
    for i, value in enumerate(values):
        for inner in range(1, len(knots) - 1):
            below[i] += value >= knots[inner]
        low, high = knots[below[i]], knots[below[i] + 1]
        share[i] = 1.0 if value >= high else (value - low) / (high - low) if value > low else 0.0
    return below, share
