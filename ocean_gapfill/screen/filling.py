"""Fill without leaning on doubted readings, and without ignoring them either.

No estimate is made from a doubted reading. But the screen may be wrong, and the stretch a real flood. So in a gap
inside or beside such a stretch, the band holds both answers: that of a sound sensor, and that of a broken one.
"""

from collections.abc import Sequence

import numpy as np

from ocean_gapfill.core.panel import Fill, Series
from ocean_gapfill.ensemble.ensemble import Ensemble
from ocean_gapfill.screen.findings import Finding, Kind
from ocean_gapfill.screen.screening import Screening

# How far an estimate follows the doubted readings beside it. A steady offset carries over into a gap whether it is
# real or not. A spike or a burst does so only if it is real, which is about as likely as not.
FOLLOWED = {Kind.SPIKE: 0.5, Kind.NOISE: 0.5}


def fill_screened(
    ensemble: Ensemble, screening: Screening, level: float = 0.95, n_samples: int = 0, seed: int = 0
) -> Fill:
    """Estimates for the gaps of a screened panel."""
    return beside_doubts(screening, ensemble.predict(screening.trusted).fill(level, n_samples, seed))


def beside_doubts(screening: Screening, fill: Fill) -> Fill:
    """Turn a fill of the trusted panel into one of the given panel. Its arrays are changed in place."""
    given, by_column = screening.given, dict[int, list[Finding]]()
    for finding in screening.findings:
        by_column.setdefault(finding.column, []).append(finding)
    for column, findings in by_column.items():
        own = Fill._make(None if part is None else part[..., column] for part in fill)
        _reach_readings(own, given.values[:, column], given.series[column], findings)

    doubted = screening.cells([*screening.findings, *screening.borrowed])
    for part in (fill.value, fill.standard_error, fill.lower, fill.upper):
        part[doubted] = np.nan
    if fill.samples is not None:
        np.copyto(fill.samples, given.values, where=doubted)
    sure = screening.cells(finding for finding in screening.findings if finding.sure)
    return fill._replace(climatology=fill.climatology & ~doubted, outlier=sure)


def _reach_readings(fill: Fill, values: np.ndarray, series: Series, findings: Sequence[Finding]) -> None:
    """Widen one series' bands to the doubted readings beside its gaps, and move its estimates towards them."""
    # Each row's finding. The last entry of each table is for rows with none, and for the rows beyond either end.
    number = np.full(len(values) + 1, -1)
    for index, finding in enumerate(findings):
        if not (finding.sure and finding.kind in (Kind.OUT_OF_RANGE, Kind.SPIKE)):
            number[finding.start : finding.stop] = index
    duration = np.array([finding.stop - finding.start for finding in findings] + [1])
    is_open = np.array([not finding.sure for finding in findings] + [False])
    followed = is_open * np.array([FOLLOWED.get(finding.kind, 1.0) for finding in findings] + [0.0])

    missing = np.isnan(values)
    rows, known = np.flatnonzero(missing), np.concatenate([[-1], np.flatnonzero(~missing), [len(values)]])
    readings_before = rows - np.arange(len(rows))
    edges = np.array([known[readings_before], known[readings_before + 1]])  # (before and after, row)
    near = (number[edges] >= 0).any(axis=0)
    if not near.any():
        return
    rows, edges = rows[near], edges[:, near]
    beside, distance = number[edges], abs(edges - rows)
    inside = beside[0] == beside[1]
    if series.circular:
        fill.lower[rows[inside]], fill.upper[rows[inside]] = 0, 360
        return

    # Past the end of a stretch, what has lasted so long may last about as long again.
    lasting = np.where(inside, 1, np.exp((1 - distance) / duration[beside]) * is_open[beside])
    readings = values.take(edges, mode="clip")
    offsets = lasting * np.nan_to_num(readings - fill.value.take(edges, mode="clip"))
    nearness = distance[::-1] / distance.sum(axis=0)
    shift = (nearness * offsets * followed[beside]).sum(axis=0)
    lowest, highest = min(series.lower, np.nanmin(values)), max(series.upper, np.nanmax(values))
    lower = fill.lower[rows] + offsets.min(axis=0).clip(max=0)
    upper = fill.upper[rows] + offsets.max(axis=0).clip(min=0)
    fill.lower[rows] = np.where(inside, np.minimum(lower, readings.min(axis=0)), lower).clip(lowest, highest)
    fill.upper[rows] = np.where(inside, np.maximum(upper, readings.max(axis=0)), upper).clip(lowest, highest)
    fill.value[rows] = (fill.value[rows] + shift).clip(fill.lower[rows], fill.upper[rows])
    fill.standard_error[rows] = np.hypot(fill.standard_error[rows], abs(offsets).max(axis=0) / 2)
    fill.climatology[rows] &= ~(inside & (followed[beside[0]] == 1))
    if fill.samples is not None:
        fill.samples[:, rows] = (fill.samples[:, rows] + shift).clip(lowest, highest)
