"""Trials of methods on values hidden from one panel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.ensemble.ensemble import Prediction, fit_ensemble
from ocean_gapfill.methods import resolve
from ocean_gapfill.methods.protocol import Method
from ocean_gapfill.screen.filling import screened
from ocean_gapfill.validation import criteria, hiding

PATTERNS = ("own", "random", "runs", "blackouts")


@dataclass(frozen=True)
class Plan:
    """How values are hidden and scored. Lengths are in rows, rising; runs and blackouts need them."""

    pattern: str
    lengths: tuple[int, ...]
    share: float
    repeats: int
    level: float
    by_length: bool
    seed: int

    def hide(self, observed: Mask, groups: hiding.Groups, repeat: int) -> Mask:
        arguments = observed, groups, self.share, np.random.default_rng([self.seed, repeat])
        if self.pattern == "own":
            return hiding.like_own_gaps(*arguments)
        if self.pattern == "random":
            return hiding.at_random(*arguments)
        in_lengths = hiding.in_runs if self.pattern == "runs" else hiding.in_blackouts
        return in_lengths(*arguments, self.lengths)

    def classes(self, lengths: Integers) -> Integers:
        """Gaps are pooled up to each length that was asked for, or else 1, 2, 3-4, 5-8 and so on."""
        if not self.by_length:
            return np.zeros_like(lengths)
        edges = np.array(self.lengths) if self.lengths else 2 ** np.arange(40)
        return np.searchsorted(edges[:-1], lengths)


class _Cells(NamedTuple):
    """The hidden cells of all repeats, and what is known of each whichever method fills it."""

    column: Integers
    gap_length: Integers
    share_of_gap: Floats
    truth: Floats
    climatology: Floats


class _Attempt(NamedTuple):
    """What one method made of each hidden cell. The band's ends are measured from the truth."""

    estimate: Floats
    below: Floats
    above: Floats
    crps: Floats


def run_trials(
    panel: Panel, groups: hiding.Groups, competitors: Mapping[str, Sequence[Method]], plan: Plan
) -> Iterator[dict[str, Any]]:
    """Every criterion for each competitor, series and class of gap lengths. All competitors get the same gaps."""
    observed = np.isfinite(panel.values)
    masks = [mask for repeat in range(plan.repeats) if (mask := plan.hide(observed, groups, repeat)).any()]
    if not masks:
        return
    cells = _Cells(*_joined([_cells(panel, hidden, plan.seed) for hidden in masks]))
    attempts = {
        name: _Attempt(*_joined([_attempt(panel, mask, methods, plan) for mask in track(masks, f"Validating {name}")]))
        for name, methods in competitors.items()
    }
    answered = np.isfinite([attempt.estimate for attempt in attempts.values()]).all(axis=0)
    classes = plan.classes(cells.gap_length)
    for column, series in enumerate(panel.series):
        own = np.flatnonzero(answered & (cells.column == column))
        for chosen in (own[classes[own] == value] for value in np.unique(classes[own])):
            for name, attempt in attempts.items():
                row = _row(_Cells(*_at(cells, chosen)), _Attempt(*_at(attempt, chosen)), plan.level, series.circular)
                yield {
                    "method": name,
                    "variable": series.label,
                    **row,
                    "units": "degree" if series.circular else series.units,
                }


def _predict(panel: Panel, hidden: Mask, methods: Sequence[Method], seed: int) -> Prediction:
    """The one place where anything is fitted: outliers, graph, blend and bands all come from what is left."""
    left = screened(panel.hiding(hidden))
    return fit_ensemble(left, tuple(methods), seed).predict(left)


def _cells(panel: Panel, hidden: Mask, seed: int) -> _Cells:
    lengths, counts = _joined(list(map(hiding.hidden_gaps, np.isfinite(panel.values.T), hidden.T)))
    usual = _predict(panel, hidden, resolve("climatology"), seed).fill().value
    column, row = np.nonzero(hidden.T)
    in_gap = np.repeat(lengths, counts), np.repeat(1 / counts, counts)
    return _Cells(column, *in_gap, panel.values[row, column], usual[row, column])


def _attempt(panel: Panel, hidden: Mask, methods: Sequence[Method], plan: Plan) -> _Attempt:
    prediction = _predict(panel, hidden, methods, plan.seed)
    column, row = np.nonzero(hidden.T)
    circular = np.array([series.circular for series in panel.series])[column]

    def at(level: float) -> tuple[Floats, Floats, Floats]:
        fill = prediction.fill(level)
        band = panel.values[row, column], fill.lower[row, column], fill.upper[row, column]
        below, above = np.where(circular, criteria.band_offsets(*band, circular=True), criteria.band_offsets(*band))
        return fill.value[row, column], below, above

    return _Attempt(*at(plan.level), criteria.crps([at(level)[1:] for level in criteria.CRPS_LEVELS]))


def _row(cells: _Cells, attempt: _Attempt, level: float, circular: bool) -> dict[str, float]:
    return {
        "gap_length": int(cells.gap_length.max()),
        "gaps": round(cells.share_of_gap.sum()),
        "count": len(cells.truth),
        **criteria.estimate_criteria(cells.truth, attempt.estimate, circular),
        **criteria.band_criteria(attempt.below, attempt.above, level),
        "crps": attempt.crps.mean(),
        "climatology_rmse": np.sqrt(np.mean(criteria.errors(cells.truth, cells.climatology, circular) ** 2)),
    }


def _joined(parts: Sequence[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    return [np.concatenate(field) for field in zip(*parts, strict=True)]


def _at(fields: tuple[np.ndarray, ...], chosen: Integers) -> list[np.ndarray]:
    return [field[chosen] for field in fields]
