"""Fits that never saw some of the observations, and their errors on those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.ensemble.blend import SeriesEstimate, at_cells, estimate_of
from ocean_gapfill.ensemble.calibration import HiddenErrors
from ocean_gapfill.ensemble.cells import MissingCells
from ocean_gapfill.ensemble.stacking import MemberErrors
from ocean_gapfill.methods.protocol import Estimate, Fitted, Method, OnAnomalies, Resumable
from ocean_gapfill.methods.regression import FittedRegression, joint_anomalies
from ocean_gapfill.transforms.anomalies import Anomalies
from ocean_gapfill.transforms.channels import Channels, varies
from ocean_gapfill.validation.criteria import errors

MOST_SCORED_CELLS = 4000  # of one series in one fit


@dataclass(frozen=True)
class HoldoutFit:
    left: Panel  # without the hidden values
    hidden: Mask
    methods: tuple[Method, ...]
    members: tuple[Fitted, ...]
    estimates: tuple[Estimate, ...]

    @classmethod
    def of(
        cls, panel: Panel, hidden: Mask, channels: Channels, methods: Sequence[Method], rng: np.random.Generator
    ) -> "HoldoutFit":
        still_varies = [varies(values[~mask]) for values, mask in zip(panel.values.T, hidden.T, strict=True)]
        hidden = hidden & still_varies
        left = panel.hiding(hidden)
        encoded = channels.encode(left)
        anomalies = joint_anomalies(encoded) if _share_anomalies(methods) else None
        members = tuple(_fit(method, encoded, anomalies, rng) for method in methods)
        return cls(left, hidden, tuple(methods), members, tuple(estimate_of(member, encoded) for member in members))

    @property
    def regression(self) -> FittedRegression | None:
        return next((member for member in self.members if isinstance(member, FittedRegression)), None)

    def only(self, kept: Sequence[int]) -> "HoldoutFit":
        return replace(
            self,
            methods=tuple(self.methods[index] for index in kept),
            members=tuple(self.members[index] for index in kept),
            estimates=tuple(self.estimates[index] for index in kept),
        )

    def refit(self, encoded: Panel, rng: np.random.Generator) -> tuple[tuple[Fitted, ...], Anomalies]:
        """The members fitted to all observations, each going on from this fit if it can; and the anomalies."""
        if _share_anomalies(self.methods):
            anomalies = joint_anomalies(encoded, self.regression)
        else:
            anomalies = Anomalies.fit(encoded)
        members = tuple(
            member.refit(encoded, anomalies, rng)
            if isinstance(member, Resumable)
            else _fit(method, encoded, anomalies, rng)
            for method, member in zip(self.methods, self.members, strict=True)
        )
        return members, anomalies

    def member_errors(self, encoded: Floats, channels: Channels) -> list[MemberErrors]:
        """Each member's errors in each channel, against the true `encoded` values."""
        by_channel = {}
        for column, parts in zip(channels.columns, channels.parts, strict=True):
            cells = MissingCells.of(self.left, column)
            cells = cells.only(_scored(self.hidden[:, column], cells))
            for part in parts:
                mean, variance = at_cells(self.estimates, cells.rows, part)
                by_channel[part] = MemberErrors(mean - encoded[cells.rows, part], variance, cells)
        return [by_channel[part] for part in sorted(by_channel)]

    def errors_of(self, estimate: SeriesEstimate, truth: Panel, night: Mask) -> HiddenErrors:
        """One series' errors. Nights need no calibration, nor does what physics knows exactly."""
        column, cells = estimate.column, estimate.cells
        uncertain = self.hidden[:, column] & ~night
        uncertain[cells.rows] &= estimate.own_error > 0
        chosen = _scored(uncertain, cells)
        # The other way round from a score: a band is the estimate plus what the truth exceeds it by.
        error = errors(estimate.value[chosen], truth.values[cells.rows[chosen], column], truth.series[column].circular)
        return HiddenErrors(error, estimate.own_error[chosen], estimate.features[:, chosen], cells.only(chosen))


def _scored(hidden: Mask, cells: MissingCells) -> Integers:
    """Which of the missing cells to score."""
    chosen = np.flatnonzero(hidden[cells.rows])
    return chosen[:: len(chosen) // MOST_SCORED_CELLS + 1]


def pooled(fits: Sequence[Sequence[tuple]]) -> list:
    """For each series, the records of several fits as one. Each is arrays along cells, and then its `MissingCells`."""
    result = []
    for records in zip(*fits, strict=True):
        *arrays, cells = zip(*records, strict=True)
        apart = [each._replace(gap=each.gap * len(fits) + index) for index, each in enumerate(cells)]
        joined_cells = MissingCells._make(map(np.concatenate, zip(*apart, strict=True)))
        result.append(type(records[0])(*(np.concatenate(parts, axis=-1) for parts in arrays), joined_cells))
    return result


def _share_anomalies(methods: Sequence[Method]) -> bool:
    return any(isinstance(method, OnAnomalies) for method in methods)


def _fit(method: Method, encoded: Panel, anomalies: Anomalies | None, rng: np.random.Generator) -> Fitted:
    if anomalies is not None and isinstance(method, OnAnomalies):
        return method.fit_on(encoded, anomalies, rng)
    return method.fit(encoded, rng)
