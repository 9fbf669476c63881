"""Control of the false discovery rate over a table of p-values, in which NaN is no test."""

import numpy as np

from ocean_gapfill.core.panel import Floats


def adjusted(p_value: Floats) -> Floats:
    """The least rate at which each test is significant, however they are related (Benjamini and Yekutieli 2001)."""
    from scipy.stats import false_discovery_control

    tested = np.isfinite(p_value)
    result = np.full(p_value.shape, np.nan)
    result[tested] = false_discovery_control(p_value[tested], method="by")
    return result


def cutoff(p_value: Floats, rate: float, any_dependence: bool = True) -> float:
    """The p-value that the last of the discoveries had to be within; for independent tests, Benjamini-Hochberg's.

    SciPy does not give this number, and scipy.stats is slow to import, which a fill that seeds a search is spared.
    """
    ordered = np.sort(p_value[np.isfinite(p_value)])
    rank = np.arange(1, len(ordered) + 1)
    limits = rate * rank / (len(rank) * (np.sum(1 / rank) if any_dependence else 1))
    return float(limits[ordered <= limits].max(initial=0.0))
