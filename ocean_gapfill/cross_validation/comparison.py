"""Rounds in which values are hidden from one panel, and every method is fitted to the rest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ocean_gapfill.core.panel import Floats, Integers, Mask, Panel
from ocean_gapfill.core.progress import track
from ocean_gapfill.ensemble.ensemble import fit_ensemble
from ocean_gapfill.methods.protocol import Method
from ocean_gapfill.screen.filling import beside_doubts
from ocean_gapfill.screen.screening import Screening
from ocean_gapfill.transforms.channels import angle_of, joined, real_channels, varies
from ocean_gapfill.transforms.cycles import fit_cycles
from ocean_gapfill.validation import criteria, hiding

PATTERNS = ("own", "random", "runs", "blackouts")
DOUBLING_CLASSES = 2 ** np.arange(40)


@dataclass(frozen=True)
class Plan:
    """How values are hidden from one panel, and scored."""

    pattern: str
    instruments: hiding.Instruments
    scored: Mask  # of the columns
    lengths: tuple[int, ...]  # in rows, rising; for runs and blackouts
    gaps: Mask | None  # the missing cells that the pattern "own" may copy, if not all
    share: float
    repeats: int
    level: float
    by_length: bool
    crps: bool
    seed: int

    def hide(self, observed: Mask, tested: Mask, repeat: int) -> Mask:
        arguments = observed, self.instruments, self.share, np.random.default_rng([self.seed, repeat])
        if self.pattern == "own":
            return hiding.like_own_gaps(*arguments, self.gaps, self.scored, tested)
        if self.pattern == "random":
            return hiding.at_random(*arguments)
        in_lengths = hiding.in_runs if self.pattern == "runs" else hiding.in_blackouts
        return in_lengths(*arguments, self.lengths, tested)

    def classes(self, lengths: Integers) -> Integers:
        """Gaps are pooled up to each length that was asked for, or else 1, 2, 3-4, 5-8 and so on."""
        if not self.by_length:
            return np.zeros_like(lengths)
        edges = np.array(self.lengths) if self.lengths else DOUBLING_CLASSES
        return np.searchsorted(edges[:-1], lengths)


class _Cells(NamedTuple):
    """The scored cells, series by series, and what is known of each whichever method fills it."""

    column: Integers
    gap_length: Integers
    share_of_gap: Floats
    truth: Floats
    climatology: Floats
    line: Floats


class _Estimates(NamedTuple):
    """What one method made of each scored cell. The band's ends are measured from the truth."""

    estimate: Floats
    below: Floats
    above: Floats
    crps: Floats


Arrays = TypeVar("Arrays", _Cells, _Estimates)


def compare(
    panel: Panel, competitors: Mapping[str, Sequence[Method]], plan: Plan, prepare: Callable[[Panel], Screening]
) -> Iterator[dict[str, Any]]:
    """Every criterion for each competitor, series and class of gap lengths. All competitors get the same gaps.

    `prepare` does what a fill does before it fits. It and all fits see only what is left after hiding.
    """
    observed, tested = np.isfinite(panel.values), np.zeros(panel.values.shape, bool)
    rounds: list[_Cells] = []
    estimates: dict[str, list[_Estimates]] = {name: [] for name in competitors}
    for repeat in track(range(plan.repeats), "Validating"):
        hidden = plan.hide(observed, tested, repeat)
        tested |= hidden
        if (scored := hidden & plan.scored).any():
            screening = prepare(panel.hiding(hidden))
            rounds.append(_cells(panel, scored, screening.trusted))
            for name, methods in competitors.items():
                estimates[name].append(_estimates(panel, scored, screening, methods, plan))
    if rounds:
        yield from _rows(panel, _joined(rounds), {name: _joined(each) for name, each in estimates.items()}, plan)


