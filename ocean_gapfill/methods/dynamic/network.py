"""A linear Gaussian network across time.

Each series is a weighted sum of its same-time parents and of means over widening windows of lags, plus noise:

    z[child, t] = Σ weight · mean(z[parent, t − lag] for first ≤ lag < stop) + noise[child] ε[child, t]

Windows buy a long memory for few parameters, and running sums make each cost as little as a single lag.
Arrays in this package are `(series, time)`, so that a series lies together in memory.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.core.shifted import ShiftedSums, running_sums


@dataclass(frozen=True)
class LaggedNetwork:
    """One entry for each term of the sums, and one `noise` for each series."""

    child: Integers
    parent: Integers
    first: Integers
    stop: Integers
    weight: Floats
    noise: Floats

    @cached_property
    def memory(self) -> int:
        """The longest lag."""
        return int(self.stop.max()) - 1

    def taps(self) -> Floats:
        """`[lag, child, parent]`: what each value adds to the child's ε."""
        child, parent, lag, step = self._steps
        taps = np.zeros((self.memory + 2, len(self.noise), len(self.noise)))
        np.add.at(taps, (lag, child, parent), step)
        return np.cumsum(taps[:-1], axis=0)

    def stationary_variance(self) -> Floats:
        """Each series' variance where nothing at all is observed: the integral of its spectrum."""
        taps = self.taps()
        angles = np.r_[0, np.geomspace(1e-4, 0.1, 20, endpoint=False), np.linspace(0.1, np.pi, 16 * len(taps))]
        waves = np.exp(-1j * np.outer(angles.clip(1e-6), np.arange(len(taps))))
        responses = np.tensordot(waves, taps, 1)
        spectra = (abs(np.linalg.inv(responses)) ** 2).sum(axis=2)
        return np.trapezoid(spectra, angles, axis=0) / np.pi

    def innovations(self, values: Floats) -> Floats:
        """The ε of every row but the first `memory`."""
        return self._whitening(running_sums(values), values.shape[1] - self.memory)

    def adjoint(self, innovations: Floats) -> Floats:
        """The transpose of `innovations`."""
        return self._transposed(running_sums(innovations, self.memory), innovations.shape[1] + self.memory)

    @cached_property
    def _whitening(self) -> ShiftedSums:
        child, parent, lag, step = self._steps
        return ShiftedSums(child, parent, self.memory + 1 - lag, step, len(self.noise))

    @cached_property
    def _transposed(self) -> ShiftedSums:
        child, parent, lag, step = self._steps
        return ShiftedSums(parent, child, lag, -step, len(self.noise))

    @cached_property
    def _steps(self) -> tuple[Integers, Integers, Integers, Floats]:
        """Where the taps change with the lag, and by how much: the weights on the running sums."""
        own = np.arange(len(self.noise))
        child, parent = np.tile(np.r_[own, self.child], 2), np.tile(np.r_[own, self.parent], 2)
        lag = np.r_[0 * own, self.first, 0 * own + 1, self.stop]
        height = np.r_[np.ones(len(own)), -self.weight / (self.stop - self.first)]
        return child, parent, lag, np.concatenate([height, -height]) / self.noise[child]
