"""Where each missing cell lies in its gap, and in what weather: what the size of its error may depend on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.runs import runs
from ocean_gapfill.core.smoothing import local_mean
from ocean_gapfill.transforms.channels import Channels

# Weights and bands are measured at these distances from the nearest observation, and interpolated between.
DISTANCES = np.array([1.0, 4.0, 16.0, 64.0])
PHASES = 24  # of the day, and of the year
WIDTHS = (200.0, 20.0, 3.0)  # steps over which liveliness is averaged: a season, a spell, a squall


class Places(NamedTuple):
    """Missing cells of one series."""

    rows: Integers
    distance: Floats  # steps to the nearest observation
    gap: Integers  # a number for each gap

    @classmethod
    def of(cls, missing: Mask) -> "Places":
        starts, stops = runs(missing)
        rows, gap = np.flatnonzero(missing), np.repeat(np.arange(len(starts)), stops - starts)
        before = np.where(starts > 0, starts - 1, -len(missing))
        after = np.where(stops < len(missing), stops, 2 * len(missing))
        return cls(rows, np.minimum(rows - before[gap], after[gap] - rows).astype(float), gap)


def nearness(distance: Floats) -> Floats:
    """`(class, cell)`: how much each cell belongs to each of the `DISTANCES`. A cell's shares sum to one."""
    position = np.minimum(np.log(distance) / np.log(DISTANCES[1]), len(DISTANCES) - 1)
    return np.maximum(1 - abs(position - np.arange(len(DISTANCES))[:, None]), 0)


@dataclass(frozen=True)
class Weather:
    """Each series' level and spread, and its usual change in a step: overall, and against that by hour and season."""

    level: Floats
    spread: Floats
    usual: Floats
    by_hour: Floats
    by_month: Floats

    @classmethod
    def fit(cls, panel: Panel, anomalies: Floats, channels: Channels) -> "Weather":
        changes, values = step_changes(anomalies, channels), panel.values.T[channels.columns]
        usual = (np.nansum(changes, axis=1) + 0.1) / (np.isfinite(changes).sum(axis=1) + 1)
        by_hour, by_month = (
            np.array([_profile(line, phase) for line in changes / usual[:, None]]) for phase in _calendar(panel)
        )
        return cls(np.nanmean(values, axis=1), np.nanstd(values, axis=1), usual, by_hour, by_month)

    def liveliness(self, panel: Panel, changes: Floats) -> "Liveliness":
        return Liveliness(self, changes / self.usual[:, None], *_calendar(panel))


class Liveliness:
    """The logarithms of how lively a series is around each row, against how lively it usually is."""

    def __init__(self, weather: Weather, changes: Floats, hour: Integers, month: Integers) -> None:
        self.weather, self.changes, self.hour, self.month = weather, changes, hour, month
        seen = np.isfinite(changes)
        with np.errstate(invalid="ignore"):
            together = np.sum(changes, axis=0, where=seen) / seen.sum(axis=0)
        self.everywhere = local_mean(together, 3.0, np.ones(len(together)), 0.5)

    def at(self, series: int, rows: Integers) -> Floats:
        """`(feature, cell)`: the hour's, the season's, each shorter span's against the one before, and all series'."""
        spans = [self.weather.by_month[series][self.month]]
        for width in WIDTHS:
            spans.append(local_mean(self.changes[series], width, spans[-1], 0.7 * np.sqrt(width)))
        own = np.diff(np.log(np.array([span[rows] for span in spans]) + 0.02), axis=0, prepend=0)
        return np.vstack(
            [np.log(self.weather.by_hour[series][self.hour[rows]]), own, np.log(self.everywhere[rows] + 0.02)]
        )


def step_changes(anomalies: Floats, channels: Channels) -> Floats:
    """`(series, time)`: the size of each observation's change from the one before, as if that were a step away."""
    changes = np.full((len(channels.columns), anomalies.shape[1]), np.nan)
    for line, parts in zip(changes, channels.parts, strict=True):
        rows = np.flatnonzero(~np.isnan(anomalies[parts[0]]))
        spacing = np.diff(rows)
        square = sum(np.diff(anomalies[part][rows]) ** 2 for part in parts) / len(parts)
        line[rows[1:]] = np.where(spacing <= 6, np.sqrt(square / spacing), np.nan)
    return changes


def _calendar(panel: Panel) -> tuple[Integers, Integers]:
    """Each row's hour of the day, and its half month of the year."""
    times = panel.times * panel.dated + 1e-6
    hour, month = (np.floor(PHASES * times / period).astype(np.intp) % PHASES for period in (1, panel.year))
    return hour, month


def _profile(changes: Floats, phase: Integers) -> Floats:
    """The mean at each phase, smoothed round the circle, and near one where there are few values."""
    seen = np.isfinite(changes)
    total, count = (np.bincount(phase[seen], weights, PHASES) for weights in (changes[seen], None))
    total, count = (part + (np.roll(part, 1) + np.roll(part, -1)) * 0.7 + 30 for part in (total, count))
    return total / count
