"""Control of the false discovery rate over a table of p-values, in which NaN is no test.

SciPy gives no cutoff, and importing scipy.stats takes longer than finding a buoy's causes.
"""

import numpy as np

from ocean_gapfill.core.panel import Floats


def adjusted(p_value: Floats) -> Floats:
    """The least rate at which each test is significant, however they are related (Benjamini and Yekutieli 2001)."""
    ordered, limits = _ranked(p_value, any_dependence=True)
    least_rates = np.minimum.accumulate((ordered / limits)[::-1])[::-1].clip(max=1)
    tested = np.isfinite(p_value)
    result = np.full(p_value.shape, np.nan)
    result[tested] = least_rates[np.searchsorted(ordered, p_value[tested])]
    return result


def cutoff(p_value: Floats, rate: float, any_dependence: bool = True) -> float:
    """The p-value that the last of the discoveries had to be within; for independent tests, Benjamini-Hochberg's."""
    ordered, limits = _ranked(p_value, any_dependence)
    return float(rate * limits[ordered <= rate * limits].max(initial=0.0))


def _ranked(p_value: Floats, any_dependence: bool) -> tuple[Floats, Floats]:
    """The p-values in rising order, and the limit that each must be within, as a share of the rate."""
    ordered = np.sort(p_value[np.isfinite(p_value)])
    rank = np.arange(1, len(ordered) + 1)
    return ordered, rank / (len(rank) * (np.sum(1 / rank) if any_dependence else 1))
