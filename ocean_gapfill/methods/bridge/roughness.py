"""The Hurst exponent and amplitude of a series, for gaps of each length."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.kernel import kernel
from ocean_gapfill.core.panel import Floats, Integers

OCTAVES = 32  # of lags that are told apart
SHORTEST_OCTAVE = -8  # of those, in spacings; uneven times have lags well below the usual one
HURST_RANGE = (0.02, 0.99)  # at 0 and at 1 the motion's covariance is singular
TYPICAL_DISTANCE = 0.25  # from a missing value to the nearest observation, as a share of the gap's span
WINDOW_WIDTH = 0.6  # of the lags around that distance that are fitted, in their natural logarithm
MOST_EXTRAPOLATION = 1.5  # in the same units; farther below the shortest lag, the window would hold that lag alone
ENOUGH_PAIRS = 30  # a lag with so many pairs has half its full weight
SLOPE_PRIOR = 1e-6  # the weight of Brownian motion's slope, which so decides only where there is one lag
SMALLEST_SHARE = 1e-12  # of the largest mean square; an exact cycle has increments of zero, which have no logarithm
MOST_UNTHINNED = 1000  # observations, up to which every increment is taken


@dataclass(frozen=True)
class Roughness:
    """The mean squared increment over a lag h is `amplitude * h ** (2 * hurst)`, with one pair for each class of gap.

    Class k spans about 2^k times `spacing`, which is the lower quartile of the steps between observations.
    """

    spacing: float
    hurst: Floats
    amplitude: Floats
    class_scale: float = 0.7  # about 1/√2, which puts a span of 2^k spacings in the middle of class k

    def classes_of(self, spans: Floats) -> Integers:
        _, octave = np.frexp(spans * (self.class_scale / self.spacing))
        return np.minimum(np.maximum(octave, 0), len(self.hurst) - 1, dtype=np.intp)


def fit_roughness(times: Floats, values: Floats, hurst: float | None = None) -> Roughness:
    """Fit a power law to the increments of two or more observations, around the lags that each class of gap spans.

    No single exponent fits a real record: it is smooth over hours and rough over weeks. So each class has its own
    weighted line through the logarithms, ``log square = log amplitude + 2 hurst log lag``.
    """
    quartile = (len(times) - 1) // 4
    spacing = float(np.sort(times[1:] - times[:-1])[quartile])
    lags, squares, pairs = _structure_function(times / spacing, values)
    log_lag, log_square = np.log(lags), np.log(squares)
    weights = _lag_weights(lags, pairs)
    mean_log_lag = weights @ log_lag

    if hurst is None:
        offsets = log_lag - mean_log_lag[:, None]
        covariance = (weights * offsets) @ log_square
        variance = (weights * offsets**2).sum(axis=1)
        slope = (covariance + SLOPE_PRIOR) / (variance + SLOPE_PRIOR)
        exponents = np.clip(slope / 2, *HURST_RANGE)
    else:
        exponents = np.full(len(weights), hurst)
    log_amplitude = weights @ log_square - 2 * exponents * (mean_log_lag + np.log(spacing))
    return Roughness(spacing, exponents, np.exp(log_amplitude))


def _lag_weights(lags: Floats, pairs: Floats) -> Floats:
    """`(class, lag)`: a Gaussian window for each class, in which a lag with few pairs counts for less."""
    log_lag = np.log(lags)
    class_count = int(np.log2(lags[-1])) + 2
    spans = 2.0 ** np.arange(class_count)
    centres = np.clip(np.log(spans * TYPICAL_DISTANCE), log_lag[0] - MOST_EXTRAPOLATION, log_lag[-1])
    window = np.exp(-0.5 * ((log_lag - centres[:, None]) / WINDOW_WIDTH) ** 2)
    weights = window * pairs / (pairs + ENOUGH_PAIRS)
    return weights / weights.sum(axis=1, keepdims=True)


def _structure_function(times: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean lag, the mean squared increment and the number of pairs, in bins of half an octave."""
    sums = np.zeros((2 * OCTAVES, 3))
    _sum_increments(times, values, sums)
    lag_sums, square_sums, pairs = sums[sums[:, 2] > 0].T
    squares = square_sums / pairs
    floor = max(SMALLEST_SHARE * squares.max(), np.finfo(float).tiny)
    return lag_sums / pairs, np.maximum(squares, floor), pairs


@kernel
def _sum_increments(times: Floats, values: Floats, sums: Floats) -> None:
    apart = 1
    while apart <= max(len(times) // 2, 2):
        # Long increments that overlap say much the same, so a share of them is enough.
        stride = 1 + apart // 4 if len(times) > MOST_UNTHINNED else 1
        for first in range(0, len(times) - apart, stride):
            start, stop = np.uintp(first), np.uintp(first + apart)  # unsigned, which spares a test for negative indices
            lag, square = times[stop] - times[start], (values[stop] - values[start]) ** 2
            lag_bin = np.uintp(min(max(_half_octaves(lag) - 2 * SHORTEST_OCTAVE, 0), len(sums) - 1))
            sums[lag_bin, 0] += lag
            sums[lag_bin, 1] += square
            sums[lag_bin, 2] += 1
        apart += 1 + apart // 3


@kernel
def _half_octaves(lag: float) -> int:
    """About 2 log2(lag), from a float's exponent and first binary digit, which is much faster than a logarithm."""
    bits = np.float64(lag * 1.001).view(np.int64)  # a whole lag that was rounded down stays in its bin
    exponent_bias = 1023
    return int(bits >> 51) - 2 * exponent_bias
