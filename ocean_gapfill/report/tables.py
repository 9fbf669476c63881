"""The tables that are only read: accuracy, counts, links and attributes."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from ocean_gapfill.causes import delay_text, link_table
from ocean_gapfill.core.runs import runs
from ocean_gapfill.core.wording import count_of
from ocean_gapfill.plot.style import readable_units
from ocean_gapfill.plot.traces import Trace
from ocean_gapfill.record.reference_use import references_used
from ocean_gapfill.record.summary import COUNTS, Summary
from ocean_gapfill.report.cells import Cell, Row, count_cell
from ocean_gapfill.report.evidence import BEYOND_THE_TEST, TOO_NARROW, Score, Validation
from ocean_gapfill.report.result import Counts, Result, longest_filled
from ocean_gapfill.report.words import UNDEFINED, amount, duration, percent, significant

MOST_LINKS = 500
LONGEST_ATTRIBUTE = 2000  # letters
FEW_GAPS = 10  # errors within a gap are much alike, so a figure from fewer is rough
SIGNS = {1: "+ rises", -1: "− falls", 0: "none"}


def headline(result: Result, validation: Validation | None) -> list[Row]:
    """A row for each variable: how much of it is estimated, and how good those estimates are."""
    rows = []
    for name, traces in result.variables.items():
        counts = Counts.of(traces)
        places = f"{len(traces)} series" if len(traces) > 1 else ""
        cells = {
            "Variable": Cell(name, note="; ".join(filter(None, [traces[0].description, places]))),
            "Estimated": _share_cell(counts.estimated / counts.total),
            "Left empty": _share_cell(counts.empty / counts.total),
        }
        if validation:
            score = validation.score([trace.label for trace in traces])
            untested = Cell(UNDEFINED, np.nan, note="not tested" if counts.estimated else "nothing estimated")
            cells |= {
                "Typical error": _error_cell(score, traces[0]) if score else untested,
                "Against the simple fill": _ratio_cell(score) if score else Cell(UNDEFINED, np.nan),
                "Inside the band": _coverage_cell(score) if score else Cell(UNDEFINED, np.nan),
            }
        rows.append(Row(cells))
    return rows


def scores(result: Result, validation: Validation) -> list[Row]:
    return [
        Row(
            {
                "Series": Cell(trace.label, note=readable_units(trace.units)),
                "Values hidden": Cell(f"{score.count:,}", score.count, note=f"in {count_of(score.gaps, 'gap')}"),
                "Bias": _number_cell(score.bias, score.rmse),
                "RMSE": _number_cell(score.rmse, score.rmse),
                "RMSE of a straight line": _number_cell(score.line_rmse, score.rmse),
                "RMSE of the usual cycle": _number_cell(score.cycle_rmse, score.rmse),
                "Against the simple fill": _ratio_cell(score),
                "Inside the band": _coverage_cell(score),
            }
        )
        for trace, score in validation.scored(result.filled)
    ]


def lengths(result: Result, validation: Validation) -> list[Row]:
    """The longest gap that was filled in each series, beside what the tests say of such a length."""
    rows = []
    for trace in result.filled:
        filled, verdict = longest_filled(trace), validation.verdicts.get(trace.label)
        tested, warning = validation.longest_tested(trace.label), ""
        if verdict is not None and verdict["limit_found"] and filled > verdict["gap_length"]:
            warning = "longer than is worth filling"
        elif filled > BEYOND_THE_TEST * tested:
            warning = "longer than any tested"
        cells = {
            "Series": Cell(trace.label),
            "Longest gap filled": _length_cell(filled, trace, warning),
            "Longest gap tested": _length_cell(tested, trace),
            "Worth filling, as --max-gap": _verdict_cell(verdict, trace),
        }
        rows.append(Row(cells))
    return rows


def _verdict_cell(verdict: pd.Series | None, trace: Trace) -> Cell:
    if verdict is None:
        return Cell("not tested")
    if not verdict["max_gap_text"]:
        return Cell("none", note="no length clearly beat the usual cycle")
    beyond = (
        "longer gaps did not clearly beat the usual cycle" if verdict["limit_found"] else "this test went no further"
    )
    return Cell(verdict["max_gap_text"], note=f"gaps of {duration(verdict['gap_length'] * trace.step)}; {beyond}")


def counts(summary: Summary) -> list[Row]:
    """The table that closes a run of `fill`."""
    return [
        Row({"Variable": Cell(name), **{kind.capitalize(): count_cell(own[kind]) for kind in COUNTS}})
        for name, own in summary.counts.items()
    ]


def references(filled: xr.Dataset) -> tuple[list[Row], list[Row]]:
    """What references and neighbours gave: the most helpful for each series, with any that gave nothing; the rest."""
    table = references_used(filled).sort_values("gain", ascending=False)
    is_lesser = table["helps"].duplicated() & (table["helps"] != "")
    best, lesser = (list(map(_reference, table[rows].to_dict("records"))) for rows in (~is_lesser, is_lesser))
    return best, lesser


def _reference(use: dict[Any, Any]) -> Row:
    distance = f"{use['distance_km']:,.0f} km away" if np.isfinite(use["distance_km"]) else ""
    return Row(
        {
            "Series": Cell(use["helps"] or "none was helped"),
            "Reference": Cell(use["reference"]),
            "Its series": Cell(use["variable"] or UNDEFINED),
            "Point": Cell(", ".join(filter(None, [use["point"], distance])) or UNDEFINED),
            "Gain": Cell(percent(use["gain"], 0), use["gain"]),
        }
    )


def links(graph: nx.DiGraph) -> list[Row]:
    return [
        Row(
            {
                "Cause → effect": Cell(f"{link['source']} → {link['target']}"),
                "Strength": _share_cell(link["strength"]),
                "Sign": Cell(SIGNS[link["sign"]]),
                "Delay": Cell(delay_text(link), link.get("delay_hours", link["delay"])),
                "Found again": Cell(percent(link["stability"], 0), link["stability"]),
            }
        )
        for link in link_table(graph)[:MOST_LINKS].to_dict("records")
    ]


def arcs(network: nx.DiGraph) -> list[Row]:
    return [
        Row(
            {
                "Arc": Cell(f"{arc['source']} → {arc['target']}"),
                "Lags (time steps)": Cell(_spans(arc["lags"])),
                "Strength": _number_cell(arc["strength"], 1),
            }
        )
        for arc in link_table(network)[:MOST_LINKS].to_dict("records")
    ]


def attributes(filled: xr.Dataset) -> list[Row]:
    texts = {str(name): str(value) for name, value in filled.attrs.items()}
    return [
        Row({"Attribute": Cell(name), "Value": Cell(text[:LONGEST_ATTRIBUTE] + "…" * (len(text) > LONGEST_ATTRIBUTE))})
        for name, text in texts.items()
    ]


def _share_cell(share: float) -> Cell:
    return Cell(percent(share), share)


def _number_cell(number: float, like: float) -> Cell:
    return Cell(significant(number, like), number)


def _error_cell(score: Score, trace: Trace) -> Cell:
    note = f"from {count_of(score.gaps, 'gap')}" if score.gaps < FEW_GAPS else ""
    return Cell(amount(score.rmse, trace.units), score.rmse, note)


def _ratio_cell(score: Score) -> Cell:
    if not np.isfinite(score.ratio):
        return Cell(UNDEFINED, np.nan, note=f"{score.alternative} is exact")
    note = f"worse than {score.alternative}" if score.loses else score.alternative
    return Cell(f"{score.ratio:.2f} ×", score.ratio, note, doubt=score.loses)


def _coverage_cell(score: Score) -> Cell:
    return Cell(percent(score.coverage), score.coverage, score.band, doubt=score.band == TOO_NARROW)


def _length_cell(rows: int, trace: Trace, warning: str = "") -> Cell:
    length = rows * trace.step
    return Cell(duration(length) if rows else UNDEFINED, float(np.asarray(length, float)), warning, bool(warning))


def _spans(lags: tuple[int, ...]) -> str:
    """
    >>> _spans((0, 1, 2, 24))
    '0–2, 24'
    """
    starts, stops = runs(np.bincount(lags) > 0)
    return ", ".join(f"{a}–{b - 1}" if b - a > 1 else str(a) for a, b in zip(starts, stops, strict=True))
