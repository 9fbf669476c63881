"""The screen: every test, on every series of a record, in the order that lets each trust what the others left."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocean_gapfill.core.panel import Mask, Panel, Quantity
from ocean_gapfill.core.runs import runs
from ocean_gapfill.screen.detached import (
    also_on_deck,
    find_detached,
    find_dropouts,
    find_far_ends,
    find_in_air,
    stuck_on_deck,
)
from ocean_gapfill.screen.findings import Finding, Kind, amount
from ocean_gapfill.screen.noise import find_noise
from ocean_gapfill.screen.offsets import find_offsets
from ocean_gapfill.screen.other_series import OtherSeries
from ocean_gapfill.screen.ranges import Range, impossible
from ocean_gapfill.screen.regression import Inputs, Regression, fit_regressions
from ocean_gapfill.screen.residuals import residuals_of
from ocean_gapfill.screen.spikes import find_spikes
from ocean_gapfill.screen.stuck import find_stuck
from ocean_gapfill.screen.suspect import Spreads, Suspect

FEWEST_TO_LEARN = 30  # readings, to know what is usual for a series
FEWEST_TO_TEST = 3  # once that is known
SAME_TIME = 1e-6  # of a time step
UNFAMILIAR_SHARE = 0.25  # of a series' readings; a storm that sets a record takes fewer


@dataclass(frozen=True)
class Norm:
    """What is usual for one series at its site. A saved model keeps it, and screens a short file by it."""

    range: Range
    regression: Regression | None = None  # none for a direction, or for rain, which jump by nature
    spreads: Spreads | None = None


Norms = Mapping[str, Norm]  # by label


@dataclass(frozen=True)
class Screening:
    """A panel as it was given, and what the screen thinks of it."""

    given: Panel
    findings: tuple[Finding, ...]
    norms: Norms
    borrowed: tuple[Finding, ...] = ()  # of the predictors that were screened at their own rate, in another panel

    @property
    def trusted(self) -> Panel:
        """The panel without the readings that are doubted, which is all that a fit or a fill may lean on."""
        doubted = (*self.findings, *self.borrowed)
        return self.given.hiding(self.cells(doubted)) if doubted else self.given

    def beyond_usual_range(self) -> list[int]:
        """The columns to fill in which many trusted readings lie outside all that their norm was learned from."""
        columns, trusted = [], self.trusted
        for column, series in enumerate(trusted.series):
            norm, values = self.norms.get(series.label), trusted.values[:, column]
            if norm and not (series.predictor_only or series.circular or series.running_total):
                outside = (values < norm.range.lowest) | (values > norm.range.highest)
                if outside.sum() > UNFAMILIAR_SHARE * np.isfinite(values).sum():
                    columns.append(column)
        return columns

    def cells(self, findings: Iterable[Finding]) -> Mask:
        """The readings of some findings."""
        cells = np.zeros_like(self.given.values, bool)
        for finding in findings:
            cells[finding.start : finding.stop, finding.column] = True
        return cells & ~np.isnan(self.given.values)


def screen(panel: Panel, norms: Norms | None = None, skipped: Collection[str] = ()) -> Screening:
    """Find the faults of a panel. What is usual for a series is taken from `norms`, or else learned from the panel.

    The `skipped` series inform the tests, and are not tested. The panel's `vouched` readings are in no finding.
    """
    known = {column: norms[label] for column, label in enumerate(panel.labels) if norms and label in norms}
    tested = [column for column, label in enumerate(panel.labels) if label not in skipped]
    working = panel.with_values(panel.values.copy(order="F"))
    ranges, findings = {}, []
    for column in range(len(panel.series)):
        usual, obvious = _take_out_obvious(working, column, known.get(column), column in tested)
        findings += obvious
        if usual is not None:
            ranges[column] = usual

    suspects = _suspects(working, ranges, known)
    for suspect in suspects:
        findings += _test(suspect) if suspect.column in tested else []
    on_deck = [finding for finding in findings if finding.kind is Kind.OUT_OF_WATER]
    for suspect in suspects:
        findings += _untaken(suspect, also_on_deck(suspect, on_deck)) if suspect.column in tested else []

    learned = {column: Norm(usual) for column, usual in ranges.items()}
    learned |= {each.column: Norm(each.range, each.regression, each.spreads) for each in suspects}
    findings = [replace(each, sure=each.sure or _breaks_bounds(panel, each)) for each in findings]
    findings = sorted(_unvouched(panel, findings), key=lambda finding: (finding.column, finding.start))
    return Screening(panel, tuple(findings), {panel.labels[column]: norm for column, norm in learned.items()})


def screen_together(panels: Sequence[Panel], norms: Sequence[Norms | None] | None = None) -> list[Screening]:
    """Screen the panels of one record. A series is tested at its own rate, and doubted wherever else it predicts."""
    tested = {series.label for panel in panels for series in panel.series if not series.predictor_only}
    screenings, skips = [], []
    for panel, known in zip(panels, norms or [None] * len(panels), strict=True):
        skips.append({series.label for series in panel.series if series.predictor_only} & tested)
        screenings.append(screen(panel, known, skips[-1]))
        tested |= set(panel.labels)
    return [
        replace(each, borrowed=tuple(_borrowed(each.given, skipped, screenings)))
        for each, skipped in zip(screenings, skips, strict=True)
    ]


def _take_out_obvious(
    panel: Panel, column: int, norm: Norm | None, is_tested: bool
) -> tuple[Range | None, list[Finding]]:
    """Blank the impossible and the stuck readings of a series, which need no regression and would spoil one."""
    values, series, findings = panel.values[:, column], panel.series[column], []
    wrong = impossible(values, series, norm.range if norm else None)
    if wrong.any():
        rows = np.flatnonzero(~np.isnan(values))
        for first, stop in zip(*runs(wrong[rows]), strict=True):
            value = float(values[rows[first]])
            reason = f"It reads {amount(value, series.units)}, which is impossible: perhaps a code for a missing value."
            findings.append(Finding(column, rows[first], rows[stop - 1] + 1, Kind.OUT_OF_RANGE, value, reason, True))
        values[wrong] = np.nan
    readings = values[~np.isnan(values)]
    if len(readings) < (FEWEST_TO_TEST if norm else FEWEST_TO_LEARN):
        return None, findings if is_tested else []
    usual = norm.range if norm else Range.of(readings, panel.step * panel.dated)
    stuck = sorted(find_stuck(panel, column, usual), key=lambda finding: finding.start) if is_tested else []
    is_whole_record = not usual.is_short_file(len(readings))  # the ends of a weekly file are no deployment's
    for index in {0, len(stuck) - 1} if stuck and is_whole_record else ():
        stuck[index] = stuck_on_deck(panel, stuck[index])
    for finding in stuck:
        values[finding.start : finding.stop] = np.nan
    findings += stuck
    return usual, findings if is_tested else []


def _suspects(panel: Panel, ranges: Mapping[int, Range], known: Mapping[int, Norm]) -> list[Suspect]:
    """The series that can be tested against a prediction."""
    inputs = Inputs.of(panel, ranges)
    counts = inputs.has_anomaly.sum(axis=1)
    columns = [
        column
        for column, usual in ranges.items()
        if counts[column] >= (FEWEST_TO_TEST if column in known else FEWEST_TO_LEARN)
        if usual.usual_change > 0
        if panel.series[column].quantity is not Quantity.RAIN and not panel.series[column].running_total
    ]
    fits = fit_regressions(panel, inputs, [column for column in columns if column not in known])
    fits |= {column: fit for column in columns if column in known and (fit := known[column].regression)}
    residuals = {column: residuals_of(panel, inputs, column, fits[column], ranges[column]) for column in fits}
    others, suspects = OtherSeries(panel, residuals), []
    for column, own in sorted(residuals.items()):
        spreads = (known[column].spreads if column in known else None) or Spreads.of(own)
        taken = np.zeros(len(own.rows), bool)
        suspects.append(Suspect(panel, column, ranges[column], fits[column], spreads, own, others, taken))
    return suspects


def _test(suspect: Suspect) -> list[Finding]:
    findings: list[Finding] = []
    for find in (find_far_ends, find_in_air, find_noise, find_spikes):
        findings += _untaken(suspect, find(suspect))
    # The jumps in noise and spikes are accounted for. Those at a detached stretch may still end a longer drift.
    offsets = list(find_offsets(suspect))
    for found in (find_detached(suspect), find_dropouts(suspect), offsets):
        findings += _untaken(suspect, found)
    return findings


def _untaken(suspect: Suspect, findings: Iterable[Finding]) -> Iterator[Finding]:
    """The findings that say something new. A spike must not even touch another, for they would share a leap."""
    for finding in findings:
        first, stop = np.searchsorted(suspect.residuals.rows, [finding.start, finding.stop])
        touches = finding.kind is Kind.SPIKE and suspect.taken[max(first - 1, 0) : stop + 1].any()
        if suspect.taken[first:stop].mean() < 0.5 and (finding.sure or not touches):
            suspect.taken[first:stop] = True
            yield finding


def _breaks_bounds(panel: Panel, finding: Finding) -> bool:
    """Whether most of a doubted stretch is physically impossible, as sea water at 50 °C. It is then no event."""
    series, values = panel.series[finding.column], panel.values[finding.start : finding.stop, finding.column]
    beyond = (values < series.lower) | (values > series.upper)
    return not series.circular and bool(2 * beyond.sum() > np.isfinite(values).sum())


def _unvouched(panel: Panel, findings: Iterable[Finding]) -> Iterator[Finding]:
    """What is left of each finding, outside the readings that the user trusts."""
    for finding in findings:
        rows = finding.start + np.flatnonzero(~np.isnan(panel.values[finding.start : finding.stop, finding.column]))
        vouched = np.zeros(len(rows), bool)
        for label, *times in panel.vouched:
            if label == panel.series[finding.column].label:
                first_row, last_row = np.round((np.array(times) - panel.start) / panel.step)
                vouched |= (first_row <= rows) & (rows <= last_row)
        for first, stop in zip(*runs(~vouched), strict=True):
            yield replace(finding, start=int(rows[first]), stop=int(rows[stop - 1]) + 1)


def _borrowed(panel: Panel, skipped: Collection[str], screenings: Sequence[Screening]) -> Iterator[Finding]:
    """The other panels' findings, on the rows of this one that were averaged or interpolated from their readings."""
    columns = {label: column for column, label in enumerate(panel.labels) if label in skipped}
    for screening in screenings:
        source = screening.given
        for finding in screening.findings:
            series = source.series[finding.column]
            if series.label in columns:
                reach = max(source.step / panel.step, 0.5) - SAME_TIME
                times = source.start + source.step * np.array([finding.start, finding.stop - 1])
                first, last = (times - panel.start) / panel.step
                start, stop = max(int(np.ceil(first - reach)), 0), max(int(np.floor(last + reach)) + 1, 0)
                yield replace(finding, column=columns[series.label], start=start, stop=stop)
