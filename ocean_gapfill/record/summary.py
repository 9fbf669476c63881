"""The table that closes a run: what was observed, rejected, filled and left, and why.

Every value that was read is counted here: in a column of the table, or in a remark that gives the reason. To add a
sentence below the table, put it on the result with `cf.tally.with_notes`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf import evidence
from ocean_gapfill.cf.axes import time_axes
from ocean_gapfill.cf.fill_flags import ESTIMATED, OBSERVED, FillFlag
from ocean_gapfill.cf.inputs import from_pandas
from ocean_gapfill.cf.layouts import orthogonal
from ocean_gapfill.cf.places import as_columns, labelled_columns
from ocean_gapfill.cf.quality import (
    blanked_codes,
    flags_by_variable,
    set_aside,
    spread_like,
    unapplied_flags,
    unapplied_sentences,
    values_as_read,
)
from ocean_gapfill.cf.roles import assign_roles, attached_variables, is_flag, is_position
from ocean_gapfill.cf.rows import is_blank
from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import dropped, reading_notes
from ocean_gapfill.cf.vocabulary import Role
from ocean_gapfill.core.wording import count_of
from ocean_gapfill.record.findings import findings_of
from ocean_gapfill.record.provenance import PREFIX, settings_of
from ocean_gapfill.record.reasons import why_left

COUNTS = ("observed", "outliers", "rejected", "filled", "left")
MOST_PLACES = 8  # named in one remark
NOTEWORTHY_SHARE = 0.01  # of one depth's or station's rows: so many outliers or rejected values get it named

_CARRIED_AS = {
    Role.LEVEL: "as depths or heights (setting quantities)",
    Role.POSITION: "as positions (setting quantities)",
    Role.TIME: "as times",
    Role.COUNTER: "as counters (setting quantities)",
    Role.CODE: "as codes (setting quantities)",
    Role.STATION: "as names of stations (setting quantities)",
    Role.COMPANION: "as counts or errors of another variable (setting quantities)",
    Role.TEXT: "as text",
    Role.MEASUREMENT: "unfilled",
}


class Remark(NamedTuple):
    """Something that happened to some of a variable's values."""

    variable: str
    what: str  # a phrase that can follow "3 values"
    counts: Counter[str]  # by place, which is "" where the variable has only one

    @property
    def total(self) -> int:
        return self.counts.total()

    def places(self) -> str:
        """The depths or stations that it concerns most, in brackets."""
        ranked = [(place, count) for place, count in self.counts.most_common() if place]
        if len(ranked) > MOST_PLACES and ranked[0][1] == ranked[-1][1]:
            return f" ({ranked[0][1]:,} at each of {len(ranked)} places)"
        shown = len(ranked) if len(ranked) <= MOST_PLACES else MOST_PLACES - 1
        named = [f"{count:,} at {place}" for place, count in ranked[:shown]]
        if rest := ranked[shown:]:
            named.append(f"{sum(count for _, count in rest):,} at {len(rest)} other places")
        return f" ({', '.join(named)})" if named else ""


class Unapplied(NamedTuple):
    """A quality flag that may doubt values which were kept."""

    name: str
    reason: str  # a phrase that can follow "not applied"
    variables: list[str]  # those that it is linked to


class Summary(NamedTuple):
    counts: dict[str, Counter[str]]  # by filled variable, and then by each of COUNTS
    remarks: list[Remark]
    unapplied: list[Unapplied]
    notes: list[str]  # sentences on the record as a whole

    def table(self) -> pd.DataFrame:
        said: dict[str, list[str]] = {name: [] for name in self.counts}
        for remark in self.remarks:
            said.setdefault(remark.variable, []).append(
                f"{count_of(remark.total, 'value')} {remark.what}{remark.places()}"
            )
        for flag in self.unapplied:
            for name in flag.variables or [flag.name]:
                said.setdefault(name, []).append(f"{flag.name} not applied {flag.reason}")
        rows = [
            (name, *(self.counts.get(name, Counter())[key] for key in COUNTS), "; ".join(notes))
            for name, notes in said.items()
        ]
        table = pd.DataFrame(rows, columns=["variable", *COUNTS, "note"])
        table.attrs["notes"] = self.notes
        return table

    def sentences(self) -> list[str]:
        """All that the counts do not show. What several variables share is said once."""
        by_event: dict[str, list[Remark]] = defaultdict(list)
        # The largest numbers come first, and the variables that were only carried along last.
        for remark in sorted(self.remarks, key=lambda remark: (remark.variable not in self.counts, -remark.total)):
            by_event[remark.what].append(remark)
        sentences = [f"Values {what}: {_tally(remarks)}." for what, remarks in by_event.items()]
        return [*sentences, *unapplied_sentences({flag.name: flag.reason for flag in self.unapplied}), *self.notes]


def _tally(remarks: list[Remark]) -> str:
    """As in "40 each of WVHT, DPD; 3 of T (3 at depth=25)"."""
    parts = []
    for (total, places), alike in groupby(remarks, lambda remark: (remark.total, remark.places())):
        names = [remark.variable for remark in alike]
        parts.append(f"{total:,} {'each of' if len(names) > 1 else 'of'} {', '.join(names)}{places}")
    return "; ".join(parts)


