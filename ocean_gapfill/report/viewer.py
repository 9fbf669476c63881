"""What the page's script draws, as plain data. Arrays are compressed, and thinned only where the page would be huge."""

import base64
import math
import zlib
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ocean_gapfill.cf.fill_flags import ESTIMATED, OBSERVED, FillFlag
from ocean_gapfill.core.errors import InputError
from ocean_gapfill.core.panel import Floats, Integers
from ocean_gapfill.embedding import time_delay
from ocean_gapfill.plot import maps, scores, style
from ocean_gapfill.plot.traces import Trace
from ocean_gapfill.report.evidence import LINE, OURS, Validation
from ocean_gapfill.report.result import Result

Data = dict[str, Any]

MOST_POINTS = 2_000_000  # about 10 MB of page
MOST_SHOWN = 24  # series drawn when the page opens, and so printed
MOST_PANELS = 24
MOST_SECTIONS = 6
MOST_ATTRACTORS = 4
FEWEST_IN_VIEW = 6  # rows, at the deepest zoom
COLOURS = {
    "observed": style.OBSERVED,
    "estimated": style.ESTIMATED,
    "band": style.BAND,
    "climatology": style.CLIMATOLOGY,
    "manual": style.MANUAL,
    "missing": style.MISSING,
    "finding": "#fbeb9a",
    "chosen": "#e0effa",
    "rejected": "#8a6d00",
    "beside": style.LINES[2],
    "line": style.LINES[0],
    "rule": style.RULE,
    "text": "#59636e",
}
CURVE_COLOURS = {OURS: COLOURS["estimated"], LINE: COLOURS["line"]}
# Each flag's colour.
KINDS = dict.fromkeys(OBSERVED, "observed") | dict.fromkeys(ESTIMATED, "estimated")
KINDS |= {FillFlag.CLIMATOLOGY: "climatology", FillFlag.MANUAL: "manual", FillFlag.MISSING: "missing"}


def page_data(result: Result, validation: Validation | None) -> Data:
    series = [_series(trace, result) for trace in result.traces]
    step = min(each["step"] for each in series)
    first = min(page_times(trace.time[:1])[0] for trace in result.traces)
    last = max(page_times(trace.time[-1:])[0] for trace in result.traces)
    return {
        "dated": result.traces[0].time.dtype.kind == "M",
        "zone": result.zone,
        "span": [first, max(last, first + step)],
        "narrowest": FEWEST_IN_VIEW * step,
        "band": result.traces[0].band_name,
        "colours": COLOURS,
        "flags": {flag.name.lower(): int(flag) for flag in FillFlag},
        "estimated": list(map(int, ESTIMATED)),
        "kinds": {int(flag): kind for flag, kind in KINDS.items()},
        "series": series,
        "others": [_series(trace, result) for trace in result.others],
        "sections": _sections(result),
        "curves": _curves(result, validation) if validation else [],
        "attractors": [] if is_thinned(result.traces) else _attractors(result.traces),
    }


def is_thinned(traces: list[Trace]) -> bool:
    return any(len(trace.time) > _most_rows(traces) for trace in traces)


def first_shown(result: Result) -> set[str]:
    """The labels drawn when the page opens: all, or else one of each variable and then others, evenly spread."""
    firsts = [traces[0].label for traces in result.variables.values()][:MOST_SHOWN]
    others = [trace.label for trace in result.traces if trace.label not in firsts]
    room = min(MOST_SHOWN - len(firsts), len(others))
    places = np.linspace(len(others) - 1, 0, room).round().astype(int)
    return {*firsts, *(others[place] for place in places)}


def page_times(time: np.ndarray) -> Floats:
    """Dates as JavaScript counts them, in milliseconds from 1970."""
    return (time.astype("M8[ms]") if time.dtype.kind == "M" else time).astype(float)


def _most_rows(traces: list[Trace]) -> int:
    return MOST_POINTS // len(traces)


def _series(trace: Trace, result: Result) -> Data:
    time, rows = page_times(trace.time), _telling_rows(trace, _most_rows(result.traces))
    values = {name: getattr(trace, name)[rows] for name in ("value", "lower", "upper", "original")}
    values = {name: array for name, array in values.items() if name == "value" or np.isfinite(array).any()}

    findings = [
        {"from": time[finding.span.start], "to": time[finding.span.stop - 1], "kind": finding.kind}
        for finding in result.findings
        if finding.trace is trace
    ]
    helpers = [use for use in result.reference_uses if trace.label in use.gains]
    helpers.sort(key=lambda use: -use.gains[trace.label])
    units = style.readable_units(trace.units)
    return {
        "label": trace.label,
        "title": _titled(trace.label, units),
        "units": units,
        "description": trace.description,
        "circular": trace.circular,
        "step": float(np.median(np.diff(time))) if len(time) > 1 else 1,
        "findings": findings,
        "helpers": [result.positions[use.label] for use in helpers if use.label in result.positions],
        "arrays": _packed(time[rows], trace.flag[rows], values),
    }


