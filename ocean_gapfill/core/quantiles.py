"""One quantile at a time, as NumPy defines it, where `np.quantile`'s preparations would cost more than the work."""

from typing import Any

from ocean_gapfill.core.panel import Floats


def quantile(values: Floats, share: float) -> Any:
    """Along the first axis, which must not be empty. It is a number for one-dimensional values.

    >>> import numpy as np
    >>> float(quantile(np.array([4.0, 0.0, 2.0]), 0.75))
    3.0
    """
    below, fraction = divmod(share * (len(values) - 1), 1)
    below = int(below)
    ordered = values.copy()
    ordered.partition(below, axis=0)
    if not fraction:
        return ordered[below]
    return ordered[below] + fraction * (ordered[below + 1 :].min(axis=0) - ordered[below])


def median(values: Floats) -> float:
    return float(quantile(values, 0.5))
