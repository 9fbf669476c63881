"""A filled record as the report needs it: its series, and all that it says of how it was made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from ocean_gapfill.cf.settings import Settings
from ocean_gapfill.cf.tally import is_utc
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.runs import runs
from ocean_gapfill.plot.traces import Trace, trace_of_readings, traces
from ocean_gapfill.record import Record, read_record
from ocean_gapfill.record.findings import FINDINGS, findings_of, time_text
from ocean_gapfill.record.fit_facts import FitFacts, fit_facts
from ocean_gapfill.record.policy import Reason
from ocean_gapfill.record.provenance import Provenance
from ocean_gapfill.record.reasons import gaps_left
from ocean_gapfill.record.reference_use import ReferenceUse, uses_in
from ocean_gapfill.references import Given, References, open_references
from ocean_gapfill.report.words import duration, listed, moment, with_symbols


@dataclass(frozen=True)
class Counts:
    """Of the values that some series should have."""

    total: int
    estimated: int
    empty: int

    @classmethod
    def of(cls, series: list[Trace]) -> "Counts":
        return cls(
            total=sum(len(trace.time) for trace in series),
            estimated=sum(int(trace.estimated.sum()) for trace in series),
            empty=sum(int(trace.empty.sum()) for trace in series),
        )


@dataclass(frozen=True)
class Finding:
    """What the screen found, on the rows of its series."""

    trace: Trace
    span: slice
    kind: str
    sure: bool
    reason: str

    @property
    def readings(self) -> int:
        return int(self.trace.observed[self.span].sum())


@dataclass(frozen=True)
class Result:
    dataset: xr.Dataset
    provenance: Provenance
    settings: Settings  # those of the fill, unless the caller gave others
    given_references: Given

    @cached_property
    def traces(self) -> list[Trace]:
        return traces(self.dataset, self.settings)

    @cached_property
    def filled(self) -> list[Trace]:
        """The series that hold an estimate. What the report says of accuracy is about these alone."""
        return [trace for trace in self.traces if trace.estimated.any()]

    @cached_property
    def variables(self) -> dict[str, list[Trace]]:
        grouped: dict[str, list[Trace]] = {}
        for trace in self.traces:
            grouped.setdefault(trace.variable, []).append(trace)
        return grouped

    @cached_property
    def record(self) -> Record:
        return read_record(self.dataset, self.settings)

    @cached_property
    def reference_uses(self) -> list[ReferenceUse]:
        """The series from outside the record that informed the fill."""
        return [use for use in uses_in(self.dataset) if use.variable]

    @cached_property
    def references(self) -> References:
        return References() if self.given_references is None else open_references(self.given_references, self.record)

    @property
    def predictors(self) -> list[Trace]:
        """The record's own series that were not asked for, or only serve to inform."""
        outside = {use.label for use in self.reference_uses}
        return [trace for trace in self.others if trace.label not in outside]

    @cached_property
    def fits(self) -> list[tuple[Trace, FitFacts]]:
        """What was done with each filled series. Version 0.1.0 recorded only the members of the whole fit."""
        facts, unrecorded = fit_facts(self.dataset.attrs), FitFacts(self.provenance.members)
        return [(trace, facts.get(trace.label, unrecorded)) for trace in self.filled]

    @property
    def was_screened(self) -> bool:
        return FINDINGS in self.dataset.attrs or bool(self.findings)

    @property
    def lacks_references(self) -> bool:
        return bool(self.reference_uses) and self.given_references is None

    @cached_property
    def others(self) -> list[Trace]:
        """The series that informed the fill and are not in it: references, predictors, and any not asked for."""
        first, last = self._span
        outside = {
            label: readings.sel(time=slice(first, last))
            for label, readings in self.references.to_draw(self.dataset).items()
        }
        found = (trace_of_readings(label, readings) for label, readings in (outside | self._unfilled()).items())
        return [trace for trace in found if trace.observed.any()]

    def _unfilled(self) -> dict[str, xr.DataArray]:
        try:
            timelines = self.record.timelines
        except InputError:  # a part of a result, whose settings name what was left out
            return {}
        own, found = {trace.label for trace in self.traces}, {}
        for timeline in timelines:
            time = self.record.dataset.variables[timeline.name].values
            for column in timeline.columns:
                if (series := column.series).label not in own:
                    attrs = {"units": series.units, "full_circle": column.full_circle if series.circular else None}
                    values = np.where(column.good, column.values, np.nan)
                    found[series.label] = xr.DataArray(values, {"time": time}, attrs=attrs)
        return found

    @property
    def _span(self) -> tuple[Any, Any]:
        return min(trace.stamps[0] for trace in self.traces), max(trace.stamps[-1] for trace in self.traces)

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each label's place among the traces and then the others."""
        return {trace.label: position for position, trace in enumerate([*self.traces, *self.others])}

    @property
    def period(self) -> str:
        """From the first row to the last, in words."""
        finest = min(trace.step for trace in self.traces)
        first, last = self._span
        return f"{moment(first, finest)} to {moment(last, finest)}" + (f" ({self.zone})" if self.zone else "")

    @property
    def steps(self) -> str:
        """The series' time steps, in words."""
        return listed(list(dict.fromkeys(map(duration, sorted(trace.step for trace in self.traces)))))

    @cached_property
    def zone(self) -> str:
        if self.traces[0].time.dtype.kind != "M":
            return ""
        return "UTC" if is_utc(self.dataset) else "zone not stated"

    @cached_property
    def left(self) -> dict[tuple[str, Any], Reason]:
        """Why each empty stretch was left, by its series' label and its first stamp."""
        table = gaps_left(self.dataset)
        stretches = zip(table["variable"], table["start"].to_numpy(), strict=True)
        return dict(zip(stretches, map(Reason, table["reason"]), strict=True))

    @cached_property
    def findings(self) -> list[Finding]:
        """Those that lie in this result, which may be a part of what was filled."""
        if FINDINGS not in self.dataset.attrs:  # version 0.1.0 left only flags
            reason = "It was flagged as an outlier; the file does not say why."
            spans = [(trace, slice(*run)) for trace in self.traces for run in zip(*runs(trace.outlier), strict=True)]
            return [Finding(trace, span, "outlier", True, reason) for trace, span in spans]
        drawn, found = {trace.label: trace for trace in [*self.traces, *self.others]}, []
        for row in findings_of(self.dataset).to_dict("records"):
            if trace := drawn.get(row["variable"]):
                span = trace.rows_between(time_text(row["start"]), time_text(row["end"]))
                reason = with_symbols(row["reason"], row["units"])
                found.append(Finding(trace, span, row["kind"].replace("_", " "), row["sure"], reason))
        return [finding for finding in found if finding.readings]


def longest_filled(trace: Trace) -> int:
    """The longest run of estimates, in rows."""
    starts, stops = runs(trace.estimated)
    return int(np.max(stops - starts, initial=0))
