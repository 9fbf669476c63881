"""The distribution of each missing value, as bands at any level and as whole plausible records."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Fill, Floats, Mask, Panel
from ocean_gapfill.ensemble.calibration import ErrorShape
from ocean_gapfill.ensemble.cells import MissingCells
from ocean_gapfill.ensemble.draws import drawn_directions, drawn_values
from ocean_gapfill.physics.constraints import Constraints
from ocean_gapfill.transforms.channels import UNIFORM_ANGLE_VARIANCE


class SeriesErrors(NamedTuple):
    """The errors of one series' estimates: `size` times a variable of the given `shape`."""

    column: int
    cells: MissingCells
    size: Floats
    shape: ErrorShape

    @property
    def standard_error(self) -> Floats:
        return self.size * np.sqrt(self.shape.square)


# For a count and a generator: each series' standard normal scores, `(sample, cell)`, correlated as the errors are.
Scores = Callable[[int, np.random.Generator], Iterator[Floats]]


@dataclass(frozen=True)
class Prediction:
    panel: Panel
    value: Floats  # observations and estimates
    climatology: Mask
    errors: Sequence[SeriesErrors]
    constraints: Constraints
    scores: Scores

    def fill(self, level: float = 0.95, n_samples: int = 0, seed: int = 0) -> Fill:
        error = np.full_like(self.value, np.nan)
        for each in self.errors:
            error[each.cells.rows, each.column] = each.standard_error
        lower, upper = self._quantile(0.5 - level / 2), self._quantile(0.5 + level / 2)
        self.constraints.enforce_on_band(self.panel, self.value, lower, upper)
        for column, series in enumerate(self.panel.series):
            if series.circular:
                error[:, column] = error[:, column].clip(max=np.sqrt(UNIFORM_ANGLE_VARIANCE))

        value, observed = self.value.copy(order="K"), ~np.isnan(self.panel.values)
        for part in (value, error, lower, upper):
            part[observed] = np.nan
        samples = self._samples(n_samples, seed) if n_samples else None
        return Fill(value, error, lower, upper, self.climatology & ~observed, np.zeros_like(observed), samples)

    def _quantile(self, share: float) -> Floats:
        edge = self.value.copy(order="K")
        for column, cells, size, shape in self.errors:
            edge[cells.rows, column] += size * shape.quantile(share, cells.distance)
        return edge

    def _samples(self, count: int, seed: int) -> Floats:
        """A method's own draws give the correlations, and the series' own readings give the possible values."""
        rng = np.random.default_rng([seed, 1])
        samples = np.repeat(self.value[None], count, axis=0)
        # Whole gaps are stormy, not single cells, and series that fail in the same row share their storm.
        storminess = rng.standard_normal((count, len(self.value)))
        for errors, scores in zip(self.errors, self.scores(count, rng), strict=True):
            column, rows = errors.column, errors.cells.rows
            draw = drawn_directions if self.panel.series[column].circular else drawn_values
            storms = storminess[:, rows[errors.cells.first_of_gap]]
            estimate = self.value[rows, column]
            samples[:, rows, column] = draw(
                self.panel.values[:, column], estimate, errors.standard_error, scores, storms
            )
        for sample in samples:
            self.constraints.with_drawn_misfits(rng).enforce(self.panel, sample)
        return samples
