"""The two standard ways to carry a sensor's error through linear interpolation (Lepot, Aubin and Clemens, section 4).

Both leave out what the process did in the gap, and so understate it. They are here to be compared with.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from ocean_gapfill.core.panel import Floats

DRAWS = 100_000  # which give a standard deviation to 0.2%
SIMULATED_WEIGHTS = np.linspace(0, 1, 101)  # the rest are interpolated between them


def propagated(weight: Floats, correlation: float) -> Floats:
    """Eq. 18: the standard uncertainty of a weighted mean of two readings, for a sensor error of 1.

    >>> propagated(np.array([0.5]), 0.0).round(2)
    array([0.71])
    """
    variance = 1 - 2 * weight * (1 - weight) * (1 - correlation)
    return np.sqrt(np.maximum(variance, 0))


def simulated(
    weight: Floats, correlation: float, level: float, quantile: Callable | None, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Section 4.2: the standard deviation and the shortest interval's ends, for a sensor error of 1.

    The errors are normal, or have the shape of the `quantile` function and are joined by a Gaussian copula.
    """
    first, independent = rng.standard_normal((2, DRAWS))
    second = correlation * first + np.sqrt(1 - correlation**2) * independent
    errors = np.array([first, second])
    if quantile is not None:
        errors = quantile(ndtr(errors))
    earlier, later = (errors - errors.mean(axis=1, keepdims=True)) / errors.std(axis=1, keepdims=True)

    table = []
    for share in SIMULATED_WEIGHTS:
        error = share * earlier + (1 - share) * later
        table.append((error.std(), *shortest_interval(error, level)))
    spread, lower, upper = (np.interp(weight, SIMULATED_WEIGHTS, column) for column in np.transpose(table))
    return spread, lower, upper


def shortest_interval(draws: Floats, level: float) -> tuple[float, float]:
    """The narrowest interval that holds the share `level` of the draws.

    >>> shortest_interval(np.array([0.0, 5.0, 6.0, 7.0]), 0.75)
    (5.0, 7.0)
    """
    ranked = np.sort(draws)
    inside = int(np.ceil(level * len(ranked)))
    lows, highs = ranked[: len(ranked) - inside + 1], ranked[inside - 1 :]
    best = np.argmin(highs - lows)
    return float(lows[best]), float(highs[best])
