"""The table that closes a run: what was observed, rejected, filled and left, and why."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.clock import DAY, Clock
from ocean_gapfill.cf.fill_flags import ESTIMATED, OBSERVED, FillFlag
from ocean_gapfill.cf.quality import deciding, flags_by_variable
from ocean_gapfill.cf.repeats import DISAGREEING, UNDATED
from ocean_gapfill.cf.series import each_series
from ocean_gapfill.record.policy import LONG_DAYS
from ocean_gapfill.record.provenance import PREFIX

COUNTS = ("observed", "outliers", "rejected", "filled", "left")


def summarise(filled: xr.Dataset) -> pd.DataFrame:
    """One row for each filled variable. `outliers` are among the observed; `note` says why any were left."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    notes = {}
    for _, name, one in each_series(filled):
        if f"{name}_fill_flag" in one:
            flags = one[f"{name}_fill_flag"].values
            counts[name].update(
                observed=np.isin(flags, OBSERVED).sum(),
                outliers=(flags == FillFlag.OBSERVED_OUTLIER).sum(),
                rejected=int(one[f"{name}_original"].count()) if f"{name}_original" in one else 0,
                filled=np.isin(flags, ESTIMATED).sum(),
                left=(flags == FillFlag.MISSING).sum(),
            )
            reasons[name].update(_why_left(flags, one["time"].values, filled.attrs))
    for name, own in flags_by_variable(filled, counts).items():
        unread = [flag.name for flag in deciding(own) if flag.judges and not flag.meanings]
        left = [f"{count:,} {reason}" for reason, count in reasons[name].items() if count]
        notes[name] = "; ".join(left + _remarks(filled[name].attrs, unread, filled.attrs))
    rows = [(name, *(int(counts[name][key]) for key in COUNTS), notes[name]) for name in counts]
    return pd.DataFrame(rows, columns=["variable", *COUNTS, "note"])


def _why_left(flags: np.ndarray, stamps: np.ndarray, attrs: dict) -> dict[str, int]:
    left, observed = flags == FillFlag.MISSING, np.flatnonzero(np.isin(flags, OBSERVED))
    if not observed.size:
        return {"never observed": left.sum()}
    rows, clock = np.flatnonzero(left), Clock.of(stamps)
    after = np.searchsorted(observed, rows)
    spans = np.diff(clock.numbers(stamps[np.r_[0, observed, -1]]))[after]
    barred = ((after == 0) | (after == len(observed))) & (attrs.get(f"{PREFIX}extrapolate") != "true")
    if max_gap := attrs.get(f"{PREFIX}max_gap"):
        long, reason = spans > clock.duration(max_gap, "max_gap"), f"in gaps longer than {max_gap} (--max-gap)"
    else:
        long = (spans > LONG_DAYS * DAY) & clock.in_seconds
        reason = f"in gaps of over {LONG_DAYS} days, known little better than the usual cycle (--max-gap)"
    return {
        reason: (long & ~barred).sum(),
        "before the first or after the last observation (--extrapolate)": barred.sum(),
        "with nothing to estimate them from": (~long & ~barred).sum(),
        "rows are no gaps: it is not sampled in them (setting steps)": (flags == FillFlag.NOT_SAMPLED).sum(),
    }


def _remarks(attrs: dict, unread: list[str], file_attrs: dict) -> list[str]:
    remarks = []
    if DISAGREEING in attrs:
        remarks.append(f"{attrs[DISAGREEING]:,} repeated values disagree, and the first was kept")
    if UNDATED in attrs:
        remarks.append(f"{attrs[UNDATED]:,} values have no time, and were dropped")
    if unread and "reject_flags" not in file_attrs.get(f"{PREFIX}settings", ""):
        remarks.append(f"{', '.join(unread)} not applied: its meanings are unknown (setting reject_flags)")
    return remarks
