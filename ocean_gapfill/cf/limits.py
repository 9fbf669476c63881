"""How large a record may be. Each limit lies above real use, and is checked before memory is spent."""

import numpy as np

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats

MOST_SERIES = 2_000
MOST_ROWS = 10_000_000
MOST_VALUES = 100_000_000
LONGEST_LEAP = 100_000  # steps from a few stray stamps to the rest of the record


def check_series(counts: dict[str, int]) -> None:
    if (total := sum(counts.values())) > MOST_SERIES:
        widest = max(counts, key=counts.__getitem__)
        raise InputError(
            f"The record has {total:,} series ({widest} has {counts[widest]:,}), and the limit is {MOST_SERIES:,}: "
            "a gridded field is not a buoy record. Select the points or levels that you need."
        )


def check_grid(rows: int, series: int) -> None:
    if rows > MOST_ROWS or rows * series > MOST_VALUES:
        raise InputError(
            f"The time grid would have {rows:,} rows of {series:,} series, and the limit is {MOST_ROWS:,} rows or "
            f"{MOST_VALUES:,} values. Look for wrong time stamps, or select a shorter period."
        )


def check_strays(times: Floats, step: float, clock: Clock) -> None:
    """Refuse a handful of stamps that lie ages from the rest, as a clock that was reset leaves them."""
    for leap in np.flatnonzero(np.diff(times) > LONGEST_LEAP * step):
        before, after = times[: leap + 1], times[leap + 1 :]
        few, rest = (before, after) if len(before) < len(after) else (after, before)
        length = times[leap + 1] - times[leap]
        if len(few) <= max(3, len(times) / 100) and length > 5 * np.ptp(rest):
            raise InputError(
                f"The time stamp {clock.show(few[0])} lies {length / step:,.0f} steps from the rest of the record, "
                f"{clock.show(rest[0])} to {clock.show(rest[-1])}, and the limit for a stray stamp is "
                f"{LONGEST_LEAP:,} rows of time grid. Correct that time, or remove its row."
            )
