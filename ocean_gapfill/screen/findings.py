"""What the screen finds: a stretch of one series, the kind of its fault, and why it is thought to be one."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Kind(StrEnum):
    OUT_OF_RANGE = auto()
    OUT_OF_WATER = auto()
    STUCK = auto()
    NOISE = auto()
    SPIKE = auto()
    STEP = auto()
    DRIFT = auto()


@dataclass(frozen=True)
class Finding:
    """The readings of one column of a panel, in the rows from `start` up to `stop`."""

    column: int
    start: int
    stop: int
    kind: Kind
    size: float  # in the series' units: the offset, the noise's standard deviation, or the movement that is lacking
    reason: str
    sure: bool = False  # no event could look like this; the rest are only doubted


def amount(size: float, units: str) -> str:
    """A size as a reason quotes it.

    >>> amount(0.12345, "m"), amount(1234.5, "1")
    ('0.123 m', '1234')
    """
    number = f"{size:.3g}" if abs(size) < 1000 else f"{size:.0f}" if abs(size) < 1e7 else f"{size:.2e}"
    return number if units in ("", "1") else f"{number} {units}"
