"""Why a result's empty values were left, by the gap policy that its attributes state."""

import json
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import Clock
from ocean_gapfill.cf.fill_flags import FillFlag
from ocean_gapfill.cf.series import each_series
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.record.policy import LONG_DAYS, Gaps, Policy, Reason
from ocean_gapfill.record.provenance import PREFIX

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
    _, reasons = _reasons(label, name, flags, stamps, attrs)
    return {wording(reason, attrs): count for reason in Reason if (count := int((reasons == reason).sum()))}


def gaps_left(filled: xr.Dataset) -> pd.DataFrame:
    """One row for each stretch that a result leaves empty: its series' label, `start`, `end`, `length` and `reason`."""
    rows = []
    for label, name, one in each_series(filled):
        if f"{name}_fill_flag" in one:
            gaps, reasons = _reasons(label, name, one[f"{name}_fill_flag"].values, one["time"].values, filled.attrs)
            filled_so_far = np.cumsum(np.isfinite(one[name].values))[gaps.rows]
            changes = (np.diff(filled_so_far) > 0) | (reasons[1:] != reasons[:-1])
            stamps = one["time"].values[gaps.rows]
            for stretch in np.split(np.arange(len(stamps)), np.flatnonzero(changes) + 1) if len(stamps) else ():
                rows.append((label, stamps[stretch[0]], stamps[stretch[-1]], len(stretch), str(reasons[stretch[0]])))
    return pd.DataFrame(rows, columns=["variable", "start", "end", "length", "reason"])


def _reasons(
    label: str, name: str, flags: np.ndarray, stamps: np.ndarray, attrs: Attributes
) -> tuple[Gaps, np.ndarray]:
    clock = Clock.of(stamps)
    settings = Settings.from_mapping(json.loads(attrs.get(f"{PREFIX}settings", "{}")))
    extrapolate = attrs.get(f"{PREFIX}extrapolate") == "true"
    policy = Policy.of(clock, attrs.get(f"{PREFIX}max_gap"), extrapolate, settings.leave_periods)
    return policy.reasons(label, name, flags, clock.numbers(stamps))
