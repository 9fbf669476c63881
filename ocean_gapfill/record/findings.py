"""The screen's findings in a record's own times and names, and how a result carries them."""

import json
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.cf.evidence import among
from ocean_gapfill.cf.inputs import from_pandas
from ocean_gapfill.cf.places import as_columns
from ocean_gapfill.cf.quality import blanked_codes, set_aside
from ocean_gapfill.core.panel import Integers
from ocean_gapfill.core.runs import runs
from ocean_gapfill.record.panels import MappedPanel
from ocean_gapfill.record.provenance import PREFIX
from ocean_gapfill.record.record import Record
from ocean_gapfill.screen.findings import Kind
from ocean_gapfill.screen.screening import Screening

FINDINGS = f"{PREFIX}findings"  # the attribute: a JSON list, with one object for each row of the table
COLUMNS = ("variable", "start", "end", "kind", "size", "units", "readings", "sure", "reason")
_TYPES = {"variable": str, "kind": str, "size": float, "units": str, "readings": int, "sure": bool, "reason": str}


def findings_table(
    record: Record, screenings: Sequence[Screening | None], labels: Sequence[Sequence[str]] | None = None
) -> pd.DataFrame:
    """The findings of each of a record's panels. `labels` are the record's own for the screened columns."""
    rows: list[tuple] = []
    for index, (mapped, screening) in enumerate(zip(record.mapped_panels, screenings, strict=True)):
        if screening is not None:
            rows += _rows(record, mapped, screening, labels[index] if labels else screening.given.labels)
    table = pd.DataFrame([*rows, *_codes(record)], columns=COLUMNS).astype(_TYPES)
    if table.empty:
        stamps = record.dataset.variables[record.mapped_panels[0].timeline.name].values
        return table.assign(start=stamps[:0], end=stamps[:0])
    order = {label: position for position, label in enumerate(dict.fromkeys(table["variable"]))}
    return table.sort_values(
        ["variable", "start"], key=lambda column: column.map(order) if column.name == "variable" else column
    ).reset_index(drop=True)


def as_attribute(findings: pd.DataFrame) -> str:
    columns = {name: findings[name].tolist() for name in COLUMNS}
    columns |= {name: list(map(time_text, columns[name])) for name in ("start", "end")}
    return json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in zip(*columns.values(), strict=True)])


def time_text(stamp: Any) -> str | int | float:
    """A time as settings and JSON hold it: ISO text, or a plain number."""
    if isinstance(stamp, pd.Timedelta):
        return str(stamp)
    return stamp.isoformat() if hasattr(stamp, "isoformat") else np.asarray(stamp).item()


def findings_of(filled: xr.Dataset | pd.DataFrame) -> pd.DataFrame:
    """The findings that a result was filled with, as `find_faults` gives them.

    Parameters
    ----------
    filled
        A result of `fill_gaps`. One of version 0.1.0 has no findings.

    Returns
    -------
    pandas.DataFrame
        The columns of `find_faults`. Dates of a model's calendar stay ISO text.

    Examples
    --------
    >>> from ocean_gapfill import fill_gaps
    >>> waves = xr.DataArray([1.2, 1.4, -9999, 1.3], {"time": range(4)}, name="waves")
    >>> findings_of(fill_gaps(waves, "linear"))[["variable", "start", "kind"]]
      variable  start          kind
    0    waves      2  out_of_range
    """
    table = pd.DataFrame(json.loads(filled.attrs.get(FINDINGS, "[]")), columns=COLUMNS).astype(_TYPES)
    if any(variable.dtype.kind == "M" for variable in from_pandas(filled).variables.values()):
        return table.assign(**{name: pd.to_datetime(table[name], format="ISO8601") for name in ("start", "end")})
    return table


def _rows(record: Record, mapped: MappedPanel, screening: Screening, labels: Sequence[str]) -> Iterator[tuple]:
    readings: dict[str, tuple[np.ndarray, Integers]] = {}
    for finding in screening.findings:
        label, series = labels[finding.column], screening.given.series[finding.column]
        if label not in readings:
            readings[label] = _readings(record, mapped, label)
        stamps, cells = readings[label]
        first, stop = np.searchsorted(cells, [finding.start, finding.stop])
        if stop > first:
            size = float(f"{finding.size:.4g}")
            stated = str(finding.kind), size, series.units, stop - first, finding.sure, finding.reason
            yield label, stamps[first], stamps[stop - 1], *stated


def _codes(record: Record) -> Iterator[tuple]:
    """The undeclared codes for a missing value. Reading has rejected them already, so the screen never sees them."""
    ds = record.dataset
    for timeline in record.timelines:
        stamps = ds.variables[timeline.name].values
        for name in dict.fromkeys(column.series.variable for column in timeline.columns):
            original = set_aside(ds, name)
            if original is None or name in record.settings.missing_codes or f"{name}_fill_flag" in ds.variables:
                continue  # the user knows of them
            original = as_columns(original, ds.variables[name], timeline.dim)
            own = [column for column in timeline.columns if column.series.variable == name]
            for code, column in product(blanked_codes(ds, name, record.settings), own):
                rows = np.flatnonzero(column.sampled | ~np.isnan(original[:, column.index]))
                reason = f"It reads {code:.10g}, which is taken for a logger's code for a missing value."
                for first, stop in zip(*runs(among(original[rows, column.index], [code])), strict=True):
                    stated = str(Kind.OUT_OF_RANGE), code, column.series.units, stop - first, True, reason
                    yield column.series.label, stamps[rows[first]], stamps[rows[stop - 1]], *stated


def _readings(record: Record, mapped: MappedPanel, label: str) -> tuple[np.ndarray, Integers]:
    """The times of a series' readings, and their rows in a panel. A series from outside the record has none."""
    for target in mapped.targets:
        if target.column.series.label == label:
            rows = np.flatnonzero(target.column.good & target.row_map.owned)
            return record.dataset.variables[mapped.timeline.name].values[rows], target.row_map.cells[rows]
    for timeline in record.timelines:
        for column in timeline.columns:
            if column.series.label == label:
                days = timeline.times[column.good] / timeline.clock.day
                cells = np.round((days - mapped.panel.start) / mapped.panel.step).astype(np.intp)
                return record.dataset.variables[timeline.name].values[column.good], cells
    return np.empty(0), np.empty(0, np.intp)
