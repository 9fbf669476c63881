"""What a regression leaves unexplained, carried into the gaps from both sides by a Kalman smoother."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.core.smoothing import local_mean
from ocean_gapfill.methods.regression.evidence import decays
from ocean_gapfill.methods.regression.kalman import Smoother

LEVEL_VARIANCE = 1.0  # of a record's own level: as large as the anomalies', so that the readings decide it
JUMP_ROWS = 10  # observations on each side, whose means give the jump at a redeployment


@dataclass(frozen=True)
class Residual:
    """A level, plus an offset for each deployment, plus first-order autoregressions of widening `memories`."""

    memories: Floats  # in steps; the first is zero, for white noise
    variances: Floats
    level_variance: float
    offset_variance: float
    burst_steps: float = 5.0  # over which the size of the changes is measured
    burst_threshold: float = 4.0  # times their usual mean square, beyond which they are a burst

    @classmethod
    def of(cls, memories: Floats, variances: Floats, values: Floats, redeployments: tuple[int, ...]) -> "Residual":
        """The offsets vary as the record's jumps show. Without any to go by, they vary as much as the noise."""
        rows = np.flatnonzero(~np.isnan(values))
        known = values[rows]
        firsts = [first for first in np.unique(np.searchsorted(rows, redeployments)) if 0 < first < len(rows)]
        jumps = [known[first : first + JUMP_ROWS].mean() - known[:first][-JUMP_ROWS:].mean() for first in firsts]
        offset_variance = (np.sum(np.square(jumps)) / 2 + variances.sum()) / (len(jumps) + 1)
        return cls(memories, variances, LEVEL_VARIANCE, float(offset_variance))

    def smooth(self, values: Floats, redeployments: tuple[int, ...], robust: bool = False) -> Smoother:
        """What the residuals that are known say of every row.

        If `robust`, a squall at the edge of a gap is taken for a squall, and not for a level that lasted through it.
        """
        decay, variances = self._state(redeployments)
        white = np.full(len(values), self.variances[0])
        if robust:
            white += self._burst_variance(values, redeployments)
        return Smoother(values, decay, variances, white, _marked(len(values), redeployments))

    def _burst_variance(self, values: Floats, redeployments: tuple[int, ...]) -> Floats:
        """How far a burst of large changes may have carried each reading from the lasting level."""
        usual = 2 * self.variances @ (1 - decays(self.memories))
        squares = np.diff(values, prepend=np.nan) ** 2
        squares[_marked(len(values), redeployments)] = np.nan
        burst = local_mean(squares, self.burst_steps, np.full(len(values), usual), 1.0)
        excess = (burst - self.burst_threshold * usual).clip(0)
        return np.where(np.isnan(values), 0, self.burst_steps**2 * excess)

    def departure(self, missing: Mask, redeployments: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """A draw less the mean: a simulated residual, less what the smoother makes of it (Durbin and Koopman 2002)."""
        decay, variances = self._state(redeployments)
        shocks = rng.standard_normal((len(missing), len(decay)))
        simulated = _simulate(shocks, decay, variances, _marked(len(missing), redeployments))
        simulated += rng.normal(0, np.sqrt(self.variances[0]), len(missing))
        return simulated - self.smooth(np.where(missing, np.nan, simulated), redeployments).mean()

    def _state(self, redeployments: tuple[int, ...]) -> tuple[Floats, Floats]:
        """The decay and variance of each lasting component. The last is the offset, if there are redeployments."""
        steady = [self.level_variance, self.offset_variance] if redeployments else [self.level_variance]
        return np.append(decays(self.memories[1:]), np.ones(len(steady))), np.append(self.variances[1:], steady)


def _marked(rows: int, redeployments: tuple[int, ...]) -> Mask:
    mask = np.zeros(rows, bool)
    mask[[row for row in redeployments if row < rows]] = True
    return mask


@kernel
def _simulate(shocks: Floats, decay: Floats, variances: Floats, redeployed: Mask) -> Floats:
    total = np.zeros(len(shocks))
    for part in range(len(decay)):
        state = 0.0
        for row in range(len(shocks)):
            renewed = row == 0 or (redeployed[row] and part == len(decay) - 1)
            kept = 0.0 if renewed else decay[part]
            state = kept * state + np.sqrt(variances[part] * (1 - kept**2)) * shocks[row, part]
            total[row] += state
    return total