def summarise(filled: xr.Dataset) -> pd.DataFrame:
    """The closing table of a fill.

    Parameters
    ----------
    filled
        A result of `fill_gaps`.

    Returns
    -------
    pandas.DataFrame
        A row for each filled variable, with the numbers of values `observed`, `rejected`, `filled` and `left` empty.
        `outliers` are among the observed. `note` says why any were left or dropped, and at which depths or stations.
        Variables that were passed over, and flags that could not be applied, follow with a note alone. Remarks on the
        record as a whole are in `attrs["notes"]`.

    Examples
    --------
    >>> from ocean_gapfill import fill_gaps
    >>> ds = xr.Dataset({"sst": ("time", [np.nan, 11.2, np.nan, 11.6])}, {"time": pd.date_range("2024", periods=4)})
    >>> summarise(fill_gaps(ds, "linear")).note[0]
    '1 value left empty before the first or after the last observation (--extrapolate)'
    """
    return summary_of(filled).table()


def summary_of(filled: xr.Dataset) -> Summary:
    ds = orthogonal(from_pandas(filled))
    settings = settings_of(ds.attrs)
    axes = time_axes(ds)
    roles = {name: each for name, each in assign_roles(ds, axes, settings).items() if name not in axes.values()}
    names = [name for name in roles if f"{name}_fill_flag" in ds.variables]
    attached = attached_variables(ds.variables)
    findings = findings_of(ds)
    doubted = Counter(findings[~findings["sure"]].groupby("variable")["readings"].sum().to_dict())

    counts, remarks = {}, []
    for name in names:
        counts[name], own = _count(ds, name, roles[name].dim, axes[roles[name].dim], settings, doubted)
        remarks += own
    for name, assigned in roles.items():
        if name in attached:
            continue
        lost = dropped(ds.variables[name].attrs)
        remarks += [Remark(name, f"dropped {why}", Counter({"": count})) for why, count in lost.items()]
        if name not in names:
            remarks += _passed_over(ds, name, assigned.role, assigned.dim)
    remarks += _without_time(ds, {*roles, *attached, *axes.values()})

    measured = [name for name, each in roles.items() if each.is_measured]
    linked = flags_by_variable(ds, measured, settings)
    unapplied = []
    for flag, reason in unapplied_flags(ds, linked, settings).items():
        judged = [name for name in names if flag in (each.name for each in linked[name])]
        unapplied.append(Unapplied(flag, reason, judged))
    return Summary(counts, remarks, unapplied, reading_notes(ds))


def _count(
    ds: xr.Dataset, name: str, dim: str, time: str, settings: Settings, doubted: Counter[str]
) -> tuple[Counter[str], list[Remark]]:
    variable, stamps = ds.variables[name], ds.variables[time].values
    flags = as_columns(spread_like(ds.variables[f"{name}_fill_flag"], variable), variable, dim)
    original = set_aside(ds, name)
    original = np.broadcast_to(np.nan, flags.shape) if original is None else as_columns(original, variable, dim)
    codes = blanked_codes(ds, name, settings)

    totals: Counter[str] = Counter()
    events: dict[str, Counter[str]] = defaultdict(Counter)
    sampled = ~np.isnan(as_columns(values_as_read(ds, name), variable, dim))
    for column, label, place in labelled_columns(ds, name, dim, sampled):
        own = ~np.isnan(flags[:, column])  # a ragged record's other rows are those of other stations
        flag = flags[own, column]
        flagged = {each: int(np.count_nonzero(flag == each.value)) for each in FillFlag}
        counts = {
            "observed": sum(flagged[each] for each in OBSERVED),
            "outliers": flagged[FillFlag.OBSERVED_OUTLIER],
            "rejected": int(np.count_nonzero(~np.isnan(original[:, column]))),
            "filled": sum(flagged[each] for each in ESTIMATED),
            "left": flagged[FillFlag.MISSING],
        }
        totals.update({key: int(count) for key, count in counts.items()})

        reasons = why_left(label, name, flag, stamps[own], ds.attrs)
        happened = {f"left empty {why}": count for why, count in reasons.items()}
        happened["set by you (flag 6)"] = flagged[FillFlag.MANUAL]
        happened["doubted, and kept (see the command check)"] = doubted[label]
        happened["not due at the series' own time step (setting steps)"] = flagged[FillFlag.NOT_SAMPLED]
        for code in codes:
            blanked = evidence.among(original[:, column], [code]).sum()
            happened[f"rejected as the missing code {code:.10g} (setting missing_codes)"] = blanked
        for key, what in (("outliers", "flagged as outliers"), ("rejected", "rejected")):
            if place and counts[key] > NOTEWORTHY_SHARE * len(flag):
                happened[f"{what}, at the places with many"] = counts[key]
        for what, count in happened.items():
            if count:
                events[what][place] += int(count)
    return totals, [Remark(name, what, by_place) for what, by_place in events.items()]


def _without_time(ds: xr.Dataset, known: set[str]) -> Iterator[Remark]:
    """Long rows of numbers along no axis of time, or along several. They may be series whose times we missed."""
    for name in (str(name) for name in ds.data_vars if name not in known):
        variable = ds.variables[name]
        is_series = variable.dtype.kind in "fiu" and max(variable.shape, default=0) >= evidence.FEWEST_VALUES
        if is_series and not is_position(name, variable) and not is_flag(name, variable):
            count = int(np.isfinite(variable.values).sum())
            yield Remark(name, "carried along for want of one axis of time", Counter({"": count}))


def _passed_over(ds: xr.Dataset, name: str, role: Role, dim: str) -> Iterator[Remark]:
    """A variable that we chose not to fill. A constant, or one that the user left out, is no loss to anyone."""
    if role not in _CARRIED_AS or (role is Role.MEASUREMENT and f"{PREFIX}variables" in ds.attrs):
        return
    values = as_columns(ds.variables[name].values, ds.variables[name], dim)
    held = ~is_blank(values)
    first = np.take_along_axis(values, held.argmax(axis=0)[None], axis=0)
    if (held & (values != first)).any():
        yield Remark(name, f"carried along {_CARRIED_AS[role]}", Counter({"": int(held.sum())}))
