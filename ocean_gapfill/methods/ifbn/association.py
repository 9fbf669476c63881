"""Which series have anything to do with each other.

BIC takes rows as independent. But two unrelated series that both change slowly agree by chance for long stretches,
and it would join them. So an arc must first pass a test that allows for their memory.
"""

import numpy as np
from scipy.special import ndtri

from ocean_gapfill.causality.conditioning import standardised
from ocean_gapfill.core.panel import Floats, Mask

_FALSE_ALARMS = 0.01  # the chance that any pair of a panel passes falsely
_TESTS_A_PAIR = 5  # changes; and level or distance of one with level or distance of the other


def associated(values: Floats) -> Mask:
    """Pairs whose changes are correlated, or their levels, or (for U shapes) their distances from the mean."""
    size = values.shape[1]
    level = standardised(values)
    distance = standardised(abs(level))
    by_levels = _significance(np.hstack([level, distance])).reshape(2, size, 2, size).max(axis=(0, 2))
    by_changes = _significance(standardised(np.diff(level, axis=0)))
    threshold = -ndtri(_FALSE_ALARMS / (_TESTS_A_PAIR * size**2))  # Bonferroni's
    return np.maximum(by_levels, by_changes) > threshold


def _significance(anomalies: Floats) -> Floats:
    """Each sum of products, over its spread when one series is shifted in time (Bartlett, by Parseval's theorem)."""
    from scipy.fft import next_fast_len, rfft

    observed = np.isfinite(anomalies).astype(np.float32)
    anomalies = np.nan_to_num(anomalies)
    length = next_fast_len(len(anomalies), real=True)
    power = np.array([abs(rfft(column, length)) ** 2 for column in anomalies.T])
    overlap = observed.T @ observed
    # A shift also moves the gaps, and so changes how many rows the two share.
    shifted_overlap = np.outer(overlap.diagonal(), overlap.diagonal()) / length
    variance = 2 * (power @ power.T) / length**2 * overlap / shifted_overlap.clip(1e-12)
    return abs(anomalies.T @ anomalies) / np.sqrt(variance.clip(1e-12))
