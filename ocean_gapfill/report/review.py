"""What a reviewer decides on: findings, gaps and earlier decisions, and the settings that a saved review keeps."""

import json
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import tomlkit

from ocean_gapfill.cf.settings_text import as_toml
from ocean_gapfill.core.panel import Integers
from ocean_gapfill.core.runs import runs
from ocean_gapfill.plot.traces import Trace
from ocean_gapfill.record.findings import time_text
from ocean_gapfill.record.reasons import wording
from ocean_gapfill.report.cells import Cell, Row, count_cell
from ocean_gapfill.report.result import Result
from ocean_gapfill.report.viewer import page_times
from ocean_gapfill.report.words import UNDEFINED, amount, duration, moment

MOST_GAPS = 3000  # more rows would slow the page
MOST_PRINTED = 20  # rows of each list
OVERRULES = {
    "bad_periods": "rejected and filled",
    "good_periods": "trusted",
    "leave_periods": "left empty",
}
HEADING = """A review from a report of ocean-gapfill: the settings of that fill, and the decisions made on its page.
Pass it to the next fill with --settings."""


def findings(result: Result) -> list[Row]:
    """Every finding. Print takes the longest of each series."""
    series = np.array([result.positions[finding.trace.label] for finding in result.findings], int)
    readings = np.array([finding.readings for finding in result.findings], int)
    printed = set(_longest_of_each(series, readings)[:MOST_PRINTED])
    rows = []
    for number, finding in enumerate(result.findings):
        trace, span = finding.trace, finding.span
        cells = {
            "Series": Cell(trace.label),
            **_time_cells(trace, span, result.zone),
            "Readings": count_cell(finding.readings),
            "Finding": Cell(finding.kind, note="sure" if finding.sure else "doubted"),
            "Reason": Cell(finding.reason),
        }
        data = _place(result, trace, span) | _period(trace, span) | {"reason": finding.reason}
        rows.append(Row(cells, data, number in printed))
    return rows


def gaps(result: Result) -> tuple[list[Row], int]:
    """The gaps, longest first, and the number of all. Where some must be left out, each series keeps its longest."""
    found = [runs(trace.estimated) for trace in result.traces] + [runs(trace.empty) for trace in result.traces]
    series = np.repeat(np.arange(len(found)) % len(result.traces), [len(starts) for starts, _ in found])
    starts, stops = (np.concatenate(ends) for ends in zip(*found, strict=True))
    steps = np.array([trace.step for trace in result.traces])
    lengths = ((stops - starts) * steps[series]).astype(float)

    listed = _longest_of_each(series, lengths)[:MOST_GAPS]
    printed = set(listed[:MOST_PRINTED])
    rows = [
        _gap(result, result.traces[series[gap]], slice(starts[gap], stops[gap]), gap in printed)
        for gap in sorted(listed, key=lambda gap: (-lengths[gap], gap))
    ]
    return rows, len(series)


def overrules(result: Result) -> list[Row]:
    """The decisions that this fill obeyed."""
    return [
        Row(
            {
                "Series": Cell(", ".join(period.variables) or "all"),
                "From": Cell(str(period.start)),
                "To": Cell(str(period.end)),
                "Decision": Cell(outcome),
                "Reason": Cell(period.reason or "none given"),
            },
            {"setting": setting, "period": msgspec.json.encode(period).decode()},
        )
        for setting, outcome in OVERRULES.items()
        for period in getattr(result.settings, setting)
    ]


def kept_settings(result: Result) -> str:
    """The start of a saved review: the fill's settings and its methods' options. The page adds the periods."""
    without_periods: dict[str, Any] = dict.fromkeys(OVERRULES, ())
    text = as_toml(replace(result.settings, **without_periods), HEADING)
    methods = () if result.provenance.method == "auto" else result.provenance.methods or ()
    options = {}
    for method in methods:
        defaults = vars(type(method)())
        if changed := {name: value for name, value in vars(method).items() if value != defaults[name]}:
            options[method.name] = changed
    return f"{text}\n{tomlkit.dumps({'methods': options})}" if options else text


def _longest_of_each(series: Integers, lengths: np.ndarray) -> list[int]:
    """Positions in the order: every series' longest, then every series' second longest, and so on.

    >>> _longest_of_each(np.array([0, 0, 0, 1]), np.array([7, 9, 8, 1]))
    [1, 3, 2, 0]
    """
    rank = pd.Series(lengths).groupby(series).rank(method="first", ascending=False)
    return np.lexsort((-lengths, rank)).tolist()


def _gap(result: Result, trace: Trace, span: slice, printed: bool) -> Row:
    is_estimated, count = trace.estimated[span.start], span.stop - span.start
    length = count * trace.step
    error = Cell(UNDEFINED, np.nan)
    if is_estimated:
        root_mean_square = np.sqrt(np.mean(trace.standard_error[span] ** 2))
        error = Cell(amount(root_mean_square, trace.units), root_mean_square)
    cells = {
        "Series": Cell(trace.label),
        **_time_cells(trace, span, result.zone),
        "Length": Cell(duration(length), float(np.asarray(length, float))),
        "Outcome": _outcome(result, trace, span),
        "Standard error": error,
    }
    return Row(cells, _place(result, trace, span) | (_period(trace, span) if is_estimated else {}), printed)


def _outcome(result: Result, trace: Trace, span: slice) -> Cell:
    if trace.empty[span.start]:
        reason = result.left.get((trace.label, trace.stamps[span.start]))
        return Cell("left empty", note=wording(reason, result.dataset.attrs) if reason else "", swatch="missing")
    replaced = "in place of rejected readings" if np.isfinite(trace.original[span]).any() else ""
    if trace.climatology[span].mean() > 0.5:
        return Cell("estimated", note="hardly better than the usual cycle", swatch="climatology")
    return Cell("estimated", note=replaced, swatch="estimated")


def _time_cells(trace: Trace, span: slice, zone: str) -> dict[str, Cell]:
    ends = {"From": span.start, "To": span.stop - 1}
    suffix = f" ({zone})" if zone else ""
    return {name + suffix: Cell(moment(trace.stamps[row], trace.step)) for name, row in ends.items()}


def _place(result: Result, trace: Trace, span: slice) -> dict[str, Any]:
    """Where a click on the row leads."""
    first, last = page_times(trace.time[[span.start, span.stop - 1]])
    return {"series": result.positions[trace.label], "from": first, "to": last}


def _period(trace: Trace, span: slice) -> dict[str, str]:
    """The period of a decision on the row, as a settings file has it."""
    start, end = (time_text(trace.stamp_at(row)) for row in (span.start, span.stop - 1))
    return {"period": json.dumps({"start": start, "end": end, "variables": [trace.label]})}
