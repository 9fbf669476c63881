"""How much each series changes from step to step around each row, which tells the size of the errors there."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.core.smoothing import local_mean
from ocean_gapfill.transforms.channels import Channels

PHASES = 24  # of the day, and of the year
NEIGHBOURING_PHASE = 0.7  # how much the changes at one phase count at the next
PRIOR_CHANGES = 30  # of the usual size, at each phase
STEEPEST = 1.0  # of the slopes with level: a log-normal series as skewed as turbidity
LEAST_LEVEL_VARIANCE = 0.5  # of scores, whose variance is less than one where many readings are equal


@dataclass(frozen=True)
class Volatility:
    """Each series' `usual` change in a step and, relative to that, its change by level, hour of the day and half month.

    At a level whose normal score is z, changes are exp(by_level (z − by_level / 2)) times the usual: a high sea is
    rougher than a low one. The other figures are of the changes with that taken out.
    """

    usual: Floats
    by_level: Floats
    by_hour: Floats
    by_month: Floats
    widths: tuple[float, ...] = (200.0, 20.0, 3.0)  # steps over which it is also averaged: weeks, a spell, a squall
    prior_weight: float = 0.7  # the next wider average counts as this many changes, times the root of the width
    floor: float = 0.02  # added before the logarithm, for a series that stands still
    longest_spacing: int = 6  # steps between two observations, for their difference to count as a change

    @classmethod
    def fit(cls, panel: Panel, anomalies: Floats, scores: Floats, channels: Channels) -> "Volatility":
        """`scores` are the normal scores of the readings, `(series, time)`."""
        changes = _step_changes(anomalies, channels, cls.longest_spacing)
        levels = _levels(scores)
        by_level = np.array([_slope_with_level(*each) for each in zip(changes, levels, strict=True)])
        changes /= np.exp(_log_at_level(by_level[:, None], levels))
        usual = (np.nansum(changes, axis=1) + 0.1) / (np.isfinite(changes).sum(axis=1) + 1)
        relative = changes / usual[:, None]
        hour, month = _phases(panel, PHASES)
        by_hour, by_month = (np.array([_by_phase(line, phase) for line in relative]) for phase in (hour, month))
        return cls(usual, by_level, by_hour, by_month)

    def around(self, panel: Panel, anomalies: Floats, scores: Floats, channels: Channels) -> "LocalVolatility":
        changes = _step_changes(anomalies, channels, self.longest_spacing)
        changes /= np.exp(_log_at_level(self.by_level[:, None], _levels(scores)))
        return LocalVolatility(self, changes / self.usual[:, None], *_phases(panel, self.by_hour.shape[1]))


class LocalVolatility:
    """The volatility of each series around each row of one panel, against its usual volatility."""

    def __init__(self, fitted: Volatility, changes: Floats, hour: Integers, month: Integers) -> None:
        self.fitted, self.changes, self.hour, self.month = fitted, changes, hour, month
        seen = np.isfinite(changes)
        with np.errstate(invalid="ignore"):
            mean_of_all = np.sum(changes, axis=0, where=seen) / seen.sum(axis=0)
        self.of_all = local_mean(mean_of_all, fitted.widths[-1], np.ones(len(mean_of_all)), 0.5)

    def logarithms(self, series: int, rows: Integers, level: Floats) -> Floats:
        """`(feature, cell)`: of the hour, the season, each shorter span against the last, all series, and the level."""
        fitted = self.fitted
        spans = [fitted.by_month[series][self.month]]
        for width in fitted.widths:
            spans.append(local_mean(self.changes[series], width, spans[-1], fitted.prior_weight * np.sqrt(width)))
        of_spans = np.log(np.array([span[rows] for span in spans]) + fitted.floor)
        of_hour = np.log(fitted.by_hour[series][self.hour[rows]])
        of_all = np.log(self.of_all[rows] + fitted.floor)
        of_level = _log_at_level(fitted.by_level[series], level)
        return np.vstack([of_hour, np.diff(of_spans, axis=0, prepend=0), of_all, of_level])


def _levels(scores: Floats) -> Floats:
    """The level at which each change was made: the mean score of the readings around it, or zero."""
    return np.nan_to_num([local_mean(line, 1.0, np.zeros_like(line), 1e-3) for line in scores])


def _log_at_level(slope: Floats, level: Floats) -> Floats:
    return slope * (level - slope / 2)


def _slope_with_level(changes: Floats, levels: Floats) -> float:
    """For changes of mean size exp(slope · z) and a normal z, the size-weighted mean of z is the slope."""
    seen = np.isfinite(changes)
    changes, levels = changes[seen], levels[seen]
    if not changes.any() or np.ptp(levels) == 0:
        return 0.0
    slope = (changes @ levels / changes.sum() - levels.mean()) / max(levels.var(), LEAST_LEVEL_VARIANCE)
    return float(np.clip(slope * len(changes) / (len(changes) + PRIOR_CHANGES), -STEEPEST, STEEPEST))


def _step_changes(anomalies: Floats, channels: Channels, longest_spacing: int) -> Floats:
    """`(series, time)`: the size of each observation's change from the one before, as if that were a step away."""
    changes = np.full((len(channels.columns), anomalies.shape[1]), np.nan)
    for line, parts in zip(changes, channels.parts, strict=True):
        rows = np.flatnonzero(~np.isnan(anomalies[parts[0]]))
        spacing = np.diff(rows)
        square = sum(np.diff(anomalies[part][rows]) ** 2 for part in parts) / len(parts)
        line[rows[1:]] = np.where(spacing <= longest_spacing, np.sqrt(square / spacing), np.nan)
    return changes


def _phases(panel: Panel, phases: int) -> tuple[Integers, Integers]:
    """Each row's phase of the day, and of the year."""
    days = panel.times * panel.dated + 1e-6  # a whole hour may be stored as a hair less
    hour, month = (np.floor(phases * days / period).astype(np.intp) % phases for period in (1, panel.year))
    return hour, month


def _by_phase(changes: Floats, phase: Integers) -> Floats:
    """The mean at each phase, smoothed round the circle, and near one where there are few values."""
    seen = np.isfinite(changes)

    def smoothed_total(weights: Floats) -> np.ndarray:
        total = np.bincount(phase[seen], weights, PHASES)
        return total + NEIGHBOURING_PHASE * (np.roll(total, 1) + np.roll(total, -1)) + PRIOR_CHANGES

    return smoothed_total(changes[seen]) / smoothed_total(np.ones(np.count_nonzero(seen)))
