"""The windows of lags that a series may depend on."""

from dataclasses import dataclass

import numpy as np

from ocean_gapfill.core.panel import Integers, Panel

WIDENING = 3
LEAST_MEMORY, LONGEST_MEMORY = 6, 2000  # steps
SPANS = 15  # of the memory that the record must hold: with fewer, a slow swing is mistaken for a rule
MEMORY_CELLS = 75_000  # series × lags, so that a stretch of a wide record can be many times its memory
HOURS_RESOLVED = 51  # two lunar days
# The cost of exact elimination grows with the square of series × lags, which this bounds.
SHORT_MEMORY_CELLS = 48


@dataclass(frozen=True)
class Windows:
    """Rows of `(first, stop)` lags. The `wide` ones begin with the present, and serve every arc.

    The `hourly` ones let a series follow its own tides, whose phase the wide windows would average away.
    """

    wide: Integers
    hourly: Integers
    short_memory: int

    @classmethod
    def of(cls, panel: Panel, size: int, memory: int | None) -> "Windows":
        """For a network over `size` of the panel's series."""
        rows = len(panel.values)
        least, most = min(LEAST_MEMORY, rows // 5 + 1), min(LONGEST_MEMORY, MEMORY_CELLS // size)
        memory = memory or int(np.clip(rows // SPANS, least, most))
        edges = [0, 1, 2, 3]
        while edges[-1] <= memory:
            edges.append((edges[-1] - 1) * WIDENING + 1)
        day = round(1 / panel.step) if panel.dated and panel.step <= 1 / 8 else 0
        hour = max(round(day / 24), 1)
        if day:
            edges = sorted({edge for edge in edges if abs(edge - day) > 0.36 * day} | {day - hour, day + hour + 1})
        wide = _between(np.array([edge for edge in edges if edge <= memory + 1]))
        hourly = np.arange(3, min(HOURS_RESOLVED * day // 24 + 1, wide.max()) + 1, hour)
        return cls(wide, _between(hourly), max(SHORT_MEMORY_CELLS // size, 2 if size <= 64 else 1))

    @property
    def memory(self) -> int:
        return int(self.wide.max()) - 1


def _between(edges: Integers) -> Integers:
    return np.column_stack([edges[:-1], edges[1:]])
