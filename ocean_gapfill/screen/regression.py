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

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.screen.ranges import Range
from ocean_gapfill.screen.windows import moving_mean

MOST_NEIGHBOURS = 12
ROWS_PER_WEIGHT = 15  # with fewer, a regression would learn the faults by heart
MOST_TRAINING_ROWS = 6000  # more add time, and no accuracy
WILD_RESIDUAL = 4.0  # standard deviations; such rows are left out of the second fit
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
        changes, anomalies = np.full((2, len(panel.series) + 1, len(panel.values)), np.nan)
        season = max(SEASON_ROWS, int(SEASON_DAYS / panel.step)) if panel.dated else 6 * SEASON_ROWS
        for column, usual in ranges.items():
            if not panel.series[column].circular:
                values = panel.values[:, column]
                changes[column, 1:] = np.diff(values).clip(-usual.largest_change, usual.largest_change)
                values = values.clip(usual.floor, usual.ceiling)
                anomalies[column] = values - moving_mean(values, season // 2, 0)
        changes[:, list(panel.redeployments)] = np.nan
        has_change, has_anomaly = ~np.isnan(changes), ~np.isnan(anomalies)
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
        levels = inputs.anomalies[[*level_neighbours, column]][:, level_rows]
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
    earlier, later = rows - lags[:, None], rows + lags[:, None]
    # A missing predictor counts as no change, which would blur the weights. So whole rows teach, if there are enough.
    whole = has_change.take(earlier, mode="clip").all(axis=0) & has_change.take(later, mode="clip").all(axis=0)
    for other in neighbours:
        with_other = whole & inputs.has_change[other, rows]
        whole = with_other if with_other.sum() > 0.9 * whole.sum() else whole
    if whole.sum() > len(rows) / 3:
        rows, earlier, later = rows[whole], earlier[:, whole], later[:, whole]
    past, future = changes.take(earlier, mode="clip"), changes.take(later, mode="clip")
    others, target = inputs.changes[neighbours[:, None], rows], changes[rows]

    forward, error = _least_squares(np.vstack([past, others, target]))
    backward, _ = _least_squares(np.vstack([future, others, target]))
    alone, error_alone = _least_squares(np.vstack([past, target]))
    present = inputs.has_change[neighbours[:, None], rows].sum(axis=1)
    lost_variance = forward[len(lags) :] ** 2 * (others**2).sum(axis=1) / np.maximum(present, 1)
    smoothness = float(past[0] @ target / (target @ target)) if len(lags) and target.any() else 0.0
    return forward, backward, alone, error, error_alone, lost_variance, smoothness


def _least_squares(table: Floats) -> tuple[Floats, float]:
    """The weights by which the other rows of a table predict its last, and the error, refitted without wild cases."""
    products, count = table @ table.T, max(table.shape[1], 1)
    weights = _solve(products)
    residuals = table[-1] - weights @ table[:-1]
    wild = table[:, residuals**2 > WILD_RESIDUAL**2 * (residuals @ residuals) / count]
    weights = _solve(products - wild @ wild.T)
    return weights, float(np.sqrt(residuals @ residuals / count))


def _solve(products: Floats) -> Floats:
    predictors = products[:-1, :-1]
    ridge = 1e-6 * predictors.diagonal() + np.finfo(float).tiny ** 0.5  # twins and constants make it singular
    return np.linalg.solve(predictors + np.diag(ridge), products[:-1, -1]).astype(float)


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
