"""Fitted methods combined into one estimate, as values of the record's own series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Panel
from ocean_gapfill.ensemble.cells import MissingCells
from ocean_gapfill.ensemble.stacking import Stacking
from ocean_gapfill.ensemble.volatility import Volatility
from ocean_gapfill.methods.protocol import Estimate, Fitted
from ocean_gapfill.transforms.anomalies import Anomalies
from ocean_gapfill.transforms.channels import Channels
from ocean_gapfill.transforms.marginal import Marginal

LEAST_ERROR = 1e-5  # of a series' anomalies, for a method may claim to be exact


class SeriesEstimate(NamedTuple):
    """What the blend says of one series' missing cells."""

    column: int
    cells: MissingCells
    value: Floats
    own_error: Floats  # the methods' own standard error
    unexplained: Floats  # the share of the variance about the usual cycle that the estimate leaves
    features: Floats  # (feature, cell): what the size of the error may depend on, as `calibration` lists them


@dataclass(frozen=True)
class Features:
    """The usual value of each feature that describes a cell, and how far from it the feature is followed."""

    # Of the logarithm of the distance, the own error, the level, the departure from the cycle, and the slope.
    usual: tuple[float, ...] = (1.0, 0.0, 0.0, 0.6, 0.5)
    lowest: tuple[float, ...] = (0.0, -2.0, -3.0, 0.0, 0.0)
    highest: tuple[float, ...] = (float(np.log(100)), 2.0, 3.0, 3.0, np.inf)
    usual_angle_error: float = 30.0  # degrees
    usual_vector_length: float = 0.75

    def centred(self, *features: Floats) -> list[Floats]:
        limits = zip(features, self.lowest, self.highest, self.usual, strict=True)
        return [feature.clip(lowest, highest) - usual for feature, lowest, highest, usual in limits]


@dataclass(frozen=True)
class Blend:
    channels: Channels
    members: tuple[Fitted, ...]
    stacking: Stacking
    anomalies: Anomalies
    volatility: Volatility
    marginals: tuple[Marginal, ...]  # of each series that has channels
    features: Features = field(default_factory=Features)

    def member_estimates(self, panel: Panel) -> list[Estimate]:
        encoded = self.channels.encode(panel)
        return [estimate_of(member, encoded) for member in self.members]

    def combine(self, panel: Panel, estimates: Sequence[Estimate]) -> Iterator[SeriesEstimate]:
        """One estimate for each series that has channels, from the members'."""
        anomalies, centre, scale = self.anomalies.standardise(self.channels.encode(panel))
        volatility = self.volatility.around(
            panel, anomalies, normal_scores(panel, self.channels, self.marginals), self.channels
        )
        for index, (column, parts) in enumerate(zip(self.channels.columns, self.channels.parts, strict=True)):
            cells = MissingCells.of(panel, column)
            rows = cells.rows
            blends = [self.stacking.combine(part, cells.distance, *at_cells(estimates, rows, part)) for part in parts]
            mean, variance = np.stack(blends, axis=1)  # each (part, cell)
            spread = np.broadcast_to(scale, centre.shape)[np.ix_(np.array(parts), rows)]
            variance = np.maximum(variance, (LEAST_ERROR * spread) ** 2)
            unexplained = variance.sum(axis=0) / (spread**2).sum(axis=0)
            value, square = self.channels.decode(parts, mean, variance)

            usual_change = self.volatility.usual[index]
            if panel.series[column].circular:
                level = 2 * (np.hypot(*mean) - self.features.usual_vector_length)
                log_error = np.log(np.sqrt(square) / self.features.usual_angle_error)
            else:
                level = self.marginals[index].score(value)
                log_error = np.log(unexplained / usual_change) / 2
            departure = (mean[0] - centre[parts[0], rows]) / spread[0]
            slope = np.log1p(_slope(anomalies[parts[0]], rows, departure) / usual_change)
            of_cell = self.features.centred(np.log(cells.distance), log_error, level, abs(departure), slope)
            features = np.vstack([np.ones(len(rows)), *of_cell, volatility.logarithms(index, rows, level=of_cell[2])])
            yield SeriesEstimate(column, cells, value, np.sqrt(square), unexplained, features)

    @property
    def drawing_member(self) -> int:
        """The first member whose draws tie the series together, or else the one with most weight."""
        joint = [index for index, member in enumerate(self.members) if getattr(member, "draws_jointly", False)]
        return joint[0] if joint else int(self.stacking.share.mean(axis=(0, 2)).argmax())


def normal_scores(panel: Panel, channels: Channels, marginals: Sequence[Marginal]) -> Floats:
    """`(series, time)`. A direction has no level, and scores zero."""
    scores = np.zeros((len(marginals), len(panel.values)))
    for line, column, marginal in zip(scores, channels.plain, marginals, strict=False):
        line[:] = marginal.score(panel.values[:, column])
    return scores


def estimate_of(member: Fitted, panel: Panel) -> Estimate:
    estimates = [member.estimate(each) for each in deployments(member, panel)]
    if len(estimates) == 1:
        return estimates[0]
    return Estimate._make(map(np.concatenate, zip(*estimates, strict=True)))


def deployments(member: Fitted, panel: Panel) -> list[Panel]:
    """A member that does not solve for the jumps at redeployments is kept from bridging them."""
    if getattr(member, "solves_redeployments", False):
        return [panel]
    cuts = sorted({0, *panel.redeployments, len(panel.values)})
    return [
        replace(panel, values=panel.values[start:stop], start=panel.start + start * panel.step, redeployments=())
        for start, stop in pairwise(cuts)
    ]


def at_cells(estimates: Sequence[Estimate], rows: Integers, channel: int) -> tuple[Floats, Floats]:
    """Means and variances, each `(member, cell)`."""
    mean = np.array([estimate.mean[:, channel][rows] for estimate in estimates])
    variance = np.array([estimate.variance[:, channel][rows] for estimate in estimates])
    return mean, variance


def _slope(anomalies: Floats, rows: Integers, estimates: Floats) -> Floats:
    """How steeply the filled series runs through each estimate: a front's timing is never sure."""
    course = np.pad(anomalies, 1, "edge")
    course[rows + 1] = estimates
    return np.nan_to_num(abs(course[rows + 2] - course[rows]))
