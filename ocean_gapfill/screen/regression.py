"""What a series' own past, its future and the other series predict of it.

Two regressions are fitted to each series x. Its change from one row to the next, d, is predicted by

    d[t] = sum of a[lag] d[t - lag] + sum of b[other] d_other[t]

once forward in time and once backward, so that each end of a fault is judged from its sound side. Its anomaly from a
running mean is predicted by the anomalies of the others. A fault at work on one sensor is in neither prediction.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.screen.ranges import Range
from ocean_gapfill.screen.windows import moving_mean

MOST_NEIGHBOURS = 12
ROWS_PER_WEIGHT = 15  # with fewer, a regression would learn the faults by heart
MOST_TRAINING_ROWS = 6000  # more add time, and no accuracy
WILD_RESIDUAL = 4.0  # standard deviations; such rows are left out of the second fit
RIDGE, LEAST_RIDGE = 1e-6, np.finfo(float).tiny ** 0.5  # twins and constants make the equations singular
RECENT_LAGS = (1, 2, 3, 4)
CYCLE_DAYS = (0.5175, 1.0, 1.035)  # the lunar half day, the solar day and the lunar day
MOST_ROWS_A_YEAR = 24  # in a monthly series, a sharp season would pass for a spike
SEASON_DAYS, SEASON_ROWS = 90, 365  # the running mean spans the longer of these


class Inputs(NamedTuple):
    """The predictors that the series of a panel offer each other, each `(series, time)`, with 0 for unknown."""

    labels: tuple[str, ...]
    changes: Floats
    has_change: Mask
    anomalies: Floats
    has_anomaly: Mask

    @classmethod
    def of(cls, panel: Panel, ranges: Mapping[int, Range]) -> "Inputs":
        """From the series that have a range. What is beyond the ordinary is cut off, lest it predict anything wild."""
        changes, anomalies = np.zeros((2, len(panel.series) + 1, len(panel.values)))
        has_change, has_anomaly = np.zeros((2, *changes.shape), bool)
        season = max(SEASON_ROWS, int(SEASON_DAYS / panel.step)) if panel.dated else 6 * SEASON_ROWS
        for column, usual in ranges.items():
            if not panel.series[column].circular:
                values = panel.values[:, column]
                seen = has_anomaly[column] = ~np.isnan(values)
                has_change[column, 1:] = seen[1:] & seen[:-1]
                changes[column, 1:] = np.diff(values).clip(-usual.largest_change, usual.largest_change)
                values = values.clip(usual.floor, usual.ceiling)
                anomalies[column] = values - moving_mean(values, min(season // 2, len(values)), 0)
        has_change[:, list(panel.redeployments)] = False
        changes[~has_change] = anomalies[~has_anomaly] = 0
        return cls(panel.labels, changes, has_change, anomalies, has_anomaly)

    def columns(self, labels: Sequence[str]) -> list[int]:
        """A series that the panel lacks is in the last row of each array, which is empty."""
        return [self.labels.index(label) if label in self.labels else -1 for label in labels]


@dataclass(frozen=True)
class Regression:
    """The weights that predict one series. Those of `forward` and `backward` are for the lags, then the neighbours."""

    lags: Integers
    neighbours: tuple[str, ...]
    forward: Floats
    backward: Floats
    alone: Floats  # for the lags, without the neighbours, in either direction
    error: float  # standard deviation of what the neighbours and lags leave of a change
    error_alone: float
    lost_variance: Floats  # what the error's variance gains while each neighbour is missing
    smoothness: float  # the correlation of successive changes
    level_neighbours: tuple[str, ...]
    level_weights: Floats


def fit_regressions(panel: Panel, inputs: Inputs, columns: Sequence[int]) -> dict[int, Regression]:
    """One regression for each of these columns."""
    stride = 1 + len(panel.values) // MOST_TRAINING_ROWS
    stride += stride > 1 and not (stride % 2 and stride % 3)  # seldom a divisor of the day, so that all hours are seen
    change_likeness, level_likeness = _likeness(inputs.changes[:, ::stride]), _likeness(inputs.anomalies[:, ::stride])
    regressions = {}
    for column in columns:
        rows = np.flatnonzero(inputs.has_change[column])
        lags = _lags(panel, len(rows))
        room = min(MOST_NEIGHBOURS, max(len(rows) // ROWS_PER_WEIGHT - len(lags), 0))
        neighbours, level_neighbours = (_best(each[column], room) for each in (change_likeness, level_likeness))
        level_rows = np.flatnonzero(inputs.has_anomaly[column])[::stride]
        levels = inputs.anomalies[[*level_neighbours, column]].take(level_rows, axis=1)
        regressions[column] = Regression(
            lags,
            tuple(inputs.labels[other] for other in neighbours),
            *_fit_changes(inputs, column, lags, neighbours, rows[::stride]),
            tuple(inputs.labels[other] for other in level_neighbours),
            _least_squares(levels)[0],
        )
    return regressions


def _fit_changes(
    inputs: Inputs, column: int, lags: Integers, neighbours: Integers, rows: Integers
) -> tuple[Floats, Floats, Floats, float, float, Floats, float]:
    changes, has_change = inputs.changes[column], inputs.has_change[column]
    # A missing predictor counts as no change, which would blur the weights. So whole rows teach, if there are enough.
    reach = lags.max(initial=0)
    padded = np.concatenate([has_change[:1].repeat(reach), has_change, has_change[-1:].repeat(reach)])
    whole = has_change.copy()
    for shift in (*(reach - lags).tolist(), *(reach + lags).tolist()):
        whole &= padded[shift : shift + len(whole)]
    whole = whole[rows]
    has_other = inputs.has_change[neighbours].take(rows, axis=1)
    for has_this in has_other:
        with_this = whole & has_this
        whole = with_this if np.count_nonzero(with_this) > 0.9 * np.count_nonzero(whole) else whole
    if np.count_nonzero(whole) > len(rows) / 3:
        rows, has_other = rows[whole], has_other.compress(whole, axis=1)

    count = len(lags)
    table = np.empty((count + len(neighbours) + 1, len(rows)))  # the lagged changes, the neighbours' and its own
    inputs.changes[[*neighbours, column]].take(rows, axis=1, out=table[count:], mode="clip")
    others, target = table[count:-1], table[-1]
    changes.take(rows + lags[:, None], out=table[:count], mode="clip")
    backward, _ = _least_squares(table)
    changes.take(rows - lags[:, None], out=table[:count], mode="clip")
    forward, error = _least_squares(table)
    alone, error_alone = _least_squares(table[[*range(count), -1]])

    present = np.array([max(np.count_nonzero(each), 1) for each in has_other])
    lost_variance = forward[count:] ** 2 * np.einsum("ij,ij->i", others, others) / present
    smoothness = float(table[0] @ target / (target @ target)) if count and target.any() else 0.0
    return forward, backward, alone, error, error_alone, lost_variance, smoothness


def _least_squares(table: Floats) -> tuple[Floats, float]:
    """The weights by which the other rows of a table predict its last, and the error, refitted without wild cases."""
    products, count = table @ table.T, max(table.shape[1], 1)
    weights = _solve(products)
    residuals = table[-1] - weights @ table[:-1]
    variance = residuals @ residuals / count
    wild = table.compress(residuals**2 > WILD_RESIDUAL**2 * variance, axis=1)
    return _solve(products - wild @ wild.T), float(variance) ** 0.5


def _solve(products: Floats) -> Floats:
    if len(products) == 1:
        return np.empty(0)
    predictors = products[:-1, :-1].copy()
    diagonal = predictors.ravel()[:: len(products)]
    diagonal += RIDGE * diagonal + LEAST_RIDGE
    return lapack.dgesv(predictors, products[:-1, -1])[2]


def _lags(panel: Panel, changes: int) -> Integers:
    """The last few rows, and those about one tide, day or year ago, as far as the record can teach them."""
    lags = list(RECENT_LAGS)
    if panel.dated:
        periods = [days / panel.step for days in CYCLE_DAYS]
        cyclic = {int(period) + shift for period in periods for shift in (-1, 0, 1, 2) if period < changes / 20}
        if RECENT_LAGS[-1] < (year := round(panel.year / panel.step)) <= min(MOST_ROWS_A_YEAR, changes / 4):
            cyclic |= {year}
        lags += sorted(lag for lag in cyclic if lag > RECENT_LAGS[-1])
    return np.array(lags[: changes // ROWS_PER_WEIGHT], np.intp)


def _likeness(series: Floats) -> Floats:
    """The size of the correlation between each two series, and 0 between a series and itself."""
    products = series @ series.T
    norms = np.sqrt(products.diagonal()) + np.finfo(float).tiny ** 0.25
    likeness = abs(products) / norms / norms[:, None]
    np.fill_diagonal(likeness, 0)
    return likeness


def _best(likeness: Floats, most: int) -> Integers:
    order = np.argsort(-likeness, kind="stable")[:most]
    return order[likeness[order] > 0]