def _titled(name: str, units: str) -> str:
    return f"{name} ({units})" if units else name


def _packed(time: Floats, flag: np.ndarray, values: dict[str, Floats]) -> dict[str, str]:
    """Times are stored as their differences, which repeat, and so compress to nearly nothing."""
    arrays = {"steps": np.diff(time, prepend=0).astype("<f8"), "flag": flag.astype("u1")}
    arrays |= {name: array.astype("<f4") for name, array in values.items()}
    return {name: base64.b64encode(zlib.compress(array.tobytes())).decode() for name, array in arrays.items()}


def _telling_rows(trace: Trace, most: int) -> Integers:
    """All rows, or from each stretch its lowest and highest value, its first estimate and its first empty row."""
    count = len(trace.value)
    if count <= most:
        return np.arange(count)
    known = np.isfinite(trace.value)
    highest, lowest = np.where(known, trace.value, -np.inf), np.where(known, -trace.value, -np.inf)
    merits = (highest, lowest, trace.estimated, trace.empty)
    width = math.ceil(len(merits) * count / most)
    stretches = np.minimum(np.arange(0, count, width)[:, None] + np.arange(width), count - 1)
    chosen = [stretches[np.arange(len(stretches)), merit[stretches].argmax(axis=1)] for merit in merits]
    return np.union1d(np.ravel(chosen), np.flatnonzero(trace.outlier))


def _sections(result: Result) -> list[Data]:
    """One for each variable that is measured at three or more levels."""
    layered = [
        layers
        for layers in result.variables.values()
        if len(layers) > 2 and maps.has_levels(layers) and any(trace.observed.any() for trace in layers)
    ]
    return [_section(layers, result) for layers in layered[:MOST_SECTIONS]]


def _section(layers: list[Trace], result: Result) -> Data:
    axis = maps.VerticalAxis.of(layers)
    first = layers[0]
    values = np.concatenate([trace.value[~trace.outlier] for trace in layers])
    low, high = (0, 360) if first.circular else (float(np.nanmin(values)), float(np.nanmax(values)))
    return {
        "title": _titled(first.variable, style.readable_units(first.units)),
        "layers": [result.positions[trace.label] for trace in axis.layers],
        "edges": axis.edges.tolist(),
        "upward": axis.upward,
        "axis": axis.label,
        "palette": [to_hex(colour) for colour in colormaps[maps.colour_map(first)](np.linspace(0, 1, 128))],
        "range": [low, high],
    }


def _curves(result: Result, validation: Validation) -> list[Data]:
    """Against gap length: the coverage, the error over all series, and the error of each variable."""
    if (table := validation.by_length) is None:
        return []
    covered = scores.percent_covered(table).assign(stated=100 * validation.level)
    lowest = min(covered[OURS].min() - 2, scores.LOWEST_COVERAGE_SHOWN)
    panels = [_panel("Inside the band (%)", covered, table) | {"range": [lowest, 101]}]
    line = table.assign(method=LINE, mse=table["linear_rmse"] ** 2)
    table = pd.concat([table, line], ignore_index=True)
    tested = {
        name: rows
        for name, traces in result.variables.items()
        if len(rows := table[table["variable"].isin([trace.label for trace in traces])])
    }
    if len(tested) > 1:
        panels.append(_panel("All series: RMSE over the usual cycle's", scores.relative_errors(table), table))
    for name, rows in list(tested.items())[:MOST_PANELS]:
        title = _titled(f"{name}: RMSE", style.readable_units(rows["units"].iloc[0]))
        panels.append(_panel(title, scores.errors(rows), rows))
    return panels


def _panel(title: str, curves: pd.DataFrame, rows: pd.DataFrame) -> Data:
    lines = [
        {
            "name": name,
            "values": [value if np.isfinite(value) else None for value in curve],
            "colour": CURVE_COLOURS.get(str(name), style.GREY),
            "dashed": name not in CURVE_COLOURS,
        }
        for name, curve in reversed(list(curves.items()))  # the first is drawn last, and so on top
    ]
    lengths = curves.index
    return {"title": title, "lengths": lengths.tolist(), "names": scores.length_names(lengths, rows), "lines": lines}


def _attractors(traces: list[Trace]) -> list[Data]:
    """For the series with the most estimates, of those that have a delay: a constant or a very short one has none."""
    attractors: list[Data] = []
    for position, trace in sorted(enumerate(traces), key=lambda each: -each[1].estimated.sum()):
        if len(attractors) == MOST_ATTRACTORS or not trace.estimated.any():
            break
        if trace.circular:
            continue
        try:
            delay = time_delay(np.where(trace.observed, trace.value, np.nan), "autocorrelation")
        except InputError:
            continue
        attractors.append(
            {
                "title": _titled(trace.label, style.readable_units(trace.units)),
                "series": position,
                "delay": delay,
                "range": [float(np.nanmin(trace.value)), float(np.nanmax(trace.value))],
            }
        )
    return attractors
