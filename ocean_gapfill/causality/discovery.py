"""Control of the false discovery rate over a table of p-values, in which NaN is no test."""

import numpy as np

from ocean_gapfill.core.panel import Floats


def adjusted(p_value: Floats, any_dependence: bool = False) -> Floats:
    """The least rate at which each test is significant (Benjamini and Hochberg 1995).

    With `any_dependence`, the rate holds however the tests are related (Benjamini and Yekutieli 2001).
    """
    from scipy.stats import false_discovery_control

    tested = np.isfinite(p_value)
    result = np.full(p_value.shape, np.nan)
    result[tested] = false_discovery_control(p_value[tested], method="by" if any_dependence else "bh")
    return result


def cutoff(p_value: Floats, rate: float) -> float:
    """The p-value that the last of the discoveries had to be within, for any dependence."""
    tests = np.isfinite(p_value).sum()
    discoveries = np.sum(adjusted(p_value, any_dependence=True) <= rate)
    return float(rate * discoveries / (tests * np.sum(1 / np.arange(1, tests + 1))))
