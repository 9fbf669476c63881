"""Why a result's empty values were left, by the gap policy that its attributes state."""

from collections.abc import Hashable, Mapping
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.series import each_series
from ocean_gapfill.core.panel import Integers
from ocean_gapfill.record.policy import LONG_DAYS, Policy, Reason
from ocean_gapfill.record.provenance import PREFIX, settings_of

Attributes = Mapping[Hashable, Any]


def wording(reason: str, attrs: Attributes) -> str:
    """A `Reason` as words that can follow "left empty", with the option that would fill the values."""
    return {
        Reason.NEVER_OBSERVED: "as the series was never observed",
        Reason.LEAVE_PERIOD: "as you asked (setting leave_periods)",
        Reason.EDGE: "before the first or after the last observation (--extrapolate)",
        Reason.MAX_GAP: f"in gaps longer than {attrs.get(f'{PREFIX}max_gap')} (--max-gap)",
        Reason.POORLY_KNOWN: f"in gaps of over {LONG_DAYS} days, known little better than the usual cycle (--max-gap)",
        Reason.NOT_ESTIMATED: "with the rest of their instrument (--max-gap), or with nothing to estimate them from",
    }[Reason(reason)]


def why_left(label: str, name: str, flags: np.ndarray, stamps: np.ndarray, attrs: Attributes) -> dict[str, int]:
    """How many values of one series are empty for each reason, in words, from its flags and the result's attributes."""
    if not (flags == FillFlag.MISSING).any():
        return {}
    reasons = _reasons(label, name, flags, stamps, attrs)
    return {wording(reason, attrs): len(rows) for reason, rows in reasons.items() if len(rows)}


def gaps_left(filled: xr.Dataset) -> pd.DataFrame:
    """The stretches that a result leaves empty, and why.

    Parameters
    ----------
    filled
        A result of `fill_gaps`.

    Returns
    -------
    pandas.DataFrame
        A row for each, with its series' label as `variable`, its `start`, `end` and `length`, and a `Reason`.

    Examples
    --------
    >>> from ocean_gapfill import fill_gaps
    >>> gaps_left(fill_gaps(xr.DataArray([np.nan, 11.2, 11.6], {"time": range(3)}, name="sst"), "linear"))
      variable  start  end  length reason
    0      sst      0    0       1   edge
    """
    table = []
    for label, name, one in each_series(filled, settings_of(filled.attrs)):
        if f"{name}_fill_flag" not in one:
            continue
        stamps, values_so_far = one["time"].values, np.cumsum(np.isfinite(one[name].values))
        stretches: list[tuple[int, int, int, str]] = []
        for reason, rows in _reasons(label, name, one[f"{name}_fill_flag"].values, stamps, filled.attrs).items():
            _, first, length = np.unique(values_so_far[rows], return_index=True, return_counts=True)
            stretches += zip(rows[first], rows[first + length - 1], length, repeat(str(reason)))
        table += [(label, stamps[start], stamps[end], *rest) for start, end, *rest in sorted(stretches)]
    return pd.DataFrame(table, columns=["variable", "start", "end", "length", "reason"])


def _reasons(label: str, name: str, flags: np.ndarray, stamps: np.ndarray, attrs: Attributes) -> dict[Reason, Integers]:
    clock = Clock.of(stamps)
    settings = settings_of(attrs)
    extrapolate = attrs.get(f"{PREFIX}extrapolate") == "true"
    policy = Policy.of(clock, attrs.get(f"{PREFIX}max_gap"), extrapolate, settings.leave_periods)
    return policy.reasons(label, name, flags, clock.numbers(stamps))
