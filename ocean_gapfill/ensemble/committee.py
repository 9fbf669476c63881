"""Fitted methods that speak with one voice: their blend, as values of the record's own series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.ensemble.blend import Blend
from ocean_gapfill.ensemble.context import Places, Weather, nearness, step_changes
from ocean_gapfill.methods.dynamic import FittedDynamic
from ocean_gapfill.methods.protocol import Estimate, Fitted
from ocean_gapfill.transforms.anomalies import Anomalies
from ocean_gapfill.transforms.channels import Channels, angle_of, angle_variance

CLIMATOLOGY = 0.9  # of the variance about the usual cycle: an estimate with more error than this adds little to it
PERSISTENT = 0.1  # of an error's variance: what the fit itself gets wrong, which lasts through a whole gap


class Opinion(NamedTuple):
    """What the blend says of one series' missing cells."""

    column: int
    places: Places
    value: Floats
    own_error: Floats
    climatology: Mask
    features: Floats  # as `calibration` lists them


@dataclass(frozen=True)
class Committee:
    channels: Channels
    members: tuple[Fitted, ...]
    blend: Blend
    anomalies: Anomalies
    weather: Weather

    def opinions(self, panel: Panel, estimates: Sequence[Estimate] | None = None) -> Iterator[Opinion]:
        """One for each series that has channels, from the members' `estimates` unless others are given."""
        encoded = self.channels.encode(panel)
        estimates = estimates or [estimate_of(member, encoded) for member in self.members]
        anomalies, centre, scale = self.anomalies.standardise(encoded)
        liveliness = self.weather.liveliness(panel, step_changes(anomalies, self.channels))
        for index, (column, parts) in enumerate(zip(self.channels.columns, self.channels.parts, strict=True)):
            places = Places.of(np.isnan(panel.values[:, column]))
            rows, cells = places.rows, np.ix_(np.array(parts), places.rows)
            blends = [self.blend.combine(part, places.distance, *at_cells(estimates, rows, part)) for part in parts]
            (mean, variance), spread = np.stack(blends, axis=1), np.broadcast_to(scale, centre.shape)[cells]
            variance = np.maximum(variance, (1e-5 * spread) ** 2)
            unexplained = variance.sum(axis=0) / (spread**2).sum(axis=0)
            if panel.series[column].circular:
                value, square = angle_of(*mean), angle_variance(mean, variance)
                level, size = np.hypot(*mean) * 2 - 1.5, np.log(square / 30**2) / 2
            else:
                value, square = mean[0], variance[0]
                level = (value - self.weather.level[index]) / self.weather.spread[index]
                size = np.log(unexplained / self.weather.usual[index]) / 2
            departure = (mean[0] - centre[parts[0], rows]) / spread[0]
            features = [
                np.ones(len(rows)),
                np.log(places.distance.clip(max=100)) - 1,
                size.clip(-2, 2),
                level.clip(-3, 3),
                abs(departure).clip(max=3) - 0.6,
                np.log1p(_slope(anomalies[parts[0]], rows, departure) / self.weather.usual[index]) - 0.5,
                *liveliness.at(index, rows),
            ]
            yield Opinion(column, places, value, np.sqrt(square), unexplained > CLIMATOLOGY, np.array(features))

    def scores(self, panel: Panel, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        """For each series, standard normal `(sample, cell)`, correlated as the leading member's errors are."""
        leader, encoded = self.members[self.blend.share.mean(axis=(0, 2)).argmax()], self.channels.encode(panel)
        mean, variance = estimate_of(leader, encoded)
        draws = np.concatenate([leader.draw(each, count + 1, rng) for each in _deployments(leader, encoded)], axis=1)
        for column, parts in zip(self.channels.columns, self.channels.parts, strict=True):
            places = Places.of(np.isnan(panel.values[:, column]))
            cells = np.ix_(places.rows, np.array(parts))
            # A direction errs by what lies across its vector.
            across = mean[cells][:, ::-1] * [1, -1] + 1e-12 if len(parts) == 2 else np.ones(1)
            scores = ((draws[:, places.rows][:, :, parts] - mean[cells]) * across).sum(axis=2)
            scores = _standardised(scores / np.sqrt((variance[cells] * across**2).sum(axis=1) + 1e-300), places)
            # The lasting part comes from the next draw, so that it too is correlated between series.
            middle = (np.searchsorted(places.gap, places.gap) + np.searchsorted(places.gap, places.gap, "right")) // 2
            yield np.sqrt(1 - PERSISTENT) * scores[:-1] + np.sqrt(PERSISTENT) * scores[1:, middle]


def estimate_of(member: Fitted, panel: Panel) -> Estimate:
    estimates = [member.estimate(each) for each in _deployments(member, panel)]
    return estimates[0] if len(estimates) == 1 else Estimate._make(map(np.concatenate, zip(*estimates, strict=True)))


def _deployments(member: Fitted, panel: Panel) -> list[Panel]:
    """The network solves for the jumps at redeployments. Any other method is kept from bridging them."""
    if isinstance(member, FittedDynamic):
        return [panel]
    cuts = sorted({0, *panel.redeployments, len(panel.values)})
    return [
        replace(panel, values=panel.values[start:stop], start=panel.start + start * panel.step, redeployments=())
        for start, stop in pairwise(cuts)
    ]


def at_cells(estimates: Sequence[Estimate], rows: Integers, channel: int) -> tuple[Floats, Floats]:
    """Means and variances, each `(member, cell)`."""
    mean, variance = ([array[:, channel][rows] for array in arrays] for arrays in zip(*estimates, strict=True))
    return np.array(mean), np.array(variance)


def _slope(anomalies: Floats, rows: Integers, estimates: Floats) -> Floats:
    """How steeply the filled series runs through each estimate: a front's timing is never sure."""
    course = np.pad(anomalies, 1, "edge")
    course[rows + 1] = estimates
    return np.nan_to_num(abs(course[rows + 2] - course[rows]))


def _standardised(scores: Floats, places: Places) -> Floats:
    """A method's variance may only approximate that of its draws. As far as the draws show that, it is undone."""
    near = nearness(places.distance)
    weight = near / np.bincount(places.gap)[places.gap] ** 0.5
    return scores / np.sqrt((weight @ (scores**2).sum(axis=0) + 20) / (len(scores) * weight.sum(axis=1) + 20) @ near)
