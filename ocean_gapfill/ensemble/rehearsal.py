"""Fits that never saw some of the observations, and their errors on those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.ensemble.blend import Contest
from ocean_gapfill.ensemble.calibration import Trial
from ocean_gapfill.ensemble.committee import Committee, at_cells, estimate_of
from ocean_gapfill.ensemble.context import Places
from ocean_gapfill.ensemble.holdout import hold_out
from ocean_gapfill.methods.protocol import Estimate, Fitted, Method
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.transforms.channels import Channels, varies
from ocean_gapfill.validation.criteria import errors

MOST_SCORED_CELLS = 4000  # of one series in one rehearsal

Cells = TypeVar("Cells", Contest, Trial)


@dataclass(frozen=True)
class Rehearsal:
    left: Panel
    hidden: Mask
    members: tuple[Fitted, ...]
    estimates: tuple[Estimate, ...]

    @classmethod
    def of(cls, panel: Panel, channels: Channels, methods: Sequence[Method], rng: np.random.Generator) -> "Rehearsal":
        hidden = np.zeros_like(panel.values, bool)
        hidden[:, channels.columns] = hold_out(~np.isnan(panel.values)[:, channels.columns], rng)
        hidden &= [varies(values[~mask]) for values, mask in zip(panel.values.T, hidden.T, strict=True)]
        left = panel.hiding(hidden)
        encoded = channels.encode(left)
        members = tuple(method.fit(encoded, rng) for method in methods)
        return cls(left, hidden, members, tuple(estimate_of(member, encoded) for member in members))

    def only(self, kept: Sequence[int]) -> "Rehearsal":
        members, estimates = zip(*((self.members[index], self.estimates[index]) for index in kept), strict=True)
        return replace(self, members=members, estimates=estimates)

    def contests(self, encoded: Floats, channels: Channels) -> list[Contest]:
        """Each member's errors in each channel, against the true `encoded` values."""
        contests = {}
        for column, parts in zip(channels.columns, channels.parts, strict=True):
            places = Places.of(np.isnan(self.left.values[:, column]))
            cells = _scored(self.hidden[:, column], places)
            rows = places.rows[cells]
            for part in parts:
                mean, variance = at_cells(self.estimates, rows, part)
                error = mean - encoded[rows, part]
                contests[part] = Contest(error, variance, places.distance[cells], places.gap[cells])
        return [contests[part] for part in sorted(contests)]

    def trials(self, truth: Panel, committee: Committee, constraints: Constraints) -> list[Trial]:
        """The blend's errors in each series. Nights need no calibration."""
        trials = []
        for column, places, value, own_error, _, features in committee.opinions(self.left, self.estimates):
            cells = _scored(self.hidden[:, column] & ~constraints.night(truth, column)[0], places)
            # The other way round from a score: a band is the estimate plus what the truth exceeds it by.
            error = errors(value[cells], truth.values[places.rows[cells], column], truth.series[column].circular)
            trials.append(Trial(error, own_error[cells], features[:, cells], places.distance[cells], places.gap[cells]))
        return trials


def pooled(rehearsals: Sequence[Sequence[Cells]]) -> list[Cells]:
    """For each series, the cells of all rehearsals as one, with each gap still under a number of its own."""
    result = []
    for rounds in zip(*rehearsals, strict=True):
        apart = [cells._replace(gap=cells.gap * len(rounds) + index) for index, cells in enumerate(rounds)]
        result.append(apart[0]._make(np.concatenate(parts, axis=-1) for parts in zip(*apart, strict=True)))
    return result


def _scored(hidden: Mask, places: Places) -> Integers:
    """Which of the missing cells to score."""
    cells = np.flatnonzero(hidden[places.rows])
    return cells[:: len(cells) // MOST_SCORED_CELLS + 1]
