"""The flag that says where each value of a result comes from."""

from enum import IntEnum


class FillFlag(IntEnum):
    OBSERVED = 0
    INTERPOLATED = 1
    EXTRAPOLATED = 2
    CLIMATOLOGY = 3
    OBSERVED_OUTLIER = 4
    NOT_SAMPLED = 5
    MANUAL = 6
    MISSING = 9


OBSERVED = (FillFlag.OBSERVED, FillFlag.OBSERVED_OUTLIER)
ESTIMATED = (FillFlag.INTERPOLATED, FillFlag.EXTRAPOLATED, FillFlag.CLIMATOLOGY)
