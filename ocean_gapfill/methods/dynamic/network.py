"""A linear Gaussian network across time.

Each series is a weighted sum of its same-time parents and of means over widening windows of lags, plus noise:

    z[child, t] = Σ weight · mean(z[parent, t − lag] for first ≤ lag < stop) + noise[child] ε[child, t]

Windows buy a long memory for few parameters, and running sums make each cost as little as a single lag.
Arrays in this package are `(series, time)`, so that a series lies together in memory.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers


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
        taps[lag, child, parent] = step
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
        child, parent, lag, step = self._steps
        rows = values.shape[1] - self.memory
        result = np.zeros((len(values), rows))
        _add_shifted(result, child, 0 * lag, running_sums(values), parent, self.memory + 1 - lag, step, rows)
        return result

    def adjoint(self, innovations: Floats) -> Floats:
        """The transpose of `innovations`."""
        child, parent, lag, step = self._steps
        rows = innovations.shape[1]
        sums = np.zeros((len(innovations), rows + self.memory + 1))
        _add_shifted(sums, parent, self.memory + 1 - lag, innovations, child, 0 * lag, step, rows)
        return _sums_after(sums)

    @cached_property
    def _steps(self) -> tuple[Integers, Integers, Integers, Floats]:
        """Where the taps change with the lag, and by how much: the weights on the running sums."""
        own = np.arange(len(self.noise))
        child, parent = np.tile(np.r_[own, self.child], 2), np.tile(np.r_[own, self.parent], 2)
        lag = np.r_[0 * own, self.first, 0 * own + 1, self.stop]
        height = np.r_[np.ones(len(own)), -self.weight / (self.stop - self.first)]
        shape = (len(own), len(own), self.memory + 2)
        places, place = np.unique(np.ravel_multi_index((child, parent, lag), shape), return_inverse=True)
        step = np.bincount(place, np.r_[height, -height] / self.noise[child])
        child, parent, lag = np.array(np.unravel_index(places, shape))
        return child, parent, lag, step.astype(float)


@kernel
def running_sums(values: Floats) -> Floats:
    """`[series, t]` is the sum of the values before row t."""
    sums = np.empty((values.shape[0], values.shape[1] + 1))
    for series in range(values.shape[0]):
        total = 0.0
        for row in range(values.shape[1]):
            sums[series, row] = total
            total += values[series, row]
        sums[series, -1] = total
    return sums


@kernel
def _sums_after(values: Floats) -> Floats:
    """The transpose of `running_sums`."""
    sums = np.empty((values.shape[0], values.shape[1] - 1))
    for series in range(values.shape[0]):
        total = 0.0
        for row in range(values.shape[1] - 1, 0, -1):
            total += values[series, row]
            sums[series, row - 1] = total
    return sums


@kernel
def _add_shifted(
    out: Floats,
    to: Integers,
    to_start: Integers,
    source: Floats,
    of: Integers,
    of_start: Integers,
    weight: Floats,
    rows: int,
) -> None:
    for first in range(0, rows, 1024):  # a stretch at a time, which stays in the cache
        for term in range(len(weight)):
            target, given = out[to[term], to_start[term] + first :], source[of[term], of_start[term] + first :]
            factor = weight[term]
            for row in range(min(1024, rows - first)):
                target[row] += factor * given[row]
