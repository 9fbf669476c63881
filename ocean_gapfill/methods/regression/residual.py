"""What a regression leaves unexplained, carried into the gaps from both sides by a Kalman smoother."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.kernel import algebra_kernel, kernel
from ocean_gapfill.core.panel import Floats, Mask
from ocean_gapfill.core.smoothing import local_mean
from ocean_gapfill.methods.regression.evidence import decays

LEVEL_VARIANCE = 1.0  # of a record's own level: as large as the anomalies', so that the readings decide it
JUMP_ROWS = 10  # observations on each side, whose means give the jump at a redeployment
_TINY = 1e-100  # keeps what decays through a gap from becoming subnormal, which is slow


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

    def smooth(self, values: Floats, redeployments: tuple[int, ...], robust: bool = False) -> tuple[Floats, Floats]:
        """The mean and variance at every row, given the residuals that are known.

        If `robust`, a squall at the edge of a gap is taken for a squall, and not for a level that lasted through it.
        """
        decay, variances = self._state(redeployments)
        white = np.full(len(values), self.variances[0])
        if robust:
            white += self._burst_variance(values, redeployments)
        return _smooth(values, decay, variances, white, _marked(len(values), redeployments))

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
        return simulated - self.smooth(np.where(missing, np.nan, simulated), redeployments)[0]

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


@algebra_kernel
def _smooth(values: Floats, decay: Floats, variances: Floats, white: Floats, redeployed: Mask) -> tuple[Floats, Floats]:
    """The Kalman filter for the sum of the components, and then the backward recursions of de Jong (1989).

    Each row makes one pass over a matrix, for its own observation and for the step to the next row together.
    """
    rows, size = len(values), len(decay)
    mean, variance = np.empty(rows), np.empty(rows)  # of each row: predicted at first, and then smoothed
    across = np.empty((rows + 1, size))  # the covariance of each component with the predicted row
    kept, ahead = decay.copy(), np.empty(size)

    state, lacking = np.zeros(size), np.zeros((size, size))  # what the covariance lacks of the components' own
    across[0] = variances
    for row in range(rows):
        kept[-1] = 0.0 if row + 1 < rows and redeployed[row + 1] else decay[-1]
        predicted, spread = 0.0, white[row]
        for i in range(size):
            predicted, spread, ahead[i] = predicted + state[i], spread + across[row, i], kept[i] * across[row, i]
        mean[row], variance[row] = predicted, spread
        precision, surprise = (0.0, 0.0) if np.isnan(values[row]) else (1 / spread, values[row] - predicted)
        for i in range(size):
            gain, total, fading = ahead[i] * precision + _TINY, 0.0, kept[i]
            state[i] = fading * state[i] + gain * surprise + _TINY
            for j in range(size):
                lacking[i, j] = fading * kept[j] * lacking[i, j] + gain * ahead[j]
                total += lacking[i, j]
            across[row + 1, i] = variances[i] - total

    # The gradient and curvature of the later rows' log-likelihood, with respect to the state.
    gradient, curvature, bent, earlier = np.zeros(size), np.zeros((size, size)), np.zeros(size), np.empty(size)
    for row in range(rows - 1, -1, -1):
        kept[-1] = 0.0 if redeployed[row] else decay[-1]
        shift = narrowing = 0.0
        for i in range(size):
            shift += across[row, i] * gradient[i]
            narrowing += across[row, i] * bent[i]
        if np.isnan(values[row]):
            precision = surprise = 0.0
            mean[row], variance[row] = mean[row] + shift, max(variance[row] - narrowing, white[row])
        else:
            precision, surprise = 1 / variance[row], values[row] - mean[row] - shift
            mean[row], variance[row] = values[row], 0.0
        before = max(row - 1, 0)
        for i in range(size):
            gradient[i] = kept[i] * (gradient[i] + surprise * precision) + _TINY
            earlier[i] = ((1 + narrowing * precision) / 2 - bent[i]) * precision + _TINY
        for i in range(size):
            total, fading, own = 0.0, kept[i], earlier[i]
            for j in range(size):
                curvature[i, j] = fading * kept[j] * (curvature[i, j] + own + earlier[j])
                total += curvature[i, j] * across[before, j]
            bent[i] = total
    return mean, variance