def _cells(panel: Panel, scored: Mask, left: Panel) -> _Cells:
    parts = []
    columns = np.flatnonzero(scored.any(axis=0))
    for column, usual in zip(columns, _usual_cycles(left, columns), strict=True):
        rows, values = np.flatnonzero(scored[:, column]), panel.values[:, column]
        lengths, counts = hiding.hidden_gaps(np.isfinite(values), scored[:, column])
        line = _line(left.values[:, column], panel.series[column].circular)
        in_gap = np.repeat(lengths, counts), np.repeat(1 / counts, counts)
        parts.append(_Cells(np.full(len(rows), column), *in_gap, values[rows], usual[rows], line[rows]))
    return _joined(parts)


def _line(values: Floats, circular: bool) -> Floats:
    if np.isnan(values).all():
        return values
    angle = np.radians(values)
    return angle_of(joined(np.sin(angle)), joined(np.cos(angle))) if circular else joined(values)


def _usual_cycles(left: Panel, columns: Integers) -> Iterator[Floats]:
    """What the method `climatology` estimates, without the cost of its bands."""
    varying = [column for column in columns if varies(left.values[:, column])]
    usual = {}
    if varying:
        series = tuple(left.series[column] for column in varying)
        channels = real_channels(replace(left, values=left.values[:, varying], series=series))
        usual = dict(zip(channels.labels, fit_cycles(channels).evaluate(channels).T, strict=True))
    for column in columns:
        each = left.series[column]
        if column not in varying:
            yield _line(left.values[:, column], each.circular)
        elif each.circular:
            yield angle_of(usual[f"{each.label}:sin"], usual[f"{each.label}:cos"])
        else:
            yield usual[each.label].clip(each.lower, each.upper)


def _estimates(panel: Panel, scored: Mask, screening: Screening, methods: Sequence[Method], plan: Plan) -> _Estimates:
    left = screening.trusted
    prediction = fit_ensemble(left, tuple(methods), plan.seed).predict(left)
    column, row = np.nonzero(scored.T)
    circular = np.array([series.circular for series in panel.series])[column]

    def at(level: float) -> tuple[Floats, Floats, Floats]:
        fill = beside_doubts(screening, prediction.fill(level))
        band = panel.values[row, column], fill.lower[row, column], fill.upper[row, column]
        below, above = np.where(circular, criteria.band_offsets(*band, circular=True), criteria.band_offsets(*band))
        return fill.value[row, column], below, above

    crps = criteria.crps([at(level)[1:] for level in criteria.CRPS_LEVELS]) if plan.crps else np.full(len(row), np.nan)
    return _Estimates(*at(plan.level), crps)


def _rows(panel: Panel, cells: _Cells, estimates: Mapping[str, _Estimates], plan: Plan) -> Iterator[dict[str, Any]]:
    answered = np.isfinite([each.estimate for each in estimates.values()]).all(axis=0)
    classes = plan.classes(cells.gap_length)
    for column, series in enumerate(panel.series):
        own = np.flatnonzero(answered & (cells.column == column))
        for length_class in np.unique(classes[own]):
            chosen = own[classes[own] == length_class]
            for name, each in estimates.items():
                scores = _scores(_at(cells, chosen), _at(each, chosen), plan.level, series.circular)
                units = "degree" if series.circular else series.units
                yield {"method": name, "variable": series.label, **scores, "units": units}


def _scores(cells: _Cells, estimates: _Estimates, level: float, circular: bool) -> dict[str, float]:
    def rmse(estimate: Floats) -> float:
        return np.sqrt(np.mean(criteria.errors(cells.truth, estimate, circular) ** 2))

    return {
        "gap_length": int(cells.gap_length.max()),
        "gaps": round(cells.share_of_gap.sum()),
        "count": len(cells.truth),
        **criteria.estimate_criteria(cells.truth, estimates.estimate, circular),
        **criteria.band_criteria(estimates.below, estimates.above, level),
        "crps": estimates.crps.mean(),
        "climatology_rmse": rmse(cells.climatology),
        "linear_rmse": rmse(cells.line),
    }


def _joined(parts: Sequence[Arrays]) -> Arrays:
    return type(parts[0])(*(np.concatenate(field) for field in zip(*parts, strict=True)))


def _at(arrays: Arrays, chosen: Integers) -> Arrays:
    fields: list[np.ndarray] = [field[chosen] for field in arrays]
    return type(arrays)(*fields)
