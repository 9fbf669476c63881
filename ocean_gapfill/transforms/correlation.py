"""Correlations between series that have different gaps."""

import numpy as np

from ocean_gapfill.core.panel import Floats


def pairwise_correlation(anomalies: Floats) -> tuple[Floats, Floats]:
    """For each pair of `(series, time)`: the correlation about zero over the rows that both have, and their number."""
    seen = np.isfinite(anomalies).astype(float)
    known = np.nan_to_num(anomalies)
    power = known**2 @ seen.T  # of each series, over the rows that it shares with each other
    return known @ known.T / np.sqrt(power * power.T + 1e-300), seen @ seen.T
