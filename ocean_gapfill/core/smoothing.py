"""Local means of a series with gaps."""

import numpy as np

from ocean_gapfill.core.kernel import algebra_kernel
from ocean_gapfill.core.panel import Floats

_TINY = 1e-30  # added in a gap, so that the sums never become subnormal, which is slow


@algebra_kernel
def local_mean(values: Floats, width: float, prior: Floats, prior_count: float) -> Floats:
    """The mean of the values near each row, weighted by exp(−distance / width), with NaN passed over.

    The `prior` counts as `prior_count` values, and so takes over far from any.
    """
    decay = np.exp(-1 / width)
    totals, counts = np.empty(len(values)), np.empty(len(values))
    total = count = 0.0
    for row in range(len(values)):
        totals[row], counts[row] = decay * total, decay * count
        seen = not np.isnan(values[row])
        total, count = decay * total + (values[row] if seen else _TINY), decay * count + (1.0 if seen else _TINY)
    total = count = 0.0
    for row in range(len(values) - 1, -1, -1):
        seen = not np.isnan(values[row])
        total, count = decay * total + (values[row] if seen else _TINY), decay * count + (1.0 if seen else _TINY)
        totals[row] = (totals[row] + total + prior_count * prior[row]) / (counts[row] + count + prior_count)
    return totals
